//! Optional values.

use std::sync::Arc;

use super::{Args, Overload, accessor, built_in, cost, function, method};
use crate::lang::cel::fault::Evaluated;
use crate::lang::cel::show::go_text;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::Val;
use crate::lang::go::time::Timestamp;

accessor!(optional, Optional, Option<Arc<Val<'a>>>);

pub const OVERLOADS: &[Overload] = &[
    function("optional.of", &[A], Optional(&A), |args| Ok(Val::optional(Some(args.get(0).clone())))),
    function("optional.ofNonZeroValue", &[A], Optional(&A), |args| {
        Ok(Val::optional(Some(args.get(0).clone()).filter(|value| !is_zero(value))))
    }),
    function("optional.none", &[], Optional(&A), |_| Ok(Val::Optional(None))),
    method("value", &[Optional(&A)], A, |args| {
        Val::taken(args.optional(0)?.as_ref().ok_or("optional.none() dereference")?)
    }),
    method("hasValue", &[Optional(&A)], BOOL, |args| Ok(args.optional(0)?.is_some().into())),
    method("or", &[Optional(&A), Optional(&A)], Optional(&A), built_in),
    method("orValue", &[Optional(&A), A], A, built_in),
    function("_[?_]", &[List(&A), INT], Optional(&A), built_in),
    function("_[?_]", &[Optional(&List(&A)), INT], Optional(&A), built_in),
    function("_[?_]", &[Map(&A, &B), A], Optional(&B), built_in),
    function("_[?_]", &[Optional(&Map(&A, &B)), A], Optional(&B), built_in),
    function("_[_]", &[Optional(&List(&A)), INT], Optional(&A), built_in),
    function("_[_]", &[Optional(&Map(&A, &B)), A], Optional(&B), built_in),
];

pub const OF_LISTS: &[Overload] = &[
    function("optional.unwrap", &[List(&Optional(&A))], List(&A), unwrap),
    method("unwrapOpt", &[List(&Optional(&A))], List(&A), unwrap),
    method("first", &[List(&A)], Optional(&A), |args| Ok(Val::optional(args.list(0)?.iter().next()))),
    method("last", &[List(&A)], Optional(&A), |args| Ok(Val::optional(args.list(0)?.iter().next_back()))),
];

fn is_zero(value: &Val) -> bool {
    match value {
        Val::Null | Val::Empty | Val::Bool(false) | Val::Int(0) | Val::Uint(0) | Val::Duration(0) => true,
        Val::Double(number) => *number == 0.0,
        Val::String(_) | Val::Bytes(_) | Val::List(_) | Val::Map(_) => cost::size(value) == 0,
        Val::Constructed(object) => object.fields.is_empty(),
        Val::Timestamp(time) => (time.seconds, time.nanos) == (Timestamp::ZERO_SECONDS, 0),
        _ => false,
    }
}

fn unwrap<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    args.work.allocate_items(args.list(0)?.len())?;
    let mut values = Vec::new();
    for item in args.list(0)?.iter() {
        match item {
            Val::Optional(content) => values.extend(content.as_deref().cloned()),
            other => return Err(format!("value {} is not optional", go_text(&other)).into()),
        }
    }
    Ok(values.into())
}
