//! Applications, ApplicationSets and AppProjects, as they are once Argo CD has written them.

use super::{drop_where, is_blank};
use crate::base::value::Value;
use crate::model::{Kind, Platform};

/// Fields for which even an empty value is a setting: `automated: {}` turns sync on, and an empty namespace
/// whitelist permits nothing where an absent one permits everything.
const SET_BY_PRESENCE: [&str; 7] = [
    "automated",
    "managedNamespaceMetadata",
    "retry",
    "orphanedResources",
    "namespaceResourceWhitelist",
    "plugin",
    "clusters",
];

/// Argo CD keeps an explicit `false` for these.
const KEEPS_FALSE: [&str; 4] = ["enabled", "prune", "selfHeal", "allowEmpty"];

/// An empty block still selects the tool. Argo CD removes such a block from `source`, but not from an entry of
/// `sources`.
const TOOLS: [&str; 3] = ["helm", "kustomize", "directory"];

pub fn normalize(kind: Kind, form: &mut Value, platform: Platform) {
    let goes = |key: &str, field: &Value| match field {
        Value::Null => true,
        Value::Bool(flag) => !flag && !KEEPS_FALSE.contains(&key),
        Value::Int(_) | Value::Float(_) => key == "limit" && field.as_i64() == Some(0),
        // A sync window has a list called `clusters`; only the generator is a map.
        Value::List(_) if key == "clusters" => field.is_empty(),
        _ => is_blank(field) && !SET_BY_PRESENCE.contains(&key),
    };
    let mut spec = drop_where(&form["spec"], &goes);
    if kind == Kind::Application {
        if spec["project"].is_null() {
            spec.set(&["project"], "default");
        }
        // Akuity's API can drop an empty map, so on Akuity it is not compared.
        if platform == Platform::Kube {
            restore_tools(&mut spec, &form["spec"]);
        }
    }
    form.set(&["spec"], spec);
}

fn restore_tools(spec: &mut Value, written: &Value) {
    for (index, source) in written["sources"].items().iter().enumerate() {
        for tool in TOOLS.into_iter().filter(|tool| !source[*tool].is_null()) {
            if spec["sources"].items().get(index).is_some_and(|source| source[tool].is_null())
                && let Some(source) = spec.get_mut(&["sources"]).and_then(|list| list.items_mut().get_mut(index))
            {
                source.set(&[tool], Value::empty_map());
            }
        }
    }
}
