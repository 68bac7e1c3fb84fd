//! The API server's check that whoever writes an admission policy or its binding may read its parameters.

use super::{ALL, Action};
use crate::model::{Catalog, Object, guess_plural, split_api_version};

/// The request that the writer of a policy, or else of this binding of it, must be allowed to make.
pub fn param_request(policy: &Object, binding: Option<&Object>, catalog: &Catalog) -> Option<Action> {
    let (param_kind, reference) = (&policy.spec()["paramKind"], binding.map(|binding| &binding.spec()["paramRef"]));
    let kind = param_kind["kind"].as_str().filter(|_| reference.is_none_or(|reference| !reference.is_null()))?;
    let (group, _) = split_api_version(param_kind["apiVersion"].text());
    let plural = catalog.find(group, kind).map_or_else(|| guess_plural(kind), |known| known.plural.clone());
    let part = |key: &str| reference.map(|reference| reference[key].text()).filter(|text| !text.is_empty());
    Some(Action::request("get", group, &plural, part("name").unwrap_or(ALL), part("namespace").unwrap_or_default()))
}
