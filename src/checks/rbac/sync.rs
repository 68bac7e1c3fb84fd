//! An Application's resources, and the requests that apply them.

use super::RbacContext;
use crate::base::diagnostic::Finding;
use crate::base::rules::Rule;
use crate::base::value::Str;
use crate::kubernetes::rbac::{Action, RuleTarget};
use crate::model::catalog::guess_plural;
use crate::model::{Category, InstanceScope, Object};
use crate::workloads::{ApplicationNode, stated_namespace};

/// One Application with what it deploys.
pub struct Sync<'a> {
    pub node: &'a ApplicationNode,
    pub application: &'a Object,
    pub server: Str,
    /// Roles and bindings are keyed by the namespace that they go to.
    pub resources: Vec<Object>,
}

pub fn syncs<'a>(rbac: &'a RbacContext) -> Vec<Sync<'a>> {
    let sync = |node: &'a ApplicationNode| {
        let destination = node.application.spec()["destination"]["namespace"].text();
        let landing = InstanceScope::kube(if destination.is_empty() { &rbac.argocd_namespace } else { destination });
        let land = |object: &Object| match object.category() {
            Category::Rbac => Object::new(object.value().clone(), &landing, object.origin().cloned()),
            _ => object.clone(),
        };
        let resources = node.manifests.objects.iter().map(land).collect();
        Sync { node, application: &node.application, server: rbac.server_of(node).unwrap_or_default(), resources }
    };
    let is_judged = |node: &&ApplicationNode| {
        !node.manifests.objects.is_empty() && node.is_settled(&node.application.spec()["destination"])
    };
    rbac.tree().nodes.iter().filter(is_judged).map(sync).collect()
}

/// One resource, and the requests that apply it.
pub struct Item<'a> {
    pub object: &'a Object,
    pub plural: Str,
    /// Empty for a cluster-scoped kind.
    pub namespace: &'a str,
    /// Whether its plural and scope were looked up, not guessed.
    pub is_known: bool,
}

impl Item<'_> {
    pub fn request(&self, verb: &str) -> Action {
        let name = if verb == "create" { "" } else { self.object.name() };
        // A request about a Namespace counts as one inside it.
        let is_namespace = (self.object.group(), self.plural.as_str()) == ("", "namespaces");
        Action::request(verb, self.object.group(), &self.plural, name, if is_namespace { name } else { self.namespace })
    }

    pub fn resource(&self) -> RuleTarget {
        RuleTarget::resource(self.object.group(), &self.plural, None)
    }
}

impl<'a> Sync<'a> {
    pub fn destination(&self) -> &'a str {
        self.application.spec()["destination"]["namespace"].text()
    }

    pub fn item<'b>(&'b self, rbac: &RbacContext, object: &'b Object) -> Item<'b> {
        let known = rbac.catalog().find(object.group(), object.kind_name());
        let namespace = match stated_namespace(object) {
            _ if known.is_some_and(|known| !known.namespaced) => "",
            "" => self.destination(),
            stated => stated,
        };
        let plural = known.map_or_else(|| guess_plural(object.kind_name()), |known| known.plural.clone());
        Item { object, plural, namespace, is_known: known.is_some() }
    }

    pub fn has_option(&self, object: &'a Object, option: &str) -> bool {
        let own = object.annotation("argocd.argoproj.io/sync-options").unwrap_or_default().split(',');
        self.options().chain(own).any(|set| set.trim() == option)
    }

    pub fn options(&self) -> impl Iterator<Item = &'a str> {
        self.application.spec()["syncPolicy"]["syncOptions"].strings()
    }

    /// About the Application, and shown at the resource.
    pub fn finding(&self, rule: &'static Rule, object: &Object, message: String) -> Finding {
        let finding = self.node.finding(rule, "", message);
        let location = object.locate(&"kind".into()).or_else(|| finding.location.clone());
        finding.at(location)
    }
}
