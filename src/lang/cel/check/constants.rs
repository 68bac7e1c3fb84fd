//! What the server checks once the types are right: that a literal's items have one type, and that constant arguments
//! are valid.

use super::mismatch;
use crate::lang::cel::dialect::{Dialect, Since};
use crate::lang::cel::fault::Work;
use crate::lang::cel::library::Args;
use crate::lang::cel::library::printf::{self, Clause, Piece};
use crate::lang::cel::problems::Problems;
use crate::lang::cel::syntax::tree::{Call, Expr, Item, Kind, LoopKind};
use crate::lang::cel::types::Type;
use crate::lang::go::regexp::Pattern;

/// Inside a call of `format`, a literal may mix types.
pub fn check(expr: &mut Expr, in_format: bool, dialect: Dialect, problems: &mut Problems) {
    let is_format = matches!(&expr.kind, Kind::Call(call) if call.function.name == "format");
    let checks_format = dialect.has(Since::CHECKED_FORMAT);
    let in_format = is_format || in_format && (checks_format || matches!(expr.kind, Kind::List(_) | Kind::Map(_)));
    let is_copied = matches!(&expr.kind, Kind::Loop(each) if each.kind.is_over_optional());
    for (index, child) in expr.children().into_iter().enumerate() {
        let earlier = problems.count();
        check(child, in_format, dialect, problems);
        if is_copied && index == 0 {
            problems.repeat_since(earlier);
            copied_receiver(child, dialect, problems);
        }
    }
    match &expr.kind {
        Kind::List(items) if !in_format => one_type(items.iter().map(content), 1, problems),
        Kind::Map(entries) if !in_format => {
            one_type(entries.iter().map(|(key, _)| (key, Some(&key.type_))), usize::MAX, problems);
            one_type(entries.iter().map(|(_, item)| content(item)), usize::MAX, problems);
        }
        Kind::Call(call) if is_format && checks_format => format_call(expr, call, dialect, problems),
        Kind::Call(call) => constant_argument(call, problems),
        _ => {}
    }
}

/// An old server checks the receiver of `optMap` twice, and fails if the two checks make different type variables.
fn copied_receiver(receiver: &mut Expr, dialect: Dialect, problems: &mut Problems) {
    fn infers(expr: &mut Expr) -> bool {
        let is_open = match &expr.kind {
            Kind::List(items) => items.is_empty(),
            Kind::Map(entries) => entries.is_empty(),
            Kind::Call(call) => call.function.name == "optional.none",
            Kind::Loop(each) => each.kind.is_over_optional() || each.kind == LoopKind::List,
            _ => false,
        };
        is_open || expr.children().into_iter().any(infers)
    }
    let upgrade = dialect.upgrade_for("`optMap` or `optFlatMap` after this", Since::CHAINED_OPT_MAP);
    if upgrade.is_some() && infers(receiver) {
        problems.advise(receiver.at, &receiver.span, "incompatible type already exists for expression", || upgrade);
    }
}

/// The item, and the type of the value that it adds to its literal.
fn content(item: &Item) -> (&Expr, Option<&Type>) {
    (&item.value, if item.optional { item.value.type_.parameters().next() } else { Some(&item.value.type_) })
}

fn one_type<'e>(items: impl Iterator<Item = (&'e Expr, Option<&'e Type>)>, most: usize, problems: &mut Problems) {
    let (mut first, earlier) = (None, problems.count());
    for (expr, type_) in items {
        match type_.map(|type_| (*first.get_or_insert(type_), type_)) {
            _ if problems.count() - earlier == most => return,
            // The server gives no reason for this: its check panics, and the request fails.
            None => {
                problems.advise(expr.at, &expr.span, "an optional entry must be of an optional type, not 'dyn'", || {
                    Some("select the value with `.?`".into())
                })
            }
            Some((first, this)) if first != this => problems.advise(expr.at, &expr.span, mismatch(first, this), || {
                Some("all entries need one type, and `dyn` counts as one; convert with `string()` or `dyn()`".into())
            }),
            Some(_) => {}
        }
    }
}

fn constant_argument(call: &Call, problems: &mut Problems) {
    let name = call.function.name.as_str();
    // The server checks the first argument as the pattern, even in `matches(text, pattern)`.
    let Some(argument @ Expr { kind: Kind::Literal(value), .. }) = call.args.get(usize::from(call.is_method)) else {
        return;
    };
    let args = Args { values: std::slice::from_ref(value), work: &Work::default(), pattern: None };
    let fails = || call.overloads.iter().any(|overload| (overload.body)(&args).is_err());
    let help = match name {
        "matches" => value.as_str().and_then(|pattern| Pattern::parse(pattern).err()),
        "duration" if fails() => Some("write it like '1h30m'; the units are h, m, s, ms, us and ns".into()),
        "timestamp" if fails() => Some("write it like '2030-01-31T12:00:00Z'".into()),
        _ => None,
    };
    if help.is_some() {
        problems.advise(argument.at, &argument.span, format!("invalid {name} argument"), || help);
    }
}

fn format_call(expr: &Expr, call: &Call, dialect: Dialect, problems: &mut Problems) {
    let upgrade = || dialect.upgrade_for("`format` on a computed string", Since::COMPUTED_FORMAT);
    let (template, items) = match &call.args[..] {
        [Expr { kind: Kind::Literal(template), .. }, Expr { kind: Kind::List(items), .. }] => (template, items),
        [Expr { kind: Kind::Literal(_), .. }, ..] => return,
        // The server gives no reason for this: its check panics, and the request fails.
        [template, ..] if upgrade().is_some() => {
            return problems.advise(template.at, &template.span, "the template of `format` must be a literal", upgrade);
        }
        _ => return,
    };
    let mut used = 0;
    for piece in printf::pieces(template.as_str().unwrap_or_default(), items.len()) {
        match piece {
            Ok(Piece::Text(_)) => {}
            Ok(Piece::Clause(clause, index)) => match items.get(index).and_then(|item| unfit(clause, &item.value)) {
                Some(bad) => return problems.add(bad.at, &bad.span, clause.refusal(bad.type_.name())),
                None => used += 1,
            },
            Err(error) => return problems.add(expr.at, &expr.span, error),
        }
    }
    if used < items.len() {
        let message = format!("too many arguments supplied to string.format (expected {used}, got {})", items.len());
        problems.add(expr.at, &expr.span, message);
    }
}

/// The first part of `argument` that the clause can't format.
fn unfit(clause: Clause, argument: &Expr) -> Option<&Expr> {
    match &argument.kind {
        _ if argument.type_ != Type::Dyn && !clause.takes(argument.type_.name()) => Some(argument),
        Kind::List(items) => items.iter().find_map(|item| unfit(clause, &item.value)),
        Kind::Map(entries) => {
            entries.iter().find_map(|(key, item)| unfit(clause, key).or_else(|| unfit(clause, &item.value)))
        }
        _ => None,
    }
}
