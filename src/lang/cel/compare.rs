//! Equality and order of values.

use std::cmp::Ordering;

use super::dict::Dict;
use super::fault::{Fault, Work};
use super::rule;
use super::val::{List, Val};
use crate::base::value::Value;

/// The result of `==`. `None` is "no such overload", the error for comparing a Kubernetes type with another type.
pub fn equal<'a>(left: &Val<'a>, right: &Val<'a>, work: &Work) -> Result<Option<bool>, Fault> {
    match (left, right) {
        (_, Val::Null) => Ok(Some(matches!(left, Val::Null))),
        _ => equal_by_type(left, right, work),
    }
}

pub fn contains_item<'a>(items: impl Iterator<Item = Val<'a>>, wanted: &Val<'a>, work: &Work) -> Result<bool, Fault> {
    for item in items {
        if equal(wanted, &item, work)? == Some(true) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal_by_type<'a>(left: &Val<'a>, right: &Val<'a>, work: &Work) -> Result<Option<bool>, Fault> {
    work.visit()?;
    Ok(Some(match (left, right) {
        (Val::String(left), Val::String(right)) => {
            work.scan(left.len().min(right.len()))?;
            left == right
        }
        (Val::Bytes(left), Val::Bytes(right)) => {
            work.scan(left.len().min(right.len()))?;
            left == right
        }
        (Val::List(left), Val::List(right)) => equal_lists(left, right, work)?,
        (Val::Map(left), Val::Map(right)) => equal_maps(left, right, work)?,
        (Val::Constructed(left), Val::Constructed(right)) => {
            let mut is_equal = left.name == right.name && left.fields.len() == right.fields.len();
            for (name, value) in &left.fields {
                is_equal = is_equal && equal(value, &right.select(name), work)? == Some(true);
            }
            is_equal
        }
        (Val::Type(left), Val::Type(right)) => left == right,
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => return equal_by_type(left, right, work),
        (Val::Optional(left), Val::Optional(right)) => left.is_none() && right.is_none(),
        (Val::Null, Val::Null) | (Val::Empty, Val::Empty) | (Val::Variables, Val::Variables) => true,
        (Val::Url(left), Val::Url(right)) => {
            work.spend((left.as_str().len() + right.as_str().len()) * 4)?;
            left.as_str() == right.as_str()
        }
        // The server's `add` and `sub` return a pointer, which its `==` does not accept on the right.
        (Val::Quantity(left), Val::Quantity(right)) if !right.computed => left.get().compare(&right.get()).is_eq(),
        (Val::Ip(left), Val::Ip(right)) => left == right,
        (Val::Cidr(left), Val::Cidr(right)) => left == right,
        (Val::Semver(left), Val::Semver(right)) => left.compare(right).is_eq(),
        (Val::Format(left), Val::Format(right)) => left.name == right.name,
        (Val::Unconvertible(_) | Val::Variables, _) => return Ok(None),
        _ if is_kubernetes_type(left) => return Ok(None),
        _ => order(left, right) == Order::Is(Ordering::Equal),
    }))
}

pub fn is_kubernetes_type(value: &Val) -> bool {
    matches!(value, Val::Url(_) | Val::Quantity(_) | Val::Ip(_) | Val::Cidr(_) | Val::Semver(_) | Val::Format(_))
}

// In lists and in maps, a pair of items that cannot be compared counts as equal, as on the server.

fn equal_lists<'a>(left: &List<'a>, right: &List<'a>, work: &Work) -> Result<bool, Fault> {
    if left.len() != right.len() {
        return Ok(false);
    }
    if left.unordered_schema().is_some() {
        // Most lists that are compared have not changed, so the search starts at the same position.
        for (index, item) in right.iter().enumerate() {
            let positions = (index..left.len()).chain(0..index);
            if !contains_item(positions.filter_map(|position| left.get(position)), &item, work)? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    for (left, right) in left.iter().zip(right.iter()) {
        if equal(&left, &right, work)? == Some(false) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps<'a>(left: &Dict<'a>, right: &Dict<'a>, work: &Work) -> Result<bool, Fault> {
    if let (Dict::Json(left), Dict::Json(right)) = (left, right)
        && std::ptr::eq(*left, *right)
    {
        return Ok(true);
    }
    if left.len() != right.len() {
        return Ok(false);
    }
    for (key, value) in left.iter() {
        work.scan(key.as_str().map_or(0, str::len) + 32)?;
        let found = match (right, key.as_str()) {
            (Dict::Typed(map, schema), Some(key)) => {
                map.get_index_of(key).and_then(|index| rule::entry(map, schema, index)).map(|(_, value)| value)
            }
            _ => right.get(&key)?,
        };
        match found {
            Some(other) if equal(&value, &other, work)? != Some(false) => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// `left + right` for a list that is a set or has keys: an item of `right` replaces the same item of `left`.
pub fn merged<'a>(left: &List<'a>, right: &List<'a>, schema: &'a Value, work: &Work) -> Result<List<'a>, Fault> {
    let identity = |item: &Val<'a>| match (item, schema.get("x-kubernetes-list-map-keys")) {
        (Val::Map(map), Some(keys)) => {
            let part = |key: &str| map.get(&key.to_owned().into()).ok().flatten().unwrap_or(Val::Null);
            Val::from(keys.strings().map(part).collect::<Vec<_>>())
        }
        _ => item.clone(),
    };
    let mut items: Vec<Val> = left.iter().collect();
    let mut identities: Vec<Val> = items.iter().map(identity).collect();
    'added: for item in right.iter() {
        let own = identity(&item);
        for (known, slot) in identities.iter().zip(&mut items) {
            if equal(known, &own, work)? == Some(true) {
                *slot = item;
                continue 'added;
            }
        }
        identities.push(own);
        items.push(item);
    }
    Ok(List::Merged(items.into(), schema))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Is(Ordering),
    NotANumber,
    /// The left value's type is ordered, but cannot be compared with the right value's type.
    Mismatch,
    Unordered,
}

pub fn order(left: &Val, right: &Val) -> Order {
    let doubles = |left: f64, right: f64| left.partial_cmp(&right).map_or(Order::NotANumber, Order::Is);
    Order::Is(match (left, right) {
        (Val::Int(left), Val::Int(right)) | (Val::Duration(left), Val::Duration(right)) => left.cmp(right),
        (Val::Uint(left), Val::Uint(right)) => left.cmp(right),
        (Val::Int(left), Val::Uint(right)) => i128::from(*left).cmp(&i128::from(*right)),
        (Val::Uint(left), Val::Int(right)) => i128::from(*left).cmp(&i128::from(*right)),
        (Val::Double(left), Val::Double(right)) => return doubles(*left, *right),
        (Val::Double(left), Val::Int(right)) => return doubles(*left, *right as f64),
        (Val::Double(left), Val::Uint(right)) => return doubles(*left, *right as f64),
        (Val::Int(left), Val::Double(right)) => return doubles(*left as f64, *right),
        (Val::Uint(left), Val::Double(right)) => return doubles(*left as f64, *right),
        (Val::Double(left), _) if left.is_nan() => return Order::NotANumber,
        (Val::Bool(left), Val::Bool(right)) => left.cmp(right),
        (Val::String(left), Val::String(right)) => (**left).cmp(right),
        (Val::Bytes(left), Val::Bytes(right)) => left.cmp(right),
        (Val::Timestamp(left), Val::Timestamp(right)) => (left.seconds, left.nanos).cmp(&(right.seconds, right.nanos)),
        _ if is_ordered(left) => return Order::Mismatch,
        _ => return Order::Unordered,
    })
}

pub fn is_ordered(value: &Val) -> bool {
    use Val::{Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
    matches!(value, Bool(_) | Int(_) | Uint(_) | Double(_) | String(_) | Bytes(_) | Duration(_) | Timestamp(_))
}

/// Truncates the fraction. `None` outside the range of `int`, and at both of its ends.
pub fn double_to_int(number: f64) -> Option<i64> {
    (number > i64::MIN as f64 && number < i64::MAX as f64).then_some(number as i64)
}

pub fn double_to_uint(number: f64) -> Option<u64> {
    (number >= 0.0 && number < u64::MAX as f64).then_some(number as u64)
}

pub fn lossless_int(number: &Val) -> Option<i64> {
    match *number {
        Val::Int(number) => Some(number),
        Val::Uint(number) => number.try_into().ok(),
        Val::Double(number) if number.fract() == 0.0 => double_to_int(number),
        _ => None,
    }
}

pub fn lossless_uint(number: &Val) -> Option<u64> {
    match *number {
        Val::Int(number) => number.try_into().ok(),
        Val::Uint(number) => Some(number),
        Val::Double(number) if number.fract() == 0.0 => double_to_uint(number),
        _ => None,
    }
}
