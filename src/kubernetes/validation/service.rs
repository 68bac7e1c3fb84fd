//! Services.

use super::field::Field;
use super::{address, metadata, service_type};
use crate::kubernetes::builtin::ALLOCATED_CLUSTER_IP;
use crate::lang::names::Syntax;

pub fn service(service: &Field) {
    let spec = service.get("spec");
    if !spec.get("type").passes(|kind| kind.one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"])) {
        return;
    }
    let is_external_name = spec.get("type").text() == "ExternalName";
    if is_external_name {
        let name = spec.get("externalName");
        name.required().syntax_of(name.text().strip_suffix('.').unwrap_or(name.text()), Syntax::Subdomain);
    } else {
        cluster_ips(&spec);
        ip_families(&spec);
    }
    if !is_external_name && !is_headless(&spec) {
        let ports = spec.get("ports");
        ports.refuse_if(
            !ports.is_set(),
            "is required",
            "add a port, or write `clusterIP: None` for a headless Service",
        );
    }
    spec.when("ports", ports);
    spec.when("selector", metadata::labels);
    spec.each("externalIPs", address::routable_ip);
    spec.get("sessionAffinity").one_of(&["None", "ClientIP"]);
    spec.at("sessionAffinityConfig.clientIP.timeoutSeconds").between(1, 86_400);
    spec.get("internalTrafficPolicy").not_empty().one_of(&["Cluster", "Local"]);
    let distribution = spec.get("trafficDistribution");
    if spec.since(34) {
        distribution.not_empty().one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    } else {
        distribution.not_empty().one_of(&["PreferClose"]);
    }
    service_type::type_dependent_fields(service);
}

pub fn is_headless(spec: &Field) -> bool {
    spec.get("clusterIP").text() == "None"
}

fn ports(ports: &Field) {
    for port in ports.items() {
        let name = port.get("name");
        let is_ambiguous = ports.value.items().len() > 1 && !name.is_set();
        name.refuse_if(is_ambiguous, "is required in a Service with several ports", "give each port a name");
        name.syntax(Syntax::Label);
        // The target port is a copy of the port by default.
        if port.get("port").passes(|number| number.port()) {
            port.when("targetPort", |number| number.port());
        }
        port.when("nodePort", node_port);
        port.get("protocol").protocol();
        port.get("appProtocol").not_empty().syntax(Syntax::QualifiedName);
    }
    ports.unique("name");
    for key in ["port", "nodePort"] {
        ports.unique_by(key, |port| Some((port[key].as_i64()?, port["protocol"].text())));
    }
}

fn node_port(port: &Field) {
    if port.passes(|port| port.port()) && !port.is_kept() && !(30000..=32767).contains(&port.number()) {
        let help = "use a port in that range, unless the cluster has another `--service-node-port-range`";
        port.refuse_by_default("is outside the default range of node ports, 30000 to 32767", help);
    }
}

fn cluster_ips(spec: &Field) {
    let (primary, all) = (spec.get("clusterIP"), spec.get("clusterIPs"));
    for address in std::iter::once(primary).filter(Field::is_set).chain(all.items().skip(1)) {
        if address.text() != "None" {
            address::ip(&address);
        }
    }
    all.at_most_items(if primary.text() == "None" { 1 } else { 2 });
    if let Some(first) = all.items().next() {
        first.refuse_if(first.value != primary.value, "must equal `spec.clusterIP`", "set both to the same address");
    }
    // Where the old manifest names no address, the cluster has allocated one, which may be the one named now.
    let is_known_change = primary.text() == "None" || primary.old.text() != ALLOCATED_CLUSTER_IP;
    if primary.is_set() && is_known_change && spec.old["type"].text() != "ExternalName" {
        primary.immutable("keep the old value, or create a Service of another name");
    }
}

fn ip_families(spec: &Field) {
    spec.get("ipFamilyPolicy").not_empty().one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
    let families = spec.get("ipFamilies");
    families.items().for_each(|family| family.choice(&["IPv4", "IPv6"]));
    families.unique_by("", |family| family.as_str());
    if !spec.is_update() && spec.get("ipFamilyPolicy").text() == "SingleStack" {
        families.at_most_items(1);
    }
}
