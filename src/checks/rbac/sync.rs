//! The Applications whose syncs the RBAC checks examine.

use super::RbacContext;
use crate::argocd::application::Application;
use crate::argocd::sync::SyncedResource;
use crate::argocd::view::View;
use crate::base::diagnostic::Finding;
use crate::base::rules::Rule;
use crate::base::value::Str;
use crate::model::{Category, InstanceScope, Object};
use crate::workloads::ApplicationNode;

/// One Application with the resources that it deploys.
pub struct ApplicationSync<'a> {
    pub node: &'a ApplicationNode,
    pub application: &'a Object,
    pub server: Str,
    /// The key of a role or binding has the namespace that it is deployed to.
    pub resources: Vec<Object>,
}

/// The Applications whose manifests and destination are known.
pub fn syncs<'a>(rbac: &'a RbacContext) -> Vec<ApplicationSync<'a>> {
    let destination = |node: &'a ApplicationNode| Application::of(&node.application).destination();
    let sync = |node: &'a ApplicationNode| {
        let scope = InstanceScope::kube(destination(node).namespace().unwrap_or(&rbac.argocd_namespace));
        let with_namespace = |object: &Object| match object.category() {
            Category::Rbac => Object::new(object.value().clone(), &scope, object.origin().cloned()),
            _ => object.clone(),
        };
        let resources = node.manifests.objects.iter().map(with_namespace).collect();
        let server = rbac.server_of(node).unwrap_or_default();
        ApplicationSync { node, application: &node.application, server, resources }
    };
    let nodes = rbac.tree().nodes.iter().filter(|node| !node.manifests.objects.is_empty());
    nodes.filter(|node| node.is_settled(destination(node).value())).map(sync).collect()
}

impl<'a> ApplicationSync<'a> {
    pub fn view(&self) -> Application<'a> {
        Application::of(self.application)
    }

    pub fn item<'b>(&'b self, rbac: &RbacContext, object: &'b Object) -> SyncedResource<'b> {
        SyncedResource::new(object, self.node.namespace_of(object).unwrap_or_default(), rbac.catalog())
    }

    /// A finding about the Application, located at one of its resources.
    pub fn finding(&self, rule: &'static Rule, object: &Object, message: String) -> Finding {
        let finding = self.node.finding(rule, "", message);
        let location = object.locate(&"kind".into()).or_else(|| finding.location.clone());
        finding.at(location)
    }
}
