//! The patch that a finding suggests for an AppProject.

use crate::base::value::Value;
use crate::lang::yaml;

/// YAML that shows the entries to append to one list of a project's spec.
pub fn patch_adding(project: &str, list: &str, entries: Vec<Value>) -> String {
    let mut patch = Value::Null;
    patch.set(&["spec", list], entries);
    // As JSON, an entry with a line break stays on one line.
    let has_break = patch.any_string(&|text| text.contains('\n'));
    let text = if has_break { patch.to_json() + "\n" } else { yaml::write(&patch) };
    format!("# add to AppProject {}\n{text}", project.escape_debug())
}
