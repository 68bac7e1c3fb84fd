//! The fields that only some types of Service can have.

use super::field::Field;
use super::{address, service};
use crate::kubernetes::builtin::may_be_allocated_port;
use crate::lang::names::Syntax;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

pub fn type_dependent_fields(service: &Field) {
    let spec = service.get("spec");
    let kind = spec.get("type").text();
    let has_node_ports = matches!(kind, "NodePort" | "LoadBalancer");
    if has_node_ports && service::is_headless(&spec) {
        let help = "use the type `ClusterIP` for a headless Service";
        spec.get("clusterIP").refuse(format_args!("cannot be `None` in a {kind} Service"), help);
    }
    match kind {
        "ExternalName" => {
            spec.forbid_all(
                &[if spec.has("clusterIP") { "clusterIP" } else { "clusterIPs" }, "ipFamilies", "ipFamilyPolicy"],
                "in an ExternalName Service",
            );
        }
        "ClusterIP" => {
            spec.each("ports", |port| port.get("nodePort").forbid("unless the type is `NodePort` or `LoadBalancer`"))
        }
        _ => {}
    }
    let policy = spec.get("externalTrafficPolicy");
    if has_node_ports || (kind == "ClusterIP" && spec.has("externalIPs")) {
        policy.one_of(&["Cluster", "Local"]);
    } else {
        let reason = "unless the type is `NodePort` or `LoadBalancer`, or there are `externalIPs`";
        spec.forbid_all(&["externalTrafficPolicy"], reason);
    }
    let health_port = spec.get("healthCheckNodePort");
    if kind != "LoadBalancer" || policy.text() != "Local" {
        let reason = "unless the type is `LoadBalancer` and `externalTrafficPolicy` is `Local`";
        spec.forbid_all(&["healthCheckNodePort"], reason);
    } else if health_port.old.as_i64().is_some_and(|old| !may_be_allocated_port(old)) {
        health_port.immutable("keep the old port");
    }
    load_balancer(service, kind == "LoadBalancer");
}

fn load_balancer(service: &Field, is_load_balancer: bool) {
    let (spec, annotations) = (service.get("spec"), service.at("metadata.annotations"));
    let (ranges, annotation) = (spec.get("loadBalancerSourceRanges"), annotations.get(SOURCE_RANGES));
    if !is_load_balancer {
        let reason = "unless the type is `LoadBalancer`";
        (if ranges.is_set() { ranges } else { annotation }).forbid(reason);
        return spec.forbid_all(&["loadBalancerClass", "allocateLoadBalancerNodePorts"], reason);
    }
    ranges.items().for_each(|range| _ = address::cidr(&range, range.text().trim()));
    if !ranges.is_set() && !annotation.text().trim().is_empty() {
        annotation.text().split(',').for_each(|range| _ = address::cidr(&annotation, range.trim()));
    }
    let class = spec.get("loadBalancerClass");
    class.not_empty().syntax(Syntax::QualifiedName);
    if spec.old["type"].text() == "LoadBalancer" {
        class.immutable("keep the old class, or create a Service of another name");
    }
}
