//! Recognises the calls that are macros.

use super::tokens::Tokens;
use super::tree::{Call, Expr, Kind, Loop, LoopKind, Mode};
use crate::lang::cel::dialect::{Dialect, Since};
use crate::lang::cel::problems::Problems;

/// The kind of loop, and how many variables it binds.
fn loop_macro(name: &str, arguments: usize) -> Option<(LoopKind, usize)> {
    Some(match (name, arguments) {
        ("all", 2 | 3) => (LoopKind::All, arguments - 1),
        ("exists", 2 | 3) => (LoopKind::Exists, arguments - 1),
        ("exists_one", 2 | 3) | ("existsOne", 3) => (LoopKind::ExistsOne, arguments - 1),
        ("map", 2 | 3) | ("filter", 2) => (LoopKind::List, 1),
        ("transformList", 3 | 4) => (LoopKind::List, 2),
        ("transformMap", 3 | 4) => (LoopKind::Values, 2),
        ("transformMapEntry", 3 | 4) => (LoopKind::Entries, 2),
        ("sortBy", 2) => (LoopKind::SortBy { is_priced: false }, 1),
        ("optMap", 2) => (LoopKind::OptMap, 1),
        ("optFlatMap", 2) => (LoopKind::OptFlatMap, 1),
        _ => return None,
    })
}

/// The first versions with the macro, if a method with this many arguments is one.
pub fn first_with(name: &str, arguments: usize) -> Option<Since> {
    Some(match loop_macro(name, arguments)? {
        (LoopKind::SortBy { .. }, _) => Since::LIST_EXTENSIONS,
        (_, 2) => Since::TWO_VARIABLES,
        _ => Since::ALWAYS,
    })
}

/// Whether the token at `offset` is the whole first argument of a macro.
pub fn is_variable_position(tokens: &Tokens, offset: usize) -> bool {
    let [name, open, comma] = [-2, -1, 1].map(|distance| tokens.text(tokens.near(offset, distance)));
    open == "(" && comma == "," && (2..=3).any(|arguments| loop_macro(name, arguments).is_some())
}

pub fn not_a_name(macro_name: &str) -> String {
    match macro_name {
        "map" | "filter" | "sortBy" => "argument is not an identifier".into(),
        "optMap" | "optFlatMap" => format!("{macro_name}() variable name must be a simple identifier"),
        _ => "argument must be a simple name".into(),
    }
}

pub fn expand(mut call: Call, dialect: Dialect, problems: &mut Problems) -> Kind {
    if let ("has", false, [argument]) = (&*call.function.name, call.is_method, &mut call.args[..]) {
        return has(std::mem::take(argument), problems);
    }
    let (name, arguments) = (&*call.function.name, call.args.len().saturating_sub(1));
    let is_offered = call.is_method && first_with(name, arguments).is_some_and(|since| dialect.has(since));
    match loop_macro(name, arguments) {
        Some((kind, count)) if is_offered => binding(call, kind, count, problems).unwrap_or_default(),
        _ => Kind::Call(call),
    }
}

fn has(argument: Expr, problems: &mut Problems) -> Kind {
    match argument.kind {
        Kind::Select(mut select) if select.mode != Mode::Optional => {
            select.mode = Mode::Test;
            Kind::Select(select)
        }
        _ => {
            let help = "`has` takes a selection, as in `has(a.b)`; for a key of a map write `'key' in a`";
            problems.advise(argument.at, &argument.span, "invalid argument to has() macro", || Some(help.into()));
            Kind::Invalid
        }
    }
}

fn binding(call: Call, kind: LoopKind, count: usize, problems: &mut Problems) -> Option<Kind> {
    let mut args = call.args.into_iter();
    let range = args.next()?;
    if call.function.name == "sortBy" && matches!(range.kind, Kind::Literal(_) | Kind::Map(_) | Kind::Message(..)) {
        let message = "sortBy can only be applied to a list, identifier, comprehension, call or select expression";
        problems.add(range.at, &range.span, message);
        return None;
    }
    let mut declared: Vec<Expr> = args.by_ref().take(count).collect();
    let mut variables = Vec::new();
    for variable in &declared {
        let message = match &variable.kind {
            Kind::Name(name) if variables.contains(name) => format!("duplicate variable name: {name}"),
            Kind::Name(name) if name == "__result__" && !kind.is_over_optional() => {
                "iteration variable overwrites accumulator variable".into()
            }
            Kind::Name(name) => {
                variables.push(name.clone());
                continue;
            }
            _ => not_a_name(&call.function.name),
        };
        problems.add(variable.at, &variable.span, message);
        return None;
    }
    let (filter, body) = match (args.next()?, args.next()) {
        (filter, Some(body)) => (Some(filter), body),
        (filter, None) if call.function.name == "filter" => (Some(filter), declared.pop()?),
        (body, None) => (None, body),
    };
    Some(Kind::Loop(Box::new(Loop { kind, range, variables, filter, body })))
}
