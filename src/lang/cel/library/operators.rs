//! The operators, and `size`.

use std::cmp::Ordering;

use super::{Args, Body, Overload, built_in, cost, function, method};
use crate::lang::cel::compare::{Order, contains_item, equal, merged, order};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::Shape;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::Val;

const fn operator(name: &'static str, parameters: &'static [Shape], result: Shape, body: Body) -> Overload {
    function(name, parameters, result, body).unguarded()
}

pub const OVERLOADS: &[Overload] = &[
    operator("_?_:_", &[BOOL, A, A], A, built_in),
    operator("_&&_", &[BOOL, BOOL], BOOL, built_in),
    operator("_||_", &[BOOL, BOOL], BOOL, built_in),
    operator("_[_]", &[List(&A), INT], A, built_in),
    operator("_[_]", &[Map(&A, &B), A], B, built_in),
    operator("cel.@mapInsert", &[Map(&A, &B), A, B], Map(&A, &B), built_in),
    operator("cel.@mapInsert", &[Map(&A, &B), Map(&A, &B)], Map(&A, &B), built_in),
    operator("!_", &[BOOL], BOOL, not),
    operator("_==_", &[A, A], BOOL, equals).costs(cost::equality),
    operator("_!=_", &[A, A], BOOL, differs).costs(cost::scan_shorter),
    operator("@in", &[A, List(&A)], BOOL, is_in).costs(|args, _| cost::size(args.get(1))),
    operator("@in", &[A, Map(&A, &B)], BOOL, is_in),
    operator("_+_", &[BYTES, BYTES], BYTES, add).costs(cost::scan_both),
    operator("_+_", &[DOUBLE, DOUBLE], DOUBLE, add),
    operator("_+_", &[DURATION, DURATION], DURATION, add),
    operator("_+_", &[DURATION, TIMESTAMP], TIMESTAMP, add),
    operator("_+_", &[TIMESTAMP, DURATION], TIMESTAMP, add),
    operator("_+_", &[INT, INT], INT, add),
    operator("_+_", &[List(&A), List(&A)], List(&A), add),
    operator("_+_", &[STRING, STRING], STRING, add).costs(cost::scan_both),
    operator("_+_", &[UINT, UINT], UINT, add),
    operator("_-_", &[DOUBLE, DOUBLE], DOUBLE, subtract),
    operator("_-_", &[DURATION, DURATION], DURATION, subtract),
    operator("_-_", &[INT, INT], INT, subtract),
    operator("_-_", &[TIMESTAMP, DURATION], TIMESTAMP, subtract),
    operator("_-_", &[TIMESTAMP, TIMESTAMP], DURATION, subtract),
    operator("_-_", &[UINT, UINT], UINT, subtract),
    operator("_*_", &[DOUBLE, DOUBLE], DOUBLE, multiply),
    operator("_*_", &[INT, INT], INT, multiply),
    operator("_*_", &[UINT, UINT], UINT, multiply),
    operator("_/_", &[DOUBLE, DOUBLE], DOUBLE, divide),
    operator("_/_", &[INT, INT], INT, divide),
    operator("_/_", &[UINT, UINT], UINT, divide),
    operator("_%_", &[INT, INT], INT, remainder),
    operator("_%_", &[UINT, UINT], UINT, remainder),
    operator("-_", &[DOUBLE], DOUBLE, negate),
    operator("-_", &[INT], INT, negate),
    operator("size", &[BYTES], INT, size),
    operator("size", &[List(&A)], INT, size),
    operator("size", &[Map(&A, &B)], INT, size),
    operator("size", &[STRING], INT, size),
    method("size", &[BYTES], INT, size).unguarded(),
    method("size", &[List(&A)], INT, size).unguarded(),
    method("size", &[Map(&A, &B)], INT, size).unguarded(),
    method("size", &[STRING], INT, size).unguarded(),
];

pub const LESS: &[Overload] = &relation("_<_", |args| relate(args, "_<_", Ordering::is_lt));
pub const LESS_OR_EQUAL: &[Overload] = &relation("_<=_", |args| relate(args, "_<=_", Ordering::is_le));
pub const GREATER: &[Overload] = &relation("_>_", |args| relate(args, "_>_", Ordering::is_gt));
pub const GREATER_OR_EQUAL: &[Overload] = &relation("_>=_", |args| relate(args, "_>=_", Ordering::is_ge));

const fn relation(name: &'static str, body: Body) -> [Overload; 14] {
    [
        operator(name, &[BOOL, BOOL], BOOL, body),
        operator(name, &[INT, INT], BOOL, body),
        operator(name, &[INT, DOUBLE], BOOL, body),
        operator(name, &[INT, UINT], BOOL, body),
        operator(name, &[UINT, UINT], BOOL, body),
        operator(name, &[UINT, DOUBLE], BOOL, body),
        operator(name, &[UINT, INT], BOOL, body),
        operator(name, &[DOUBLE, DOUBLE], BOOL, body),
        operator(name, &[DOUBLE, INT], BOOL, body),
        operator(name, &[DOUBLE, UINT], BOOL, body),
        operator(name, &[STRING, STRING], BOOL, body).costs(cost::scan_shorter),
        operator(name, &[BYTES, BYTES], BOOL, body).costs(cost::scan_shorter),
        operator(name, &[TIMESTAMP, TIMESTAMP], BOOL, body),
        operator(name, &[DURATION, DURATION], BOOL, body),
    ]
}

fn relate<'a>(args: &Args<'_, 'a>, name: &str, wanted: fn(Ordering) -> bool) -> Evaluated<'a> {
    match order(args.get(0), args.get(1)) {
        Order::Is(ordering) => Ok(wanted(ordering).into()),
        Order::NotANumber => Err("NaN values cannot be ordered".into()),
        Order::Mismatch => Err(Fault::no_overload()),
        Order::Unordered => Err(args.unsupported(name)),
    }
}

fn not<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match args.get(0) {
        Val::Bool(flag) => Ok(Val::Bool(!flag)),
        _ => Err(Fault::no_overload()),
    }
}

fn equals<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    equal(args.get(0), args.get(1), args.work)?.map(Val::Bool).ok_or_else(|| match args.get(0) {
        Val::Optional(Some(content)) => Val::taken(content).err().unwrap_or_else(Fault::no_overload),
        _ => Fault::no_overload(),
    })
}

fn differs<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    Ok(Val::Bool(equal(args.get(0), args.get(1), args.work)? != Some(true)))
}

fn is_in<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match args.get(1) {
        Val::List(list) => Ok(contains_item(list.iter(), args.get(0), args.work)?.into()),
        Val::Map(map) => Ok(map.get(args.get(0))?.is_some().into()),
        _ => Err(Fault::no_overload()),
    }
}

fn size<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match args.get(0) {
        value @ (Val::String(_) | Val::Bytes(_) | Val::List(_) | Val::Map(_)) => Ok(Val::Int(cost::size(value) as i64)),
        _ => Err(args.unsupported("size")),
    }
}

pub fn checked<'a>(result: Option<i64>, wrap: fn(i64) -> Val<'a>) -> Evaluated<'a> {
    result.map(wrap).ok_or_else(|| "integer overflow".into())
}

pub fn unsigned<'a>(result: Option<u64>) -> Evaluated<'a> {
    result.map(Val::Uint).ok_or_else(|| "unsigned integer overflow".into())
}

pub fn add<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match (args.get(0), args.get(1)) {
        (Val::Int(left), Val::Int(right)) => checked(left.checked_add(*right), Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(left.checked_add(*right)),
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left + right)),
        (Val::Duration(left), Val::Duration(right)) => checked(left.checked_add(*right), Val::Duration),
        (Val::Timestamp(time), Val::Duration(nanos)) | (Val::Duration(nanos), Val::Timestamp(time)) => {
            Ok(Val::Timestamp(time.plus(*nanos)?))
        }
        (Val::String(left), Val::String(right)) => {
            args.build(left.len() + right.len(), || [&**left, &**right].concat())
        }
        (Val::Bytes(left), Val::Bytes(right)) => {
            args.work.spend(left.len() + right.len())?;
            Ok(Val::Bytes([&**left, &**right].concat().into()))
        }
        (Val::List(left), Val::List(right)) => {
            args.work.allocate_items(left.len() + right.len())?;
            match left.unordered_schema() {
                Some(schema) => merged(left, right, schema, args.work).map(Val::List),
                None => Ok(left.iter().chain(right.iter()).collect::<Vec<_>>().into()),
            }
        }
        (Val::Bytes(_) | Val::List(_), _) => Err(Fault::no_overload()),
        _ => Err(mismatch(args, "_+_")),
    }
}

/// The error for operands that an operator on numbers doesn't take.
fn mismatch(args: &Args, name: &str) -> Fault {
    match args.get(0) {
        Val::Int(_) | Val::Uint(_) | Val::Double(_) => Fault::no_overload(),
        _ => args.unsupported(name),
    }
}

fn subtract<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match (args.get(0), args.get(1)) {
        (Val::Int(left), Val::Int(right)) => checked(left.checked_sub(*right), Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(left.checked_sub(*right)),
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left - right)),
        (Val::Duration(left), Val::Duration(right)) => checked(left.checked_sub(*right), Val::Duration),
        (Val::Timestamp(left), Val::Timestamp(right)) => checked(left.since(*right), Val::Duration),
        (Val::Timestamp(time), Val::Duration(nanos)) => {
            Ok(Val::Timestamp(time.plus(nanos.checked_neg().ok_or("integer overflow")?)?))
        }
        _ => Err(mismatch(args, "_-_")),
    }
}

fn multiply<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match (args.get(0), args.get(1)) {
        (Val::Int(left), Val::Int(right)) => checked(left.checked_mul(*right), Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(left.checked_mul(*right)),
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left * right)),
        _ => Err(mismatch(args, "_*_")),
    }
}

fn divide<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match (args.get(0), args.get(1)) {
        (Val::Int(_), Val::Int(0)) | (Val::Uint(_), Val::Uint(0)) => Err("division by zero".into()),
        (Val::Int(left), Val::Int(right)) => checked(left.checked_div(*right), Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(left.checked_div(*right)),
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left / right)),
        _ => Err(mismatch(args, "_/_")),
    }
}

fn remainder<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match (args.get(0), args.get(1)) {
        (Val::Int(_), Val::Int(0)) | (Val::Uint(_), Val::Uint(0)) => Err("modulus by zero".into()),
        (Val::Int(left), Val::Int(right)) => checked(left.checked_rem(*right), Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(left.checked_rem(*right)),
        (Val::Double(_), _) => Err(args.unsupported("_%_")),
        _ => Err(mismatch(args, "_%_")),
    }
}

fn negate<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    match args.get(0) {
        Val::Int(number) => checked(number.checked_neg(), Val::Int),
        Val::Double(number) => Ok(Val::Double(-number)),
        Val::Duration(nanos) => checked(nanos.checked_neg(), Val::Duration),
        Val::Bool(_) => Err(Fault::no_overload()),
        _ => Err(args.unsupported("-_")),
    }
}
