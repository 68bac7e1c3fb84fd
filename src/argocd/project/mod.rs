//! What an AppProject permits, decided as Argo CD decides it.

mod effective;
mod gates;
mod index;
pub mod lint;
mod pattern;
#[cfg(test)]
mod tests;
pub mod validity;
mod view;
pub mod widening;

pub use effective::Projects;
pub use gates::{Place, Project, Verdict};
pub use pattern::NamespacePattern;
pub use view::AppProject;

use crate::base::value::{FieldPath, Value};
use crate::lang::yaml;

/// Something wrong with one field of a manifest.
#[derive(Debug)]
pub struct Flaw {
    pub field: FieldPath,
    pub message: String,
    pub help: String,
}

impl Flaw {
    pub(super) fn new(field: FieldPath, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { field, message: message.into(), help: help.into() }
    }
}

/// YAML that shows entries to append to one of a project's lists.
pub fn addition(project: &str, list: &str, entries: Vec<Value>) -> String {
    let mut addition = Value::Null;
    addition.set(&["spec", list], entries);
    // As JSON, an entry with a line break stays on one line.
    let has_break = addition.any_string(&|text| text.contains('\n'));
    let text = if has_break { addition.to_json() + "\n" } else { yaml::write(&addition) };
    format!("# add to AppProject {}\n{text}", project.escape_debug())
}

/// The path of an item in one of a spec's lists.
pub(super) fn item_path(list: &str, index: usize) -> FieldPath {
    FieldPath::from("spec").key(list).index(index)
}

/// The `data` of one of Argo CD's ConfigMaps.
pub fn settings<'a>(state: &'a crate::model::State, scope: &crate::model::InstanceScope, name: &str) -> &'a Value {
    super::settings::data(state, scope, name).unwrap_or(&Value::Null)
}
