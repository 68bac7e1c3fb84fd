//! Where a Pod may run: node selectors, affinity, tolerations and topology spread.

use crate::kubernetes::validation::field::Field;
use crate::kubernetes::validation::{metadata, selector};
use crate::lang::names::Syntax;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn scheduling(spec: &Field) {
    spec.when("nodeSelector", metadata::labels);
    spec.get("nodeName").syntax(Syntax::Subdomain);
    spec.get("priorityClassName").syntax(Syntax::Subdomain);
    preemption_policy(spec);
    spec.when("affinity", affinity);
    spec.each("tolerations", toleration);
    spec.each("schedulingGates", |gate| _ = gate.get("name").required().syntax(Syntax::QualifiedName));
    spec.get("schedulingGates").unique("name");
    spec.when("topologySpreadConstraints", |constraints| {
        constraints.items().for_each(|constraint| spread_constraint(&constraint));
        constraints.unique_by("topologyKey", |it| Some((it["topologyKey"].text(), it["whenUnsatisfiable"].text())));
    });
}

pub fn preemption_policy(parent: &Field) {
    parent.get("preemptionPolicy").not_empty().one_of(&["PreemptLowerPriority", "Never"]);
}

fn affinity(affinity: &Field) {
    affinity.when("nodeAffinity", |nodes| {
        nodes.when(REQUIRED, selector::node_selector);
        nodes.each(PREFERRED, |preference| {
            preference.get("weight").required().between(1, 100);
            preference.when("preference", selector::node_selector_term);
        });
    });
    for key in ["podAffinity", "podAntiAffinity"] {
        affinity.when(key, |pods| {
            pods.each(REQUIRED, pod_affinity_term);
            pods.each(PREFERRED, |preference| {
                preference.get("weight").required().between(1, 100);
                pod_affinity_term(&preference.get("podAffinityTerm"));
            });
        });
    }
}

fn pod_affinity_term(term: &Field) {
    term.get("topologyKey").required().syntax(Syntax::QualifiedName);
    term.when("labelSelector", selector::label_selector);
    term.when("namespaceSelector", selector::label_selector);
    term.each_syntax("namespaces", Syntax::Label);
    label_keys(term, "matchLabelKeys");
    label_keys(term, "mismatchLabelKeys");
    term.each("matchLabelKeys", |key| {
        if term.value["mismatchLabelKeys"].items().contains(key.value) {
            key.refuse_value("which is also in `mismatchLabelKeys`", "keep it in one of the two");
        }
    });
}

fn label_keys(term: &Field, list: &str) {
    term.each_syntax(list, Syntax::QualifiedName);
    if !term.has("labelSelector") {
        term.get(list).forbid("without a `labelSelector`");
    }
}

fn spread_constraint(constraint: &Field) {
    constraint.get("maxSkew").required().at_least(1);
    constraint.require_all(&["topologyKey"]);
    constraint.get("whenUnsatisfiable").choice(&["DoNotSchedule", "ScheduleAnyway"]);
    constraint.get("minDomains").at_least(1);
    if constraint.get("whenUnsatisfiable").text() == "ScheduleAnyway" {
        constraint.get("minDomains").forbid("with `whenUnsatisfiable: ScheduleAnyway`");
    }
    for key in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
        constraint.get(key).not_empty().one_of(&["Honor", "Ignore"]);
    }
    label_keys(constraint, "matchLabelKeys");
    constraint.each("matchLabelKeys", |key| {
        let selector = &constraint.value["labelSelector"];
        let is_selected = selector["matchLabels"].get(key.text()).is_some()
            || selector["matchExpressions"].items().iter().any(|expression| expression["key"] == *key.value);
        if is_selected && !key.since(34) {
            key.refuse_value("which is also in `labelSelector`", "keep it in one of the two");
        }
    });
    constraint.when("labelSelector", |labels| {
        if !labels.is_kept() {
            selector::label_selector(labels);
        }
    });
}

pub fn toleration(toleration: &Field) {
    let (operator, value, effect) = (toleration.get("operator"), toleration.get("value"), toleration.get("effect"));
    toleration.get("key").syntax(Syntax::QualifiedName);
    match operator.text() {
        "" | "Equal" => _ = value.syntax(Syntax::LabelValue),
        "Exists" => value.forbid("with the operator `Exists`"),
        "Gt" | "Lt" if operator.since(35) => {}
        _ => operator.one_of(&["Equal", "Exists"]),
    }
    operator.refuse_if(
        !toleration.has("key") && operator.text() != "Exists",
        "must be `Exists` in a toleration without a `key`",
        "add the key, or write `operator: Exists` to tolerate every taint",
    );
    effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    effect.refuse_if(
        toleration.has("tolerationSeconds") && effect.text() != "NoExecute",
        "must be `NoExecute` in a toleration with `tolerationSeconds`",
        "write `effect: NoExecute`, or remove `tolerationSeconds`",
    );
}
