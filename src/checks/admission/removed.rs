//! `prune/guard-removed`: policies and bindings that stop being enforced because the change deletes something.

use std::collections::{BTreeMap, HashSet};

use super::Senders;
use super::writes::{self, PlannedWrite, WriteSource};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::parallel;
use crate::base::rules;
use crate::base::wording::{count, some_of};
use crate::checks::ChangeContext;
use crate::kubernetes::admission::{Engine, Policy};
use crate::kubernetes::policy;
use crate::model::{Kind, Object, Platform};
use crate::plan::SET_LABEL;

const NAMES_SHOWN: usize = 5;

/// `former` has the policies that change as they were, and `current` has all policies as they will be.
pub fn check(context: &ChangeContext, former: &Engine, current: &Engine, senders: &Senders) -> Vec<Finding> {
    if former.all_policies().is_empty() {
        return Vec::new();
    }
    let mut findings = unbound(context, former);
    if context.plan.deletes().any(|object| object.kind().is_admission()) {
        findings.extend(no_longer_denied(context, former, current, senders));
        findings.extend(orphaned_bindings(context));
        findings.extend(last_policy(context));
    }
    findings
}

/// Writes of the plan that pass only because a policy or a binding is deleted.
fn no_longer_denied(context: &ChangeContext, former: &Engine, current: &Engine, senders: &Senders) -> Vec<Finding> {
    let mut all = writes::of_plan(context.plan);
    all.extend(writes::of_sets(context).0);
    all.extend(writes::of_children(context));
    all.retain(|planned| !matches!(planned.source, WriteSource::Resent) && former.covers_write(&planned.write));
    let is_deleted = |object: &&Object| !context.after.state.contains(object.key());
    let guards_of = |planned: &PlannedWrite| {
        let (sender, schemas) = (senders.of(planned), context.after.schemas);
        let (old, new) =
            (former.judge(&planned.write, &sender, schemas).0, current.judge(&planned.write, &sender, schemas).0);
        let sure = old
            .denials()
            .filter_map(|denial| [&denial.policy.object, &denial.binding.object].into_iter().find(is_deleted));
        let unsure = old.possible_denials().map(|unsure| &unsure.policy.object).filter(is_deleted);
        let guards =
            sure.map(|guard| (guard.key().clone(), true)).chain(unsure.map(|guard| (guard.key().clone(), false)));
        guards.filter(|_| !new.is_denied()).collect::<HashSet<_>>()
    };
    let mut denials: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (planned, guards) in all.iter().zip(parallel::map(&all, guards_of)) {
        guards.into_iter().for_each(|guard| denials.entry(guard).or_default().push(planned.describe()));
    }
    let finding = |((key, is_sure), writes): ((_, bool), Vec<String>)| {
        let (guard, verb) = (context.before.state.get(&key)?, if is_sure { "would" } else { "might" });
        let message = format!("this plan deletes {guard}, which {verb} have denied {}", some_of(&writes, NAMES_SHOWN));
        Some(guard.finding(&rules::prune::GUARD_REMOVED, "", message).help(rules::prune::GUARD_REMOVED.fix))
    };
    denials.into_iter().filter_map(finding).collect()
}

/// Bindings that stay while their policy is deleted, such as those applied with another `--set`.
fn orphaned_bindings(context: &ChangeContext) -> Vec<Finding> {
    let staying = policy::bindings_by_policy(context.after.state);
    let describe = |binding: &&Object| match binding.labels()[SET_LABEL].as_str() {
        Some(set) => format!("`{}` of set `{set}`", binding.name()),
        None => format!("`{}`", binding.name()),
    };
    let finding = |policy: &Object| {
        let bindings = staying.get(policy.key())?;
        let foreign = bindings.iter().filter(|binding| !context.input.state.contains(binding.key()));
        let names = Some(some_of(foreign.map(describe), NAMES_SHOWN)).filter(|names| !names.is_empty())?;
        let message = format!("this plan deletes policy `{}`, so binding {names} will enforce nothing", policy.name());
        let help = "keep the policy, or first move it to the files of whoever owns the binding";
        Some(policy.finding(&rules::prune::GUARD_REMOVED, "", message).help(help))
    };
    context.plan.deletes().filter(|object| object.kind().is_policy()).filter_map(finding).collect()
}

fn last_policy(context: &ChangeContext) -> Option<Finding> {
    let is_left = context.after.state.of_kind(Kind::Policy).any(|policy| context.snapshot.is_ours(policy));
    let mut deleted: Vec<&Object> = context.plan.deletes().filter(|object| object.kind() == Kind::Policy).collect();
    deleted.reverse();
    // With `policy delete`, the user named the policy, so its deletion is no accident.
    let first = deleted.first().filter(|_| !is_left && !context.prune.is_exact())?;
    let names = some_of(deleted.iter().map(|policy| policy.name()), NAMES_SHOWN);
    let message = match deleted.len() {
        1 => format!("this plan deletes the last policy, {names}"),
        number => format!("this plan deletes all {}: {names}", count(number, "policy")),
    };
    let help = "check that no `-f` is missing; `--prune admission-policies-if-declared` never deletes the last policy";
    Some(first.finding(&rules::prune::GUARD_REMOVED, "", message).help(help))
}

/// A cluster keeps a policy without a binding, where it enforces nothing. Akuity refuses one.
fn unbound(context: &ChangeContext, former: &Engine) -> Vec<Finding> {
    let remaining = policy::bindings_by_policy(context.after.state);
    let finding = |old: &Policy| {
        let policy = context.after.state.get(old.object.key())?;
        // Another set's binding is no replacement: it may only audit, or match other objects.
        let is_ours = |binding: &&Object| context.snapshot.is_ours(binding);
        let lost: Vec<_> = old.bindings.iter().map(|binding| &binding.object).filter(is_ours).collect();
        if lost.is_empty() || remaining.get(old.object.key()).is_some_and(|bindings| bindings.iter().any(is_ours)) {
            return None;
        }
        let bindings = some_of(lost.iter().map(|binding| format!("`{}`", binding.name())), NAMES_SHOWN);
        let message =
            format!("policy `{}` has no binding in the input, so deleting {bindings} would switch it off", old.name());
        let help = format!(
            "add its bindings to the input: applying a policy replaces all of them; to switch it off, pass --allow {}:{}",
            rules::prune::GUARD_REMOVED.id,
            old.name()
        );
        Some(policy.finding(&rules::prune::GUARD_REMOVED, "", message).severity(Severity::Error).help(help))
    };
    former.all_policies().iter().filter(|_| context.after.platform() == Platform::Kube).filter_map(finding).collect()
}
