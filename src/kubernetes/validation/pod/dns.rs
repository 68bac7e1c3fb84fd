//! A Pod's host name and name resolution.

use crate::kubernetes::validation::address;
use crate::kubernetes::validation::field::Field;
use crate::lang::names::Syntax;

pub fn dns(spec: &Field) {
    // A StatefulSet gives each Pod its own.
    if spec.root()["kind"].text() != "StatefulSet" {
        spec.get("hostname").syntax(Syntax::Label);
        spec.get("subdomain").syntax(Syntax::Label);
    }
    spec.each("hostAliases", |alias| {
        address::ip(&alias.get("ip"));
        alias.each_syntax("hostnames", Syntax::Subdomain);
    });
    let policy = spec.get("dnsPolicy");
    policy.one_of(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
    if policy.text() == "None" {
        let servers = spec.at("dnsConfig.nameservers");
        servers.refuse_if(!servers.is_set(), "is required with `dnsPolicy: None`", "add a name server");
    }
    spec.when("dnsConfig", |config| {
        config.get("nameservers").at_most_items(3);
        config.each("nameservers", |server| _ = address::ip(server));
        config.get("searches").at_most_items(32);
        config.each("searches", search_domain);
        config.each("options", |option| option.require_all(&["name"]));
    });
}

/// From 1.33, a search domain may be `.`, or contain `_`.
fn search_domain(domain: &Field) {
    let name = domain.required().text().strip_suffix('.').unwrap_or(domain.text());
    if !domain.since(33) {
        domain.syntax_of(name, Syntax::Subdomain);
    } else if !name.is_empty() {
        domain.syntax_of(&name.replace('_', "x"), Syntax::Subdomain);
    }
}
