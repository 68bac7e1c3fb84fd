//! What Argo CD adds to Go templates: five functions. Also the advice for those that it lacks.

#[cfg(test)]
mod tests;

use super::params::normalize_name;
use crate::base::value::Value;
use crate::lang::go::template::Parameter::{Any, Bool, Int, Text};
use crate::lang::go::template::{
    Args, CallResult, Dialect, Function, GoValue, JsonStyle, MAX_TEXT, RenderError, fail, fixed, to_json_text, variadic,
};
use crate::lang::yaml;

pub const ARGO_CD: Dialect = Dialect { name: "base", functions: FUNCTIONS, advice };

const FUNCTIONS: &[Function] = &[
    fixed("normalize", &[Text], |a| Ok(normalize_name(a.text(0)).into())),
    variadic("slugify", &[Any], slugify),
    fixed("toYaml", &[Any], to_yaml),
    fixed("fromYaml", &[Text], |a| from_yaml(a, &Value::empty_map())),
    fixed("fromYamlArray", &[Text], |a| from_yaml(a, &Vec::new().into())),
];

fn advice(function: &str) -> Option<&'static str> {
    Some(match function {
        "required" => {
            "only Helm has it; write `{{ if not .KEY }}{{ fail \"MESSAGE\" }}{{ end }}`, or set `goTemplateOptions: [missingkey=error]`"
        }
        "tpl" => {
            "only Helm has it; put the text in a generator's `values`, or pass it on to Helm as {{ `{{ tpl … }}` }}"
        }
        "include" => "only Helm has it; write `{{ template \"NAME\" . }}`, with its `define` in the same string",
        "lookup" => {
            "only Helm has it; put the value in a label or an annotation of the cluster, and use the `clusters` generator"
        }
        "toToml" | "fromToml" | "mustToToml" => {
            "only Helm has it; Argo CD reads and writes only JSON and YAML, as with `toJson` and `toYaml`"
        }
        "fromJsonArray" => "only Helm has it; `fromJson` reads a list too",
        "toYamlPretty" | "mustToYaml" => "only Helm has it; write `toYaml`",
        "env" | "expandenv" | "getHostByName" => {
            "Argo CD removes it from Sprig; pass the value as a parameter, as with a generator's `values`"
        }
        _ => return None,
    })
}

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
        RenderError::UnknownFunction { name, .. } if is_parameter(&name) => {
            RenderError::Invalid(format!("function \"{name}\" not defined; with `goTemplate`, write `.{name}`"))
        }
        other => other,
    }
}

/// `slugify [LENGTH [WHOLE_WORDS]] NAME`
fn slugify(args: Args) -> CallResult {
    let Some(last) = args.values.len().checked_sub(1) else { return Ok("".into()) };
    let mut name = args.require(last, Text).map(|_| normalize_name(args.text(last)))?;
    let most = if last > 0 { args.require(0, Int).map(|_| args.int(0))? } else { 50 };
    if last > 1 && !args.require(1, Bool)?.is_true() {
        name.truncate(args.count(0)?);
    }
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if let Some(most) = usize::try_from(most).ok().filter(|most| (1..slug.len()).contains(most)) {
        slug.truncate(slug[..=most].rfind('-').unwrap_or(most));
    }
    Ok(slug.into())
}

/// Argo CD writes JSON, reads that as YAML, and writes what it has read.
fn to_yaml(args: Args) -> CallResult {
    let json = to_json_text(&args.values[0], JsonStyle::Compact)?;
    if json.contains(|char| matches!(char, '\x7f'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')) {
        return fail("toYaml got a control character that YAML does not allow");
    }
    let text = serde_json::from_str(&json).ok().and_then(|json| yaml::marshal(&json, MAX_TEXT));
    let text = text.ok_or(RenderError::TooLarge)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

/// `wanted` is the result for an empty text, and has the type that any other must have.
fn from_yaml(args: Args, wanted: &Value) -> CallResult {
    match yaml::parse_first(args.text(0)) {
        Ok(Value::Null) => args.parsed(wanted),
        Ok(value) if value.type_name() == wanted.type_name() => args.parsed(&value),
        Ok(value) => {
            fail(format!("{} needs a {}, and the text is a {}", args.name, wanted.type_name(), value.type_name()))
        }
        Err(error) => fail(format!("{}: {error}", args.name)),
    }
}
