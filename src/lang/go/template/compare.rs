//! How Go compares values: `eq` and `lt`, which refuse most mixed types, and `reflect.DeepEqual`.

use std::cmp::Ordering;
use std::rc::Rc;

use super::error::{CallResult, fail};
use super::{GoValue, bytes};

/// `None` if either is NaN.
fn order(left: &GoValue, right: &GoValue) -> CallResult<Option<Ordering>> {
    match (left, right) {
        (GoValue::Int(left, _), GoValue::Int(right, _)) => Ok(Some(left.cmp(right))),
        (GoValue::Float(left), GoValue::Float(right)) => Ok(left.partial_cmp(right)),
        (GoValue::String(left), GoValue::String(right)) => Ok(Some(bytes::compare(left, right))),
        _ => incomparable(left, right),
    }
}

fn incomparable<T>(left: &GoValue, right: &GoValue) -> CallResult<T> {
    let advice = match (left, right) {
        (GoValue::Int(..), GoValue::Float(_)) | (GoValue::Float(_), GoValue::Int(..)) => {
            "; a number in the parameters is a float64, so convert it with `int`"
        }
        _ => "",
    };
    fail(format!("incompatible types for comparison: {} and {}{advice}", left.type_name(), right.type_name()))
}

fn is_nil(value: &GoValue) -> bool {
    match value {
        GoValue::Slice(slice) => slice.is_nil,
        GoValue::Map(map) => map.is_nil,
        other => matches!(other, GoValue::Nil),
    }
}

pub fn equal(left: &GoValue, right: &GoValue) -> CallResult<bool> {
    match (left, right) {
        (GoValue::Nil, other) | (other, GoValue::Nil) => Ok(is_nil(other)),
        (GoValue::Bool(left), GoValue::Bool(right)) => Ok(left == right),
        (GoValue::Slice(_), GoValue::Slice(_)) | (GoValue::Map(_), GoValue::Map(_))
            if is_nil(left) || is_nil(right) =>
        {
            Ok(is_nil(left) == is_nil(right))
        }
        (GoValue::Object(one), GoValue::Object(other)) if left.kind() == right.kind() => {
            Ok(if left.kind() == "ptr" { Rc::ptr_eq(one, other) } else { one == other })
        }
        _ => Ok(order(left, right)? == Some(Ordering::Equal)),
    }
}

pub fn less(left: &GoValue, right: &GoValue) -> CallResult<bool> {
    Ok(order(left, right)? == Some(Ordering::Less))
}

pub fn less_or_equal(left: &GoValue, right: &GoValue) -> CallResult<bool> {
    Ok(order(left, right)?.is_some_and(Ordering::is_le))
}

/// Values of different types differ, so the float 1 is not the int 1.
pub fn deep_equal(left: &GoValue, right: &GoValue) -> bool {
    let is_alike = || left.type_name() == right.type_name() && is_nil(left) == is_nil(right);
    match (left, right) {
        (GoValue::Slice(one), GoValue::Slice(other)) => {
            let (one, other) = (one.items(), other.items());
            is_alike() && one.len() == other.len() && one.iter().zip(other.iter()).all(|(a, b)| deep_equal(a, b))
        }
        (GoValue::Map(one), GoValue::Map(other)) => {
            let (one, other) = (one.entries(), other.entries());
            let mut pairs = one.iter().zip(other.iter());
            is_alike() && one.len() == other.len() && pairs.all(|(a, b)| a.0 == b.0 && deep_equal(a.1, b.1))
        }
        (GoValue::Object(one), GoValue::Object(other)) => one == other,
        _ => left.is_same_scalar(right),
    }
}
