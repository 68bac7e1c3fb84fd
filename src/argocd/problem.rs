//! What the validations and lints of Applications and AppProjects return.

use crate::base::value::FieldPath;

/// Something wrong with one field of a manifest. `checks` gives it a rule and makes it a finding.
#[derive(Debug)]
pub struct FieldProblem {
    pub field: FieldPath,
    pub message: String,
    pub help: String,
}

impl FieldProblem {
    pub(super) fn new(field: FieldPath, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { field, message: message.into(), help: help.into() }
    }
}

/// Each case is a spec in flow style, and words from the message of its one problem. Without words, it has no problem.
#[cfg(test)]
#[track_caller]
pub fn assert_problems(find: impl Fn(&crate::base::value::Value) -> Vec<FieldProblem>, cases: &[(&str, &str)]) {
    for (spec, words) in cases {
        let manifest = crate::lang::yaml::parse(&format!("spec: {{{spec}}}")).unwrap();
        let messages: Vec<String> = find(&manifest).into_iter().map(|problem| problem.message).collect();
        assert_eq!(messages.len(), usize::from(!words.is_empty()), "{spec}: {messages:?}");
        assert!(messages.iter().all(|message| message.contains(words)), "{spec}: {messages:?}");
    }
}
