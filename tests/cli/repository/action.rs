//! How the GitHub action chooses its arguments, and gets the merge base into a shallow checkout.

use crate::support::*;

/// Parses any YAML file of the repository, by adding the fields of a manifest and rendering it.
pub fn read_yaml(path: &str) -> Value {
    let text = std::fs::read_to_string(repository(path)).unwrap();
    let dressed = format!("apiVersion: example.com/v1\nkind: File\nmetadata: {{name: file}}\n{text}");
    Sandbox::new().run_with_stdin("render -f - -o json", &dressed).exits(0).list("items").remove(0)
}

/// Runs the action's scripts in a directory, up to the first that fails. Their outputs go to `outputs`.
pub fn run_action(sandbox: &Sandbox, directory: &str, inputs: &Value) -> Run {
    let (action, mut last) = (read_yaml("action.yml"), None);
    let evaluate = |expression: &str| match expression.trim_matches(['$', '{', '}', ' ']).rsplit_once('.') {
        // With no version, the action takes the binary under test from PATH.
        Some(("inputs", name)) if name != "version" => {
            let value = inputs.get(name).unwrap_or(&action["inputs"][name]["default"]);
            value.as_str().map_or(value.to_string(), str::to_owned)
        }
        Some(("steps.prepare.outputs", name)) => output(sandbox, name),
        _ => String::new(),
    };
    sandbox.write("outputs", "");
    for step in action["runs"]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str() else { continue };
        let mut command = sandbox.program("bash");
        command.args(["-ec", script]).current_dir(sandbox.path(directory));
        command
            .envs(step["env"].as_object().unwrap().iter().map(|(name, text)| (name, evaluate(text.as_str().unwrap()))));
        command.env("GITHUB_ACTION_PATH", repository("")).env("RUNNER_TEMP", sandbox.path(""));
        command.env("GITHUB_OUTPUT", sandbox.path("outputs")).env("GITHUB_STEP_SUMMARY", sandbox.path("summary.md"));
        if last.insert(Run::of(&mut command)).code != 0 {
            break;
        }
    }
    last.unwrap()
}

fn output(sandbox: &Sandbox, name: &str) -> String {
    let prefix = format!("{name}=");
    sandbox.read("outputs").lines().find_map(|line| line.strip_prefix(&prefix)).unwrap_or_default().to_owned()
}

/// A pull request in `origin`, and an `argoplan` that prints its arguments and the subject of the merge base.
fn pull_request() -> Sandbox {
    let sandbox = Sandbox::new().env("GITHUB_BASE_REF", "main");
    sandbox.script("bin/argoplan", "echo \"[$*]\"; git log -1 --format=%s $(git merge-base HEAD origin/main) --");
    sandbox.shell(
        "git init -q -b main origin; cd origin
        commits() { for subject; do git commit -q --allow-empty -m $subject; done; }
        commits first fork-point; git checkout -qb feature; commits a b c; git update-ref refs/pull/1/head HEAD
        git checkout -q main; commits d e main-tip
        git checkout -q --detach; git merge -q --no-edit feature; git update-ref refs/pull/1/merge HEAD",
    );
    let directory = sandbox.path("bin");
    sandbox.on_path(directory.to_str().unwrap())
}

/// Checks out one commit in `work`, as `actions/checkout` does.
fn check_out(sandbox: &Sandbox, name: &str) {
    sandbox.shell(&format!(
        "rm -rf work; git init -q work; cd work; git remote add origin \"file://$HOME/origin\"
        git fetch -q --depth 1 origin +refs/{name}:refs/remotes/checked-out; git checkout -q refs/remotes/checked-out"
    ));
}

#[test]
fn only_a_diff_without_input_gets_the_base_by_default() {
    let sandbox = pull_request();
    check_out(&sandbox, "pull/1/merge");
    for (inputs, arguments, is_cached) in [
        (json!({}), "diff --base origin/main", true),
        (json!({"fetch": true, "cache": false}), "diff --base origin/main --fetch", false),
        (json!({"path": "argocd"}), "diff -f argocd", false),
        (json!({"args": "-k argocd"}), "diff -k argocd", false),
        (json!({"args": "--filename=argocd"}), "diff --filename=argocd", false),
        (json!({"base": "none", "args": "prod"}), "diff prod", false),
        (json!({"command": "validate", "cache": true}), "validate", true),
        (json!({"command": "validate", "path": "a", "base": "feature"}), "validate -f a --base origin/feature", true),
    ] {
        run_action(&sandbox, "work", &inputs).exits(0).says(&format!("[{arguments} -o github]"));
        assert_eq!(output(&sandbox, "cache").ends_with("/.cache/argoplan"), is_cached, "{inputs}");
    }
    run_action(&sandbox.env("GITHUB_BASE_REF", ""), "work", &json!({})).says("[diff -o github]");
}

#[test]
fn a_shallow_checkout_gets_its_merge_base() {
    let sandbox = pull_request();
    for (name, merge_base, stays_shallow) in [("pull/1/merge", "main-tip", true), ("pull/1/head", "fork-point", false)]
    {
        check_out(&sandbox, name);
        run_action(&sandbox, "work", &json!({})).exits(0).says(merge_base);
        assert_eq!(sandbox.path("work/.git/shallow").exists(), stays_shallow);
    }
}

#[test]
fn a_checkout_that_cannot_show_the_change_fails() {
    let sandbox = pull_request().env("GITHUB_EVENT_NAME", "pull_request_target");
    check_out(&sandbox, "heads/main");
    run_action(&sandbox, "work", &json!({})).exits(2).says("The base branch is checked out");
    check_out(&sandbox, "pull/1/merge");
    sandbox.shell("rm -rf origin");
    run_action(&sandbox, "work", &json!({})).exits(2).says("fetch-depth: 0");
}
