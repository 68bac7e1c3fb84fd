//! `string.format`, in the older of the server's two dialects, which formats numbers for the English locale.

use super::Args;
use super::conversions::text_of;
use crate::base::encoding;
use crate::lang::cel::fault::{Evaluated, Fault, Work};
use crate::lang::cel::types::names;
use crate::lang::cel::val::Val;
use crate::lang::go::number::{non_finite, parse_float, parse_integer, split_exponent};
use crate::lang::go::{quote, take_digits};

/// `%s`, `%.2f` and the like.
#[derive(Clone, Copy)]
pub struct Clause {
    pub verb: char,
    precision: i64,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// With the index of its argument.
    Clause(Clause, usize),
}

/// The pieces of a template for `count` arguments. The caller stops at the first error.
pub fn pieces(template: &str, count: usize) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    let (mut rest, mut used) = (template, 0);
    std::iter::from_fn(move || {
        let piece = match rest.strip_prefix('%') {
            None if rest.is_empty() => return None,
            None => {
                Ok(rest.split_at(rest.find('%').unwrap_or(rest.len()))).map(|(text, after)| (Piece::Text(text), after))
            }
            Some(after) if after.starts_with('%') => Ok((Piece::Text("%"), &after[1..])),
            Some("") => Err("unexpected end of string".into()),
            Some(_) if used >= count => Err(format!("index {used} out of range")),
            Some(after) => {
                used += 1;
                let parsed =
                    Clause::parse(after).map_err(|error| format!("could not parse formatting clause: {error}"));
                parsed.map(|(clause, after)| (Piece::Clause(clause, used - 1), after))
            }
        };
        rest = piece.as_ref().map_or("", |(_, after)| after);
        Some(piece.map(|(piece, _)| piece))
    })
}

impl Clause {
    fn parse(text: &str) -> Result<(Self, &str), String> {
        let (precision, rest) = match text.strip_prefix('.').map(take_digits) {
            None => Ok((6, text)),
            Some((_, "")) => Err("could not find end of precision specifier".into()),
            Some((digits, rest)) => parse_integer("Atoi", digits)
                .map(|precision| (precision, rest))
                .map_err(|error| format!("error while converting precision to integer: {error}")),
        }
        .map_err(|error| format!("error while parsing precision: {error}"))?;
        match rest.bytes().next().map(char::from).unwrap_or_default() {
            verb if "sdfebxXo".contains(verb) => Ok((Self { verb, precision }, &rest[1..])),
            other => Err(format!("unrecognized formatting clause \"{other}\"")),
        }
    }

    /// Whether the clause accepts a value of this type.
    pub fn takes(self, type_name: &str) -> bool {
        match (self.verb, type_name) {
            ('f' | 'e', _) => matches!(type_name, "double" | "string"),
            (_, "int" | "uint") | ('b' | 's', "bool") | ('x' | 'X' | 's', "string" | "bytes") => true,
            ('s', "double" | "list" | "map" | "type" | "null_type" | names::DURATION | names::TIMESTAMP) => true,
            _ => false,
        }
    }

    pub fn refusal(self, type_name: &str) -> String {
        let rule = match self.verb {
            'd' => "decimal clause can only be used on integers",
            'f' => "fixed-point clause can only be used on doubles",
            'e' => "scientific clause can only be used on doubles",
            'b' => "only integers and bools can be formatted as binary",
            'x' | 'X' => "only integers, byte buffers, and strings can be formatted as hex",
            'o' => "octal clause can only be used on integers",
            _ => {
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, \
                 durations, and timestamps"
            }
        };
        during(&format!("{rule}, was given {type_name}"))
    }

    fn apply(self, value: &Val, work: &Work) -> Result<String, Fault> {
        let text = match (self.verb, value) {
            ('s', _) if self.takes(value.type_name()) => plain(value, work)?,
            ('f' | 'e', Val::Double(number)) => self.double(*number),
            ('f' | 'e', Val::String(word)) if matches!(&**word, "NaN" | "Infinity" | "-Infinity") => {
                self.double(parse_float(word).unwrap_or(f64::NAN))
            }
            ('d' | 'b' | 'o' | 'x' | 'X', Val::Int(number)) => self.integer(*number < 0, number.unsigned_abs()),
            ('d' | 'b' | 'o' | 'x' | 'X', Val::Uint(number)) => self.integer(false, *number),
            ('b', Val::Bool(flag)) => u8::from(*flag).to_string(),
            ('x' | 'X', Val::String(text)) => hex(text.as_bytes(), work)?,
            ('x' | 'X', Val::Bytes(bytes)) => hex(bytes, work)?,
            _ => return Err(self.refusal(value.type_name()).into()),
        };
        Ok(if self.verb == 'X' { text.to_ascii_uppercase() } else { text })
    }

    fn integer(self, negative: bool, size: u64) -> String {
        let sign = if negative { "-" } else { "" };
        match self.verb {
            'b' => format!("{sign}{size:b}"),
            'o' => format!("{sign}{size:o}"),
            'd' => format!("{sign}{size}"),
            _ => format!("{sign}{size:x}"),
        }
    }

    /// The server keeps the precision in integers of 8 and 16 bits, and for `%e` takes it as the width.
    fn double(self, number: f64) -> String {
        if self.precision >= 10_000_010 {
            return "%!(NOVERB)".into();
        }
        let size = match number.abs() {
            f64::INFINITY => "∞".into(),
            size if size.is_nan() => "NaN".into(),
            size if self.verb == 'e' => scientific(size),
            size => fixed(size, (self.precision as u8).into(), usize::try_from(self.precision as i16).ok()),
        };
        let width = if self.verb == 'e' { usize::from(self.precision as u16) } else { 0 };
        format!("{:>width$}", format!("{}{size}", if number < 0.0 { "-" } else { "" }))
    }
}

fn during(reason: &str) -> String {
    format!("error during formatting: {reason}")
}

fn hex(bytes: &[u8], work: &Work) -> Result<String, Fault> {
    work.spend(bytes.len() * 16)?;
    Ok(encoding::hex(bytes))
}

fn fixed(size: f64, least_places: usize, most_places: Option<usize>) -> String {
    let digits = most_places.map_or_else(|| size.to_string(), |places| format!("{size:.places$}"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let fraction = format!("{:0<least_places$}", fraction.trim_end_matches('0'));
    format!("{}{}{fraction}", groups.join(","), if fraction.is_empty() { "" } else { "." })
}

fn scientific(size: f64) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let (digits, exponent) = split_exponent(&format!("{size:.6e}"));
    let raise = |char: char| char.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    let exponent = format!("{}{:02}", if exponent < 0 { "-" } else { "" }, exponent.abs());
    format!("{digits}×10{}", exponent.chars().map(raise).collect::<String>())
}

/// `%s`.
fn plain(value: &Val, work: &Work) -> Result<String, Fault> {
    let text = match value {
        Val::List(list) => {
            format!("[{}]", list.iter().map(|item| nested(&item, work)).collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        Val::Map(map) => {
            let mut pairs = Vec::new();
            for (key, item) in map.iter() {
                if !matches!(key, Val::String(_) | Val::Bool(_) | Val::Int(_) | Val::Uint(_)) {
                    return Err(
                        during(&format!("no formatting function for map key of type {}", key.type_name())).into()
                    );
                }
                pairs.push([nested(&key, work)?, nested(&item, work)?]);
            }
            pairs.sort();
            format!("{{{}}}", pairs.iter().map(|pair| pair.join(":")).collect::<Vec<_>>().join(", "))
        }
        _ => text_of(value).map_err(|error| during(&format!("could not convert argument \"{error}\" to string")))?,
    };
    work.spend(64 + text.len())?;
    Ok(text)
}

/// `%s` of what is inside a list or map.
fn nested(value: &Val, work: &Work) -> Result<String, Fault> {
    if !(Clause { verb: 's', precision: 0 }).takes(value.type_name()) {
        return Err(during(&format!("no formatting function for {}", value.type_name())).into());
    }
    let text = plain(value, work)?;
    Ok(match value {
        Val::String(_) => quote(&text),
        Val::Bytes(_) => format!("b{}", quote(&text)),
        Val::Duration(_) => format!("duration({})", quote(&text)),
        Val::Timestamp(_) => format!("timestamp({})", quote(&text)),
        Val::Double(number) => non_finite(*number).map_or_else(|| format!("{number:.6}"), quote),
        _ => text,
    })
}

pub fn format<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let (template, values) = (args.str(0)?, args.list(1)?);
    let mut out = String::new();
    let mut used = 0;
    for piece in pieces(template, values.len()) {
        let before = out.len();
        match piece {
            Ok(Piece::Text(text)) => out.push_str(text),
            Ok(Piece::Clause(clause, index)) => {
                out.push_str(&clause.apply(&values.get(index).unwrap_or(Val::Null), args.work)?);
                used += 1;
            }
            // At run time the missing argument is noticed before a final `%` is.
            Err(_) if used == values.len() => return Err(format!("index {used} out of range").into()),
            Err(error) => return Err(error.into()),
        }
        args.work.spend(out.len() - before)?;
    }
    Ok(out.into())
}
