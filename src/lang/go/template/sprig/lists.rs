//! Sprig's list functions.

use std::collections::HashSet;

use gotmpl::Value as Go;

use super::math::integer;
use crate::lang::go::template::bridge::{deep_equal, from_go, kind, list, or_nil};
use crate::lang::go::template::function::{CallResult, Function, fail};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "list" | "tuple" => Function::variadic(|a| Ok(Go::List(a.values.into()))),
        "first" => Function::fixed(1, |a| Ok(or_nil(a.list(0)?.first()))),
        "last" => Function::fixed(1, |a| Ok(or_nil(a.list(0)?.last()))),
        "rest" => Function::fixed(1, |a| Ok(list(a.list(0)?.iter().skip(1).cloned()))),
        "initial" => {
            Function::fixed(1, |a| Ok(Go::List(a.list(0)?.split_last().map_or(&[][..], |(_, rest)| rest).into())))
        }
        "reverse" => Function::fixed(1, |a| Ok(list(a.list(0)?.iter().rev().cloned()))),
        "append" | "push" => Function::fixed(2, |a| Ok(list(a.list(0)?.iter().chain([a.any(1)?]).cloned()))),
        "prepend" => Function::fixed(2, |a| Ok(list([a.any(1)?].into_iter().chain(a.list(0)?).cloned()))),
        "concat" => Function::variadic(|a| {
            Ok(list((0..a.values.len()).map(|i| a.list(i)).collect::<CallResult<Vec<_>>>()?.concat()))
        }),
        "compact" => Function::fixed(1, |a| Ok(list(a.list(0)?.iter().filter(|item| item.is_truthy()).cloned()))),
        "uniq" => Function::fixed(1, |a| {
            let mut seen = HashSet::new();
            Ok(list(a.list(0)?.iter().filter(|item| seen.insert((kind(item), from_go(item).to_json()))).cloned()))
        }),
        "without" => Function::variadic(|a| {
            let is_kept = |item: &&Go| !a.values.iter().skip(1).any(|unwanted| deep_equal(item, unwanted));
            Ok(list(a.list(0)?.iter().filter(is_kept).cloned()))
        }),
        "has" => Function::fixed(2, |a| match (a.any(0)?, a.any(1)?) {
            (_, Go::Nil) => Ok(Go::Bool(false)),
            (wanted, _) => Ok(Go::Bool(a.list(1)?.iter().any(|item| deep_equal(item, wanted)))),
        }),
        // Sprig's `slice` replaces Go's, and does not accept a string.
        "slice" => Function::variadic(|a| {
            let items = a.list(0)?;
            let bound =
                |position, default| a.values.get(position).map_or(Some(default), |n| usize::try_from(integer(n)).ok());
            let part = bound(1, 0).zip(bound(2, items.len())).and_then(|(from, to)| items.get(from..to));
            match part {
                _ if items.is_empty() => Ok(Go::Nil),
                Some(part) => Ok(Go::List(part.into())),
                None => fail("slice index out of bounds"),
            }
        }),
        _ => return None,
    })
}
