//! Endpoints and EndpointSlices, as they are written by hand for a Service without a selector.

use super::address;
use super::field::Field;
use crate::lang::names::Syntax;

pub fn endpoints(endpoints: &Field) {
    endpoints.each("subsets", |subset| {
        let has_address = subset.has("addresses") || subset.has("notReadyAddresses");
        subset.refuse_if(!has_address, "needs `addresses` or `notReadyAddresses`", "add an address");
        for list in ["addresses", "notReadyAddresses"] {
            subset.each(list, |endpoint| {
                address::routable_ip(&endpoint.get("ip"));
                host(endpoint);
            });
        }
        subset.each("ports", |field| {
            if subset.value["ports"].items().len() > 1 {
                field.require_all(&["name"]);
            }
            field.get("port").port();
            port(field);
        });
    });
}

pub fn endpoint_slice(slice: &Field) {
    let kind = slice.get("addressType");
    kind.choice(&["IPv4", "IPv6", "FQDN"]);
    kind.immutable("create a slice of another name");
    slice.each("endpoints", |endpoint| {
        endpoint.require_all(&["addresses"]);
        if matches!(kind.text(), "IPv4" | "IPv6") {
            endpoint.each("addresses", |field| {
                address::routable_ip(field);
                if field.text().contains(':') != (kind.text() == "IPv6") {
                    field.refuse_value("which is not of the slice's `addressType`", "use a slice for each family");
                }
            });
        }
        host(endpoint);
        endpoint.when("hints", |hints| {
            hints.each("forZones", |zone| _ = zone.get("name").syntax(Syntax::LabelValue));
            hints.get("forZones").unique("name");
            if hints.since(34) {
                hints.each("forNodes", |node| _ = node.get("name").required().syntax(Syntax::Subdomain));
            }
        });
    });
    slice.each("ports", port);
    slice.get("ports").unique_by("name", |port| Some(port["name"].text()));
}

fn host(endpoint: &Field) {
    endpoint.get("hostname").syntax(Syntax::Label);
    endpoint.get("nodeName").syntax(Syntax::Subdomain);
}

fn port(port: &Field) {
    port.get("name").syntax(Syntax::Label);
    port.get("protocol").protocol();
    port.get("appProtocol").syntax(Syntax::QualifiedName);
}
