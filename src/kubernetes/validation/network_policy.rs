//! NetworkPolicies.

use super::field::Field;
use super::{address, selector};

pub fn network_policy(policy: &Field) {
    let spec = policy.get("spec");
    spec.when("podSelector", selector::label_selector);
    spec.get("policyTypes").at_most_items(2);
    spec.each("policyTypes", |kind| kind.choice(&["Ingress", "Egress"]));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        spec.each(direction, |rule| {
            rule.each("ports", port);
            rule.each(peers, peer);
        });
    }
}

fn port(entry: &Field) {
    entry.get("protocol").protocol();
    entry.when("port", |number| number.port());
    entry.when("endPort", |end| match entry.value["port"].as_i64() {
        Some(start) => end.between(start.min(65535), 65535),
        None => end.forbid("unless `port` is a number"),
    });
}

fn peer(peer: &Field) {
    let selectors = ["podSelector", "namespaceSelector"];
    selectors.into_iter().for_each(|key| peer.when(key, selector::label_selector));
    if !selectors.into_iter().all(|key| peer.has(key)) || peer.has("ipBlock") {
        peer.exactly_one(&["ipBlock", "podSelector", "namespaceSelector"]);
    }
    peer.when("ipBlock", |block| {
        let range = block.get("cidr");
        let Some(range) = address::cidr(&range, range.text()) else { return };
        block.each("except", |except| {
            let part = address::cidr(except, except.text());
            if part.is_some_and(|part| part.bits <= range.bits || !range.contains(part.address)) {
                except.refuse_value("which is not a part of `cidr`", "use a smaller range inside `cidr`");
            }
        });
    });
}
