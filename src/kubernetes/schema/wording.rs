//! The message and the help for each kind of violation.

use super::node::{Schema, Type};
use super::violation::ViolationKind;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::{closest, count, some_of};

/// A longer value is cut short in a message.
const LONGEST_QUOTE: usize = 80;

/// A field as the subject of a sentence.
pub fn subject(path: &FieldPath) -> String {
    if path.is_root() { "the object".to_owned() } else { format!("`{path}`") }
}

/// The message and the help. `given` is the field's value, and `shown` is what may be printed of it.
pub fn describe(kind: &ViolationKind, name: &str, given: Option<&Value>, shown: Option<&Value>) -> (String, String) {
    let amount = |limit: f64| match given {
        Some(Value::String(_)) => count(limit as usize, "character"),
        Some(Value::List(_)) => count(limit as usize, "item"),
        Some(Value::Map(_)) => count(limit as usize, "entry"),
        _ => limit.to_string(),
    };
    let refused = || shown.map_or_else(|| format!("the value of {name} is not valid"), |value| not_valid(name, value));
    match kind {
        ViolationKind::Unknown | ViolationKind::Missing => {
            let help = if given.is_some() { format!("give {name} a value") } else { format!("add {name}") };
            (format!("{name} is required"), help)
        }
        ViolationKind::Type { schema, .. } => {
            let given = given.unwrap_or(&Value::Null);
            let found = if given.is_null() { "empty" } else { noun(Type::of(given)) };
            (format!("{name} must be {}, but is {found}", noun(schema.value_type())), retype(schema, given))
        }
        ViolationKind::Choice(choices) => {
            let help = match shown.and_then(|value| closest(value.as_str()?, choices.iter().map(Value::text))) {
                Some(choice) if !choice.is_empty() => format!("did you mean `{choice}`?"),
                _ => format!("the choices are {}", some_of(choices.iter().map(quote), 12)),
            };
            (refused(), help)
        }
        ViolationKind::Above(most) => {
            (format!("{name} exceeds {}", amount(*most)), format!("use at most {}", amount(*most)))
        }
        ViolationKind::Below(least) => {
            (format!("{name} is below the minimum of {}", amount(*least)), format!("use at least {}", amount(*least)))
        }
        ViolationKind::Pattern(pattern) => (refused(), format!("the value must match `{pattern}`")),
        ViolationKind::Format(format) => (format!("{name} is not in the format `{format}`"), reformat(format)),
        ViolationKind::Syntax { syntax, is_key: true, .. } => {
            (format!("{name} is not a valid key"), syntax.advice().into())
        }
        ViolationKind::Syntax { text, syntax, .. } if shown.is_some() => {
            (not_valid(name, &text.clone().into()), syntax.advice().into())
        }
        ViolationKind::Syntax { syntax, .. } => (refused(), syntax.advice().into()),
        ViolationKind::Rule(demand, help) => (format!("{name} {demand}"), help.to_string()),
    }
}

fn reformat(format: &str) -> String {
    let example = match format {
        "byte" => return "encode it in base64".to_owned(),
        "int32" => return "use a number from -2147483648 to 2147483647".to_owned(),
        "date-time" | "datetime" => "2030-01-31T08:00:00Z",
        "date" => "2030-01-31",
        "duration" => "1h30m",
        "uri" => "https://example.com/path",
        "email" => "name@example.com",
        "hostname" | "k8s-long-name" => "web.example.com",
        "k8s-short-name" => "web-1",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "cidr" => "192.0.2.0/24",
        "mac" => "00:00:5e:00:53:01",
        _ => return format!("write a valid {format}"),
    };
    format!("write it as in `{example}`")
}

fn not_valid(name: &str, value: &Value) -> String {
    match value.as_str() {
        Some("") => format!("{name} cannot be empty"),
        _ => format!("{} is not valid for {name}", quote(value)),
    }
}

pub fn quote(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_json(), str::to_owned);
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None if text.is_empty() => "empty".to_owned(),
        None => format!("`{text}`"),
    }
}

pub fn noun(value_type: Type) -> &'static str {
    match value_type {
        Type::Any => "a value",
        Type::Object => "a map",
        Type::Array => "a list",
        Type::String => "a string",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::Boolean => "a boolean",
        Type::IntOrString => "an integer or a string",
    }
}

/// How to turn the value into one of the schema's type.
pub fn retype(schema: &Schema, value: &Value) -> String {
    let help = match (schema.value_type(), value) {
        (_, Value::Null) => "remove the empty item",
        (Type::String, Value::Map(_)) => "put it in quotes, or start a block of text with `|`",
        (Type::String, Value::List(_)) => "write one value, in quotes if it starts with `[`",
        (Type::String, _) => "put it in quotes",
        (Type::Boolean | Type::Integer | Type::Number, Value::String(text)) if text.contains("{{") => {
            "only strings can be templates; set this field in `templatePatch`"
        }
        (Type::Boolean, _) => "write `true` or `false`, without quotes",
        (Type::Integer | Type::IntOrString, _) => "write a whole number, without quotes",
        (Type::Array, _) => "start each item with `- `",
        (Type::Object, Value::List(_)) => "write `key: value` lines without `- `",
        (Type::Object, _) if schema.fields().next().is_some() => {
            return format!("its fields are {}", some_of(schema.fields().map(|(name, _)| format!("`{name}`")), 6));
        }
        (Type::Object, _) => "write `key: value` lines below it",
        _ => "write a number, without quotes",
    };
    help.to_owned()
}
