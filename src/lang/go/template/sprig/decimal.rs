//! The decimal arithmetic of `addf` and its like, in which 0.1 plus 0.2 is 0.3.

use num_bigint::{BigInt, Sign};

use crate::lang::go::number::split_exponent;
use crate::lang::go::template::GoValue;
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Args;

/// The places that a quotient is rounded to.
const QUOTIENT_PLACES: i64 = 16;

/// `digits` times ten to the power of `exponent`.
pub struct Decimal {
    digits: BigInt,
    exponent: i64,
}

/// Folds the numbers with `step`, which gives `None` for a division by zero.
pub fn calculate(
    args: Args,
    numbers: impl Iterator<Item = f64>,
    step: fn(Decimal, Decimal) -> Option<Decimal>,
) -> CallResult {
    let mut numbers = numbers
        .map(|number| Decimal::new(number).map_or_else(|| fail(format!("{} got infinity or NaN", args.name)), Ok));
    let mut result = numbers.next().unwrap_or_else(|| fail(format!("{} needs a number", args.name)))?;
    for number in numbers {
        let Some(next) = step(result, number?) else { return fail("division by zero") };
        let length = (next.digits.bits() / 3 + next.exponent.unsigned_abs()) as usize;
        args.meter.spend(256 + length * length / 64)?;
        result = next;
    }
    Ok(GoValue::Float(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or(0.0)))
}

impl Decimal {
    /// The shortest digits that identify the float.
    fn new(number: f64) -> Option<Self> {
        let (digits, exponent) = split_exponent(&format!("{number:e}"));
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Some(Self { digits: digits.replace('.', "").parse().ok()?, exponent: i64::from(exponent) - places as i64 })
    }

    /// The digits for a lower exponent.
    fn scaled(self, exponent: i64) -> BigInt {
        self.digits * BigInt::from(10).pow((self.exponent - exponent) as u32)
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        Some(Self { digits: self.scaled(exponent) + other.scaled(exponent), exponent })
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { digits: -other.digits, ..other })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        Some(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Half is rounded away from zero.
    pub fn divided_by(self, other: Self) -> Option<Self> {
        let sign = self.digits.sign() * other.digits.sign();
        let dividend = Self { exponent: self.exponent + QUOTIENT_PLACES, ..self };
        let exponent = dividend.exponent.min(other.exponent);
        let (divisor_sign, divisor) = other.scaled(exponent).into_parts();
        let dividend = dividend.scaled(exponent).into_parts().1;
        let quotient = (divisor_sign != Sign::NoSign).then(|| (dividend * 2_u8 + &divisor) / (divisor * 2_u8))?;
        Some(Self { digits: BigInt::from_biguint(sign, quotient), exponent: -QUOTIENT_PLACES })
    }
}
