//! Kubernetes' `resource.Quantity`.
//!
//! The API server stores a quantity as an `int64` and a power of ten where it can, and otherwise as a big decimal. CEL
//! can see the difference: `isInteger()` is false for every big decimal, such as `1.5Gi`.

use std::cmp::Ordering;
use std::fmt;

use super::{take_digits, take_sign, take_while};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// The smallest exponent: quantities are rounded up to a billionth.
const NANO: i64 = -9;
const MILLI: i64 = -3;

/// `digits` × 10^`exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    digits: i128,
    exponent: i64,
    /// The exponent of the big decimal, if the API server stores this quantity as one.
    big: Option<i64>,
    notation: Notation,
}

fn shifted(digits: i128, places: i64) -> Option<i128> {
    if digits == 0 { Some(0) } else { digits.checked_mul(10_i128.checked_pow(places.try_into().ok()?)?) }
}

fn fits(digits: i128) -> bool {
    i64::try_from(digits).is_ok()
}

impl Quantity {
    fn small(digits: i128, exponent: i64, notation: Notation) -> Self {
        Self { digits, exponent, big: None, notation }
    }

    /// `None` if the text is not a quantity, or has more than 38 digits.
    pub fn parse(text: &str) -> Option<Self> {
        QuantityParts::parse(text).ok()?.quantity()
    }

    pub fn of_integer(number: i64) -> Self {
        Self::small(number.into(), 0, Notation::Exponent)
    }

    /// Rounded away from zero to a thousandth, as a resource list holds it. `None` if that changes nothing.
    pub fn rounded_to_milli(&self) -> Option<Self> {
        let divisor = shifted(1, MILLI - self.exponent).filter(|divisor| self.digits % divisor != 0)?;
        Some(Self::small(self.digits / divisor + self.digits.signum(), MILLI, self.notation))
    }

    pub fn sign(&self) -> i64 {
        self.digits.signum() as i64
    }

    pub fn is_big(&self) -> bool {
        self.big.is_some()
    }

    pub fn made_big(self) -> Self {
        Self { big: self.big.or(Some(self.exponent)), ..self }
    }

    pub fn integer(&self) -> Option<i64> {
        shifted(self.digits, self.exponent).filter(|_| self.big.is_none() && self.exponent >= 0)?.try_into().ok()
    }

    pub fn approximate(&self) -> f64 {
        let number = |digits: i128, exponent: i64| format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN);
        let held = self.big.unwrap_or(self.exponent);
        // In two steps, to round as Go's table of powers does.
        let (coarse, fine) = (number(1, held / 32 * 32), number(1, held.abs() % 32));
        number(self.digits, self.exponent - held) * if held < 0 { coarse / fine } else { coarse * fine }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        // A number that overflows when it is scaled to the common exponent has the larger magnitude.
        match (shifted(self.digits, self.exponent - exponent), shifted(other.digits, other.exponent - exponent)) {
            (Some(left), Some(right)) => left.cmp(&right),
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        // In Go, negating the smallest `int64` returns the same number.
        let wrapped = self.plus(other).filter(|sum| other.digits == i64::MIN.into() && !sum.is_big());
        wrapped.or_else(|| self.plus(Self { digits: -other.digits, ..other }))
    }

    /// `None` beyond 38 digits.
    pub fn plus(self, other: Self) -> Option<Self> {
        let notation = if self.digits == 0 { other.notation } else { self.notation };
        let both_small = self.big.is_none() && other.big.is_none();
        if both_small && (self.digits == 0 || other.digits == 0) {
            return Some(Self { notation, ..if other.digits == 0 { self } else { other } });
        }
        let exponent = self.exponent.min(other.exponent);
        let left = shifted(self.digits, self.exponent - exponent)?;
        let right = shifted(other.digits, other.exponent - exponent)?;
        let digits = left.checked_add(right).filter(|sum| *sum != i128::MIN)?;
        let stays_small = both_small && [left, right, digits].into_iter().all(fits);
        let big = self.big.unwrap_or(self.exponent).min(other.big.unwrap_or(other.exponent));
        Some(Self { big: (!stays_small).then_some(big), ..Self::small(digits, exponent, notation) })
    }
}

/// The canonical form.
impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut digits, mut exponent) = (self.digits, if self.digits == 0 { 0 } else { self.exponent });
        while digits != 0 && digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        if let Some(whole) = shifted(digits, exponent).filter(|whole| whole.unsigned_abs() >= 1024)
            && self.notation == Notation::Binary
        {
            let steps = (whole.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len() - 1);
            return write!(out, "{}{}", whole >> (steps * 10), BINARY_SUFFIXES[steps]);
        }
        let spare = exponent.rem_euclid(3);
        write!(out, "{digits}{}", "0".repeat(spare as usize))?;
        let suffix = usize::try_from((exponent - spare - NANO) / 3).ok().and_then(|step| DECIMAL_SUFFIXES.get(step));
        match suffix {
            Some(suffix) if self.notation != Notation::Exponent || suffix.is_empty() => out.write_str(suffix),
            _ => write!(out, "e{}", exponent - spare),
        }
    }
}

/// The parts of a quantity's text.
pub struct QuantityParts<'a> {
    negative: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    notation: Notation,
    /// The suffix as a power of two in the binary notation, and as a power of ten otherwise.
    power: i64,
}

impl<'a> QuantityParts<'a> {
    pub fn parse(text: &'a str) -> Result<Self, &'static str> {
        let (negative, unsigned) = take_sign(text);
        let (whole, rest) = take_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), take_digits);
        let (_, tail) = take_sign(take_while(suffix, |char| "eEinumkKMGTP".contains(char)).1);
        if text.is_empty() || !take_digits(tail).1.is_empty() {
            return Err("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
        }
        let step = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|step| step as i64);
        let exponent = || suffix.strip_prefix(['e', 'E'])?.parse::<i64>().ok();
        let (notation, power) = (step(&DECIMAL_SUFFIXES).map(|step| (Notation::Decimal, step * 3 + NANO)))
            .or_else(|| step(&BINARY_SUFFIXES).map(|step| (Notation::Binary, step * 10)))
            .or_else(|| exponent().map(|power| (Notation::Exponent, i64::from(power as i32))))
            .ok_or("unable to parse quantity's suffix")?;
        let written = Self { negative, whole: whole.trim_start_matches('0'), fraction, notation, power };
        if whole.is_empty() && fraction.is_empty() && !written.is_small() {
            return Err("unable to parse numeric part of quantity");
        }
        Ok(written)
    }

    /// Whether the API server takes the text for canonical, and writes it back as it came, such as `1.250`.
    pub fn is_kept_as_written(&self) -> bool {
        let digits = format!("{}{}", self.whole, self.fraction);
        self.is_small()
            && !self.whole.is_empty()
            && match self.notation {
                Notation::Binary => digits.parse::<i64>().is_ok_and(|number| number % 8 != 0),
                _ => (self.power - self.fraction.len() as i64) % 3 == 0 && !digits.ends_with("000"),
            }
    }

    fn is_small(&self) -> bool {
        let (whole, fraction) = (self.whole.len().max(1) as i64, self.fraction.len() as i64);
        match self.notation {
            Notation::Binary => fraction == 0 && whole + self.power * 3 / 10 <= 14,
            _ => whole + fraction <= 18 && self.power - fraction >= NANO,
        }
    }

    /// `None` beyond 38 digits.
    pub fn quantity(&self) -> Option<Quantity> {
        let sign = if self.negative { -1 } else { 1 };
        let (factor, power) = if self.notation == Notation::Binary { (1 << self.power, 0) } else { (1, self.power) };
        let text = format!("0{}{}", self.whole, self.fraction);
        let exponent = power - self.fraction.len() as i64;
        if self.is_small() {
            return Some(Quantity::small(sign * text.parse::<i128>().ok()? * factor, exponent, self.notation));
        }
        let largest = Quantity::small(i64::MAX.into(), 0, self.notation);
        let significant = text.trim_end_matches('0');
        let exponent = exponent + (text.len() - significant.len()) as i64;
        let digits = format!("0{significant}").parse::<i128>().ok().and_then(|digits| digits.checked_mul(factor));
        let (size, held) = match digits.map(|digits| rounded_up(digits, exponent, self.notation)) {
            // The server rounds everything but a zero.
            Some(size) if size.digits == 0 => (size, power - self.fraction.len() as i64),
            Some(size) if factor == 1 || size.compare(&largest).is_le() => (size, NANO),
            None if factor == 1 || format!("0{}", self.whole).parse::<f64>().ok()? * (factor as f64) < 1e19 => {
                return None;
            }
            _ => (largest, 0),
        };
        Some(Quantity { digits: sign * size.digits, big: Some(held), ..size })
    }
}

fn rounded_up(digits: i128, exponent: i64, notation: Notation) -> Quantity {
    match shifted(1, NANO - exponent) {
        _ if digits == 0 => Quantity::small(0, 0, notation),
        _ if exponent >= NANO => Quantity::small(digits, exponent, notation),
        Some(divisor) => Quantity::small((digits - 1) / divisor + 1, NANO, notation),
        None => Quantity::small(1, NANO, notation),
    }
}
