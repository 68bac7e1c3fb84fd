//! HorizontalPodAutoscalers, in `autoscaling/v1` and `autoscaling/v2`.

use super::field::Field;
use super::pod::resources::{CONTAINER_RESOURCES, is_for_containers};
use crate::lang::names::Syntax;
use crate::model::split_api_version;

/// Each type of metric, and the field that describes it.
const METRIC_SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn autoscaler(autoscaler: &Field) {
    let spec = autoscaler.get("spec");
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas"));
    // A cluster that stores a 0 has the feature gate HPAScaleToZero.
    least.at_least(if least.old.as_i64() == Some(0) { 0 } else { 1 });
    if most.number() == 0 {
        most.refuse("is missing or 0", "give the largest number of replicas");
    } else if most.number() < least.number().max(1) {
        most.refuse_value(format_args!("which is below `minReplicas`, {}", least.number()), "raise it");
    }
    let target = spec.get("scaleTargetRef");
    object_reference(&target);
    let version = target.get("apiVersion");
    if spec.since(34) && !version.is_kept() && target.get("kind").text() != "ReplicationController" {
        let has_group = !split_api_version(version.text()).0.is_empty();
        version.refuse_if(!has_group, "must name an API group", "write the target's own, such as `apps/v1`");
    }
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    spec.each("metrics", metric);
    for direction in ["scaleUp", "scaleDown"] {
        spec.get("behavior").when(direction, scaling_rules);
    }
}

fn object_reference(reference: &Field) {
    for key in ["kind", "name"] {
        reference.get(key).required().syntax(Syntax::PathSegment);
    }
    let version = reference.get("apiVersion");
    if version.since(34) && !version.is_kept() && version.text().matches('/').count() > 1 {
        version.refuse_value("which is not an API version", "write `GROUP/VERSION`");
    }
}

fn metric(metric: &Field) {
    let kind = metric.get("type");
    let Some((_, key)) = METRIC_SOURCES.into_iter().find(|(name, _)| *name == kind.text()) else {
        return kind.choice(&METRIC_SOURCES.map(|(name, _)| name));
    };
    let source = metric.get(key);
    if !source.required().is_set() {
        return;
    }
    metric.at_most_one(&METRIC_SOURCES.map(|(_, key)| key));
    let target = source.get("target");
    match key {
        "resource" | "containerResource" => {
            source.require_all(&["name"]);
            target.exactly_one(&["averageUtilization", "averageValue"]);
        }
        "pods" => target.require_all(&["averageValue"]),
        "object" if target.has("value") => {}
        _ => target.exactly_one(&["value", "averageValue"]),
    }
    match key {
        "resource" => {}
        "containerResource" => {
            source.get("container").required().syntax(Syntax::Label);
            let name = source.get("name");
            name.syntax(Syntax::QualifiedName);
            if !name.text().contains('/') && !is_for_containers(name.text()) && !name.is_kept() {
                name.one_of(&CONTAINER_RESOURCES);
            }
        }
        _ => _ = source.at("metric.name").required().syntax(Syntax::PathSegment),
    }
    if key == "object" {
        object_reference(&source.get("describedObject"));
    }
    target.get("type").choice(&["Utilization", "Value", "AverageValue"]);
    target.get("value").quantity_positive();
    target.get("averageValue").quantity_positive();
    target.get("averageUtilization").at_least(1);
}

fn scaling_rules(rules: &Field) {
    rules.get("stabilizationWindowSeconds").between(0, 3600);
    rules.get("selectPolicy").not_empty().one_of(&["Max", "Min", "Disabled"]);
    rules.each("policies", |policy| {
        policy.get("type").choice(&["Pods", "Percent"]);
        policy.get("value").required().at_least(1);
        policy.get("periodSeconds").required().between(1, 1800);
    });
}
