//! Applies the patches that findings suggest, as a user would.

use super::*;

/// The project with every patch of the report appended to its lists.
pub fn patched_project(mut project: Value, run: &Run) -> Value {
    let mut patches: Vec<String> =
        run.list("diagnostics").iter().filter_map(|finding| finding["patch"].as_str().map(String::from)).collect();
    patches.retain(|patch| patch.starts_with("# add to AppProject"));
    let mut seen = std::collections::HashSet::new();
    patches.retain(|patch| seen.insert(patch.clone()));
    for patch in patches {
        let manifest = format!("apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: p}}\n{patch}");
        let read = Sandbox::new().run_with_stdin("render -f - -o json", &manifest).exits(0).list("items").remove(0);
        for (name, entries) in read["spec"].as_object().unwrap() {
            let known = project["spec"][name].as_array().into_iter().flatten();
            project["spec"][name] = known.chain(entries.as_array().unwrap()).cloned().collect();
        }
    }
    project
}
