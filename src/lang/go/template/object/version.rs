//! The version that `semver` returns, and its methods.

use std::cmp::Ordering;
use std::fmt;

use super::{Object, STRING};
use crate::lang::go::semver::Version;
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Parameter::{Struct, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::value::{GoValue, IntType};

pub const POINTER: &str = "*semver.Version";

#[derive(Clone, Default, PartialEq)]
pub struct Semver {
    numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    pub original: String,
    /// `semver` returns a pointer, and the methods that change a version do not. Only a pointer can be compared.
    pub is_pointer: bool,
}

impl Semver {
    pub fn parse(text: &str) -> CallResult<Self> {
        let numbers = parse_version(text)?.numbers;
        let (front, metadata) = text.split_once('+').unwrap_or((text, ""));
        let prerelease = front.split_once('-').map_or("", |(_, prerelease)| prerelease).into();
        Ok(Self { numbers, prerelease, metadata: metadata.into(), original: text.into(), is_pointer: true })
    }

    /// What `deepCopy` makes, which leaves out every private field.
    pub fn blank_copy(&self) -> Self {
        Self { is_pointer: self.is_pointer, ..Self::default() }
    }

    fn edited(&self, edit: impl FnOnce(&mut Self)) -> GoValue {
        let mut new = Self { is_pointer: false, ..self.clone() };
        edit(&mut new);
        new.original = format!("{}{new}", if self.original.starts_with('v') { "v" } else { "" });
        Object::Version(new).into()
    }
}

impl fmt::Display for Semver {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(formatter, "{major}.{minor}.{patch}")?;
        let labels = [('-', &self.prerelease), ('+', &self.metadata)];
        labels
            .iter()
            .filter(|(_, label)| !label.is_empty())
            .try_for_each(|(sign, label)| write!(formatter, "{sign}{label}"))
    }
}

pub fn parse_version(text: &str) -> CallResult<Version> {
    Version::parse(text).map_or_else(|| fail(format!("{text:?} is not a semantic version")), Ok)
}

pub const METHODS: &[Function] = &[
    STRING,
    fixed("Value", &[], |a| Ok(version(a, 0)?.to_string().into())),
    fixed("Major Minor Patch", &[], |a| Ok(GoValue::Int(version(a, 0)?.numbers[part(a)].into(), IntType::Uint64))),
    fixed("Prerelease", &[], |a| Ok(version(a, 0)?.prerelease.as_str().into())),
    fixed("Metadata", &[], |a| Ok(version(a, 0)?.metadata.as_str().into())),
    fixed("IncMajor IncMinor IncPatch", &[], increment),
    fixed("SetPrerelease", &[Text], |a| {
        let label = label(a, '-')?;
        Ok(version(a, 0)?.edited(|new| new.prerelease = label))
    }),
    fixed("SetMetadata", &[Text], |a| {
        let label = label(a, '+')?;
        Ok(version(a, 0)?.edited(|new| new.metadata = label))
    }),
];

pub const POINTER_METHODS: &[Function] = &[
    fixed("Original", &[], |a| Ok(version(a, 0)?.original.as_str().into())),
    fixed("Compare", &[Struct(POINTER)], |a| Ok(GoValue::int(compare(a)? as i8))),
    fixed("Equal", &[Struct(POINTER)], |a| Ok(compare(a)?.is_eq().into())),
    fixed("LessThan", &[Struct(POINTER)], |a| Ok(compare(a)?.is_lt().into())),
    fixed("LessThanEqual", &[Struct(POINTER)], |a| Ok(compare(a)?.is_le().into())),
    fixed("GreaterThan", &[Struct(POINTER)], |a| Ok(compare(a)?.is_gt().into())),
    fixed("GreaterThanEqual", &[Struct(POINTER)], |a| Ok(compare(a)?.is_ge().into())),
];

fn version(args: Args<'_>, position: usize) -> CallResult<&Semver> {
    match args.values[position].as_object() {
        Some(Object::Version(version)) => Ok(version),
        _ => fail(format!("{} needs a version", args.name)),
    }
}

/// The position of the number that the method's name ends with.
fn part(args: Args) -> usize {
    ["Major", "Minor"].iter().position(|part| args.name.ends_with(part)).unwrap_or(2)
}

fn compare(args: Args) -> CallResult<Ordering> {
    let parsed = |position| parse_version(&version(args, position)?.to_string());
    Ok(parsed(0)?.cmp(&parsed(1)?))
}

/// The patch after a pre-release is that release itself.
fn increment(args: Args) -> CallResult {
    let part = part(args);
    Ok(version(args, 0)?.edited(|new| {
        new.numbers[part] = new.numbers[part].wrapping_add((part < 2 || new.prerelease.is_empty()).into());
        new.numbers[part + 1..].fill(0);
        (new.prerelease, new.metadata) = Default::default();
    }))
}

fn label(args: Args, sign: char) -> CallResult<String> {
    let label = args.text(1);
    let is_valid = label.is_empty() || (!label.contains('+') && Version::parse(&format!("0{sign}{label}")).is_some());
    if is_valid { Ok(label.into()) } else { fail(format!("{} got an invalid label", args.name)) }
}
