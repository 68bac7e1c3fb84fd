//! The one pipeline behind `validate`, `diff`, `apply` and `policy`: plan, judge, write.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::base::diagnostic::{Finding, Levels, has_errors};
use crate::base::rules;
use crate::base::secret::Scrubber;
use crate::base::wording::some_of;
use crate::checks::{self, Aids, ChangeContext};
use crate::input::Input;
use crate::model::{Key, Object, State};
use crate::plan::{Plan, Prune, Snapshot};
use crate::targets::{Applied, Progress, Target, Work};

/// What the user asked for.
pub struct Request<'a> {
    pub input: &'a Input,
    pub prune: &'a Prune,
    pub aids: &'a Aids,
    pub levels: &'a Levels,
}

/// What it would do, and what would refuse it.
pub struct Proposal {
    pub plan: Plan,
    pub findings: Vec<Finding>,
    pub policies_first: bool,
}

#[derive(Clone, Copy)]
pub struct WaitOptions {
    pub wait: bool,
    pub timeout: Duration,
}

impl Request<'_> {
    pub fn propose(&self, snapshot: &Snapshot) -> Proposal {
        // What a broken file declares is unknown, so no delete can be planned beside one.
        let is_partial = self.input.findings.iter().any(Finding::is_unreadable);
        let prune = if is_partial { &Prune::default() } else { self.prune };
        let plan = Plan::new(&self.input.state, snapshot, prune);
        let gaps = if plan.may_delete() { self.input.all_gaps(&snapshot.scope) } else { Vec::new() };
        let context = ChangeContext::new(self.input, &gaps, snapshot, prune, &plan, self.aids);
        let judgement = checks::judge(&context, self.levels);
        Proposal { plan, findings: judgement.findings, policies_first: judgement.policies_first }
    }

    /// What Argo CD deletes once a plan is carried out: children, and generated Applications.
    pub fn indirect_deletes(&self, plan: &Plan, snapshot: &Snapshot) -> BTreeSet<Key> {
        let (mut all, _) =
            checks::all_deletes(&ChangeContext::new(self.input, &[], snapshot, self.prune, plan, self.aids));
        plan.deletes().for_each(|object| _ = all.remove(object.key()));
        all
    }

    /// The errors that an apply of `objects` would meet once a plan is carried out.
    pub fn errors_afterwards(&self, objects: State, plan: &Plan, snapshot: &Snapshot) -> Vec<Finding> {
        let mut input = Input::default();
        input.state = objects;
        let request = Request { input: &input, prune: &Prune::default(), aids: self.aids, levels: &Levels::default() };
        let afterwards = Snapshot { state: plan.after.clone(), findings: Vec::new(), ..snapshot.clone() };
        request.propose(&afterwards).findings.into_iter().filter(Finding::is_error).collect()
    }

    /// The proposal must have been made on `snapshot`, and have no errors.
    pub fn carry_out(
        &self,
        proposal: &Proposal,
        snapshot: &Snapshot,
        target: &dyn Target,
        wait_options: WaitOptions,
        progress: &dyn Progress,
    ) -> Applied {
        let mut applied = target.apply(&Work {
            snapshot,
            plan: &proposal.plan,
            declared: &self.input.state,
            policies_first: proposal.policies_first,
            wait: wait_options.wait,
            timeout: wait_options.timeout,
            replan: &|newer| self.replan(proposal, snapshot, newer),
            progress,
        });
        if !applied.findings.is_empty() {
            let scrubber = scrubber(self.input.state.iter().chain(snapshot.state.iter()));
            applied.findings.iter_mut().for_each(|finding| finding.scrub(&scrubber));
            // No flag makes a failed write a success.
            let mut advice: Vec<Finding> = applied.findings.extract_if(.., |finding| !finding.is_error()).collect();
            self.levels.adjust(&mut advice);
            applied.findings.extend(advice);
        }
        applied
    }

    fn replan(&self, shown: &Proposal, snapshot: &Snapshot, newer: &Snapshot) -> Result<Plan, Vec<Finding>> {
        if newer.is_same_as(snapshot) {
            return Ok(shown.plan.clone());
        }
        let fresh = self.propose(newer);
        let moved = shown.plan.disagreements(&fresh.plan, snapshot.scope.platform);
        if moved.is_empty() && !has_errors(&fresh.findings) && fresh.policies_first == shown.policies_first {
            return Ok(fresh.plan);
        }
        let stale =
            Finding::new(&rules::target::CHANGED, "the target changed after the plan was made, so nothing was written")
                .details((!moved.is_empty()).then(|| format!("the plan is now different for {}", some_of(&moved, 10))))
                .help(rules::target::CHANGED.fix);
        Err(fresh.findings.into_iter().filter(Finding::is_error).chain([stale]).collect())
    }
}

/// Knows every secret of these objects.
pub fn scrubber<'a>(objects: impl Iterator<Item = &'a Object>) -> Scrubber {
    Scrubber::new(objects.flat_map(Object::hidden_values))
}
