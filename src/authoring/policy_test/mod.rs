//! Runs `PolicyTest` suites against the policies of the input.

mod case;
mod judge;
mod junit;

use std::collections::HashSet;

pub use judge::Outcome;

use crate::base::diagnostic::{Finding, Location, has_errors};
use crate::base::parallel;
use crate::base::rules;
use crate::base::value::{Str, Value};
use crate::input::Input;
use crate::kubernetes::admission::Engine;
use crate::kubernetes::policy::{self, ExpressionId};
use crate::kubernetes::schema::Schemas;
use crate::model::{InstanceScope, Object};

/// A validation that no case made false.
#[derive(Clone, Debug)]
pub struct Untested {
    pub policy: Str,
    pub index: usize,
    /// Its message, or else its expression.
    pub summary: String,
    pub location: Option<Location>,
}

#[derive(Debug, Default)]
pub struct Results {
    /// In the order of the input.
    pub outcomes: Vec<Outcome>,
    pub untested: Vec<Untested>,
    pub policies: usize,
}

/// The cases, and the findings for which some cannot be run. Akuity's own rules stop nothing here.
pub struct Suites {
    cases: Vec<case::Case>,
    pub findings: Vec<Finding>,
}

impl Suites {
    pub fn load(input: &Input, scope: &InstanceScope, schemas: &Schemas) -> Self {
        let policies = input.state.iter().filter(|object| object.kind().is_admission());
        let objects: Vec<&Object> = policies.chain(&input.tests).collect();
        let mut findings =
            parallel::flat_map(&objects, |object| [schemas.check(object), policy::validate(object)].concat());
        findings.extend(input.tests.iter().flat_map(|suite| case::unknown_policies(suite, &input.state)));
        let mut cases = Vec::new();
        if !has_errors(&findings) {
            for result in input.tests.iter().flat_map(|suite| case::read_suite(suite, scope, schemas)) {
                match result {
                    Ok(case) => cases.push(case),
                    Err(problems) => findings.extend(problems),
                }
            }
        }
        if cases.is_empty() && !has_errors(&findings) && !has_errors(&input.findings) {
            findings.push(
                Finding::new(&rules::test::NO_CASES, "the input holds no PolicyTest with a case")
                    .help(rules::test::NO_CASES.fix),
            );
        }
        Self { cases, findings }
    }

    /// Whatever `--allow` says, a policy that cannot be saved has no verdict.
    pub fn can_run(&self) -> bool {
        !self.cases.is_empty() && !has_errors(&self.findings)
    }

    pub fn run(&self, input: &Input, schemas: &Schemas) -> Results {
        let engine = Engine::new(&input.state);
        let mut outcomes = Vec::new();
        for cases in self.cases.chunk_by(|left, right| left.suite.spec()["policies"] == right.suite.spec()["policies"])
        {
            let chosen = &cases[0].suite.spec()["policies"];
            let is_chosen = |policy: &Object| chosen.strings().any(|name| name == policy.name());
            let own = (!chosen.is_empty()).then(|| Engine::of_some(&input.state, is_chosen));
            outcomes.extend(parallel::map(cases, |case| judge::judge(case, own.as_ref().unwrap_or(&engine), schemas)));
        }
        let violated: HashSet<&(Str, ExpressionId)> = outcomes.iter().flat_map(|outcome| &outcome.violated).collect();
        let mut untested = Vec::new();
        for policy in engine.policies() {
            for (index, validation) in policy.object.spec()["validations"].items().iter().enumerate() {
                let expression_id = ExpressionId::Validation(index);
                if !violated.contains(&(policy.name().into(), expression_id)) {
                    let location = policy.object.locate(&expression_id.field());
                    untested.push(Untested {
                        policy: policy.name().into(),
                        index,
                        summary: summary(validation),
                        location,
                    });
                }
            }
        }
        Results { outcomes, untested, policies: engine.policies().len() }
    }
}

impl Results {
    pub fn failures(&self) -> usize {
        self.outcomes.iter().filter(|outcome| !outcome.passed()).count()
    }

    /// The passes that no policy has earned.
    pub fn warnings(&self) -> Vec<Finding> {
        if self.policies == 0 && !self.outcomes.is_empty() {
            let finding =
                Finding::new(&rules::test::PROVES_NOTHING, "the input holds no policy to run the cases against");
            return vec![finding.help("pass the policies with another `-f`")];
        }
        let warning = |outcome: &Outcome| {
            let message = format!("case `{}` passes only because {}", outcome.name, outcome.accident?);
            let finding = Finding::new(&rules::test::PROVES_NOTHING, message)
                .at(outcome.location.clone())
                .details(&outcome.refusals);
            Some(finding.help("correct that; if this refusal is the point, put a part of it in `expect.message`"))
        };
        self.outcomes.iter().filter(|outcome| outcome.passed()).filter_map(warning).collect()
    }

    /// The failed cases, for the formats that show only findings.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.outcomes.iter().filter_map(|outcome| {
            let message = format!("{}: {}: {}", outcome.suite, outcome.name, outcome.problem.as_ref()?);
            Some(
                Finding::new(&rules::test::FAILED, message)
                    .at(outcome.location.clone())
                    .details(&outcome.details)
                    .help(rules::test::FAILED.fix),
            )
        })
    }

    /// The keys `cases` and `untested`.
    pub fn json(&self) -> [(&'static str, serde_json::Value); 2] {
        let place = |location: &Option<Location>| location.as_ref().map(|at| (at.file.clone(), at.line)).unzip();
        let cases = self.outcomes.iter().map(|outcome| {
            let (file, line) = place(&outcome.location);
            serde_json::json!({
                "suite": outcome.suite,
                "name": outcome.name,
                "passed": outcome.passed(),
                "allowed": outcome.allowed,
                "message": outcome.refusals.first().map_or("", String::as_str),
                "warnings": outcome.warnings,
                "denials": outcome.refusals,
                "problem": outcome.problem,
                "details": outcome.details,
                "file": file,
                "line": line,
            })
        });
        let untested = self.untested.iter().map(|untested| {
            let (file, line) = place(&untested.location);
            serde_json::json!({"policy": untested.policy, "validation": untested.index, "file": file, "line": line})
        });
        [("cases", cases.collect()), ("untested", untested.collect())]
    }
}

fn summary(validation: &Value) -> String {
    let text = validation["message"].as_str().filter(|message| !message.is_empty());
    text.unwrap_or(validation["expression"].text()).split_whitespace().collect::<Vec<_>>().join(" ")
}
