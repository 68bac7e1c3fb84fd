//! What Akuity refuses in the settings of an instance, and which settings the files don't manage.

use std::collections::BTreeSet;

use super::ChangeContext;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::some_of;
use crate::lang::yaml;
use crate::model::{Kind, Object, Platform};
use crate::plan::normal::akuity::{CLUSTER_REFERENCES, without_zeros};
use crate::plan::normal::settings::{CUSTOMIZATIONS, DEFAULT_KEYS, split};
use crate::plan::{Basis, normal};

/// Pairs of `spec.instanceSpec` that cannot both be set. Public connectivity counts as unset.
const EXCLUSIVE: [(&str, &str, &str); 2] = [
    ("preferControlPlaneRepoServer", "repoServerDelegate", "preferControlPlaneRepoServer and repoServerDelegate"),
    ("connectivity", "fqdn", "private connectivity and a custom fqdn"),
];

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    if context.after.platform() != Platform::Akuity {
        return Vec::new();
    }
    let mut findings = missing_clusters(context);
    for change in &context.plan.changes {
        let (sent, Some(after)) = (&change.object, &change.after) else { continue };
        match (sent.kind(), sent.name()) {
            (Kind::AkuityInstance, _) => {
                findings.extend(latest_version(sent).into_iter().chain(exclusive_pairs(after)))
            }
            (Kind::Secret, "argocd-secret") => findings.extend(password_time(sent)),
            (Kind::ConfigMap, "argocd-cm") => findings.extend(customizations(sent)),
            _ => {}
        }
    }
    if context.snapshot.basis == Basis::Server {
        let unmanaged = |declared: &Object| unmanaged_keys(declared, context.snapshot.state.get(declared.key())?);
        findings.extend(context.input.state.of_kind(Kind::ConfigMap).filter_map(unmanaged));
    }
    findings
}

fn latest_version(instance: &Object) -> Option<Finding> {
    (instance.spec()["version"].text() == "latest").then(|| {
        instance
            .finding(&rules::platform::SETTING, "spec.version", "`latest` is not a version")
            .help("name a version, such as v3.5.1; a new instance without one gets the latest")
    })
}

/// Judged after the merge: an omitted field keeps its live value.
fn exclusive_pairs(instance: &Object) -> Vec<Finding> {
    let settings = without_zeros(&instance.spec()["instanceSpec"]);
    let are_set = |(one, other, _): &(&str, &str, &str)| settings.get(one).is_some() && settings.get(other).is_some();
    let finding = |(one, _, pair): (&str, &str, &str)| {
        let field = FieldPath::from("spec.instanceSpec").key(one);
        instance
            .finding(&rules::platform::SETTING, field, format!("an instance cannot have both {pair}"))
            .help("turn one of them off; leaving it out of the file keeps its live value")
    };
    EXCLUSIVE.into_iter().filter(are_set).map(finding).collect()
}

/// References that the change writes, or whose cluster it deletes.
fn missing_clusters(context: &ChangeContext) -> Vec<Finding> {
    let (before, after) = (&context.snapshot.state, &context.plan.after);
    let Some(instance) = after.of_kind(Kind::AkuityInstance).next() else { return Vec::new() };
    let finding = |(setting, path): (&str, &str)| {
        let field = FieldPath::from(path);
        let name = instance.value().at(&field).map_or("", Value::text);
        let was_named = before.get(instance.key()).and_then(|live| live.value().at(&field)).map(Value::text);
        let problem = match () {
            () if ["", "in-cluster"].contains(&name) || after.has_named(Kind::Cluster, name) => return None,
            () if before.has_named(Kind::Cluster, name) => "would be deleted",
            () if context.snapshot.shows_all(Kind::Cluster) && was_named != Some(name) => "does not exist",
            () => return None,
        };
        let finding = instance.finding(
            &rules::platform::SETTING,
            field,
            format!("{setting} names cluster {name}, which {problem}"),
        );
        Some(finding.help("add that Cluster to the input, or name another"))
    };
    CLUSTER_REFERENCES.into_iter().filter_map(finding).collect()
}

fn password_time(secret: &Object) -> Option<Finding> {
    const KEY: &str = "admin.passwordMtime";
    let field = ["stringData", "data"].into_iter().find(|field| secret.value()[*field].get(KEY).is_some())?;
    let finding =
        secret.finding(&rules::platform::SETTING, FieldPath::from(field).key(KEY), format!("Akuity refuses {KEY}"));
    Some(finding.help("remove the key"))
}

fn customizations(config_map: &Object) -> Option<Finding> {
    let data = &config_map.value()["data"];
    let refusal = |key: &str, message: String| {
        config_map.finding(&rules::platform::SETTING, FieldPath::from("data").key(key), message)
    };
    let combined = match yaml::parse(data[CUSTOMIZATIONS].as_str().filter(|text| !text.trim().is_empty())?) {
        Ok(combined @ (Value::Map(_) | Value::Null)) => combined,
        _ => {
            let finding = refusal(CUSTOMIZATIONS, format!("{CUSTOMIZATIONS} is not a YAML map"));
            return Some(finding.help("write a map from GROUP/KIND to that resource's customizations"));
        }
    };
    let resources: BTreeSet<String> = combined.entries().map(|(resource, _)| resource.replace('/', "_")).collect();
    let (key, resource) = data.entries().find_map(|(key, _)| {
        let (_field, resource) = key.strip_prefix(CUSTOMIZATIONS)?.strip_prefix('.')?.split_once('.')?;
        resources.contains(resource).then_some((key, resource.replace('_', "/")))
    })?;
    let finding = refusal(key, format!("{resource} is customized both here and in {CUSTOMIZATIONS}"));
    Some(finding.help("Akuity answers `duplicate resources not allowed`; keep each resource in one of the two forms"))
}

fn unmanaged_keys(declared: &Object, live: &Object) -> Option<Finding> {
    let (ours, live) = (split(declared.value(), &declared.value()["data"]), normal::form(live, Platform::Akuity));
    let keys = live["data"].entries().map(|(key, _)| key);
    let keys: BTreeSet<_> =
        keys.filter(|key| !ours.contains_key(*key) && !DEFAULT_KEYS.contains(&key.as_str())).collect();
    let message = format!("{declared} keeps keys that the input does not set: {}", some_of(&keys, 10));
    (!keys.is_empty()).then(|| {
        declared.finding(&rules::platform::UNMANAGED_KEYS, "data", message).help(rules::platform::UNMANAGED_KEYS.fix)
    })
}
