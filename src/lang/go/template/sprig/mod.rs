//! Sprig 3.3.0, with one file for each subject. `env`, `expandenv` and `getHostByName` are left out, as Argo CD leaves
//! them out.
//!
//! A function declares the Go types of its parameters. One whose result can be much larger than its arguments calls
//! `check_size` or `check_count` before it builds the result.

mod cases;
mod crypto;
mod dates;
mod decimal;
mod dicts;
mod encoding;
mod lists;
mod logic;
mod math;
mod paths;
mod random;
mod regexes;
mod strings;
mod urls;
mod versions;
mod words;

use super::Function;

pub const SUBJECTS: [&[Function]; 15] = [
    logic::FUNCTIONS,
    strings::FUNCTIONS,
    cases::FUNCTIONS,
    dicts::FUNCTIONS,
    lists::FUNCTIONS,
    encoding::FUNCTIONS,
    math::FUNCTIONS,
    paths::FUNCTIONS,
    regexes::FUNCTIONS,
    versions::FUNCTIONS,
    words::FUNCTIONS,
    urls::FUNCTIONS,
    dates::FUNCTIONS,
    crypto::FUNCTIONS,
    random::FUNCTIONS,
];

/// To Go, a negative count is no limit.
fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
