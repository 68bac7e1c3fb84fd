//! Kubernetes' list library, and lists as sets.

use std::cmp::Ordering;

use super::operators::add;
use super::{Args, Body, Overload, cost, function, method};
use crate::lang::cel::compare::{Order, contains_item, equal, is_ordered, order};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::Shape;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::Val;

const fn walk(name: &'static str, parameters: &'static [Shape], result: Shape, body: Body) -> Overload {
    method(name, parameters, result, body).always_costs(cost::traversal)
}

pub const OVERLOADS: &[Overload] = &[
    walk("sum", &[List(&INT)], INT, |args| sum(args, Val::Int(0))),
    walk("sum", &[List(&UINT)], UINT, |args| sum(args, Val::Uint(0))),
    walk("sum", &[List(&DOUBLE)], DOUBLE, |args| sum(args, Val::Double(0.0))),
    walk("sum", &[List(&DURATION)], DURATION, |args| sum(args, Val::Duration(0))),
    walk("indexOf", &[List(&A), A], INT, |args| position(args, args.list(0)?.iter().enumerate())),
    walk("lastIndexOf", &[List(&A), A], INT, |args| position(args, args.list(0)?.iter().enumerate().rev())),
    function("sets.contains", &[List(&A), List(&A)], BOOL, |args| Ok(covers(args, 0, 1)?.into()))
        .costs(|args, _| pairs(args) + 1),
    function("sets.equivalent", &[List(&A), List(&A)], BOOL, |args| {
        Ok((covers(args, 0, 1)? && covers(args, 1, 0)?).into())
    })
    .costs(|args, _| pairs(args) * 2 + 1),
    function("sets.intersects", &[List(&A), List(&A)], BOOL, |args| Ok(any_is(args, 1, 0, true)?.into()))
        .costs(|args, _| pairs(args) + 1),
];

pub const IS_SORTED: &[Overload] = &over_ordered("isSorted", Some(BOOL), is_sorted);
pub const MIN: &[Overload] = &over_ordered("min", None, |args| extreme(args, "min", Ordering::Greater));
pub const MAX: &[Overload] = &over_ordered("max", None, |args| extreme(args, "max", Ordering::Less));

/// An overload for lists of each type that has an order. Without `result`, each gives an item.
const fn over_ordered(name: &'static str, result: Option<Shape>, body: Body) -> [Overload; 8] {
    const fn one(name: &'static str, list: &'static [Shape; 1], result: Option<Shape>, body: Body) -> Overload {
        match (result, list[0]) {
            (None, List(&item)) | (Some(item), _) | (None, item) => walk(name, list, item, body),
        }
    }
    [
        one(name, &[List(&INT)], result, body),
        one(name, &[List(&UINT)], result, body),
        one(name, &[List(&DOUBLE)], result, body),
        one(name, &[List(&BOOL)], result, body),
        one(name, &[List(&DURATION)], result, body),
        one(name, &[List(&TIMESTAMP)], result, body),
        one(name, &[STRINGS], result, body),
        one(name, &[List(&BYTES)], result, body),
    ]
}

fn ordered(item: Val) -> Evaluated {
    if is_ordered(&item) { Ok(item) } else { Err(Fault::no_overload()) }
}

// In `isSorted`, `min` and `max`, the server skips a pair that it cannot compare.

fn is_sorted<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let mut previous = Val::Null;
    for item in args.list(0)?.iter() {
        let item = ordered(item)?;
        if order(&previous, &item) == Order::Is(Ordering::Greater) {
            return Ok(false.into());
        }
        previous = item;
    }
    Ok(true.into())
}

fn extreme<'a>(args: &Args<'_, 'a>, name: &str, beaten: Ordering) -> Evaluated<'a> {
    let mut best = None;
    for item in args.list(0)?.iter() {
        let item = ordered(item)?;
        if best.as_ref().is_none_or(|best| order(best, &item) == Order::Is(beaten)) {
            best = Some(item);
        }
    }
    best.ok_or_else(|| format!("{name} called on empty list").into())
}

fn sum<'a>(args: &Args<'_, 'a>, zero: Val<'a>) -> Evaluated<'a> {
    args.list(0)?.iter().try_fold(zero, |total, item| add(&Args { values: &[total, item], ..*args }))
}

fn position<'a>(args: &Args<'_, 'a>, items: impl Iterator<Item = (usize, Val<'a>)>) -> Evaluated<'a> {
    for (index, item) in items {
        if equal(&item, args.get(1), args.work)? == Some(true) {
            return Ok(Val::Int(index as i64));
        }
    }
    Ok(Val::Int(-1))
}

fn pairs(args: &Args) -> u64 {
    cost::size(args.get(0)) * cost::size(args.get(1))
}

fn covers(args: &Args, whole: usize, part: usize) -> Result<bool, Fault> {
    Ok(!any_is(args, whole, part, false)?)
}

/// Whether some item of the argument `items` is in the argument `set`, or with `is_member` false, is not in it.
fn any_is(args: &Args, set: usize, items: usize, is_member: bool) -> Result<bool, Fault> {
    // The cost limit is about to end the evaluation, whatever the answer.
    if pairs(args) > crate::lang::cel::eval::COST_LIMIT {
        return Ok(false);
    }
    for item in args.list(items)?.iter() {
        if contains_item(args.list(set)?.iter(), &item, args.work)? == is_member {
            return Ok(true);
        }
    }
    Ok(false)
}
