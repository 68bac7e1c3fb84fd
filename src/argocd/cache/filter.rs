//! `resource.exclusions` and `resource.inclusions`: the kinds that Argo CD neither watches nor syncs.

use crate::base::value::{Str, Value};
use crate::lang::go::glob::Glob;
use crate::lang::yaml;

pub const EXCLUSIONS: &str = "resource.exclusions";
pub const INCLUSIONS: &str = "resource.inclusions";

/// The filter as it applies to one cluster.
#[derive(Debug, Default)]
pub struct Filter {
    exclusions: Vec<Pattern>,
    inclusions: Vec<Pattern>,
}

/// An empty list matches everything.
#[derive(Debug)]
struct Pattern {
    groups: Vec<Glob>,
    kinds: Vec<Str>,
}

/// A setting that Argo CD cannot load, and why.
#[derive(Debug)]
pub struct BadSetting {
    pub key: &'static str,
    pub problem: String,
}

impl Filter {
    /// From the `data` of `argocd-cm`.
    pub fn new(settings: &Value, server: &str) -> Result<Self, BadSetting> {
        let read = |key| patterns(settings[key].text(), server).map_err(|problem| BadSetting { key, problem });
        Ok(Self { exclusions: read(EXCLUSIONS)?, inclusions: read(INCLUSIONS)? })
    }

    /// Why the kind is left out, if it is.
    pub fn excludes(&self, group: &str, kind: &str) -> Option<&'static str> {
        let is_in = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(group, kind));
        match (group, kind) {
            ("events.k8s.io" | "metrics.k8s.io", _) | ("", "Event") | ("coordination.k8s.io", "Lease") => {
                Some("Argo CD always excludes it")
            }
            _ if is_in(&self.exclusions) => Some("in resource.exclusions"),
            _ if !self.inclusions.is_empty() && !is_in(&self.inclusions) => Some("not in resource.inclusions"),
            _ => None,
        }
    }
}

impl Pattern {
    fn matches(&self, group: &str, kind: &str) -> bool {
        (self.groups.is_empty() || self.groups.iter().any(|glob| glob.matches(group)))
            && (self.kinds.is_empty() || self.kinds.iter().any(|listed| listed == "*" || listed == kind))
    }
}

fn patterns(text: &str, server: &str) -> Result<Vec<Pattern>, String> {
    let entries = if text.trim().is_empty() { Value::Null } else { yaml::parse(text)? };
    if !entries.is_null() && entries.as_list().is_none() {
        return Err(format!("it is a {}, not a list", entries.type_name()));
    }
    let mut patterns = Vec::new();
    for (index, entry) in entries.items().iter().enumerate() {
        if !entry.is_null() && entry.as_map().is_none() {
            return Err(format!("entry {} is a {}, not a map", index + 1, entry.type_name()));
        }
        // Go's decoder ignores the case of field names.
        let list = |field: &str| match entry.entries().find(|(key, _)| key.eq_ignore_ascii_case(field)) {
            Some((_, Value::List(items))) => Ok(items.iter().map(|item| Str::from(item.text())).collect()),
            None | Some((_, Value::Null)) => Ok(Vec::new()),
            Some((_, other)) => Err(format!("`{field}` of entry {} is a {}, not a list", index + 1, other.type_name())),
        };
        let (groups, kinds, clusters) = (list("apiGroups")?, list("kinds")?, list("clusters")?);
        if clusters.is_empty() || clusters.iter().any(|cluster| Glob::new(cluster).matches(server)) {
            patterns.push(Pattern { groups: groups.iter().map(|group| Glob::new(group)).collect(), kinds });
        }
    }
    Ok(patterns)
}
