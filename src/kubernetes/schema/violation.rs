//! Schema violations, and the finding for each.

use std::collections::HashSet;

use super::Decoder;
use super::node::{Schema, Type};
use super::suggest::{self, Suggestion};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::secret::url_credentials;
use crate::base::value::{FieldPath, Step, Str, Value};
use crate::base::wording::{closest, some_of};
use crate::lang::names::Syntax;
use crate::model::{Kind, Object};

/// A longer value is cut short in a message.
const LONGEST_QUOTE: usize = 80;

pub struct Violation<'a> {
    pub path: FieldPath,
    pub kind: ViolationKind<'a>,
}

pub enum ViolationKind<'a> {
    Unknown,
    Missing,
    /// A wrong type. `unknown` has the nested keys that a server reports as unknown fields instead.
    Type {
        schema: &'a Schema,
        unknown: Vec<FieldPath>,
    },
    Choice(&'a [Value]),
    Above(i64),
    Below(i64),
    Pattern(&'a str),
    Format(&'a str),
    /// `text` is the field's value, or else its key.
    Syntax {
        text: Str,
        syntax: Syntax,
        is_key: bool,
    },
    /// Any other rule: what the field must be, and what to do.
    Rule(&'static str, &'static str),
}

impl Violation<'_> {
    pub fn rule(path: FieldPath, demand: &'static str, help: &'static str) -> Self {
        Self { path, kind: ViolationKind::Rule(demand, help) }
    }

    pub fn missing(path: FieldPath) -> Self {
        Self { path, kind: ViolationKind::Missing }
    }

    /// `None` if `text` has the syntax.
    pub fn syntax(path: impl FnOnce() -> FieldPath, text: &str, syntax: Syntax) -> Option<Self> {
        let kind = || ViolationKind::Syntax { text: text.into(), syntax, is_key: false };
        (!syntax.accepts(text)).then(|| Self { path: path(), kind: kind() })
    }

    pub fn bad_key(parent: &FieldPath, key: &str, syntax: Syntax) -> Self {
        Self { path: parent.key(key), kind: ViolationKind::Syntax { text: key.into(), syntax, is_key: true } }
    }
}

pub fn findings(violations: &[Violation], object: &Object, schema: &Schema, decoder: Decoder) -> Vec<Finding> {
    let suggest = |violation: &Violation| {
        matches!(violation.kind, ViolationKind::Unknown).then(|| suggest::for_unknown(schema, &violation.path))
    };
    let suggestions: Vec<Option<Suggestion>> = violations.iter().map(suggest).collect();
    // One mistake gets one finding: a misspelt field is not also missing, and a mistyped one is not also empty.
    let mut explained: HashSet<&FieldPath> = HashSet::new();
    if decoder != Decoder::Akuity {
        explained.extend(suggestions.iter().flatten().filter_map(|suggestion| suggestion.meant.as_ref()));
    }
    explained.extend(
        violations
            .iter()
            .filter(|violation| matches!(violation.kind, ViolationKind::Type { .. }))
            .map(|violation| &violation.path),
    );
    let is_explained = |path: &FieldPath| {
        (1..=path.steps().len())
            .any(|end| explained.contains(&FieldPath::from_iter(path.steps()[..end].iter().cloned())))
    };
    let finding = |(violation, suggestion): (&Violation, &Option<Suggestion>)| match suggestion {
        Some(suggestion) => Some(unknown(object, &violation.path, &suggestion.help, decoder)),
        None if matches!(violation.kind, ViolationKind::Missing) && is_explained(&violation.path) => None,
        None => Some(invalid(object, violation)),
    };
    violations.iter().zip(&suggestions).filter_map(finding).collect()
}

fn unknown(object: &Object, path: &FieldPath, help: &str, decoder: Decoder) -> Finding {
    let (kind, name) = (object.kind_name(), field_name(object, path));
    let finding = match decoder {
        Decoder::Akuity => {
            let message = format!("{name} is not a known field of {kind}, and is sent to Akuity unchanged");
            at_key(object, path, Finding::new(&rules::schema::UNKNOWN_FIELD, message)).severity(Severity::Warning)
        }
        _ => at_key(
            object,
            path,
            Finding::new(&rules::schema::UNKNOWN_FIELD, format!("{name} is not a field of {kind}")),
        ),
    };
    finding.help(help)
}

fn invalid(object: &Object, violation: &Violation) -> Finding {
    let (path, name) = (&violation.path, field_name(object, &violation.path));
    let value = object.masked().at(path).cloned().unwrap_or_default();
    let given = object.value().at(path).cloned().unwrap_or_default();
    let unit = match given {
        Value::String(_) => " characters",
        Value::List(_) => " items",
        _ => "",
    };
    let (rule, message, help) = match &violation.kind {
        ViolationKind::Unknown | ViolationKind::Missing => {
            let help =
                if object.value().at(path).is_some() { format!("give {name} a value") } else { format!("add {name}") };
            (&rules::schema::REQUIRED, format!("{name} is required"), help)
        }
        ViolationKind::Type { schema, .. } => {
            let found = if given.is_null() { "empty" } else { noun(Type::of(&given)) };
            (
                &rules::schema::TYPE,
                format!("{name} must be {}, but is {found}", noun(schema.value_type())),
                retype(schema, &given),
            )
        }
        ViolationKind::Choice(choices) => {
            let help = match closest(value.text(), choices.iter().map(Value::text)) {
                Some(choice) => format!("did you mean `{choice}`?"),
                None => format!("the choices are {}", some_of(choices.iter().map(quote), 12)),
            };
            (&rules::schema::INVALID_VALUE, not_valid(&name, &value), help)
        }
        ViolationKind::Above(most) => {
            (&rules::schema::INVALID_VALUE, format!("{name} exceeds {most}{unit}"), format!("use at most {most}{unit}"))
        }
        ViolationKind::Below(least) => (
            &rules::schema::INVALID_VALUE,
            format!("{name} is below the minimum of {least}{unit}"),
            format!("use at least {least}{unit}"),
        ),
        ViolationKind::Pattern(pattern) => {
            (&rules::schema::INVALID_VALUE, not_valid(&name, &value), format!("the value must match `{pattern}`"))
        }
        ViolationKind::Format(format) => {
            let help = if *format == "byte" { "encode it in base64" } else { "write it as in `2030-01-31T08:00:00Z`" };
            (&rules::schema::INVALID_VALUE, format!("{name} is not in the format `{format}`"), help.to_owned())
        }
        ViolationKind::Syntax { syntax, is_key: true, .. } => {
            let finding = Finding::new(&rules::schema::INVALID_VALUE, format!("{name} is not a valid key"));
            return at_key(object, path, finding).help(syntax.advice());
        }
        ViolationKind::Syntax { text, syntax, .. } => {
            (&rules::schema::INVALID_VALUE, not_valid(&name, &text.clone().into()), syntax.advice().into())
        }
        ViolationKind::Rule(demand, help) => {
            (&rules::schema::INVALID_VALUE, format!("{name} {demand}"), (*help).to_owned())
        }
    };
    let finding = object.finding(rule, path, message).help(help);
    if may_name(object, path) { finding } else { Finding { field: None, ..finding } }
}

fn at_key(object: &Object, path: &FieldPath, finding: Finding) -> Finding {
    let finding = finding.about(object.subject()).at(object.origin().map(|origin| origin.locate_key(path)));
    Finding { field: may_name(object, path).then(|| path.clone()), ..finding }
}

/// Whether a path is safe to print. A typo can make a secret part of a key, as in `{password:hunter2}`.
fn may_name(object: &Object, path: &FieldPath) -> bool {
    let is_secret = object.kind() == Kind::Secret && path.steps().first() != Some(&Step::Key("metadata".into()));
    let is_odd = |key: &str| (is_secret && !Syntax::ConfigKey.accepts(key)) || !url_credentials(key).is_empty();
    !path.steps().iter().any(|step| matches!(step, Step::Key(key) if is_odd(key)))
}

fn field_name(object: &Object, path: &FieldPath) -> String {
    if may_name(object, path) { format!("`{path}`") } else { "this entry".to_owned() }
}

fn not_valid(name: &str, value: &Value) -> String {
    match value.as_str() {
        Some("") => format!("{name} cannot be empty"),
        _ => format!("{} is not valid for {name}", quote(value)),
    }
}

fn quote(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_json(), str::to_owned);
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None if text.is_empty() => "empty".to_owned(),
        None => format!("`{text}`"),
    }
}

fn noun(value_type: Type) -> &'static str {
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
fn retype(schema: &Schema, value: &Value) -> String {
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
