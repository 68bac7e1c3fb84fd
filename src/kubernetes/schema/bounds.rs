//! What a value must satisfy besides its type: its size, its range, its pattern and its format.

use std::cmp::Ordering;
use std::sync::OnceLock;

use regex::Regex;

use super::violation::ViolationKind;
use crate::base::value::{Str, Value};
use crate::lang::go::regexp::Pattern;

#[derive(Clone, Debug)]
pub struct Bounds {
    pub format: Str,
    pattern: Str,
    regex: OnceLock<Option<Regex>>,
    characters: Limits,
    items: Limits,
    entries: Limits,
    number: Limits,
    multiple_of: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Limits {
    least: Option<f64>,
    most: Option<f64>,
    excludes_least: bool,
    excludes_most: bool,
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    }
}

impl Bounds {
    pub fn of(source: &Value) -> Option<Box<Self>> {
        let is_bound = |keyword: &str| {
            keyword.starts_with("min")
                || keyword.starts_with("max")
                || ["format", "pattern", "multipleOf"].contains(&keyword)
        };
        let limits = |least: &str, most: &str| Limits {
            least: number(&source[least]),
            most: number(&source[most]),
            excludes_least: false,
            excludes_most: false,
        };
        source.entries().any(|(keyword, _)| is_bound(keyword)).then(|| {
            Box::new(Self {
                format: source["format"].text().into(),
                pattern: source["pattern"].text().into(),
                regex: OnceLock::new(),
                characters: limits("minLength", "maxLength"),
                items: limits("minItems", "maxItems"),
                entries: limits("minProperties", "maxProperties"),
                number: Limits {
                    excludes_least: source["exclusiveMinimum"].as_bool() == Some(true),
                    excludes_most: source["exclusiveMaximum"].as_bool() == Some(true),
                    ..limits("minimum", "maximum")
                },
                multiple_of: number(&source["multipleOf"]).filter(|factor| *factor > 0.0),
            })
        })
    }

    /// The first bound that the value breaks, apart from the format.
    pub fn broken_by(&self, value: &Value) -> Option<ViolationKind<'_>> {
        let size = |limits: Limits, size: usize| limits.broken_by(&Value::Int(size as i64));
        match value {
            Value::String(text) => size(self.characters, text.chars().count())
                .or_else(|| (!self.fits_pattern(text)).then_some(ViolationKind::Pattern(&self.pattern))),
            Value::List(items) => size(self.items, items.len()),
            Value::Map(map) => size(self.entries, map.len()),
            Value::Int(_) | Value::Float(_) => self.number.broken_by(value).or_else(|| {
                let factor = self.multiple_of.filter(|factor| !is_multiple(value, *factor))?;
                Some(ViolationKind::rule(format!("must be a multiple of {factor}"), "round the number"))
            }),
            Value::Null | Value::Bool(_) => None,
        }
    }

    /// The API server reads `pattern` with Go's `regexp`. A pattern that does not compile is not checked.
    fn fits_pattern(&self, text: &str) -> bool {
        self.pattern.is_empty()
            || self
                .regex
                .get_or_init(|| Pattern::parse(&self.pattern).ok()?.regex().cloned())
                .as_ref()
                .is_none_or(|regex| regex.is_match(text))
    }
}

impl Limits {
    fn broken_by(self, value: &Value) -> Option<ViolationKind<'static>> {
        // The server compares an integer with the whole part of a limit.
        let compare = |limit: f64| match value.as_i64() {
            Some(whole) => Some((whole.cmp(&(limit as i64)), limit)),
            None => Some((number(value)?.total_cmp(&limit), limit)),
        };
        match (self.least.and_then(compare), self.most.and_then(compare)) {
            (_, Some((Ordering::Greater | Ordering::Equal, most))) if self.excludes_most => {
                Some(ViolationKind::rule(format!("must be less than {most}"), "use a smaller number"))
            }
            (Some((Ordering::Less | Ordering::Equal, least)), _) if self.excludes_least => {
                Some(ViolationKind::rule(format!("must be greater than {least}"), "use a larger number"))
            }
            (_, Some((Ordering::Greater, most))) => Some(ViolationKind::Above(most)),
            (Some((Ordering::Less, least)), _) => Some(ViolationKind::Below(least)),
            _ => None,
        }
    }
}

fn is_multiple(value: &Value, factor: f64) -> bool {
    match value.as_i64() {
        Some(whole) => whole.checked_rem(factor as i64).is_none_or(|rest| rest == 0),
        None => number(value)
            .map(|number| number / factor)
            .is_none_or(|times| (times - times.round()).abs() <= times.abs() * 2e-9),
    }
}
