//! Kubernetes' quantity library.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Args, Overload, accessor, cost, function, method};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, names};
use crate::lang::cel::val::Val;
use crate::lang::go::quantity::{Amount, Written};

const QUANTITY: Shape = Object(names::QUANTITY);

accessor!(quantity, Quantity, Quantity);

pub const OVERLOADS: &[Overload] = &[
    function("quantity", &[STRING], QUANTITY, parse).always_costs(cost::scan),
    function("isQuantity", &[STRING], BOOL, |args| Ok(Written::parse(args.str(0)?).is_ok().into()))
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
    method("add", &[QUANTITY, QUANTITY], QUANTITY, |args| combine(args, Amount::plus)),
    method("add", &[QUANTITY, INT], QUANTITY, |args| combine(args, Amount::plus)),
    method("sub", &[QUANTITY, QUANTITY], QUANTITY, |args| combine(args, Amount::minus)),
    method("sub", &[QUANTITY, INT], QUANTITY, |args| combine(args, Amount::minus)),
];

/// On the server, comparing or adding can change the quantity on the left, which shows if a variable holds it.
#[derive(Clone, Debug)]
pub struct Quantity {
    amount: Arc<Mutex<Amount>>,
    /// It comes from `add` or `sub`.
    pub computed: bool,
}

impl Quantity {
    fn new(amount: Amount, computed: bool) -> Self {
        Self { amount: Arc::new(amount.into()), computed }
    }

    pub fn get(&self) -> Amount {
        *self.held()
    }

    fn held(&self) -> MutexGuard<'_, Amount> {
        self.amount.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let amount = Written::parse(args.str(0)?)?.amount().ok_or_else(Fault::too_large)?;
    Ok(Val::Quantity(Quantity::new(amount, false)))
}

fn compare(args: &Args) -> Result<Ordering, Fault> {
    let other = args.quantity(1)?.get();
    let mut own = args.quantity(0)?.held();
    if other.is_big() {
        *own = own.made_big();
    }
    Ok(own.compare(&other))
}

fn combine<'a>(args: &Args<'_, 'a>, operation: fn(Amount, Amount) -> Option<Amount>) -> Evaluated<'a> {
    let other = match args.get(1) {
        Val::Int(number) => Amount::of_integer(*number),
        _ => args.quantity(1)?.get(),
    };
    let own = args.quantity(0)?;
    let result = operation(own.get(), other).ok_or_else(Fault::too_large)?;
    if !own.get().is_big() {
        return Ok(Val::Quantity(Quantity::new(result, true)));
    }
    // The server's copy shares its big decimal with the original.
    *own.held() = result;
    Ok(Val::Quantity(Quantity { computed: true, ..own.clone() }))
}
