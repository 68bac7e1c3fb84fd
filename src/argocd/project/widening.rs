//! Says in words what a change lets a project do that it could not do before.

use std::collections::HashSet;

use super::gates::{Place, Project};
use super::lint::Kinds;
use super::pattern::Pattern;
use crate::argocd::clusters::Endpoint;
use crate::base::value::{Step, Value};
use crate::lang::go::glob::is_literal;
use crate::model::{Category, GroupKind, Key, Kind, Object};

/// The kinds with which a repository can now grant itself anything, and the entry that permits each.
pub fn newly_open_to_rbac<'a>(before: Option<&Project>, after: &'a Project) -> Vec<(Kind, &'a Place)> {
    let opening = |kind: Kind| {
        let resource = GroupKind::new(kind.group(), kind.name());
        let place = after.opening_for(&resource)?;
        let name = place.object.value().at(&place.field).map_or("*", name_of);
        let was_open = |before: &Project| {
            before.opening_for(&resource).is_some()
                && before.whitelists(&resource, name, false)
                && !gains_source(before, after)
        };
        (!before.is_some_and(was_open)).then_some((kind, place))
    };
    [Kind::ClusterRole, Kind::ClusterRoleBinding].into_iter().filter_map(opening).collect()
}

fn gains_source(before: &Project, after: &Project) -> bool {
    let old: HashSet<&str> = before.object.spec()["sourceRepos"].strings().collect();
    let mut new = after.object.spec()["sourceRepos"].items().iter().filter(|entry| !old.contains(entry.text()));
    new.any(|entry| added(before, ("sourceRepos", entry)).is_some())
        || newly_scoped(before, after).any(|object| object.category() == Category::RepoCredentials)
}

/// The repositories and clusters that join a project by naming it.
fn newly_scoped<'a>(before: &'a Project, after: &'a Project) -> impl Iterator<Item = &'a Object> {
    let scoped =
        |project: &'a Project| project.places().filter(|place| place.field.is_root()).map(|place| &place.object);
    let mut seen: HashSet<&Key> = scoped(before).map(Object::key).collect();
    scoped(after)
        .filter(move |object| seen.insert(object.key()))
        .filter(|object| !object.secret_entry("url").is_some_and(|url| before.source(&url).is_permitted()))
}

/// One clause for each thing that is newly permitted. It errs on the side of naming an entry.
pub fn loosened(before: &Project, after: &Project, kinds: &impl Kinds) -> Vec<String> {
    let (old, new) = (entries(before, kinds), entries(after, kinds));
    let mut clauses: Vec<String> = missing_from(&old, &new).filter_map(|entry| added(before, entry)).collect();
    clauses.extend(missing_from(&new, &old).filter_map(|entry| removed(after, entry)));
    clauses.extend(newly_scoped(before, after).map(|object| format!("may now use {object}, which names it")));
    if before.has_namespace_whitelist() && !after.has_namespace_whitelist() {
        clauses.push("may now deploy every namespaced kind".into());
    }
    let (old, new) = (before.object.spec(), after.object.spec());
    let is_confined = |spec: &Value| spec["permitOnlyProjectScopedClusters"].as_bool() == Some(true);
    if is_confined(old) && !is_confined(new) {
        clauses.push("is no longer confined to its own clusters".into());
    }
    let known: HashSet<&str> = old["sourceNamespaces"].strings().collect();
    for namespace in new["sourceNamespaces"].strings().filter(|namespace| !known.contains(namespace)) {
        let was_accepted =
            known.contains("*") || (is_literal(namespace) && before.source_namespace(namespace).is_permitted());
        if !was_accepted {
            clauses.push(format!("now accepts Applications from namespace `{namespace}`"));
        }
    }
    clauses
}

/// The name of a list, and an item of it.
type Entry<'a> = (&'a str, &'a Value);

/// Less the kinds that stand in a list for the other scope, where they do nothing.
fn entries<'a>(project: &'a Project, kinds: &impl Kinds) -> Vec<Entry<'a>> {
    let listed = project.places().filter_map(|place| match place.field.steps() {
        [_, Step::Key(list), _] => Some((list.as_str(), place.object.value().at(&place.field)?)),
        _ => None,
    });
    listed.filter(|(list, entry)| kinds.is_namespaced(&kind_of(entry)) != Some(list.starts_with("cluster"))).collect()
}

fn missing_from<'a>(known: &[Entry], entries: &[Entry<'a>]) -> impl Iterator<Item = Entry<'a>> {
    let identity = |(list, entry): &Entry| {
        let fields = ["server", "name", "namespace", "group", "kind"].map(|key| entry[key].text());
        format!("{list} {:?} {fields:?}", entry.text())
    };
    let mut seen: HashSet<String> = known.iter().map(identity).collect();
    entries.iter().copied().filter(move |entry| seen.insert(identity(entry)))
}

/// An entry that the old project would permit if its wildcards were plain text brings nothing new.
fn added(before: &Project, (list, entry): Entry) -> Option<String> {
    match list {
        "sourceRepos" => {
            let (text, pattern) = (entry.text(), Pattern::repository(entry.text()));
            // Only a wildcard that crosses `/` covers another one.
            let sample = if pattern.text == "*" { "any://any/any/any".to_owned() } else { text.replace("**", "*/*/*") };
            match pattern.text.as_str() {
                _ if pattern.is_denial => {
                    let is_new = !before.source("any://any/any/any").is_permitted();
                    is_new.then(|| format!("may now deploy from any repository that `{text}` does not deny"))
                }
                _ if before.source(&sample).is_permitted() => None,
                "*" | "**" => Some("may now deploy from any repository".into()),
                _ => Some(format!("may now deploy from `{text}`")),
            }
        }
        "destinations" => {
            let sample = |key| {
                entry[key]
                    .as_str()
                    .filter(|text| !text.is_empty())
                    .map(|text| if text.starts_with('!') { "*" } else { text })
            };
            let cluster = Endpoint { name: sample("name").map(Into::into), server: sample("server").map(Into::into) };
            let is_new = !before.destination(&cluster, sample("namespace").unwrap_or_default()).is_permitted();
            is_new.then(|| format!("may now deploy to {}", destination(entry)))
        }
        "clusterResourceWhitelist" | "namespaceResourceWhitelist" => {
            let is_new = !before.whitelists(&kind_of(entry), name_of(entry), list.starts_with("namespace"));
            is_new.then(|| format!("may now deploy {}", resources(list, entry)))
        }
        _ => None,
    }
}

fn removed(after: &Project, (list, entry): Entry) -> Option<String> {
    match list {
        "sourceRepos" => {
            let denied = entry.text().strip_prefix('!').filter(|denied| after.source(denied).is_permitted())?;
            Some(format!("no longer denies repository `{denied}`"))
        }
        "destinations" => {
            let denied = ["server", "name", "namespace"]
                .into_iter()
                .find_map(|key| Some((key, entry[key].text().strip_prefix('!')?)));
            let sample =
                |key| entry[key].as_str().filter(|text| !text.is_empty()).map(|text| text.trim_start_matches('!'));
            let cluster = Endpoint { name: sample("name").map(Into::into), server: sample("server").map(Into::into) };
            let is_open = !after.destination(&cluster, sample("namespace").unwrap_or_default()).is_refused();
            denied.filter(|_| is_open).map(|(key, text)| format!("no longer denies the destination {key} `{text}`"))
        }
        "clusterResourceBlacklist" | "namespaceResourceBlacklist" => {
            let (kind, namespaced) = (kind_of(entry), list.starts_with("namespace"));
            let verdict = after.resource(&kind, name_of(entry), namespaced);
            let is_pattern = !is_literal(&kind.group) || !is_literal(&kind.kind);
            let is_open = verdict.is_permitted() || (is_pattern && matches!(verdict, super::Verdict::Unlisted));
            is_open.then(|| format!("no longer denies {}", resources(list, entry)))
        }
        _ => None,
    }
}

fn kind_of(entry: &Value) -> GroupKind {
    GroupKind::new(entry["group"].text(), entry["kind"].text())
}

fn name_of(entry: &Value) -> &str {
    Some(entry["name"].text()).filter(|name| !name.is_empty()).unwrap_or("*")
}

fn destination(entry: &Value) -> String {
    let words = |noun: &str, text: &str| match text.strip_prefix('!') {
        Some(denied) => format!("any {noun} but `{denied}`"),
        None if text == "*" => format!("any {noun}"),
        None => format!("{noun} `{text}`"),
    };
    let clusters = ["server", "name"].map(|key| entry[key].text());
    let cluster = if clusters[0].is_empty() || clusters[1] == "*" { clusters[1] } else { clusters[0] };
    format!("{} on {}", words("namespace", entry["namespace"].text()), words("cluster", cluster))
}

fn resources(list: &str, entry: &Value) -> String {
    let scope = if list.starts_with("namespace") { "namespaced" } else { "cluster-scoped" };
    match (kind_of(entry), name_of(entry)) {
        (kind, "*") if kind.group == "*" && kind.kind == "*" => format!("every {scope} kind"),
        (kind, "*") => format!("the {scope} kind `{kind}`"),
        (kind, name) => format!("the {scope} kind `{kind}` named `{name}`"),
    }
}
