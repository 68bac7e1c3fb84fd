//! The checks of a single manifest, for the objects of Argo CD's that Applications deploy.

use super::{allow, input, secret};
use crate::base::diagnostic::Finding;
use crate::base::parallel;
use crate::model::{Kind, Object};
use crate::workloads::Side;

pub fn of_state(side: &Side) -> Vec<Finding> {
    let tree = side.tree();
    let is_declared = |object: &Object| {
        side.state.get(object.key()).is_some_and(|stated| stated.origin().is_some() && stated.value() == object.value())
    };
    let children: Vec<&Object> =
        tree.deployed.iter().map(|one| &one.object).filter(|object| !is_declared(object)).collect();
    let mut findings = parallel::flat_map(&children, |object| of_object(object, side));
    let resources = tree.nodes.iter().flat_map(|node| &node.manifests.objects);
    findings.extend(resources.filter(|object| object.kind() == Kind::Other).filter_map(crate::input::misspelt_kind));
    findings
}

fn of_object(object: &Object, side: &Side) -> Vec<Finding> {
    let is_nameless = object.name().is_empty() && object.metadata()["generateName"].is_null();
    if let Some(finding) = input::encrypted(object).or_else(|| is_nameless.then(|| crate::input::malformed(object))?) {
        return vec![finding];
    }
    let mut findings = side.schemas.check(object);
    findings.extend(crate::input::yaml_warnings(object));
    findings.extend(secret::inline_credentials(object));
    findings.extend(allow::idle_entries(object));
    findings
}
