//! A finished command, and assertions on what it printed.

use std::process::{Command, Output};

use serde_json::Value;

use super::names;

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let run =
            Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        run
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    /// Asserts that either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "no `{text}` in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "`{text}` in:\n{}", self.text());
        self
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }

    /// The findings of a rule, from JSON output.
    #[track_caller]
    pub fn findings(&self, rule: &str) -> Vec<Value> {
        self.list("diagnostics").into_iter().filter(|finding| finding["rule"] == rule).collect()
    }

    /// The findings from JSON output, without those that only say that an Application was not rendered.
    #[track_caller]
    pub fn findings_beside_unseen(&self) -> Vec<Value> {
        self.list("diagnostics").into_iter().filter(|finding| finding["rule"] != "render/unseen").collect()
    }

    /// The rule of each finding of a severity, from JSON output, sorted.
    #[track_caller]
    pub fn rules(&self, severity: &str) -> Vec<String> {
        let findings = self.list("diagnostics").into_iter().filter(|finding| finding["severity"] == severity);
        let mut rules: Vec<String> = findings.map(|finding| finding["rule"].as_str().unwrap().into()).collect();
        rules.sort();
        rules
    }

    /// The same, for the `rbac/` and `operator/` rules only.
    #[track_caller]
    pub fn rbac_rules(&self, severity: &str) -> Vec<String> {
        self.rules(severity)
            .into_iter()
            .filter(|rule| rule.starts_with("rbac/") || rule.starts_with("operator/"))
            .collect()
    }

    /// `RULE NAME` for each finding of a severity, from JSON output, in the order of the report.
    #[track_caller]
    pub fn found(&self, severity: &str) -> Vec<String> {
        let findings = self.list("diagnostics").into_iter().filter(|finding| finding["severity"] == severity);
        let words = |finding: Value| {
            [&finding["rule"], &finding["object"]["name"]].map(|part| part.as_str().unwrap_or("-")).join(" ")
        };
        findings.map(words).collect()
    }

    /// The name of the object of each finding of a rule, from JSON output, sorted.
    #[track_caller]
    pub fn flagged_by(&self, rule: &str) -> Vec<String> {
        let mut names: Vec<String> =
            self.findings(rule).iter().map(|finding| finding["object"]["name"].as_str().unwrap().into()).collect();
        names.sort();
        names
    }

    /// The errors about YAML, input and schemas, from JSON output. Asserts that each has a file and a line.
    #[track_caller]
    pub fn reading_errors(&self) -> Vec<Value> {
        let is_reading = |rule: &str| ["yaml/", "input/", "schema/"].iter().any(|family| rule.starts_with(family));
        let is_error =
            |finding: &Value| finding["severity"] == "error" && is_reading(finding["rule"].as_str().unwrap());
        let errors: Vec<Value> = self.list("diagnostics").into_iter().filter(is_error).collect();
        assert!(errors.iter().all(|error| error["file"].is_string() && error["line"].is_u64()), "{errors:?}");
        errors
    }

    /// The message of each finding of a rule, from JSON output.
    #[track_caller]
    pub fn messages(&self, rule: &str) -> Vec<String> {
        self.findings(rule).iter().map(|finding| finding["message"].as_str().unwrap().into()).collect()
    }

    /// The name of each printed manifest, from JSON output.
    #[track_caller]
    pub fn item_names(&self) -> Vec<String> {
        names(&self.list("items").into())
    }

    /// `done`, `failed`, `unknown` or `not-tried` for each change, from JSON output.
    #[track_caller]
    pub fn outcomes(&self) -> Vec<String> {
        self.list("changes").iter().map(|change| change["outcome"].as_str().unwrap().into()).collect()
    }

    /// `create Application web` for each change, from JSON output.
    #[track_caller]
    pub fn changes(&self) -> Vec<String> {
        let words = |change: &Value| ["action", "kind", "name"].map(|key| change[key].as_str().unwrap()).join(" ");
        self.list("changes").iter().map(words).collect()
    }

    #[track_caller]
    pub fn list(&self, key: &str) -> Vec<Value> {
        self.json()[key].as_array().unwrap_or_else(|| panic!("no {key} in:\n{}", self.text())).clone()
    }
}
