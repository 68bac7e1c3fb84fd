//! Applies the patches that findings suggest, as a user would.

use super::*;

/// The fields that a patch holds, in an otherwise empty manifest.
pub fn read_patch(patch: &str) -> Value {
    let manifest = format!("apiVersion: example.com/v1\nkind: Patch\nmetadata: {{name: a}}\n{patch}");
    Sandbox::new().run_with_stdin("render -f - -o json", &manifest).list("items").remove(0)
}

/// The project with every patch of the report appended to its lists.
pub fn patched_project(mut project: Value, run: &Run) -> Value {
    let mut patches: Vec<String> =
        run.list("diagnostics").iter().filter_map(|finding| finding["patch"].as_str().map(String::from)).collect();
    patches.retain(|patch| patch.starts_with("# add to AppProject"));
    let mut seen = std::collections::HashSet::new();
    patches.retain(|patch| seen.insert(patch.clone()));
    for patch in patches {
        for (name, entries) in read_patch(&patch)["spec"].as_object().unwrap() {
            let known = project["spec"][name].as_array().into_iter().flatten();
            project["spec"][name] = known.chain(entries.as_array().unwrap()).cloned().collect();
        }
    }
    project
}
