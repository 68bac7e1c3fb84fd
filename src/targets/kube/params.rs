//! Reads the objects that the bindings' `paramRef`s name.

use std::collections::BTreeSet;

use super::Kube;
use super::concurrent::concurrently;
use super::list::{Detail, Listing};
use crate::kubernetes::policy::{Matcher, Operation, Resource};
use crate::model::selector::syntax;
use crate::model::{Kind, Object, Platform, State, split_api_version};
use crate::plan::Snapshot;

const CONCURRENCY: usize = 5;

/// One list request.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wanted<'a> {
    api_version: &'a str,
    kind: &'a str,
    plural: &'a str,
    namespace: &'a str,
    labels: String,
    fields: String,
}

/// Adds the parameters of the live and the declared policies to the snapshot's context.
/// A list that fails leaves its parameters unknown, which makes the verdicts that need them undetermined.
pub fn read(kube: &Kube, declared: &State, snapshot: &mut Snapshot) {
    let states = [declared, &snapshot.state];
    let pairs = states
        .iter()
        .flat_map(|state| state.bindings())
        .flat_map(|binding| states.iter().filter_map(move |state| Some((state.policy_of(binding)?, binding))));
    let wanted: BTreeSet<_> = pairs.filter_map(|(policy, binding)| Wanted::new(policy, binding, snapshot)).collect();
    let list = |wanted: &Wanted| {
        let Wanted { api_version, kind, plural, namespace, labels, fields } = wanted;
        let listing = Listing { api_version, kind, plural, namespace, labels, fields, detail: Detail::Whole };
        kube.client.list(&listing, &kube.scope).or_else(|_| {
            // An account may be limited to Argo CD's namespace.
            let narrowed = Listing { namespace: &kube.scope.namespace, ..listing.clone() };
            if namespace.is_empty() { kube.client.list(&narrowed, &kube.scope) } else { Ok(Vec::new()) }
        })
    };
    let lists = concurrently(&Vec::from_iter(wanted), CONCURRENCY, list);
    for object in lists.into_iter().flatten().flatten() {
        // The plan may change or delete an object of the state.
        if !snapshot.state.contains(object.key()) {
            snapshot.context.insert(object);
        }
    }
}

impl<'a> Wanted<'a> {
    fn new(policy: &'a Object, binding: &'a Object, snapshot: &'a Snapshot) -> Option<Self> {
        let (param_kind, param_ref) = (&policy.spec()["paramKind"], binding.spec().get("paramRef")?);
        let (api_version, kind) = (param_kind["apiVersion"].as_str()?, param_kind["kind"].as_str()?);
        let served = snapshot.discovery.find(split_api_version(api_version).0, kind)?;
        (!param_ref.is_null() && matches_managed_kind(policy)).then(|| Self {
            api_version,
            kind,
            plural: &served.plural,
            namespace: if served.namespaced { param_ref["namespace"].text() } else { "" },
            labels: syntax::describe(&param_ref["selector"]),
            fields: param_ref["name"].as_str().map(|name| format!("metadata.name={name}")).unwrap_or_default(),
        })
    }
}

/// Other policies never see a write of argoplan's, so their parameters, which may be Secrets, stay unread.
fn matches_managed_kind(policy: &Object) -> bool {
    let matcher = Matcher::new(&policy.spec()["matchConstraints"]);
    let mut kinds = Kind::known().filter(|kind| kind.platforms().contains(&Platform::Kube));
    kinds.any(|kind| {
        let covers =
            |operation| matcher.sample_names().any(|name| matcher.covers(&Resource::of(kind), operation, name));
        Operation::ALL.into_iter().any(covers)
    })
}
