//! Kubernetes' quantity library.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Args, Overload, accessor, cost, function, method};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, names};
use crate::lang::cel::val::Val;
use crate::lang::go::quantity::{Quantity, QuantityParts};

const QUANTITY: Shape = Object(names::QUANTITY);

accessor!(quantity, Quantity, SharedQuantity);

pub const OVERLOADS: &[Overload] = &[
    function("quantity", &[STRING], QUANTITY, parse).always_costs(cost::scan),
    function("isQuantity", &[STRING], BOOL, |args| Ok(QuantityParts::parse(args.str(0)?).is_ok().into()))
        .always_costs(cost::scan),
    function("sign", &[QUANTITY], INT, |args| Ok(Val::Int(args.quantity(0)?.get().sign()))),
    method("isGreaterThan", &[QUANTITY, QUANTITY], BOOL, |args| Ok(compare(args)?.is_gt().into())),
    method("isLessThan", &[QUANTITY, QUANTITY], BOOL, |args| Ok(compare(args)?.is_lt().into())),
    method("compareTo", &[QUANTITY, QUANTITY], INT, |args| Ok(Val::Int(compare(args)? as i64))),
    method("asApproximateFloat", &[QUANTITY], DOUBLE, |args| Ok(Val::Double(args.quantity(0)?.get().approximate()))),
    method("isInteger", &[QUANTITY], BOOL, |args| Ok(args.quantity(0)?.get().integer().is_some().into())),
    method("asInteger", &[QUANTITY], INT, |args| {
        Ok(Val::Int(args.quantity(0)?.get().integer().ok_or("cannot convert value to integer")?))
    }),
    method("add", &[QUANTITY, QUANTITY], QUANTITY, |args| combine(args, Quantity::plus)),
    method("add", &[QUANTITY, INT], QUANTITY, |args| combine(args, Quantity::plus)),
    method("sub", &[QUANTITY, QUANTITY], QUANTITY, |args| combine(args, Quantity::minus)),
    method("sub", &[QUANTITY, INT], QUANTITY, |args| combine(args, Quantity::minus)),
];

/// On the server, comparing or adding can change the left operand in place. A policy sees that change if the operand is
/// a variable.
#[derive(Clone, Debug)]
pub struct SharedQuantity {
    value: Arc<Mutex<Quantity>>,
    /// Whether this is the result of `add` or `sub`.
    pub computed: bool,
}

impl SharedQuantity {
    fn new(value: Quantity, computed: bool) -> Self {
        Self { value: Arc::new(value.into()), computed }
    }

    pub fn get(&self) -> Quantity {
        *self.held()
    }

    fn held(&self) -> MutexGuard<'_, Quantity> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let value = QuantityParts::parse(args.str(0)?)?.quantity().ok_or_else(Fault::too_large)?;
    Ok(Val::Quantity(SharedQuantity::new(value, false)))
}

fn compare(args: &Args) -> Result<Ordering, Fault> {
    let other = args.quantity(1)?.get();
    let mut own = args.quantity(0)?.held();
    if other.is_big() {
        *own = own.made_big();
    }
    Ok(own.compare(&other))
}

fn combine<'a>(args: &Args<'_, 'a>, operation: fn(Quantity, Quantity) -> Option<Quantity>) -> Evaluated<'a> {
    let other = match args.get(1) {
        Val::Int(number) => Quantity::of_integer(*number),
        _ => args.quantity(1)?.get(),
    };
    let own = args.quantity(0)?;
    let result = operation(own.get(), other).ok_or_else(Fault::too_large)?;
    if !own.get().is_big() {
        return Ok(Val::Quantity(SharedQuantity::new(result, true)));
    }
    // The server's copy shares its big decimal with the original.
    *own.held() = result;
    Ok(Val::Quantity(SharedQuantity { computed: true, ..own.clone() }))
}
