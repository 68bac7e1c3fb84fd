//! From files to objects.

use std::path::PathBuf;

use crate::diagnostic::Finding;
use crate::model::{Object, Scope, State};

/// Where to read manifests from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Files, directories, or `-`.
    pub paths: Vec<PathBuf>,
    /// Directories to build with kustomize.
    pub kustomize: Vec<PathBuf>,
    /// Globs to leave out of directories.
    pub exclude: Vec<String>,
}

/// What the objects are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `validate`, `render`, `test` and the like: nothing is written.
    Check,
    /// `diff` and `apply`: what would be left out or misread is an error.
    Change,
    /// Context for the checks, such as what an Application deploys. Any kind is welcome.
    Context,
}

#[derive(Debug, Default)]
pub struct Input {
    /// The objects that the target can hold.
    pub state: State,
    /// Everything else but tests, in reading order.
    pub others: Vec<Object>,
    /// `PolicyTest` documents, in reading order.
    pub tests: Vec<Object>,
    pub findings: Vec<Finding>,
    /// How many files were read.
    pub files: usize,
    /// The side files that were skipped.
    pub skipped: Vec<PathBuf>,
}

/// Never fails: what cannot be read is a finding.
pub fn read(_sources: &Sources, _scope: &Scope, _purpose: Purpose) -> Input {
    Input::default()
}
