//! What the API server checks in a role or binding when it saves one.
//!
//! Unknown fields, wrong types and `metadata` are left to the schema check.

use super::{RBAC_GROUP, is_role};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::{FieldPath, Value};
use crate::kubernetes::policy::validate_selector;
use crate::lang::names::Syntax;
use crate::model::{Kind, Object};

pub fn validate(object: &Object) -> Vec<Finding> {
    let mut validator = Validator { object, findings: Vec::new() };
    let items = |key: &'static str| {
        object.value()[key]
            .items()
            .iter()
            .enumerate()
            .map(move |(index, item)| (item, FieldPath::from(key).index(index)))
    };
    if is_role(object.kind()) {
        items("rules").for_each(|(rule, path)| validator.rule(rule, &path));
        validator.aggregation();
    } else {
        validator.reference();
        items("subjects").for_each(|(subject, path)| validator.subject(subject, &path));
    }
    validator.findings
}

struct Validator<'a> {
    object: &'a Object,
    findings: Vec<Finding>,
}

impl Validator<'_> {
    fn report(&mut self, path: FieldPath, problem: &str, help: &str) {
        self.findings.push(self.object.finding(&rules::rbac::INVALID, &path, format!("`{path}` {problem}")).help(help));
    }

    fn rule(&mut self, rule: &Value, path: &FieldPath) {
        let mut required = vec![("verbs", "list the verbs, such as `[get, list, watch]`")];
        if rule["nonResourceURLs"].is_empty() {
            required.push(("apiGroups", "list the API groups; the core group is `\"\"`"));
            required.push(("resources", "list the resources, in the plural"));
        } else if self.object.kind() == Kind::Role {
            self.report(
                path.key("nonResourceURLs"),
                "cannot be granted in a namespace",
                "move the rule to a ClusterRole",
            );
        } else if ["apiGroups", "resources", "resourceNames"].iter().any(|key| !rule[*key].is_empty()) {
            self.report(path.key("nonResourceURLs"), "cannot share a rule with resources", "split the rule in two");
        }
        for (key, help) in required.into_iter().filter(|(key, _)| rule[*key].is_empty()) {
            self.report(path.key(key), "is missing or empty", help);
        }
    }

    fn aggregation(&mut self) {
        let rule = &self.object.value()["aggregationRule"];
        if rule.is_null() || self.object.kind() == Kind::Role {
            return;
        }
        let path = FieldPath::from("aggregationRule.clusterRoleSelectors");
        for (index, selector) in rule["clusterRoleSelectors"].items().iter().enumerate() {
            let problems = validate_selector(self.object, selector, &path.index(index));
            self.findings
                .extend(problems.into_iter().map(|finding| Finding { rule: &rules::rbac::INVALID, ..finding }));
        }
        if rule["clusterRoleSelectors"].is_empty() {
            self.report(path, "is missing or empty", "add a selector, or remove `aggregationRule`");
        }
    }

    fn reference(&mut self) {
        let (reference, path) = (&self.object.value()["roleRef"], FieldPath::from("roleRef"));
        self.group(reference, &path, RBAC_GROUP);
        match (self.object.kind(), reference["kind"].text()) {
            (_, "ClusterRole") | (Kind::RoleBinding, "Role") => {}
            (Kind::RoleBinding, _) => {
                self.report(path.key("kind"), "is neither Role nor ClusterRole", "write Role or ClusterRole")
            }
            _ => self.report(
                path.key("kind"),
                "is not ClusterRole",
                "a ClusterRoleBinding can bind only a ClusterRole; a Role needs a RoleBinding",
            ),
        }
        self.name(reference, &path, Some(Syntax::PathSegment));
    }

    fn subject(&mut self, subject: &Value, path: &FieldPath) {
        match subject["kind"].text() {
            "User" | "Group" => {
                self.group(subject, path, RBAC_GROUP);
                self.name(subject, path, None);
            }
            "ServiceAccount" => {
                self.group(subject, path, "");
                self.name(subject, path, Some(Syntax::Subdomain));
                if self.object.kind() == Kind::ClusterRoleBinding && subject["namespace"].text().is_empty() {
                    self.report(
                        path.key("namespace"),
                        "is missing",
                        "a ClusterRoleBinding must give the ServiceAccount's namespace",
                    );
                }
            }
            _ => self.report(path.key("kind"), "is not a kind of subject", "write ServiceAccount, User or Group"),
        }
    }

    /// An empty group is given its default.
    fn group(&mut self, parent: &Value, path: &FieldPath, expected: &str) {
        if !["", expected].contains(&parent["apiGroup"].text()) {
            self.report(
                path.key("apiGroup"),
                &format!("is not \"{expected}\""),
                "use that value, or leave the field out",
            );
        }
    }

    fn name(&mut self, parent: &Value, path: &FieldPath, syntax: Option<Syntax>) {
        let name = parent["name"].text();
        if name.is_empty() {
            self.report(path.key("name"), "is missing or empty", "add the name");
        } else if let Some(syntax) = syntax.filter(|syntax| !syntax.accepts(name)) {
            self.report(path.key("name"), "is not a valid name", syntax.advice());
        }
    }
}
