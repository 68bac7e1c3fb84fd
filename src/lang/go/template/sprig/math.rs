//! Sprig's arithmetic, and its conversions to numbers.

use super::decimal::{Decimal, calculate};
use crate::lang::go::number::{parse_float, parse_integer_with_underscores};
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Parameter::{Any, Float, Int, Text};
use crate::lang::go::template::function::{Args, Function, fixed, variadic};
use crate::lang::go::template::limits::check_count;
use crate::lang::go::template::value::{Element, GoValue, IntType};
use crate::lang::go::{take_digits, take_sign};

pub const FUNCTIONS: &[Function] = &[
    fixed("int", &[Any], |a| Ok(GoValue::int(integer(&a.values[0])))),
    fixed("int64", &[Any], |a| Ok(GoValue::int64(integer(&a.values[0])))),
    fixed("float64", &[Any], |a| Ok(GoValue::Float(float(&a.values[0])))),
    fixed("atoi", &[Text], |a| Ok(GoValue::int(saturating_parse(a.text(0))))),
    fixed("toDecimal", &[Any], |a| Ok(GoValue::int64(i64::from_str_radix(&a.printed(0)?, 8).unwrap_or(0)))),
    variadic("add", &[Any], |a| Ok(GoValue::int64(a.values.iter().map(integer).fold(0, i64::wrapping_add)))),
    fixed("add1", &[Any], |a| Ok(GoValue::int64(integer(&a.values[0]).wrapping_add(1)))),
    fixed("sub", &[Any, Any], |a| reduce(a, i64::wrapping_sub)),
    variadic("mul", &[Any, Any], |a| reduce(a, i64::wrapping_mul)),
    fixed("div", &[Any, Any], |a| divide(a, i64::wrapping_div)),
    fixed("mod", &[Any, Any], |a| divide(a, i64::wrapping_rem)),
    variadic("max biggest", &[Any, Any], |a| reduce(a, i64::max)),
    variadic("min", &[Any, Any], |a| reduce(a, i64::min)),
    variadic("addf", &[Any], |a| calculate(a, [0.0].into_iter().chain(floats(a)), Decimal::plus)),
    fixed("add1f", &[Any], |a| calculate(a, floats(a).chain([1.0]), Decimal::plus)),
    variadic("subf", &[Any, Any], |a| calculate(a, floats(a), Decimal::minus)),
    variadic("mulf", &[Any, Any], |a| calculate(a, floats(a), Decimal::times)),
    variadic("divf", &[Any, Any], |a| calculate(a, floats(a), Decimal::divided_by)),
    variadic("maxf", &[Any, Any], |a| Ok(GoValue::Float(largest(floats(a))))),
    variadic("minf", &[Any, Any], |a| Ok(GoValue::Float(-largest(floats(a).map(|number| -number))))),
    fixed("floor", &[Any], |a| Ok(GoValue::Float(float(&a.values[0]).floor()))),
    fixed("ceil", &[Any], |a| Ok(GoValue::Float(float(&a.values[0]).ceil()))),
    variadic("round", &[Any, Int, Float], round),
    fixed("until", &[Int], |a| int_list(0, a.int(0), if a.int(0) < 0 { -1 } else { 1 })),
    fixed("untilStep", &[Int, Int, Int], |a| int_list(a.int(0), a.int(1), a.int(2))),
    variadic("seq", &[Int], seq),
];

/// Sprig's conversion to an integer. A value that is not a number becomes 0.
pub fn integer(value: &GoValue) -> i64 {
    match value {
        GoValue::Int(_, IntType::Duration) => 0,
        GoValue::Int(number, _) => *number as i64,
        // Go leaves a float that is out of range to the processor. This is what amd64 makes of it.
        GoValue::Float(number) if number.is_nan() || number.abs() >= i64::MAX as f64 => i64::MIN,
        GoValue::Float(number) => *number as i64,
        GoValue::Bool(flag) => i64::from(*flag),
        GoValue::String(text) => {
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0')).unwrap_or(text);
            parse_integer_with_underscores(whole).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn float(value: &GoValue) -> f64 {
    match value {
        GoValue::Int(number, kind) if *kind != IntType::Duration => *number as f64,
        GoValue::Float(number) => *number,
        GoValue::String(text) => parse_float(text).unwrap_or(0.0),
        other => integer(other) as f64,
    }
}

fn floats(args: Args<'_>) -> impl Iterator<Item = f64> {
    args.values.iter().map(float)
}

/// `strconv.Atoi` without its error: the nearest end for a number that is out of range, and 0 for anything else.
pub fn saturating_parse(text: &str) -> i64 {
    let (is_negative, unsigned) = take_sign(text);
    let (digits, rest) = take_digits(unsigned);
    let size = match digits.parse::<u64>() {
        Ok(size) if rest.is_empty() => size,
        Err(_) if !digits.is_empty() => u64::MAX,
        _ => 0,
    };
    if is_negative { 0_i64.saturating_sub_unsigned(size) } else { 0_i64.saturating_add_unsigned(size) }
}

fn reduce(args: Args, step: fn(i64, i64) -> i64) -> CallResult {
    Ok(GoValue::int64(args.values.iter().map(integer).reduce(step).unwrap_or(0)))
}

fn divide(args: Args, step: fn(i64, i64) -> i64) -> CallResult {
    if integer(&args.values[1]) == 0 { fail("integer divide by zero") } else { reduce(args, step) }
}

/// `math.Max`: infinity beats NaN, which beats any other number.
fn largest(numbers: impl Iterator<Item = f64>) -> f64 {
    let rank = |number: &f64| (*number == f64::INFINITY, number.is_nan());
    numbers.max_by(|left, right| rank(left).cmp(&rank(right)).then(left.total_cmp(right))).unwrap_or(0.0)
}

/// `round NUMBER PLACES [FRACTION]` rounds up from that fraction. A negative number is always rounded down.
fn round(args: Args) -> CallResult {
    let scale = 10_f64.powi(args.int(1).clamp(-400, 400) as i32);
    let scaled = float(&args.values[0]) * scale;
    let goes_up = scaled.fract() >= args.values.get(2).map_or(0.5, float);
    Ok(GoValue::Float(if goes_up { scaled.ceil() } else { scaled.floor() } / scale))
}

/// From `start` up to `stop`, without it. None if the step leads away.
fn steps(start: i64, stop: i64, step: i64) -> CallResult<impl Iterator<Item = i128>> {
    let [start, stop, step] = [start, stop, step].map(i128::from);
    let count = if (stop - start).signum() * step > 0 { (stop - start - step.signum()) / step + 1 } else { 0 };
    check_count(usize::try_from(count).unwrap_or(usize::MAX))?;
    Ok((0..count).map(move |index| start + index * step))
}

fn int_list(start: i64, stop: i64, step: i64) -> CallResult {
    Ok(GoValue::slice(Element::Int, steps(start, stop, step)?.map(GoValue::int)))
}

/// `seq [FIRST [STEP]] LAST`
fn seq(args: Args) -> CallResult {
    let (first, last) = match args.values.len() {
        1 => (1, args.int(0)),
        count @ (2 | 3) => (args.int(0), args.int(count - 1)),
        _ => return Ok("".into()),
    };
    let direction = if last < first { -1 } else { 1 };
    let step = if args.values.len() == 3 { args.int(1) } else { direction };
    Ok(steps(first, last.wrapping_add(direction), step)?
        .map(|number| number.to_string())
        .collect::<Vec<_>>()
        .join(" ")
        .into())
}
