//! Applies a plan: first a server-side dry run of every change, then the writes, one kind at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::activation::{Activation, POLL_INTERVAL, Rollout, SETTLE_TIME};
use super::client::Client;
use super::concurrent::concurrently;
use super::error::ApiError;
use super::write::{WriteError, Writer, Written, is_same_object};
use super::{Kube, read};
use crate::argocd::application::Application;
use crate::argocd::status::deletion_obstacle;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::wording::{count, some_of};
use crate::model::{Category, Kind, Object};
use crate::plan::{Action, Change};
use crate::targets::{ApplyJob, ApplyResult, ChangeOutcome, Progress, ReadFor};

const CONCURRENCY: usize = 16;
/// How long to retry a refusal that may come from an API server that has not seen a changed policy or role yet.
const PROPAGATION_TIMEOUT: Duration = Duration::from_secs(10);
/// Without `--wait`, how long to wait for pruned Applications to be gone before their project or cluster is pruned.
const FINALIZER_TIMEOUT: Duration = Duration::from_secs(30);
const NAMES_SHOWN: usize = 5;

/// The apply ends here, and the findings say why.
struct Stopped;

struct Applier<'a> {
    client: &'a Client,
    job: &'a ApplyJob<'a>,
    changes: &'a [Change],
    rollout: Rollout<'a>,
    outcomes: Vec<ChangeOutcome>,
    findings: Vec<Finding>,
    /// The changes that the server refused for a reason that the plan itself removes.
    deferred: BTreeSet<usize>,
    /// The server's warnings, each with the objects that caused it.
    warnings: BTreeMap<String, Vec<&'a Object>>,
    policies_written: Instant,
}

pub fn apply_plan(kube: &Kube, job: &ApplyJob) -> ApplyResult {
    // Plan again before deleting: the prune guards depend on other objects, which no precondition covers.
    if job.plan.deletes().next().is_some() {
        let newer = read::snapshot(kube, ReadFor::Plan(job.declared)).map_err(|error| vec![Finding::failure(&error)]);
        if let Err(findings) = newer.and_then(|newer| (job.replan)(&newer)) {
            return ApplyResult::all(ChangeOutcome::NotTried, job.plan, findings);
        }
    }
    kube.client.catch_interrupts();
    let mut run = Applier {
        client: &kube.client,
        job,
        changes: &job.plan.changes,
        rollout: Rollout::new(job.snapshot, job.plan),
        outcomes: vec![ChangeOutcome::NotTried; job.plan.changes.len()],
        findings: Vec::new(),
        deferred: BTreeSet::new(),
        warnings: BTreeMap::new(),
        policies_written: Instant::now(),
    };
    if run.all().is_err() && kube.client.shutdown.is_requested() {
        run.findings.push(Finding::new(&rules::run::FAILED, "interrupted").help("apply again to continue"));
    }
    for (text, objects) in run.warnings {
        run.findings.push(
            Finding::new(&rules::kube::SERVER_WARNING, text).detail(format!("for {}", some_of(objects, NAMES_SHOWN))),
        );
    }
    ApplyResult { outcomes: run.outcomes, findings: run.findings }
}

impl<'a> Applier<'a> {
    fn all(&mut self) -> Result<(), Stopped> {
        let is_policy = |change: &Change| change.object.kind().is_admission();
        let is_delete = |change: &Change| change.action == Action::Delete;
        let policies_refuse = self.dry_run_all(&self.pending(|_| true), false)?;
        let policies_first = policies_refuse || self.job.policies_first || self.rollout.may_refuse_the_plan();
        if policies_first {
            self.write(is_policy)?;
            self.await_policies()?;
            self.dry_run_all(&self.pending(|_| true), true)?;
        }
        // Otherwise policies are written last, so that no other write is checked by a mix of old and new policies.
        self.write(|change| !is_policy(change) && !is_delete(change))?;
        self.write(|change| is_policy(change) && !is_delete(change))?;
        self.write(is_delete)?;
        if self.job.wait {
            if !policies_first {
                self.await_policies()?;
            }
            self.await_deletes(&self.job.plan.deletes().collect::<Vec<_>>(), self.job.timeout)?;
        }
        Ok(())
    }

    fn pending(&self, wanted: impl Fn(&Change) -> bool) -> Vec<usize> {
        let is_pending =
            |index: &usize| self.outcomes[*index] == ChangeOutcome::NotTried && wanted(&self.changes[*index]);
        (0..self.changes.len()).filter(is_pending).collect()
    }

    /// Sends changes concurrently. After a failure that `halts`, or an interrupt, no more are started.
    fn send(
        &self,
        indexes: &[usize],
        is_dry: bool,
        halts: impl Fn(&WriteError) -> bool + Sync,
    ) -> Vec<(usize, Result<Written, WriteError>)> {
        let (client, changes, deferred) = (self.client, self.changes, &self.deferred);
        let (writer, progress): (_, &dyn Progress) =
            (Writer { client, snapshot: self.job.snapshot, is_dry }, self.job.progress);
        let (rollout, deadline) = (&self.rollout, Instant::now() + PROPAGATION_TIMEOUT.min(self.job.timeout));
        let is_halted = AtomicBool::new(false);
        let results = concurrently(indexes, CONCURRENCY, |&index| {
            if is_halted.load(Ordering::Relaxed) || client.shutdown.is_requested() {
                return None;
            }
            let lags = |result: &Result<_, _>| {
                let is_early = |failure| {
                    rollout.is_denied_by_changed_policy(failure) || lacks_role(&changes[index], failure, changes)
                };
                matches!(result, Err(WriteError::Failed(failure)) if deferred.contains(&index) && is_early(failure))
            };
            let mut result = writer.send(&changes[index]);
            while lags(&result) && Instant::now() < deadline && client.pause(POLL_INTERVAL) {
                result = writer.send(&changes[index]);
            }
            is_halted.fetch_or(result.as_ref().is_err_and(&halts), Ordering::Relaxed);
            progress.advance();
            Some((index, result))
        });
        results.into_iter().flatten().collect()
    }

    /// Dry-runs changes. Returns whether any was denied by a policy that the plan changes.
    fn dry_run_all(&mut self, indexes: &[usize], policies_in_effect: bool) -> Result<bool, Stopped> {
        self.job.progress.begin("dry runs", indexes.len());
        let is_fatal = |error: &WriteError| matches!(error, WriteError::Failed(failure) if matches!(failure.code(), None | Some(401 | 429 | 502..)));
        // A binding whose role is not written yet would fail its dry run again.
        let waits_for_role =
            |index: &usize| self.deferred.contains(index) && planned_role(&self.changes[*index], self.changes);
        let indexes: Vec<usize> = indexes.iter().copied().filter(|index| !waits_for_role(index)).collect();
        let results = self.send(&indexes, true, is_fatal);
        let (mut policies_refuse, mut passes) = (false, results.len() == indexes.len());
        for (index, result) in results {
            let change = &self.changes[index];
            match result {
                Ok(_) => {}
                Err(WriteError::Failed(failure))
                    if !policies_in_effect && self.rollout.is_denied_by_changed_policy(&failure) =>
                {
                    policies_refuse = true;
                    self.deferred.insert(index);
                }
                Err(WriteError::Failed(failure)) if lacks_role(change, &failure, self.changes) => {
                    self.deferred.insert(index);
                }
                Err(error) => {
                    passes = false;
                    self.findings.push(explain(change, &error, true));
                }
            }
        }
        if passes { Ok(policies_refuse) } else { Err(Stopped) }
    }

    /// In the plan's order of kinds: roles before their bindings, projects before Applications, deletes in reverse.
    fn write(&mut self, wanted: impl Fn(&Change) -> bool) -> Result<(), Stopped> {
        let (indexes, changes) = (self.pending(wanted), self.changes);
        let stage = |index: usize| (changes[index].object.kind(), changes[index].action == Action::Delete);
        if !indexes.is_empty() {
            self.job.progress.begin("writing", indexes.len());
        }
        for indexes in indexes.chunk_by(|left, right| stage(*left) == stage(*right)) {
            self.await_dependents(indexes)?;
            for (index, result) in self.send(indexes, false, |_| true) {
                self.record(index, result);
            }
            if stage(indexes[0]).0.is_admission() {
                self.policies_written = Instant::now();
            }
            if indexes.iter().any(|index| self.outcomes[*index] != ChangeOutcome::Done) {
                return Err(Stopped);
            }
        }
        Ok(())
    }

    fn record(&mut self, index: usize, result: Result<Written, WriteError>) {
        let change = &self.changes[index];
        self.outcomes[index] = match &result {
            Ok(_) => ChangeOutcome::Done,
            Err(WriteError::Unknown(_)) => ChangeOutcome::Unknown,
            Err(_) => ChangeOutcome::Failed,
        };
        let written = match result {
            Ok(written) => written,
            Err(error) => return self.findings.push(explain(change, &error, false)),
        };
        // Argo CD's own finalizer causes this warning, and users cannot rename it.
        for text in written.warnings.into_iter().filter(|text| !text.contains("domain-qualified finalizer name")) {
            self.warnings.entry(text).or_default().push(&change.object);
        }
        if let Some(first) = written.altered.first() {
            let fields = some_of(&written.altered, NAMES_SHOWN);
            let message = format!("the API server changed {fields} of {} when it stored the object", change.object);
            self.findings
                .push(change.object.finding(&rules::kube::ALTERED, first, message).help(rules::kube::ALTERED.fix));
        }
    }

    fn await_policies(&mut self) -> Result<(), Stopped> {
        if self.rollout.is_empty() {
            return Ok(());
        }
        let (progress, timeout) = (self.job.progress, self.job.timeout);
        progress.say("waiting for the policies to take effect");
        match self.rollout.await_effect(self.client, self.policies_written, timeout) {
            Activation::Confirmed => progress.say("dry runs show that the policies are in effect"),
            Activation::Assumed => progress.say(&format!(
                "no dry run can confirm that every changed policy is in effect, so argoplan waited {:?}",
                SETTLE_TIME.min(timeout)
            )),
            Activation::TimedOut => {
                let message =
                    format!("the policies are stored, but dry runs show that they are not in effect after {timeout:?}");
                self.findings
                    .push(Finding::new(&rules::kube::NOT_IN_FORCE, message).help(rules::kube::NOT_IN_FORCE.fix));
                return Err(Stopped);
            }
            Activation::Interrupted => return Err(Stopped),
        }
        Ok(())
    }

    /// Argo CD cannot finish deleting an Application's workloads once its project or its cluster is gone.
    fn await_dependents(&mut self, indexes: &[usize]) -> Result<(), Stopped> {
        let deletes =
            indexes.iter().map(|index| &self.changes[*index]).filter(|change| change.action == Action::Delete);
        let is_needed = |application: &&Object| {
            deletes.clone().any(|change| match change.object.category() {
                Category::Projects => Application::of(application).project() == Some(change.object.name()),
                category => category == Category::Clusters,
            })
        };
        let finalizing =
            |object: &&Object| object.kind() == Kind::Application && !object.metadata()["finalizers"].is_empty();
        let dependents: Vec<&Object> = self.job.plan.deletes().filter(finalizing).filter(is_needed).collect();
        self.await_deletes(
            &dependents,
            if self.job.wait { self.job.timeout } else { FINALIZER_TIMEOUT.min(self.job.timeout) },
        )
    }

    fn await_deletes(&mut self, deleted: &[&Object], timeout: Duration) -> Result<(), Stopped> {
        let (client, snapshot, start) = (self.client, self.job.snapshot, Instant::now());
        let mut remaining: Vec<&Object> =
            deleted.iter().copied().filter(|object| !object.metadata()["finalizers"].is_empty()).collect();
        if !remaining.is_empty() {
            self.job.progress.say(&format!("waiting for {} to be deleted", count(remaining.len(), "object")));
        }
        loop {
            let is_gone = |old: &&Object| {
                client.find(old, snapshot).is_ok_and(|now| now.is_none_or(|now| !is_same_object(&now, old)))
            };
            let mut gone = concurrently(&remaining, CONCURRENCY, is_gone).into_iter();
            remaining.retain(|_| gone.next() == Some(false));
            if remaining.is_empty() {
                return Ok(());
            } else if start.elapsed() >= timeout {
                let names = some_of(&remaining, NAMES_SHOWN);
                let message =
                    format!("finalizers still block the deletion of {names} after {}s", timeout.as_secs_f64());
                let live = remaining.iter().take(NAMES_SHOWN).filter_map(|old| client.find(old, snapshot).ok()?);
                let reasons = live.filter_map(|live| Some(format!("{live}: {}", deletion_obstacle(&live)?)));
                let finding = Finding::new(&rules::kube::NOT_IN_FORCE, message).details(reasons);
                self.findings.push(finding.help(rules::kube::NOT_IN_FORCE.fix));
                return Err(Stopped);
            } else if !client.pause(POLL_INTERVAL * 5) {
                return Err(Stopped);
            }
        }
    }
}

/// Whether the change is to a binding whose role the plan writes.
fn planned_role(change: &Change, changes: &[Change]) -> bool {
    let role = &change.object.value()["roleRef"];
    let is_it = |other: &Change| {
        other.after.is_some()
            && (other.object.kind() == Kind::ClusterRole || other.object.namespace() == change.object.namespace())
            && (other.object.kind_name(), other.object.name()) == (role["kind"].text(), role["name"].text())
    };
    !role.is_null() && changes.iter().any(is_it)
}

/// Whether a binding failed because its role is only planned. The server looks the role up to prevent escalation.
fn lacks_role(change: &Change, failure: &ApiError, changes: &[Change]) -> bool {
    let is_about_role = failure.is_not_found() || failure.to_string().contains("attempting to grant RBAC permissions");
    is_about_role && !failure.to_string().starts_with("namespaces ") && planned_role(change, changes)
}

fn explain(change: &Change, error: &WriteError, is_dry: bool) -> Finding {
    let object = &change.object;
    let attempt = match (change.action, is_dry) {
        (Action::Delete, true) => format!("a dry run of deleting {object}"),
        (Action::Delete, false) => format!("deleting {object}"),
        (_, true) => format!("a dry run of writing {object}"),
        (_, false) => format!("writing {object}"),
    };
    let (rule, message) = match error {
        WriteError::Changed(how) => {
            (&rules::target::CHANGED, format!("someone {how} {object} after the plan was made"))
        }
        WriteError::Failed(failure) => (&rules::kube::REFUSED, format!("{attempt} failed: {failure}")),
        WriteError::Unknown(failure) => {
            (&rules::kube::REFUSED, format!("{attempt} may or may not have worked: {failure}"))
        }
        WriteError::Unrecorded(failure) => (
            &rules::kube::REFUSED,
            format!("{object} was updated, but argoplan could not become its field manager: {failure}"),
        ),
    };
    object.finding(rule, "", message).help(rule.fix)
}
