//! The Namespace that Argo CD writes for `managedNamespaceMetadata`, before any other resource.

use super::Found;
use crate::argocd::view::View;
use crate::base::rules::workload as rules;
use crate::base::value::FieldPath;
use crate::kubernetes::schema::validate_metadata;
use crate::lang::names::Syntax;
use crate::workloads::{Destination, managed_namespace};

pub fn check<'a>(destination: &'a Destination) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    for own in destination.resources.chunk_by(|a, b| std::ptr::eq(a.node, b.node)) {
        let (resource, node) = (&own[0], own[0].node);
        let Some(namespace) = managed_namespace(node, destination.side) else { continue };
        let block = node.view().sync_policy().field().key("managedNamespaceMetadata");
        // A wrong name is reported for the resources that go there.
        let problems = validate_metadata(namespace.value(), Syntax::Label).into_iter();
        for problem in problems.filter(|problem| problem.path != "metadata.name".into()) {
            let field = block.join(&problem.path.steps().iter().skip(1).cloned().collect::<FieldPath>());
            let message = format!("{namespace}: {}", problem.message);
            found.push(Found { finding: node.finding(&rules::INVALID, field, message).help(problem.help), resource });
        }
    }
    found
}
