//! The numbers, characters and strings that a template spells out.

use super::Term;
use crate::lang::go::number::{parse_float, parse_integer_with_underscores};
use crate::lang::go::template::error::{CallResult, fail, invalid, unsupported};
use crate::lang::go::template::function::Parameter;
use crate::lang::go::template::{GoValue, bytes};

/// A constant. As in Go, it has no type until it is used.
#[derive(Clone, Copy)]
pub enum Number {
    Whole(i128),
    Float(f64),
    Complex,
}

impl Number {
    pub fn parse(text: &str) -> CallResult<Self> {
        let is_in_range = |number: &i128| i64::try_from(*number).is_ok() || text.starts_with(char::is_numeric);
        let is_word = |text: &str| text.contains(['n', 'N']);
        let float = |text: &str| parse_float(text).filter(|_| !is_word(text));
        let is_complex = |text: &str| {
            let has_two_parts = |(at, _)| float(&text[..at]).and(float(&text[at..])).is_some();
            float(text).is_some() || text.match_indices(['+', '-']).take(4).any(has_two_parts)
        };
        match (parse_integer_with_underscores(text).filter(is_in_range), float(text)) {
            // Go does not recognise a signed number as hexadecimal, and takes the digit `e` for an exponent.
            (Some(whole), _) if text.starts_with(['+', '-']) && text.contains(['e', 'E']) => {
                Ok(Self::Float(whole as f64))
            }
            (Some(whole), _) => Ok(Self::Whole(whole)),
            (_, Some(float)) if text.contains(['.', 'e', 'E', 'p', 'P']) => Ok(Self::Float(float)),
            _ if text.strip_suffix('i').is_some_and(is_complex) => Ok(Self::Complex),
            _ => invalid(format!("`{text}` is not a valid number")),
        }
    }

    /// The constant as an argument. It has its default type if the parameter is not a number that can hold it.
    pub fn value(self, parameter: Parameter) -> CallResult<(GoValue, bool)> {
        let whole = match self {
            Self::Whole(whole) => Some(whole),
            Self::Float(float) => (float.fract() == 0.0).then_some(float as i128),
            Self::Complex => return unsupported("a complex number"),
        };
        let (signed, unsigned) = (whole.and_then(|n| i64::try_from(n).ok()), whole.and_then(|n| u64::try_from(n).ok()));
        Ok(match (parameter, self, signed, unsigned) {
            (Parameter::Int | Parameter::Duration, _, Some(number), _) => (GoValue::int(number), true),
            (Parameter::Uint32, _, _, Some(number)) => (GoValue::int(number as u32), true),
            (Parameter::Float, Self::Whole(whole), ..) => (GoValue::Float(whole as f64), true),
            (_, Self::Float(float), ..) => (GoValue::Float(float), false),
            (_, _, Some(number), _) => (GoValue::int(number), false),
            _ => return fail("a number overflows int"),
        })
    }
}

/// A string, a raw string or a character, with its quotes.
pub fn unquote(quoted: &str) -> CallResult<Term> {
    let (quote, inner) = (quoted.as_bytes()[0], &quoted[1..quoted.len() - 1]);
    if quote == b'`' {
        return Ok(Term::String(inner.replace('\r', "").into()));
    }
    match (unescape(inner, quote.into()).as_deref(), quote) {
        (Some(bytes), b'"') => Ok(Term::String(bytes::to_text(bytes).into())),
        (Some(&[byte]), _) => Ok(Term::Number(Number::Whole(byte.into()))),
        (Some(bytes), _) => match str::from_utf8(bytes).ok().and_then(|text| text.parse::<char>().ok()) {
            Some(char) => Ok(Term::Number(Number::Whole(u32::from(char).into()))),
            None => invalid("single quotes hold one character; write a string in double quotes"),
        },
        (None, _) => invalid("a string has an unknown escape; write `\\\\` for a backslash, or use backticks"),
    }
}

fn unescape(mut text: &str, quote: char) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((before, escape)) = text.split_once('\\') {
        bytes.extend(before.bytes());
        let letter = escape.chars().next()?;
        let digits = |range, radix| {
            escape
                .get(range)
                .filter(|digits: &&str| !digits.starts_with('+'))
                .and_then(|digits| u32::from_str_radix(digits, radix).ok())
        };
        let (code, length) = match letter {
            'x' => (digits(1..3, 16)?, 3),
            'u' => (digits(1..5, 16)?, 5),
            'U' => (digits(1..9, 16)?, 9),
            '0'..='7' => (digits(0..3, 8)?, 3),
            _ if letter == '\\' || letter == quote => (letter.into(), 1),
            _ => (7 + "abtnvfr".find(letter)? as u32, 1),
        };
        match letter {
            'u' | 'U' => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes()),
            _ => bytes.push(code.try_into().ok()?),
        }
        text = &escape[length..];
    }
    bytes.extend(text.bytes());
    Some(bytes)
}
