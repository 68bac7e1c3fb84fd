//! Help for the mistakes that people make most.

use super::declarations::ROOTS;
use crate::base::wording::closest;
use crate::lang::cel::dialect::{Dialect, Since};
use crate::lang::cel::syntax::macros;
use crate::lang::cel::types::Type;
use crate::lang::cel::{Environment, library};

const MACROS: [&str; 6] = ["has", "all", "exists", "exists_one", "map", "filter"];

pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(word, known).filter(|near| *near != word).map(|near| format!("did you mean `{near}`?"))
}

/// The version that has a function, if this one is too old for it.
pub fn for_later_function(name: &str, dialect: Dialect) -> Option<String> {
    dialect.upgrade_for(&format!("`{name}`"), library::first_with(name)?)
}

/// The version that has a macro, if this one is too old for it.
pub fn for_later_macro(name: &str, arguments: usize, dialect: Dialect) -> Option<String> {
    let since = macros::first_with(name, arguments)?;
    dialect.upgrade_for(&format!("`{name}`{}", if MACROS.contains(&name) { " with two variables" } else { "" }), since)
}

pub fn for_name<'a>(name: &str, locals: impl Iterator<Item = &'a str>, environment: &Environment) -> Option<String> {
    let help = match name {
        "net" => return environment.dialect().upgrade_for("`net`", Since::NETWORK),
        _ if environment.rule.is_some() => return suggestion(name, locals.chain(["self", "oldSelf"])),
        "jsonpatch" => "the `jsonpatch` library exists only in the `mutations` of a MutatingAdmissionPolicy",
        "params" => "`params` exists only in a policy with a `paramKind`",
        "variables" => "`variables` exists only in a policy that defines variables, and never in match conditions",
        "authorizer" => "`authorizer` can't be used in a `messageExpression`",
        "self" | "oldSelf" => "in a policy the object is `object`, and the stored one `oldObject`",
        "spec" | "metadata" | "status" => return Some(format!("write `object.{name}`")),
        "math" | "base64" | "cel" | "regex" | "proto" => {
            return Some(format!("Kubernetes doesn't offer the `{name}` library"));
        }
        _ => return suggestion(name, locals.chain(ROOTS).chain(["variables", "true", "false", "null"])),
    };
    Some(help.into())
}

pub fn for_function(name: &str, dialect: Dialect) -> Option<String> {
    let help = match name {
        "length" | "len" | "count" => "write `size()`",
        "toLowerCase" | "lower" => "write `lowerAscii()`",
        "toUpperCase" | "upper" => "write `upperAscii()`",
        "includes" => "write `item in list`",
        "now" => "a policy can't read the clock",
        "existsOne" => "with one variable, write `exists_one`",
        _ if MACROS.contains(&name) => "check the macro's arguments, as in `has(a.b)` and `list.all(x, x > 0)`",
        _ => return suggestion(name, library::all(dialect).map(|overload| overload.name).chain(MACROS)),
    };
    Some(help.into())
}

pub fn for_arguments(name: &str, types: &[Type], dialect: Dialect) -> Option<String> {
    let help = match (name, types) {
        (library::list_extensions::SORT_BY_KEYS, _) => "sort a list by a number, a string, a bool or a time",
        ("contains", [Type::List(_), _]) => "write `item in list`",
        _ if types.iter().any(|type_| matches!(type_, Type::Optional(_))) => {
            "take the value out of the optional with `.orValue(default)`"
        }
        ("_==_" | "_!=_", [_, Type::Null]) => "test whether a field is set with `has()`",
        ("_==_" | "_!=_" | "_+_" | "_-_" | "_*_" | "_/_", [Type::Primitive(_), Type::Primitive(_)]) => {
            "both sides need the same type; convert one with `int()`, `double()` or `string()`"
        }
        _ if name.starts_with(|char: char| char.is_ascii_alphabetic()) => {
            let forms: Vec<String> =
                library::overloads(name, dialect).map(|overload| signature(name, overload)).collect();
            return Some(format!("the function is defined as {}", crate::base::wording::some_of(forms, 4)));
        }
        _ => return None,
    };
    Some(help.into())
}

fn signature(name: &str, overload: &library::Overload) -> String {
    let types: Vec<Type> = overload.parameters.iter().map(|shape| shape.instance(0)).collect();
    let text = applied(&types, overload.is_method).replace("_var0", "A").replace("_var1", "B");
    match text.split_once(".(").filter(|_| overload.is_method) {
        Some((receiver, rest)) => format!("`{receiver}.{name}({rest}`"),
        None => format!("`{name}{text}`"),
    }
}

/// `(int, string)`, or for a method `int.(string)`.
pub fn applied(types: &[Type], is_method: bool) -> String {
    let mut names: Vec<String> = types.iter().map(Type::short).collect();
    let receiver = if is_method && !names.is_empty() { names.remove(0) + "." } else { String::new() };
    format!("{receiver}({})", names.join(", "))
}
