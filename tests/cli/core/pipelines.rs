//! The example pipelines and the GitHub action, run against `serve`.

use serde_json::Value;

use crate::served::Served;
use crate::support::{BINARY, Run, Sandbox, repository};

/// A repository with the demo in `argocd/` and in `base/argocd/`, and a running `serve`.
struct Runner {
    sandbox: Sandbox,
    _server: Served,
}

impl Runner {
    fn new() -> Self {
        let (server, sandbox) = Served::with_sandbox("--organization-name example --reconcile-delay 200ms");
        let script = format!("mkdir base; cp -R {0} argocd; cp -R {0} base/argocd", repository("examples/demo"));
        Run::of(sandbox.program("sh").args(["-ec", &script])).exits(0);
        let path =
            format!("{}:{}", std::path::Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let sandbox = sandbox.env("ARGOPLAN_TARGET", "akuity").env("CI", "true").env("PATH", &path);
        Self { sandbox, _server: server }
    }

    /// Any YAML file, read by dressing it as a manifest.
    fn yaml(&self, path: &str) -> Value {
        let text = std::fs::read_to_string(repository(path)).unwrap();
        let dressed = format!("apiVersion: example.com/v1\nkind: File\nmetadata: {{name: file}}\n{text}");
        self.sandbox.run_with_stdin("render -f - -o json", &dressed).exits(0).list("items").remove(0)
    }

    fn add_refused_application(&self) {
        self.sandbox.write("argocd/search.yaml", std::fs::read(repository("examples/refused/search.yaml")).unwrap());
    }

    fn gitlab(&self, job: &str) -> Run {
        let lines = self.yaml("examples/ci/gitlab.yml")[job]["script"].clone();
        let script: Vec<&str> = lines.as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
        Run::of(self.sandbox.program("sh").args(["-ec", &script.join("\n")]))
    }

    /// Runs the job's uses of the action, up to the first that fails, and returns the last step's run.
    fn github(&self, job: &str) -> Run {
        let (workflow, action) = (self.yaml("examples/ci/github.yml"), self.yaml("action.yml"));
        let uses = workflow["jobs"][job]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step["uses"].as_str().is_some_and(|action| action.contains("argoplan@")));
        let mut last = None;
        for (usage, step) in
            uses.flat_map(|usage| action["runs"]["steps"].as_array().unwrap().iter().map(move |step| (usage, step)))
        {
            let mut command = self.sandbox.program("bash");
            command.args(["-ec", step["run"].as_str().unwrap()]);
            for (name, expression) in step["env"].as_object().unwrap() {
                let input = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
                let given = [&usage["with"][input], &action["inputs"][input]["default"]]
                    .into_iter()
                    .find(|value| !value.is_null());
                // With no version, the action takes the binary under test from PATH.
                let text = given
                    .filter(|_| input != "version")
                    .map(|value| value.as_str().map_or(value.to_string(), str::to_owned));
                command.env(name, text.unwrap_or_default());
            }
            command.env("GITHUB_ACTION_PATH", repository("")).env("RUNNER_TEMP", self.sandbox.path(""));
            command.env("GITHUB_OUTPUT", "outputs").env("GITHUB_STEP_SUMMARY", "summary.md");
            if last.insert(Run::of(&mut command)).code != 0 {
                break;
            }
        }
        last.unwrap()
    }
}

#[test]
fn the_gitlab_pipeline_passes_a_difference_and_fails_a_refusal() {
    let runner = Runner::new();
    runner.gitlab("test").exits(0);
    assert!(runner.sandbox.read("policy-tests.xml").contains("<testcase"));
    runner.gitlab("diff").exits(0).says("argoplan diff: changes");
    runner.gitlab("apply").exits(0);
    runner.gitlab("diff").exits(0).says("No differences");
    runner.add_refused_application();
    runner.gitlab("diff").exits(1).says("admission/denied");
    runner.gitlab("apply").exits(2);
}

#[test]
fn the_github_workflow_passes_a_difference_and_fails_a_refusal() {
    let runner = Runner::new();
    runner.github("check").exits(0);
    runner.github("diff").exits(0);
    assert!(runner.sandbox.read("outputs").ends_with("exit-code=1\nchanges=true\n"));
    runner.github("apply").exits(0);
    runner.github("diff").exits(0);
    assert!(runner.sandbox.read("outputs").ends_with("exit-code=0\nchanges=false\n"));
    runner.add_refused_application();
    runner.github("check").exits(1).says("::error file=argocd/search.yaml,line=");
    runner.github("diff").exits(2);
    assert!(runner.sandbox.read("summary.md").contains("argoplan diff: failed"));
}

#[test]
fn the_pre_commit_hooks_pass_on_the_demo() {
    let hooks = std::fs::read_to_string(repository(".pre-commit-hooks.yaml")).unwrap();
    let entries: Vec<&str> = hooks.lines().filter_map(|line| line.trim().strip_prefix("entry: argoplan ")).collect();
    assert_eq!(entries.len(), 2);
    for entry in entries {
        Sandbox::new().run(&format!("{entry} -f {}", repository("examples/demo"))).exits(0);
    }
}

#[test]
fn the_installer_says_what_to_do_without_cargo() {
    let sandbox = Sandbox::new().env("PATH", "/nonexistent");
    Run::of(sandbox.program("/bin/sh").arg(repository("install.sh")))
        .exits(1)
        .says("cargo is missing")
        .says("rustup.rs");
}
