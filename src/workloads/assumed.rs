//! What an ApplicationSet would generate for the clusters that it describes, where the real clusters are not known.
//!
//! These Applications are guesses. They show what a change does, and are never counted as rendered.

use indexmap::{IndexMap, IndexSet};

use super::Side;
use super::generator_inputs::{GeneratorClusters, GeneratorInputs};
use crate::argocd::appset::{self, ApplicationSet};
use crate::argocd::view::View;
use crate::base::value::{Value, value};
use crate::model::Object;

const ANY_CLUSTER: &str = "any-cluster";

/// The set's Applications for the assumed clusters, or else its templates. Either may still contain `{{parameters}}`.
pub(super) fn applications(set: &Object, side: &Side) -> Vec<Object> {
    for_clusters(set, side, clusters(ApplicationSet::of(set)))
}

fn for_clusters(set: &Object, side: &Side, parameters: Vec<Value>) -> Vec<Object> {
    let (known, assumed) = (side.generator_clusters(), GeneratorClusters { parameters, are_known: true });
    let inputs = GeneratorInputs { side, clusters: if known.are_known { known } else { &assumed } };
    let expansion = appset::expand(set, &inputs, &Default::default());
    let manifests = expansion.applications.into_iter().chain(expansion.templates);
    manifests.map(|manifest| Object::new(manifest, side.scope(), None)).collect()
}

/// Whether two versions of a set generate the same names for any clusters. That holds if they differ only in `values`
/// and in what they merge in, and the names for the assumed clusters stay.
pub(super) fn keeps_names((earlier, before): (&Object, &Side), (set, after): (&Object, &Side)) -> bool {
    let selection = |set: &Object| {
        let set = ApplicationSet::of(set);
        (selecting_part(set.generators().value()), set.template().name().to_owned())
    };
    let clusters = clusters(ApplicationSet::of(earlier));
    let names = |set: &Object, side: &Side| {
        let applications = for_clusters(set, side, clusters.clone());
        applications.iter().map(|application| application.name().to_owned()).collect::<IndexSet<_>>()
    };
    let (old, new) = (names(earlier, before), names(set, after));
    selection(earlier) == selection(set) && old.is_subset(&new) && !new.iter().any(|name| name.contains("values"))
}

fn selecting_part(generators: &Value) -> Value {
    let part = |entry: &Value| {
        let mut entry = entry.clone();
        entry.remove(&["clusters", "values"]);
        for (kind, selecting) in [("matrix", usize::MAX), ("merge", 1)] {
            if let Some(inner) = entry.get_mut(&[kind, "generators"]) {
                *inner = selecting_part(&inner.items().iter().take(selecting).cloned().collect());
            }
        }
        entry
    };
    generators.items().iter().map(part).collect()
}

/// One cluster for each selector of the set, and one for each name that a merged list singles out.
fn clusters(set: ApplicationSet) -> Vec<Value> {
    let mut selected = set.generators_of_type("clusters").into_iter().map(|generator| labels(&generator["selector"]));
    let common = selected.next().unwrap_or_default();
    let mut clusters = IndexMap::from([(ANY_CLUSTER.to_owned(), common.clone())]);
    for labels in selected.filter(|labels| !labels.is_empty()) {
        let words: Vec<&str> = labels.entries().map(|(_, word)| word.text()).collect();
        let all = common.entries().chain(labels.entries()).map(|(key, word)| (key.clone(), word.clone()));
        clusters.insert(appset::normalize_name(&format!("any-{}-cluster", words.join("-"))), all.collect());
    }
    let merge_keys: IndexSet<&str> =
        set.generators_of_type("merge").iter().flat_map(|merge| merge["mergeKeys"].strings()).collect();
    let elements = set.generators_of_type("list").into_iter().flat_map(|list| list["elements"].items());
    for element in elements {
        let names = ["name", "nameNormalized"].into_iter().filter(|key| merge_keys.contains(key));
        clusters.extend(names.filter_map(|key| element[key].as_str()).map(|name| (name.to_owned(), common.clone())));
    }
    let cluster = |(name, labels): (String, Value)| {
        let metadata = value!({"labels": labels, "annotations": {}});
        value!({"server": format!("https://{name}.invalid"), "name": name, "project": "", "metadata": metadata})
    };
    clusters.into_iter().map(cluster).collect()
}

/// Labels that a selector matches.
fn labels(selector: &Value) -> Value {
    let required = selector["matchExpressions"].items().iter().filter_map(|requirement| {
        let word = match requirement["operator"].text() {
            "In" => requirement["values"].items().first()?.clone(),
            "Exists" => "true".into(),
            _ => return None,
        };
        Some((requirement["key"].text().into(), word))
    });
    selector["matchLabels"].entries().map(|(key, word)| (key.clone(), word.clone())).chain(required).collect()
}
