//! Go's `strconv`: parsing and printing numbers.

use std::fmt::{Display, LowerExp};
use std::num::{IntErrorKind, ParseIntError};
use std::str::FromStr;

use super::{quote, take_sign};

/// Go's `%g` of a 32-bit or 64-bit float.
pub fn shortest(number: impl Copy + Display + LowerExp + Into<f64>) -> String {
    if let Some(word) = non_finite(number.into()) {
        return word.into();
    }
    let (digits, exponent) = split_exponent(&format!("{number:e}"));
    if (-4..6).contains(&exponent) { number.to_string() } else { format!("{digits}e{exponent:+03}") }
}

pub fn non_finite(number: f64) -> Option<&'static str> {
    match number {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => number.is_nan().then_some("NaN"),
    }
}

/// The two parts of Rust's `{:e}`.
pub fn split_exponent(scientific: &str) -> (String, i32) {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (digits.into(), exponent.parse().unwrap_or_default())
}

/// Parses an integer, with the error text of the `strconv` function that `function` names.
pub fn parse_integer<T: FromStr<Err = ParseIntError>>(function: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|error: ParseIntError| {
        let overflow = matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow);
        let reason = if overflow { "value out of range" } else { "invalid syntax" };
        format!("strconv.{function}: parsing {}: {reason}", quote(text))
    })
}

/// A Go integer literal without underscores, whose magnitude fits 64 bits. A leading zero means octal.
pub fn parse_integer_literal(text: &str) -> Option<i128> {
    let (negative, unsigned) = take_sign(text);
    let (radix, digits) = match unsigned.get(..2) {
        Some("0x" | "0X") => (16, &unsigned[2..]),
        Some("0o" | "0O") => (8, &unsigned[2..]),
        Some("0b" | "0B") => (2, &unsigned[2..]),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if negative { -magnitude } else { magnitude })
}

/// `strconv.ParseInt` with base 0, for which an underscore may follow a digit or the prefix.
pub fn parse_integer_with_underscores(text: &str) -> Option<i128> {
    let is_misplaced = take_sign(text).1.starts_with('_') || text.ends_with('_') || text.contains("__");
    let splits_prefix = take_sign(text).1.strip_prefix("0_").is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    parse_integer_literal(&text.replace('_', "")).filter(|_| !is_misplaced && !splits_prefix)
}

/// `strconv.ParseFloat`, which also takes underscores between digits and hexadecimal.
pub fn parse_float(text: &str) -> Option<f64> {
    let lower = text.to_ascii_lowercase();
    let (negative, unsigned) = take_sign(&lower);
    let magnitude = match (unsigned, unsigned.strip_prefix("0x")) {
        ("nan", _) => return (lower == "nan").then_some(f64::NAN),
        ("inf" | "infinity", _) => f64::INFINITY,
        (_, Some(hex)) => parse_hex(&without_underscores(&format!("0{hex}"), 16)?, hex)?,
        _ if unsigned.starts_with(['+', '-']) => return None,
        _ => without_underscores(unsigned, 10)?.parse().ok().filter(|number: &f64| number.is_finite())?,
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |char: char| char.is_digit(radix);
    let between_digits = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(between_digits).then(|| text.replace('_', ""))
}

fn parse_hex(text: &str, written: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    written.split('p').next()?.find(|char: char| char.is_ascii_hexdigit())?;
    let mut mantissa = 0.0;
    for digit in whole.chars().chain(fraction.chars()) {
        mantissa = mantissa * 16.0 + f64::from(digit.to_digit(16)?);
    }
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(i32::try_from(fraction.len() * 4).ok()?);
    // In two steps, as the power alone may be out of range.
    Some(mantissa * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2)).filter(|number| number.is_finite())
}
