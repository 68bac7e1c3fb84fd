//! The checks of a single manifest, for the objects of Argo CD's that Applications deploy.

use std::collections::HashMap;

use super::{allow, input, secret};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::{parallel, rules};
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

    let mut seen = HashMap::new();
    for one in &tree.deployed {
        let Some(earlier) = seen.insert((one.parent, one.object.key()), &one.object) else { continue };
        let message = format!(
            "{} deploys {} twice, and Argo CD keeps the last",
            tree.nodes[one.parent].qualified_label(),
            one.object
        );
        let place = earlier.locate(&"metadata.name".into()).map(|place| format!("also declared at {place}"));
        let finding =
            one.object.finding(&rules::input::DUPLICATE, "", message).details(place).help("rename or remove one");
        findings.push(finding.severity(if earlier.value() == one.object.value() {
            Severity::Warning
        } else {
            Severity::Error
        }));
    }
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
