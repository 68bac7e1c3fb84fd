//! Prints integers and floats under `printf`'s verbs and flags.

use super::{Flags, Printer, quote_with};
use crate::lang::go::number::{non_finite, shortest, split_exponent};
use crate::lang::go::unicode;

/// Every digit of a float after this many is 0.
const MOST_DIGITS: usize = 1100;

impl Printer {
    fn sign(&self, is_negative: bool) -> &'static str {
        match self.flags {
            _ if is_negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    pub(super) fn integer(&mut self, number: i128, is_unsigned: bool, verb: char) {
        let Flags { sharp, zero, minus, width, precision, as_source, .. } = self.flags;
        let (verb, sharp) = if as_source && is_unsigned { ('x', true) } else { (verb, sharp) };
        let (sign, size) = (self.sign(number < 0), number.unsigned_abs());
        let (prefix, digits) = match verb {
            'c' | 'q' | 'U' => return self.character(number as u64, verb),
            _ if precision == Some(0) && number == 0 => return self.pad_with("", ' '),
            'b' => ("0b", format!("{size:b}")),
            'o' | 'O' => ("0", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        let least = precision.unwrap_or(if zero && !minus { width.saturating_sub(sign.len()) } else { 0 });
        let digits = "0".repeat(least.saturating_sub(digits.len())) + &digits;
        let prefix = if sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        self.pad_with(&[sign, if verb == 'O' { "0o" } else { "" }, prefix, &digits].concat(), ' ');
    }

    fn character(&mut self, code: u64, verb: char) {
        let valid = u32::try_from(code).ok().and_then(char::from_u32);
        let char = valid.unwrap_or(char::REPLACEMENT_CHARACTER);
        match (verb, char) {
            ('c', _) => self.pad(&char.to_string()),
            ('q', '\'') => self.pad(r"'\''"),
            ('q', '"') => self.pad("'\"'"),
            ('q', _) => {
                let quoted =
                    quote_with(&char.to_string(), if self.flags.plus { |char| !char.is_ascii() } else { |_| false });
                self.pad(&format!("'{}'", &quoted[1..quoted.len() - 1]));
            }
            _ => {
                let digits = format!("{code:04X}");
                let zeros = "0".repeat(self.flags.precision.unwrap_or(0).saturating_sub(digits.len()));
                let shown = valid.filter(|char| self.flags.sharp && (*char == ' ' || unicode::is_printable(*char)));
                self.pad_with(
                    &format!("U+{zeros}{digits}{}", shown.map_or(String::new(), |char| format!(" '{char}'"))),
                    ' ',
                );
            }
        }
    }

    pub(super) fn float(&mut self, number: f64, verb: char) {
        let Flags { sharp, zero, minus, space, plus, width, precision, .. } = self.flags;
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if let Some(word) = non_finite(number.abs()) {
            let sign = if number == f64::INFINITY && (plus || !space) { "+" } else { sign };
            return self.pad_with(&[sign, word.trim_start_matches('+')].concat(), ' ');
        }
        let size = number.abs();
        let mut text = match (verb, precision) {
            ('b', _) => binary(size),
            ('x' | 'X', _) => hexadecimal(size, precision),
            ('e' | 'E', _) => scientific(size, precision.unwrap_or(6)),
            ('f' | 'F', _) => decimal(size, precision.unwrap_or(6)),
            (_, Some(digits)) => general(size, digits.max(1)),
            (_, None) => shortest(size),
        };
        if sharp && verb != 'b' {
            text = with_point(&text, if "vgGx".contains(verb) { precision.unwrap_or(6) } else { 0 });
        }
        if "EGX".contains(verb) {
            text.make_ascii_uppercase();
        }
        let zeros = if zero && !minus { width.saturating_sub(sign.len() + text.len()) } else { 0 };
        self.pad(&[sign, &"0".repeat(zeros), &text].concat());
    }
}

fn decimal(size: f64, places: usize) -> String {
    format!("{size:.*}", places.min(MOST_DIGITS)) + &"0".repeat(places.saturating_sub(MOST_DIGITS))
}

fn scientific(size: f64, places: usize) -> String {
    let (digits, exponent) = split_exponent(&format!("{size:.*e}", places.min(MOST_DIGITS)));
    format!("{digits}{}e{exponent:+03}", "0".repeat(places.saturating_sub(MOST_DIGITS)))
}

/// `%g` with a number of significant digits.
fn general(size: f64, significant: usize) -> String {
    let significant = significant.min(MOST_DIGITS);
    let (digits, exponent) = split_exponent(&format!("{size:.*e}", significant - 1));
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(places) if exponent >= -4 => trim(&decimal(size, places)),
        _ => format!("{}e{exponent:+03}", trim(&digits)),
    }
}

/// For the flag `#`: adds the point, and zeros up to a number of significant digits.
fn with_point(text: &str, significant: usize) -> String {
    let (digits, exponent) = text.split_at(text.find(if text.contains('p') { 'p' } else { 'e' }).unwrap_or(text.len()));
    let present = digits.trim_start_matches(['0', '.']).replace('.', "").len() + usize::from(digits == "0");
    let point = if digits.contains('.') { "" } else { "." };
    [digits, point, &"0".repeat(significant.saturating_sub(present)), exponent].concat()
}

/// The float as a whole number times a power of two.
fn mantissa_and_exponent(size: f64) -> (u64, i32) {
    let (fraction, biased) = (size.to_bits() & ((1 << 52) - 1), (size.to_bits() >> 52) as i32);
    if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) }
}

fn binary(size: f64) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(size);
    format!("{mantissa}p{exponent:+}")
}

fn hexadecimal(size: f64, places: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = mantissa_and_exponent(size);
    let shift = if mantissa == 0 { 0 } else { mantissa.leading_zeros() - 11 };
    (mantissa, exponent) = (mantissa << shift, if mantissa == 0 { 0 } else { exponent + 52 - shift as i32 });
    if let Some(places @ ..13) = places {
        let unit = (1_u64 << (52 - 4 * places)) as f64;
        mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let digits = format!("{mantissa:014x}");
    let fraction = digits[1..].trim_end_matches('0');
    let fraction = fraction.to_owned() + &"0".repeat(places.unwrap_or(0).saturating_sub(fraction.len()));
    format!("0x{}{}{fraction}p{exponent:+03}", &digits[..1], if fraction.is_empty() { "" } else { "." })
}
