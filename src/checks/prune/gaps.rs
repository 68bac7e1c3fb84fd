//! Deletes of objects that may be missing from the input by accident.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::NAMES_SHOWN;
use crate::base::diagnostic::{Finding, Location, Severity, Subject};
use crate::base::rules;
use crate::base::wording::some_of;
use crate::checks::ChangeContext;
use crate::input::{Gap, MissingObjects};
use crate::model::Object;
use crate::plan::Basis;

pub fn check(context: &ChangeContext) -> Vec<Finding> {
    let (input, plan) = (context.input, context.plan);
    if context.prune.is_exact() || input.is_found {
        return Vec::new();
    }
    let mut findings = fixtures(context);
    let deletes = Deletes::new(context);
    if input.state.is_empty() && context.prune.is_requested() {
        let message = "the input contains no objects, so --prune would delete everything";
        findings.push(Finding::new(&rules::prune::EMPTY_INPUT, message).help(rules::prune::EMPTY_INPUT.fix));
    } else if plan.may_delete() {
        findings.extend(input.empty_sources.iter().map(|name| {
            let message =
                format!("{name} contains no objects, so the plan may delete the objects that it should contain");
            Finding::new(&rules::prune::EMPTY_INPUT, message)
                .affecting(deletes.all.clone())
                .help(rules::prune::EMPTY_INPUT.fix)
        }));
    }
    findings.extend(context.gaps.iter().flat_map(|gap| deletes.findings_for(gap)));
    findings
}

fn fixtures(context: &ChangeContext) -> Vec<Finding> {
    let is_only_live = |fixture: &&Object| {
        context.snapshot.state.contains(fixture.key()) && !context.input.state.contains(fixture.key())
    };
    let finding = |fixture: &Object| {
        let message = format!("{fixture} is on the target, but its file is skipped as a test's fixture");
        let severity = if context.plan.after.contains(fixture.key()) { Severity::Warning } else { Severity::Error };
        let finding = fixture.finding(&rules::prune::INCOMPLETE_INPUT, "", message).severity(severity);
        finding.help("give the test a copy of its own, under another name")
    };
    context.input.fixtures.iter().filter(is_only_live).map(finding).collect()
}

struct Deletes<'a> {
    context: &'a ChangeContext<'a>,
    /// Every delete of the plan. Empty if the target also deletes objects that it does not show, which `--allow` cannot name.
    all: Arc<[Subject]>,
    by_name: HashMap<&'a str, Vec<&'a Object>>,
}

impl<'a> Deletes<'a> {
    fn new(context: &'a ChangeContext) -> Self {
        let mut by_name: HashMap<&str, Vec<&Object>> = HashMap::new();
        context.plan.deletes().for_each(|object| by_name.entry(object.name()).or_default().push(object));
        let deletes_unlisted = context.plan.pruned.iter().any(|category| context.prunes_unseen(*category));
        Self {
            context,
            all: context.plan.deletes().filter(|_| !deletes_unlisted).map(Object::subject).collect(),
            by_name,
        }
    }

    fn findings_for(&self, gap: &Gap) -> Vec<Finding> {
        let rule = if gap.is_excluded { &rules::prune::EXCLUDED } else { &rules::prune::INCOMPLETE_INPUT };
        let Gap { name, problem, fix, .. } = gap;
        let about = |object: &Object| {
            let finding = Finding::new(rule, format!("{object} would be deleted because {name} {problem}"));
            let base = (gap.is_excluded && self.context.snapshot.basis == Basis::Manifests).then_some(
                "if the file was never applied, exclude it from the base too, with a pattern that starts with the path of --against",
            );
            let help = format!("{fix}; if the delete is meant, pass --allow {}:{}", rule.id, object.name());
            finding.about(object.subject()).at(Location::file(name.as_str())).details(base).help(help)
        };
        let named = |name: &str| self.by_name.get(name).into_iter().flatten().copied();
        match &gap.lost {
            MissingObjects::Anything => {
                let finding = Finding::new(
                    rule,
                    format!("{name} {problem}, so the plan may delete objects that it should contain"),
                );
                let deletes =
                    (!self.all.is_empty()).then(|| format!("the plan deletes {}", some_of(&*self.all, NAMES_SHOWN)));
                vec![finding.at(Location::file(name.as_str())).affecting(self.all.clone()).details(deletes).help(fix)]
            }
            MissingObjects::Object(hidden) => {
                let is_deleted = named(hidden.name()).any(|object| object.key() == hidden.key())
                    || self.context.prunes_unseen(hidden.category());
                Vec::from_iter(is_deleted.then(|| about(hidden).at(hidden.locate(&"metadata.name".into()))))
            }
            MissingObjects::Mentioned(words) => {
                let stem = Path::new(name).file_stem().and_then(|stem| stem.to_str()).filter(|_| gap.is_excluded);
                let mentioned =
                    words.iter().flat_map(|word| named(word)).filter(|object| words.contains(object.kind_name()));
                mentioned
                    .chain(stem.filter(|stem| !words.contains(*stem)).into_iter().flat_map(named))
                    .map(about)
                    .collect()
            }
        }
    }
}
