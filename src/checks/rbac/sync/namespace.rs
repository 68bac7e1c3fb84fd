//! What `CreateNamespace=true` needs of the syncing account.

use super::account::Account;
use super::application::{ApplicationSync, Refusal};
use super::history::History;
use crate::argocd::sync::{Need, Purpose, Stored, SyncedResource};
use crate::argocd::sync_options::OPTIONS;
use crate::argocd::view::View;
use crate::base::diagnostic::{Layer, Severity};
use crate::base::rules;
use crate::base::value::value;
use crate::base::wording::one_of;
use crate::checks::rbac::RbacContext;
use crate::checks::rbac::patch::{grant_for, rules_patch, verbs_of};
use crate::kubernetes::rbac::Action;
use crate::model::Object;

impl ApplicationSync<'_> {
    /// The option has no effect if the Application deploys the Namespace itself.
    pub fn namespace_creation(&self, rbac: &RbacContext, account: &Account, history: &History) -> Option<Refusal> {
        let (name, policy) = (self.view().destination().namespace()?, self.view().sync_policy());
        let option = policy.options().iter().find(|option| option.text() == "CreateNamespace=true")?;
        if self.resources.is_empty() || self.resources.iter().any(|it| it.is_namespace() && it.name() == name) {
            return None;
        }
        let is_managed = policy.managed_namespace_metadata().is_some();
        let mut manifest = value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        if is_managed {
            manifest.set(&["metadata", "annotations", OPTIONS], "ServerSideApply=true");
        }
        let object = Object::new(manifest, rbac.side.scope(), None);
        let mut namespace = SyncedResource::new(self.view(), &object, "", rbac.catalog());
        let mut lacking_if = |stored: Stored<'static>| {
            namespace.stored = stored;
            // Argo CD reads the Namespace on every sync, and leaves an existing one alone unless it is managed.
            let mut needs = vec![Need::new(namespace.request("get"), Purpose::Create)];
            needs.extend(namespace.application_needs().into_iter().filter(|_| is_managed || !stored.is_present()));
            needs.retain(|need| need.is_due && !account.access.allows(&need.request));
            needs.into_iter().map(|need| need.request).collect::<Vec<Action>>()
        };
        let stored = history.namespace(name, rbac);
        let mut lacking = lacking_if(stored);
        lacking.first()?;
        let is_sure = !matches!(stored, Stored::Unknown) || !lacking_if(Stored::Foreign).is_empty();
        if !stored.is_present() && is_managed {
            lacking.extend(lacking_if(Stored::Foreign));
        }

        let (identity, verbs) = (&account.access.identity, one_of(verbs_of(&lacking), usize::MAX));
        let message =
            format!("{} has `CreateNamespace=true`, and {identity} may not {verbs} Namespace {name}", self.application);
        let finding = self.node.finding(&rules::rbac::FORBIDDEN, option.field(), message);
        let finding = match lacking[0].verb.as_str() {
            _ if !is_sure => {
                finding.severity(Severity::Warning).detail("the sync fails unless the namespace already exists")
            }
            "get" => finding.detail("Argo CD says: namespace auto creation failed"),
            _ => finding,
        };
        let missing: Vec<Action> = lacking.iter().map(|request| grant_for(request, stored.is_present())).collect();
        let finding = finding.cause(Layer::Sync, format!("{identity} may not manage its Namespace"));
        Some((name.into(), finding.help("remove the option, or grant this:").patch(rules_patch(&missing))))
    }
}
