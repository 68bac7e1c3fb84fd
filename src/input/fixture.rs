//! The files that `PolicyTest` cases take their objects from.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::file::{Content, File};
use crate::model::{Kind, Object};

pub const TEST_DIRECTORIES: [&str; 4] = ["test", "tests", "testdata", "fixtures"];

/// Skips each file that a test names and that is in a test directory. In another directory, such a file may be a real
/// manifest. Returns the identities of all files that tests name, and the objects in the skipped files.
pub fn set_aside(files: &mut [File]) -> (HashSet<PathBuf>, Vec<Object>) {
    let mut fixtures = Vec::new();
    let tests = files.iter().flat_map(|file| file.objects().iter().map(move |object| (file, object)));
    let tests = tests.filter(|(_, object)| object.kind() == Kind::PolicyTest);
    let named: HashSet<PathBuf> = tests.flat_map(|(file, test)| named_files(&file.entry.path, test)).collect();
    for file in files.iter_mut().filter(|file| named.contains(&file.entry.identity)) {
        if file.entry.lies_in(&TEST_DIRECTORIES) {
            fixtures.extend_from_slice(file.objects());
            file.content = Content::NotManifest;
        }
    }
    (named, fixtures)
}

fn named_files(path: &Path, test: &Object) -> Vec<PathBuf> {
    fixture_names(test).filter_map(|name| fs::canonicalize(path.parent()?.join(name)).ok()).collect()
}

/// The files that a test's cases name, relative to the test's own.
pub fn fixture_names(test: &Object) -> impl Iterator<Item = &str> {
    let cases = test.spec()["cases"].items().iter();
    cases.flat_map(|case| [&case["objectFile"], &case["oldObjectFile"]]).filter_map(|name| name.as_str())
}
