//! Says in words what a change lets a project do that it could not do before.

use std::collections::HashSet;

use super::gates::{EntryLocation, Project, Verdict};
use super::pattern::Pattern;
use super::view::{AppProject, ResourceList};
use crate::argocd::clusters::Endpoint;
use crate::base::value::Str;
use crate::lang::go::glob::is_literal;
use crate::model::{Catalog, Category, GroupKind, Key, Kind, Object};

/// Stands for any repository. Only a pattern whose wildcard crosses `/` matches it.
const ANY_URL: &str = "any://any/any/any";

/// The cluster-wide RBAC kinds that a change lets some repository create, each with the entry that permits it.
pub fn newly_open_to_rbac<'a>(before: Option<&Project>, after: &'a Project) -> Vec<(Kind, &'a EntryLocation)> {
    let newly_open = |kind: Kind| {
        let resource = GroupKind::new(kind.group(), kind.name());
        let entry = after.entry_permitting(&resource)?;
        let was_open = |before: &Project| {
            before.entry_permitting(&resource).is_some()
                && before.whitelists(&resource, name_pattern(&entry.name), false)
                && !gains_source(before, after)
        };
        (!before.is_some_and(was_open)).then_some((kind, &entry.location))
    };
    [Kind::ClusterRole, Kind::ClusterRoleBinding].into_iter().filter_map(newly_open).collect()
}

fn gains_source(before: &Project, after: &Project) -> bool {
    let old: HashSet<&str> = before.view().source_repos().strings().collect();
    let mut new = after.view().source_repos().strings().filter(|entry| !old.contains(entry));
    new.any(|entry| added(before, &Entry::Repository(entry)).is_some())
        || newly_scoped(before, after).any(|object| object.category() == Category::RepoCredentials)
}

/// The repository and cluster Secrets that join a project by naming it in their `project`.
fn newly_scoped<'a>(before: &'a Project, after: &'a Project) -> impl Iterator<Item = &'a Object> {
    let mut seen: HashSet<&Key> = before.scoped_objects().map(Object::key).collect();
    after
        .scoped_objects()
        .filter(move |object| seen.insert(object.key()))
        .filter(|object| !object.secret_entry("url").is_some_and(|url| before.source(&url).is_permitted()))
}

/// One clause for each thing that is newly permitted. Where that is not certain, the entry is named anyway.
pub fn loosened(before: &Project, after: &Project, kinds: &Catalog) -> Vec<String> {
    let (old, new) = (entries(before, kinds), entries(after, kinds));
    let mut clauses: Vec<String> = missing_from(&old, &new).filter_map(|entry| added(before, entry)).collect();
    clauses.extend(missing_from(&new, &old).filter_map(|entry| removed(after, entry)));
    clauses.extend(newly_scoped(before, after).map(|object| format!("may now use {object}, which is scoped to it")));
    if before.has_namespace_whitelist() && !after.has_namespace_whitelist() {
        clauses.push("may now deploy every namespaced kind".into());
    }
    let (old, new) = (before.view(), after.view());
    if old.only_scoped_clusters() && !new.only_scoped_clusters() {
        clauses.push("is no longer confined to its own clusters".into());
    }
    let known: HashSet<&str> = old.source_namespaces().strings().collect();
    for namespace in new.source_namespaces().strings().filter(|namespace| !known.contains(namespace)) {
        let was_accepted =
            known.contains("*") || (is_literal(namespace) && before.source_namespace(namespace).is_permitted());
        if !was_accepted {
            clauses.push(format!("now accepts Applications from namespace `{namespace}`"));
        }
    }
    clauses
}

/// An item of one of a project's lists.
#[derive(PartialEq, Eq, Hash)]
enum Entry<'a> {
    Repository(&'a str),
    Destination { server: &'a str, name: &'a str, namespace: &'a str },
    Resource { list: ResourceList, kind: GroupKind, name: &'a str },
}

/// The project's own entries and the inherited ones. A kind in a list for the other scope has no effect, and is left out.
fn entries<'a>(project: &'a Project, kinds: &Catalog) -> Vec<Entry<'a>> {
    let manifests = || project.manifests().iter().map(AppProject::of);
    let repositories = manifests().flat_map(|manifest| manifest.source_repos().strings()).map(Entry::Repository);
    let destinations = manifests().flat_map(|manifest| manifest.destinations().iter()).map(|entry| {
        let [server, name, namespace] = entry.patterns().map(|pattern| pattern.text());
        Entry::Destination { server, name, namespace }
    });
    let mut entries: Vec<Entry> = repositories.chain(destinations).collect();
    for list in ResourceList::ALL {
        for entry in manifests().flat_map(|manifest| manifest.resources(list).iter()) {
            let kind = entry.group_kind();
            if kinds.is_namespaced(&kind) != Some(!list.is_namespaced()) {
                entries.push(Entry::Resource { list, kind, name: entry.name().text() });
            }
        }
    }
    entries
}

fn missing_from<'a>(known: &'a [Entry], entries: &'a [Entry]) -> impl Iterator<Item = &'a Entry<'a>> {
    let mut seen: HashSet<&Entry> = known.iter().collect();
    entries.iter().filter(move |entry| seen.insert(entry))
}

/// What an added entry newly permits. Its wildcards are tried as plain text against the old project.
fn added(before: &Project, entry: &Entry) -> Option<String> {
    match *entry {
        Entry::Repository(text) => {
            let pattern = Pattern::repository(text);
            // Only a wildcard that crosses `/` covers another such wildcard.
            let sample = if pattern.text == "*" { ANY_URL.to_owned() } else { text.replace("**", "*/*/*") };
            match pattern.text.as_str() {
                _ if pattern.is_denial => {
                    let is_new = !before.source(ANY_URL).is_permitted();
                    is_new.then(|| format!("may now deploy from any repository that `{text}` does not deny"))
                }
                _ if before.source(&sample).is_permitted() => None,
                "*" | "**" => Some("may now deploy from any repository".into()),
                _ => Some(format!("may now deploy from `{text}`")),
            }
        }
        Entry::Destination { server, name, namespace } => {
            let verdict =
                try_destination(
                    before,
                    [server, name, namespace],
                    |text| if text.starts_with('!') { "*" } else { text },
                );
            let cluster = if server.is_empty() || name == "*" { name } else { server };
            (!verdict.is_permitted()).then(|| {
                format!("may now deploy to {} on {}", describe("namespace", namespace), describe("cluster", cluster))
            })
        }
        Entry::Resource { list, ref kind, name } => {
            let is_new = list.is_whitelist() && !before.whitelists(kind, name_pattern(name), list.is_namespaced());
            is_new.then(|| format!("may now deploy {}", describe_kind(list, kind, name)))
        }
    }
}

/// What the removal of a denial or of a blacklist entry newly permits.
fn removed(after: &Project, entry: &Entry) -> Option<String> {
    match *entry {
        Entry::Repository(text) => {
            let denied = text.strip_prefix('!').filter(|denied| after.source(denied).is_permitted())?;
            Some(format!("no longer denies repository `{denied}`"))
        }
        Entry::Destination { server, name, namespace } => {
            let (noun, denied) = [("server", server), ("name", name), ("namespace", namespace)]
                .into_iter()
                .find_map(|(noun, text)| Some((noun, text.strip_prefix('!')?)))?;
            let verdict = try_destination(after, [server, name, namespace], |text| text.trim_start_matches('!'));
            (!verdict.is_refused()).then(|| format!("no longer denies the destination {noun} `{denied}`"))
        }
        Entry::Resource { list, .. } if list.is_whitelist() => None,
        Entry::Resource { list, ref kind, name } => {
            let verdict = after.resource(kind, name_pattern(name), list.is_namespaced());
            let is_pattern = !is_literal(&kind.group) || !is_literal(&kind.kind);
            let is_open = verdict.is_permitted() || (is_pattern && matches!(verdict, Verdict::Unlisted));
            is_open.then(|| format!("no longer denies {}", describe_kind(list, kind, name)))
        }
    }
}

/// Asks a project about the destination that `sample` makes of an entry's server, name and namespace.
fn try_destination<'a>(project: &'a Project, patterns: [&str; 3], sample: fn(&str) -> &str) -> Verdict<'a> {
    let [server, name, namespace] = patterns.map(|text| (!text.is_empty()).then(|| sample(text)));
    let cluster = Endpoint { name: name.map(Str::from), server: server.map(Str::from) };
    project.destination(&cluster, namespace.unwrap_or_default())
}

/// An entry without a `name` covers every name.
fn name_pattern(name: &str) -> &str {
    if name.is_empty() { "*" } else { name }
}

fn describe(noun: &str, pattern: &str) -> String {
    match pattern.strip_prefix('!') {
        Some(denied) => format!("any {noun} but `{denied}`"),
        None if pattern == "*" => format!("any {noun}"),
        None => format!("{noun} `{pattern}`"),
    }
}

fn describe_kind(list: ResourceList, kind: &GroupKind, name: &str) -> String {
    let scope = if list.is_namespaced() { "namespaced" } else { "cluster-scoped" };
    match name_pattern(name) {
        "*" if kind.group == "*" && kind.kind == "*" => format!("every {scope} kind"),
        "*" => format!("the {scope} kind `{kind}`"),
        name => format!("the {scope} kind `{kind}` named `{name}`"),
    }
}
