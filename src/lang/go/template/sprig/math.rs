//! Sprig's integer functions.

use gotmpl::Value as Go;

use crate::lang::go::number::parse_integer_literal;
use crate::lang::go::template::bridge::list;
use crate::lang::go::template::function::{Args, CallResult, Function, fail};
use crate::lang::go::template::limits::check_size;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "int" | "int64" => Function::fixed(1, |a| Ok(Go::Int(integer(a.any(0)?)))),
        "atoi" => Function::fixed(1, |a| Ok(Go::Int(a.text(0)?.parse().unwrap_or(0)))),
        "add" => Function::variadic(|a| Ok(Go::Int(a.values.iter().map(integer).fold(0, i64::wrapping_add)))),
        "add1" => Function::fixed(1, |a| Ok(Go::Int(integer(a.any(0)?).wrapping_add(1)))),
        "sub" => Function::fixed(2, |a| reduce(a, |left, right| Some(left.wrapping_sub(right)))),
        "mul" => Function::variadic(|a| reduce(a, |left, right| Some(left.wrapping_mul(right)))),
        "div" => Function::fixed(2, |a| reduce(a, i64::checked_div)),
        "mod" => Function::fixed(2, |a| reduce(a, i64::checked_rem)),
        "max" => Function::variadic(|a| reduce(a, |left, right| Some(left.max(right)))),
        "min" => Function::variadic(|a| reduce(a, |left, right| Some(left.min(right)))),
        "until" => Function::fixed(1, |a| {
            let end = a.int(0)?;
            check_size(usize::try_from(end.unsigned_abs()).unwrap_or(usize::MAX))?;
            Ok(list((0..end.abs()).map(|step| Go::Int(step * end.signum()))))
        }),
        _ => return None,
    })
}

/// Sprig's conversion to an integer. A value that is not a number becomes 0.
pub fn integer(value: &Go) -> i64 {
    match value {
        Go::Int(number) => *number,
        Go::Float(number) => *number as i64,
        Go::Bool(flag) => i64::from(*flag),
        Go::String(text) => {
            let whole =
                text.split_once('.').filter(|(_, zeros)| !zeros.is_empty() && zeros.bytes().all(|digit| digit == b'0'));
            let text = whole.map_or(&**text, |(whole, _)| whole);
            parse_integer_literal(text).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn reduce(args: Args, step: fn(i64, i64) -> Option<i64>) -> CallResult {
    let result = args.values.iter().skip(1).map(integer).try_fold(integer(args.any(0)?), step);
    result.map_or_else(|| fail("integer divide by zero"), |number| Ok(Go::Int(number)))
}
