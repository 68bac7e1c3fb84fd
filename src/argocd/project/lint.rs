//! Entries of an AppProject that do nothing, or more than they seem to.

use super::pattern::Pattern;
use super::{Flaw, item_path};
use crate::base::value::{FieldPath, Value};
use crate::lang::go::glob::{Glob, is_literal, is_path_pattern};
use crate::model::GroupKind;

const RESOURCE_LISTS: [(&str, &str); 4] = [
    ("clusterResourceWhitelist", "namespaceResourceWhitelist"),
    ("clusterResourceBlacklist", "namespaceResourceBlacklist"),
    ("namespaceResourceWhitelist", "clusterResourceWhitelist"),
    ("namespaceResourceBlacklist", "clusterResourceBlacklist"),
];

/// What is known about kinds.
pub trait Kinds {
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool>;
    /// The built-in kind that this one, which Kubernetes does not have, was probably meant to be.
    fn meant(&self, kind: &GroupKind) -> Option<GroupKind>;
}

pub fn without_effect(spec: &Value, kinds: &impl Kinds) -> Vec<Flaw> {
    let items =
        |list: &'static str| spec[list].items().iter().enumerate().map(move |(i, item)| (item_path(list, i), item));
    let mut flaws: Vec<Flaw> = items("sourceRepos").filter_map(|(field, entry)| source(field, entry.text())).collect();
    flaws.extend(items("destinations").filter_map(|(field, entry)| destination(field, entry)));
    flaws.extend(items("sourceNamespaces").filter_map(|(field, entry)| source_namespace(field, entry.text())));
    for (list, twin) in RESOURCE_LISTS {
        flaws.extend(items(list).filter_map(|(field, entry)| resource(field, entry, twin, kinds)));
    }
    flaws
}

fn source(field: FieldPath, entry: &str) -> Option<Flaw> {
    let pattern = Pattern::repository(entry);
    let normal = pattern.text.as_str();
    let outcome = if pattern.is_denial { "denies no repository" } else { "matches no repository" };
    let address = normal.split_once("://").map_or(normal, |(_, address)| address);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    // Git hosts keep repositories at OWNER/NAME. A registry, or an address without a scheme or a user, may be flat.
    let is_shallow = (normal.starts_with("http") || host.contains('@')) && (path == "*" || address == "*");
    let (reason, help) = if normal.is_empty() {
        let help = "a wildcard works in the host name and the path, but not as the scheme or the port".to_owned();
        ("Argo CD cannot parse it as a URL".to_owned(), help)
    } else if let Some(reason) = pattern.glob.malformed() {
        (reason.to_owned(), "correct the pattern".to_owned())
    } else if normal.contains("%7B") || normal.contains("%2A") {
        let help =
            "list each repository; keep braces, spaces and non-ASCII out of a pattern, and `*` out of a user name";
        (format!("Argo CD escapes it to `{normal}`"), help.to_owned())
    } else if is_shallow && !normal.contains("**") {
        let help = format!("write `{}*`", entry.trim().trim_end_matches(".git"));
        let message = format!("`{entry}` {outcome} with a longer path, such as OWNER/NAME: `*` stops at `/`");
        return Some(Flaw::new(field, message, help));
    } else {
        return None;
    };
    Some(Flaw::new(field, format!("`{entry}` {outcome}: {reason}"), help))
}

fn destination(field: FieldPath, entry: &Value) -> Option<Flaw> {
    let [server, name, namespace] = ["server", "name", "namespace"].map(|key| entry[key].text());
    if server.is_empty() && name.is_empty() {
        let message = "this destination matches no cluster: it has neither `server` nor `name`";
        return Some(Flaw::new(field, message, "add `server: '*'` for every cluster"));
    }
    for key in ["server", "name", "namespace"] {
        let (text, pattern) = (entry[key].text(), Pattern::new(entry[key].text()));
        let (reason, help) = match pattern.glob.malformed() {
            Some(reason) => (reason, "correct the pattern"),
            None if key == "server" && text.ends_with('/') => {
                ("Argo CD cuts the final `/` from a cluster's server, but not from this", "remove the final `/`")
            }
            None if key == "namespace" && !could_be_namespace(&pattern.text) => (
                "a namespace has only lower-case letters, digits and `-`",
                "write one glob, such as `{a,b}` or `team-*`",
            ),
            None => continue,
        };
        let outcome = if pattern.is_denial { "denies nothing" } else { "matches nothing" };
        return Some(Flaw::new(field.key(key), format!("`{text}` {outcome}: {reason}"), help));
    }
    let cancels = |denial: &str, other: &str| denial.starts_with('!') && other == "*";
    let denial =
        [("name", name, server), ("server", server, name)].into_iter().find(|(_, own, other)| cancels(own, other));
    let (key, text, _) = denial.filter(|(key, ..)| *key == "server" || namespace == "*")?;
    let message = format!("`{text}` denies nothing: the `*` beside it matches the same clusters first");
    Some(Flaw::new(field.key(key), message, "remove the `*` from this destination"))
}

/// Looks only at the text before the first class or brace.
fn could_be_namespace(pattern: &str) -> bool {
    let plain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    plain.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-*?".contains(&byte))
}

fn source_namespace(field: FieldPath, entry: &str) -> Option<Flaw> {
    let reason = match Glob::new(entry).malformed() {
        _ if entry.starts_with('/') && entry.ends_with('/') => return None,
        _ if entry.starts_with('!') => "this list has no denials",
        None if !could_be_namespace(entry) => "a namespace has only lower-case letters, digits and `-`",
        reason => reason?,
    };
    Some(Flaw::new(field, format!("`{entry}` matches nothing: {reason}"), "write a name, a glob or a `/regex/`"))
}

/// `twin` is the list of the same colour for the other scope.
fn resource(field: FieldPath, entry: &Value, twin: &str, kinds: &impl Kinds) -> Option<Flaw> {
    let is_namespace_list = twin.starts_with("cluster");
    for key in ["group", "kind", "name"] {
        let (reason, help) = match entry[key].text() {
            "" if key == "kind" => ("it is empty", "write `*` for every kind"),
            text if !is_path_pattern(text) => ("it is malformed", "correct the pattern"),
            text if text.starts_with('!') => ("these lists have no `!` denials", "use the blacklist"),
            text if text.contains('{') => ("braces do not work in these lists", "write one entry for each"),
            text if key == "group" && (text.contains('/') || text == "v1") => {
                ("a group has no version", "remove the version; the core group is `''`")
            }
            _ => continue,
        };
        return Some(Flaw::new(
            field.key(key),
            format!("{key} `{}` matches nothing: {reason}", entry[key].text()),
            help,
        ));
    }
    let kind = GroupKind::new(entry["group"].text(), entry["kind"].text());
    if !is_literal(&kind.kind) {
        return None;
    }
    // With any group, only a kind that Kubernetes alone has is certain.
    let is_certain = kind.group == "*"
        && ["ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "Namespace"].contains(&kind.kind.as_str());
    match if is_certain { Some(false) } else { kinds.is_namespaced(&kind) } {
        Some(namespaced) if namespaced != is_namespace_list => {
            let scope = if namespaced { "namespaced" } else { "cluster-scoped" };
            let message = format!("{} is {scope}, so this list is never consulted for it", kind.kind);
            Some(Flaw::new(field.key("kind"), message, format!("remove the entry, or move it to `{twin}`")))
        }
        None if is_literal(&kind.group) => kinds.meant(&kind).map(|meant| {
            let message = format!("this entry matches nothing: Kubernetes has no kind {kind}");
            Flaw::new(
                field.key("kind"),
                message,
                format!("write `group: '{}'` and `kind: {}`", meant.group, meant.kind),
            )
        }),
        _ => None,
    }
}

/// Denials that permit more than the entries beside them: a `!` entry matches everything that it does not deny.
pub fn widening_denials(spec: &Value) -> Vec<Flaw> {
    source_denial(&spec["sourceRepos"]).into_iter().chain(destination_denials(spec["destinations"].items())).collect()
}

fn source_denial(list: &Value) -> Option<Flaw> {
    let patterns: Vec<Pattern> = list.items().iter().map(|entry| Pattern::repository(entry.text())).collect();
    let denial = patterns.iter().position(|pattern| pattern.is_denial)?;
    // Beside `*`, a denial is a deny-list on purpose.
    let mut listed = patterns.iter().filter(|pattern| !pattern.is_denial);
    listed.all(|pattern| !["*", "**"].contains(&pattern.text.as_str())).then(|| {
        let entry = list.items()[denial].text();
        let message = format!("`{entry}` permits every repository that it does not deny, listed or not");
        let help = "remove it and narrow the other entries, or add `'*'` to say that the list is open";
        Flaw::new(item_path("sourceRepos", denial), message, help)
    })
}

fn destination_denials(entries: &[Value]) -> Vec<Flaw> {
    const KEYS: [&str; 3] = ["server", "name", "namespace"];
    let denial_in = |entry: &Value| KEYS.into_iter().find(|key| entry[key].text().starts_with('!'));
    let listed: Vec<&Value> = entries.iter().filter(|entry| denial_in(entry).is_none()).collect();
    let mut flaws = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let Some(key) = denial_in(entry) else { continue };
        let covers = |other: &Value, key: &str| {
            other[key].text() == "*" || (!entry[key].text().is_empty() && other[key] == entry[key])
        };
        let on_cluster = |other: &Value| covers(other, "server") || covers(other, "name");
        let text = entry[key].text();
        if key == "namespace" && entry["server"].text().is_empty() && entries.len() > 1 {
            let message =
                format!("`{text}` permits every other namespace, and without `server` it overrules no other entry");
            let help = "name the cluster by `server` in this destination";
            flaws.push(Flaw::new(item_path("destinations", index).key(key), message, help));
        } else if !listed.is_empty() && !listed.iter().any(|other| on_cluster(other) && covers(other, "namespace")) {
            let noun = if key == "namespace" { "namespace" } else { "cluster" };
            let message = format!("`{text}` permits every {noun} that it does not deny, listed or not");
            let help =
                "remove it and narrow the other destinations, or add one with `'*'` to say that the list is open";
            flaws.push(Flaw::new(item_path("destinations", index).key(key), message, help));
        }
    }
    flaws
}
