//! The API server's check that whoever writes an admission policy or its binding may read its parameters.

use super::{ALL, Action};
use crate::base::value::Str;
use crate::model::{Catalog, Object, guess_plural, split_api_version};

/// The request that the writer of a policy must be allowed to make.
pub fn policy_param_request(policy: &Object, catalog: &Catalog) -> Option<Action> {
    let (group, plural) = param_resource(policy, catalog)?;
    Some(Action::request("get", group, &plural, ALL, ""))
}

/// The same for a binding. Unless a stored `policy` names the parameters' kind, the request is for every kind.
pub fn binding_param_request(binding: &Object, policy: Option<&Object>, catalog: &Catalog) -> Option<Action> {
    let reference = Some(&binding.spec()["paramRef"]).filter(|reference| !reference.is_null())?;
    let (group, plural) = policy.and_then(|policy| param_resource(policy, catalog)).unwrap_or((ALL, ALL.into()));
    let name = reference["name"].text();
    let verb = if name.is_empty() { "list" } else { "get" };
    Some(Action::request(verb, group, &plural, name, reference["namespace"].text()))
}

fn param_resource<'a>(policy: &'a Object, catalog: &Catalog) -> Option<(&'a str, Str)> {
    let param_kind = &policy.spec()["paramKind"];
    let (kind, (group, _)) = (param_kind["kind"].as_str()?, split_api_version(param_kind["apiVersion"].text()));
    Some((group, catalog.find(group, kind).map_or_else(|| guess_plural(kind), |known| known.plural.clone())))
}
