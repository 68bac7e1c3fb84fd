//! Kubernetes' semantic version library, with its parser's error texts.

use std::cmp::Ordering;
use std::fmt;

use super::{Args, Overload, accessor, cost, function, method};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, names};
use crate::lang::cel::val::Val;
use crate::lang::go::number::parse_integer;
use crate::lang::go::{quote, take_digits};

const SEMVER: Shape = Object(names::SEMVER);

accessor!(version, Semver, Version);

pub const OVERLOADS: &[Overload] = &[
    function("semver", &[STRING], SEMVER, parse).always_costs(cost::scan),
    function("semver", &[STRING, BOOL], SEMVER, parse).always_costs(cost::scan),
    function("isSemver", &[STRING], BOOL, |args| Ok(parse(args).is_ok().into())).always_costs(cost::scan),
    function("isSemver", &[STRING, BOOL], BOOL, |args| Ok(parse(args).is_ok().into())).always_costs(cost::scan),
    method("major", &[SEMVER], INT, |args| Ok(Val::Int(args.version(0)?.numbers[0] as i64))),
    method("minor", &[SEMVER], INT, |args| Ok(Val::Int(args.version(0)?.numbers[1] as i64))),
    method("patch", &[SEMVER], INT, |args| Ok(Val::Int(args.version(0)?.numbers[2] as i64))),
    method("isGreaterThan", &[SEMVER, SEMVER], BOOL, |args| Ok(compare(args)?.is_gt().into())),
    method("isLessThan", &[SEMVER, SEMVER], BOOL, |args| Ok(compare(args)?.is_lt().into())),
    method("compareTo", &[SEMVER, SEMVER], INT, |args| Ok(Val::Int(compare(args)? as i64))),
];

fn compare(args: &Args) -> Result<Ordering, Fault> {
    args.work.spend(args.version(0)?.text.len())?;
    Ok(args.version(0)?.compare(args.version(1)?))
}

fn parse<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let text = if matches!(args.get(1), Val::Bool(true)) { normalised(args.str(0)?)? } else { args.str(0)?.into() };
    Ok(Val::Semver(Version::parse(text)?.into()))
}

/// Drops a `v` and leading zeros, and adds a missing minor or patch number.
fn normalised(text: &str) -> Result<String, &'static str> {
    let trim = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.into(),
        rest if rest.starts_with(|char: char| char.is_ascii_digit()) => rest.into(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<String> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(trim).collect();
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err("short version cannot contain PreRelease/Build meta data");
    }
    parts.resize(3, "0".into());
    Ok(parts.join("."))
}

#[derive(Debug)]
pub struct Version {
    text: String,
    numbers: [u64; 3],
    prerelease: Vec<Identifier>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

impl Version {
    fn parse(text: String) -> Result<Self, String> {
        let parts: Vec<&str> = text.splitn(3, '.').collect();
        let [major, minor, rest] = parts[..] else {
            return Err(
                if text.is_empty() { "Version string empty" } else { "No Major.Minor.Patch elements found" }.into()
            );
        };
        let (rest, build) = split_list(rest, '+');
        let (patch, prerelease) = split_list(rest, '-');
        let numbers = [number(major, "Major")?, number(minor, "Minor")?, number(patch, "Patch")?];
        let prerelease = prerelease.into_iter().map(identifier).collect::<Result<_, _>>()?;
        for word in build {
            check_word(word, "Build meta data")?;
        }
        Ok(Self { text, numbers, prerelease })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let release = |version: &Self| (version.numbers, version.prerelease.is_empty());
        release(self).cmp(&release(other)).then_with(|| self.prerelease.cmp(&other.prerelease))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The text before `mark`, and the dotted list after it.
fn split_list(text: &str, mark: char) -> (&str, Vec<&str>) {
    text.split_once(mark).map_or((text, Vec::new()), |(front, list)| (front, list.split('.').collect()))
}

fn number(text: &str, name: &str) -> Result<u64, String> {
    if !take_digits(text).1.is_empty() {
        return Err(format!("Invalid character(s) found in {} number {}", name.to_lowercase(), quote(text)));
    }
    plain_number(text, &format!("{name} number"))
}

fn plain_number(digits: &str, name: &str) -> Result<u64, String> {
    if digits.len() > 1 && digits.starts_with('0') {
        return Err(format!("{name} must not contain leading zeroes {}", quote(digits)));
    }
    parse_integer("ParseUint", digits)
}

fn check_word(word: &str, name: &str) -> Result<(), String> {
    match word {
        "" => Err(format!("{name} is empty")),
        _ if word.chars().all(|char| char == '-' || char.is_ascii_alphanumeric()) => Ok(()),
        _ => Err(format!("Invalid character(s) found in {} {}", name.to_lowercase(), quote(word))),
    }
}

fn identifier(word: &str) -> Result<Identifier, String> {
    check_word(word, "Prerelease")?;
    match take_digits(word) {
        (digits, "") => plain_number(digits, "Numeric PreRelease version").map(Identifier::Number),
        _ => Ok(Identifier::Word(word.into())),
    }
}
