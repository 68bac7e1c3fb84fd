//! What Argo CD adds to Go templates: five functions, and the Go types of the generators' parameters.

use super::params::normalize_name;
use crate::base::value::Value;
use crate::lang::go::template::{
    Args, CallResult, Dialect, Function, GoValue, RenderError, fail, from_go, string, to_go,
};
use crate::lang::yaml;

pub const ARGO_CD: Dialect = Dialect { function };

/// Parameters that generators commonly produce. No function has one of these names.
const USUAL_PARAMETERS: [&str; 12] = [
    "name",
    "nameNormalized",
    "server",
    "project",
    "metadata",
    "path",
    "url",
    "repository",
    "branch",
    "branch_slug",
    "number",
    "head_sha",
];

/// Recognises `{{name}}` written for `{{.name}}`. Without `params`, the usual names of parameters are assumed.
pub fn explain_missing_dot(error: RenderError, params: Option<&GoValue>) -> RenderError {
    let is_parameter =
        |name: &str| params.map_or(USUAL_PARAMETERS.contains(&name), |params| params.get(name).is_some());
    match error {
        RenderError::UnknownFunction(name) if is_parameter(&name) => {
            RenderError::Invalid(format!("function \"{name}\" not defined; with `goTemplate`, write `.{name}`"))
        }
        other => other,
    }
}

fn function(name: &str) -> Option<Function> {
    Some(match name {
        "normalize" => Function::fixed(1, |a| Ok(string(normalize_name(a.text(0)?)))),
        "slugify" => Function::variadic(slugify),
        "toYaml" => Function::fixed(1, |a| {
            let text = yaml::write(&from_go(a.any(0)?));
            Ok(string(text.strip_suffix('\n').unwrap_or(&text)))
        }),
        "fromYaml" => Function::fixed(1, |a| from_yaml(a, Value::empty_map())),
        "fromYamlArray" => Function::fixed(1, |a| from_yaml(a, Vec::new().into())),
        _ => return None,
    })
}

/// `slugify [LENGTH [WHOLE_WORDS]] NAME`
fn slugify(args: Args) -> CallResult {
    let count = args.values.len();
    let mut name = normalize_name(args.text(count.saturating_sub(1))?);
    let most = if count > 1 { args.size(0)? } else { 50 };
    if count > 2 && !args.flag(1)? {
        name.truncate(most);
    }
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if most > 0 && slug.len() > most {
        slug.truncate(slug[..=most].rfind('-').unwrap_or(most));
    }
    Ok(string(slug))
}

fn from_yaml(args: Args, empty: Value) -> CallResult {
    match yaml::parse(args.text(0)?) {
        Ok(Value::Null) => Ok(to_go(&empty)),
        Ok(value) if value.type_name() == empty.type_name() => Ok(to_go(&value)),
        Ok(value) => {
            fail(format!("{} needs a {}, and the text is a {}", args.name, empty.type_name(), value.type_name()))
        }
        Err(error) => fail(format!("{}: {error}", args.name)),
    }
}
