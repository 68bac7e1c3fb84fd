//! What Argo CD asks of an Application's spec, whatever its project. The messages are Argo CD's.

use std::collections::HashSet;

use crate::argocd::project::{Flaw, item_path};
use crate::base::value::{FieldPath, Value};

/// Where a source stands in a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Only,
    Listed(usize),
    Dry,
    Hydrated,
}

impl Slot {
    pub fn field(self) -> FieldPath {
        match self {
            Self::Only => "spec.source".into(),
            Self::Listed(index) => item_path("sources", index),
            Self::Dry => "spec.sourceHydrator.drySource".into(),
            Self::Hydrated => "spec.sourceHydrator.syncSource".into(),
        }
    }
}

/// The sources that count: those of a hydrator, else `sources`, else `source`.
pub fn sources(spec: &Value) -> Vec<(Slot, &Value)> {
    let hydrator = &spec["sourceHydrator"];
    if !hydrator.is_null() {
        let (dry, hydrated) = (&hydrator["drySource"], &hydrator["syncSource"]);
        let is_apart = !["", dry["repoURL"].text()].contains(&hydrated["repoURL"].text());
        return [(Slot::Dry, dry)].into_iter().chain(is_apart.then_some((Slot::Hydrated, hydrated))).collect();
    }
    match spec["sources"].items() {
        [] => vec![(Slot::Only, &spec["source"])],
        listed => listed.iter().enumerate().map(|(index, source)| (Slot::Listed(index), source)).collect(),
    }
}

pub fn flaws(spec: &Value) -> Vec<Flaw> {
    if !spec["sourceHydrator"].is_null() {
        return hydrator_flaws(&spec["sourceHydrator"]);
    }
    let mut flaws = Vec::new();
    let mut refs = HashSet::new();
    for (slot, source) in sources(spec) {
        let has = |key| !source[key].text().is_empty();
        let is_listed = slot != Slot::Only;
        if !has("repoURL") || !(has("path") || has("chart") || (is_listed && has("ref"))) {
            let message = if is_listed {
                "spec.source.repoURL and either source.path, source.chart, or source.ref are required"
            } else {
                "spec.source.repoURL and either spec.source.path or spec.source.chart are required"
            };
            let help = if has("repoURL") { "add `chart`, or `path` (`.` is the root)" } else { "add `repoURL`" };
            flaws.push(Flaw::new(slot.field(), message, help));
        } else if has("chart") && !has("targetRevision") {
            let message = "spec.source.targetRevision is required if the manifest source is a helm chart";
            flaws.push(Flaw::new(slot.field().key("chart"), message, "add the chart's version as `targetRevision`"));
        }
        if let tools @ [_, (second, _), ..] = &tools(slot, source)[..] {
            let names: Vec<&str> = tools.iter().map(|(_, name)| *name).collect();
            let message = format!("multiple application sources defined: {}", names.join(","));
            flaws.push(Flaw::new(slot.field().key(second), message, "keep the settings of one tool"));
        }
        let name = source["ref"].text();
        if !is_listed || name.is_empty() {
            continue;
        }
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) && !name.contains("{{") {
            let message = format!("sources.ref {name} cannot contain any special characters except '_' and '-'");
            flaws.push(Flaw::new(slot.field().key("ref"), message, "rename it, here and in `valueFiles`"));
        } else if !refs.insert(name) {
            let message = "invalid sources: multiple sources had the same `ref` key";
            flaws.push(Flaw::new(slot.field().key("ref"), message, "give each source its own `ref`"));
        }
    }
    flaws.extend(sources(spec).into_iter().filter_map(|(slot, source)| missing_ref(slot, source, &refs)));
    flaws
}

fn missing_ref(slot: Slot, source: &Value, refs: &HashSet<&str>) -> Option<Flaw> {
    let is_open = slot == Slot::Only || refs.iter().any(|name| name.contains("{{"));
    let mut files = source["helm"]["valueFiles"].strings().enumerate().filter(|_| !is_open);
    files.find_map(|(index, file)| {
        let name =
            file.strip_prefix('$')?.split('/').next().filter(|name| !refs.contains(name) && !name.contains("{{"))?;
        let message = format!("source referenced \"${name}\", which is not one of the available sources");
        let field = slot.field().key("helm").key("valueFiles").index(index);
        Some(Flaw::new(field, message, format!("give a source `ref: {name}`, or correct the name")))
    })
}

/// The tools that a source has settings for, by key and by name.
pub fn tools(slot: Slot, source: &Value) -> Vec<(&'static str, &'static str)> {
    let all = [("kustomize", "Kustomize"), ("helm", "Helm"), ("directory", "Directory"), ("plugin", "Plugin")];
    // Argo CD removes settings that say nothing, but only from `source`, and never a plugin's.
    let survives = |key: &str| slot != Slot::Only || key == "plugin" || says_something(&source[key]);
    all.into_iter().filter(|(key, _)| !source[key].is_null() && survives(key)).collect()
}

fn says_something(settings: &Value) -> bool {
    match settings {
        Value::Map(map) => map.values().any(says_something),
        Value::String(text) => !text.is_empty(),
        other => !other.is_empty() && other.as_bool() != Some(false),
    }
}

fn hydrator_flaws(hydrator: &Value) -> Vec<Flaw> {
    let optional = (!hydrator["hydrateTo"].is_null()).then_some(("hydrateTo", "targetBranch"));
    let required = [("drySource", "repoURL"), ("syncSource", "targetBranch")].into_iter().chain(optional);
    let flaw = |(part, key)| {
        let field = FieldPath::from("spec.sourceHydrator").key(part);
        Flaw::new(field, format!("spec.sourceHydrator.{part}.{key} is required"), format!("add `{key}`"))
    };
    required.filter(|(part, key)| hydrator[part][key].text().is_empty()).map(flaw).collect()
}
