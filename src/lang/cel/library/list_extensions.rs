//! cel-go's list extensions: `slice`, `flatten`, `sort`, `distinct`, `reverse` and `lists.range`.

use std::cmp::Ordering;

use super::{Args, Overload, built_in, cost, function, method};
use crate::lang::cel::compare::{Order, contains_item, is_ordered, order};
use crate::lang::cel::eval::COST_LIMIT;
use crate::lang::cel::fault::{Evaluated, Fault, Work};
use crate::lang::cel::types::Shape;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::{self, Val};

/// The function that the `sortBy` macro calls with the list and its keys.
pub const SORT_BY_KEYS: &str = "@sortByAssociatedKeys";

pub const OVERLOADS: &[Overload] = &[
    method("slice", &[List(&A), INT, INT], List(&A), slice).costs(by_result),
    method("flatten", &[List(&List(&A))], List(&A), flatten).unguarded().costs(by_depth),
    method("flatten", &[List(&DYN), INT], List(&DYN), flatten).unguarded().costs(by_depth),
    function("lists.range", &[INT], List(&INT), range).costs(by_result),
    method("reverse", &[List(&A)], List(&A), |args| args.collect(args.list(0)?.iter().rev())).costs(by_result),
    method("distinct", &[List(&A)], List(&A), distinct).costs(by_pairs),
    sort_of(&[List(&INT)]),
    sort_of(&[List(&UINT)]),
    sort_of(&[List(&DOUBLE)]),
    sort_of(&[List(&BOOL)]),
    sort_of(&[List(&DURATION)]),
    sort_of(&[List(&TIMESTAMP)]),
    sort_of(&[STRINGS]),
    sort_of(&[List(&BYTES)]),
    sort_by(&[List(&A), List(&INT)]),
    sort_by(&[List(&A), List(&UINT)]),
    sort_by(&[List(&A), List(&DOUBLE)]),
    sort_by(&[List(&A), List(&BOOL)]),
    sort_by(&[List(&A), List(&DURATION)]),
    sort_by(&[List(&A), List(&TIMESTAMP)]),
    sort_by(&[List(&A), STRINGS]),
    sort_by(&[List(&A), List(&BYTES)]),
];

const fn sort_of(list: &'static [Shape; 1]) -> Overload {
    method("sort", list, list[0], sort).unguarded().costs(by_pairs)
}

const fn sort_by(lists: &'static [Shape; 2]) -> Overload {
    method(SORT_BY_KEYS, lists, List(&A), built_in)
}

fn allocating(items: u64, factor: f64) -> u64 {
    ((items as f64 * factor) as u64).saturating_add(1 + cost::NEW_LIST)
}

fn by_result(_: &Args, result: Option<&Val>) -> u64 {
    allocating(result.map_or(1, cost::size), 1.0)
}

fn by_depth(args: &Args, _: Option<&Val>) -> u64 {
    allocating(cost::size(args.get(0)), args.optional_int(1).ok().flatten().unwrap_or(1) as f64)
}

fn by_pairs(args: &Args, _: Option<&Val>) -> u64 {
    args.list(0).map_or(1, comparing_all)
}

/// The server panics while it computes the cost of comparing the items of something that is not a list. So no `||` can
/// absorb the error of that argument.
pub fn panic_on(argument: Result<&Val, &Fault>) -> Option<Fault> {
    let go_type = match argument {
        Ok(Val::List(_)) | Err(Fault::Abort(_) | Fault::Unknown(_)) => return None,
        Ok(value) => value.go_type(),
        Err(Fault::Error(_)) => "*types.Err",
    };
    let method = if matches!(
        argument,
        Ok(Val::String(_)
            | Val::Bytes(_)
            | Val::Int(_)
            | Val::Uint(_)
            | Val::Double(_)
            | Val::Duration(_)
            | Val::Timestamp(_))
    ) {
        "Contains"
    } else {
        "Add"
    };
    Some(Fault::abort(format!(
        "internal error: interface conversion: {go_type} is not traits.Lister: missing method {method}"
    )))
}

/// The cost of comparing each item of a list with every other.
pub fn comparing_all(list: &val::List) -> u64 {
    let factor = if matches!(list.get(0), Some(Val::String(_) | Val::Bytes(_))) { 2.1 } else { 2.0 };
    allocating((list.len() as u64).saturating_pow(2), factor)
}

fn range<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    // A longer list exceeds the cost limit just as this one does.
    args.collect((0..args.int(0)?.min(COST_LIMIT as i64)).map(Val::Int))
}

fn slice<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let (list, start, end) = (args.list(0)?, args.int(1)?, args.int(2)?);
    let reason = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start > end => "start index must be less than or equal to end index".into(),
        (Ok(_), Ok(end)) if end > list.len() => format!("list is length {}", list.len()),
        (Ok(start), Ok(end)) => return args.collect((start..end).filter_map(|index| list.get(index))),
        _ => "negative indexes not supported".into(),
    };
    Err(format!("cannot slice({start}, {end}), {reason}").into())
}

fn flatten<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    fn append<'a>(list: &val::List<'a>, depth: i64, flat: &mut Vec<Val<'a>>, work: &Work) -> Result<(), Fault> {
        work.allocate_items(1 + list.len())?;
        for item in list.iter() {
            match item {
                Val::List(inner) if depth > 0 => append(&inner, depth - 1, flat, work)?,
                item => flat.push(item),
            }
        }
        Ok(())
    }
    let (Ok(list), Ok(depth)) = (args.list(0), args.optional_int(1)) else {
        let depth = args.values.get(1).map_or("", Val::type_name);
        return Err(format!("no such overload: {}.flatten({depth})", args.get(0).type_name()).into());
    };
    let mut flat = Vec::new();
    match depth.unwrap_or(1) {
        ..0 => Err("level must be non-negative".into()),
        depth => append(list, depth, &mut flat, args.work).map(|()| flat.into()),
    }
}

fn distinct<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let (list, mut unique) = (args.list(0)?, Vec::new());
    // The cost limit is about to end the evaluation, whatever the answer.
    if comparing_all(list) > COST_LIMIT {
        return Ok(args.get(0).clone());
    }
    for item in list.iter() {
        if !contains_item(unique.iter().cloned(), &item, args.work)? {
            unique.push(item);
        }
    }
    args.collect(unique.into_iter())
}

fn sort<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let list = args.list(0).map_err(|_| args.unsupported("sort"))?;
    let mut pairs: Vec<_> = list.iter().map(|key| (key, ())).collect();
    sort_pairs(&mut pairs, args.work)?;
    args.collect(pairs.into_iter().map(|(key, ())| key))
}

/// A stable sort by the first of each pair. The answer is whether two keys are equal.
pub fn sort_pairs<T>(pairs: &mut [(Val, T)], work: &Work) -> Result<bool, Fault> {
    let Some((first, _)) = pairs.first() else { return Ok(false) };
    if !is_ordered(first) {
        return Err("list elements must be comparable".into());
    } else if pairs.iter().any(|(key, _)| key.type_name() != first.type_name()) {
        return Err("list elements must have the same type".into());
    }
    work.spend(pairs.iter().map(|(key, _)| 128 + key.byte_length()).sum())?;
    let is_nan = |key: &Val| order(key, key) == Order::NotANumber;
    let compare = |(left, _): &(Val, T), (right, _): &(Val, T)| match order(left, right) {
        Order::Is(ordering) => ordering,
        _ => is_nan(left).cmp(&is_nan(right)),
    };
    pairs.sort_by(compare);
    Ok(pairs.windows(2).any(|pair| compare(&pair[0], &pair[1]) == Ordering::Equal))
}
