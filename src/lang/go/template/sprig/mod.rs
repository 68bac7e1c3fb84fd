//! The commonly used part of the Sprig library, with one file for each subject.
//!
//! To add a function, add an arm to the `find` of its subject. A function whose result can be much larger than its
//! arguments calls `check_size` before it builds the result.

mod dicts;
mod encoding;
mod lists;
mod logic;
mod math;
mod paths;
mod regexes;
mod strings;

use super::Function;

pub fn find(name: &str) -> Option<Function> {
    let subjects =
        [dicts::find, encoding::find, lists::find, logic::find, math::find, paths::find, regexes::find, strings::find];
    subjects.into_iter().find_map(|find| find(name))
}

/// To Go, a negative count is no limit.
fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
