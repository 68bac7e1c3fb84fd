//! Applications, ApplicationSets and AppProjects, in a form that none of Argo CD's own writes changes.

use crate::argocd::typed::{self, Zero};
use crate::base::value::Value;
use crate::model::{Kind, Platform};

/// Pointers whose zero value means the same as no value.
const IDLE_POINTERS: [&str; 8] =
    ["warn", "selector", "syncPolicy", "backoff", "preservedFields", "strategy", "rollingSync", "templatePatch"];

/// Akuity's API can drop an empty value, so only these are compared there. `automated: {}` turns sync on, for example.
const EMPTY_ON_AKUITY: [&str; 6] =
    ["automated", "managedNamespaceMetadata", "retry", "orphanedResources", "plugin", "clusters"];
const FALSE_ON_AKUITY: [&str; 4] = ["enabled", "prune", "selfHeal", "allowEmpty"];

pub fn normalize(kind: Kind, form: &mut Value, platform: Platform) {
    let keeps = |Zero { name, value, parent, is_pointer }: Zero| match platform {
        // An empty whitelist permits nothing, where an absent one permits everything.
        _ if !is_pointer => name == "namespaceResourceWhitelist",
        // Even an empty `valuesObject` hides `values`.
        Platform::Kube if name == "valuesObject" => !parent["values"].text().is_empty(),
        Platform::Kube => !IDLE_POINTERS.contains(&name),
        Platform::Akuity => {
            value.as_i64().is_some() || EMPTY_ON_AKUITY.contains(&name) || FALSE_ON_AKUITY.contains(&name)
        }
    };
    let spec = match kind {
        Kind::Application => typed::normalize_spec(&typed::without_zeros("ApplicationSpec", &form["spec"], &keeps)),
        Kind::ApplicationSet => typed::without_zeros("ApplicationSetSpec", &form["spec"], &keeps),
        _ => as_the_server_writes(typed::without_zeros("AppProjectSpec", &form["spec"], &keeps)),
    };
    form.set(&["spec"], spec);
}

/// When argocd-server updates a project, it names the default time zone of each window, and spaces each policy evenly.
fn as_the_server_writes(mut spec: Value) -> Value {
    for window in spec.get_mut(&["syncWindows"]).map_or(&mut [][..], Value::items_mut) {
        if window["timeZone"].text() == "UTC" {
            window.remove(&["timeZone"]);
        }
    }
    for role in spec.get_mut(&["roles"]).map_or(&mut [][..], Value::items_mut) {
        if let Some(policies) = role.get_mut(&["policies"]) {
            *policies = policies
                .map_strings(&|policy| Vec::from_iter(policy.split(',').map(|part| part.trim_matches(' '))).join(", "));
        }
    }
    spec
}
