//! Akuity's restrictions on admission policies, in addition to Kubernetes' own.

use crate::akuity::stored_policy::Usage;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::value::FieldPath;
use crate::base::wording::some_of;
use crate::kubernetes::policy::{ResourceRule, bindings_by_policy, meant_kind, missing_binding, missing_policy};
use crate::model::{Kind, Object, State};

const GROUP: &str = "argoproj.io";
const RESOURCES: [&str; 2] = ["applications", "applicationsets"];

/// Checks `objects`, which are policies and bindings of `state`.
pub fn check_akuity(objects: &[&Object], state: &State) -> Vec<Finding> {
    let mut findings = Vec::new();
    let bindings = bindings_by_policy(state);
    for object in objects {
        let owner = object.spec()["policyName"].text();
        if object.kind() == Kind::Policy {
            findings.extend(policy_name(object));
            if !bindings.contains_key(object.key()) {
                let message = format!("policy `{}` has no binding, and Akuity requires one", object.name());
                let help = "add the policy's bindings to the input: applying a policy replaces all of them";
                findings.push(missing_binding(&rules::platform::NO_BINDING, object, message).help(help));
            }
        } else if !owner.is_empty() && state.find(Kind::Policy, "", owner).is_none() {
            findings.push(orphan(object, state));
        }

        let key = if object.kind() == Kind::Policy { "paramKind" } else { "paramRef" };
        if !object.spec()[key].is_null() {
            let finding = object.finding(
                &rules::platform::PARAMS,
                FieldPath::from("spec").key(key),
                format!("Akuity does not support `{key}`"),
            );
            findings.push(finding.help("put the values in the policy's `variables`"));
        }
        for rule in ResourceRule::all_of(object) {
            check_rule(object, &rule, &mut findings);
        }
    }
    findings
}

/// Reports the bindings in `sent` that would change a live policy which is not sent with them.
pub fn check_sent_together(sent: &State, before: &State, after: &State) -> Vec<Finding> {
    let stays =
        |policy: &&str| sent.find(Kind::Policy, "", policy).is_none() && after.find(Kind::Policy, "", policy).is_some();
    let check = |binding: &Object| {
        if stays(&binding.spec()["policyName"].text()) {
            return Some(
                orphan(binding, sent).help("add the policy and its other bindings: Akuity stores them as one"),
            );
        }
        let owner = before.get(binding.key()).map(|live| live.spec()["policyName"].text()).filter(stays)?;
        let message = format!("the live policy `{owner}` already has a binding named `{}`", binding.name());
        Some(binding.finding(&rules::platform::NAME, "metadata.name", message).help("rename this binding"))
    };
    sent.of_kind(Kind::PolicyBinding).filter_map(check).collect()
}

fn orphan(binding: &Object, state: &State) -> Finding {
    let message = format!(
        "policy `{}` is not in the input, and Akuity applies a binding only with its policy",
        binding.spec()["policyName"].text()
    );
    missing_policy(&rules::platform::ORPHAN_BINDING, binding, message, state)
}

fn policy_name(policy: &Object) -> Option<Finding> {
    let is_allowed = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-';
    let name = policy.name();
    let refused = name.chars().find(|character| !is_allowed(*character))?;
    let renamed = name.to_ascii_lowercase().replace(|character| !is_allowed(character), "-");
    let finding = policy.finding(
        &rules::platform::NAME,
        "metadata.name",
        format!("on Akuity, a policy's name cannot contain `{refused}`"),
    );
    Some(finding.help(format!("use lower-case letters, digits and hyphens: `{renamed}`")))
}

fn check_rule(object: &Object, rule: &ResourceRule, findings: &mut Vec<Finding>) {
    for (path, group) in rule.list("apiGroups").filter(|(_, group)| *group != GROUP) {
        let finding = object.finding(
            &rules::platform::RESOURCE,
            path,
            format!("on Akuity, a policy cannot match the API group `{group}`"),
        );
        findings.push(finding.help(format!("write `apiGroups: [{GROUP}]`")));
    }
    for (path, resource) in rule.list("resources").filter(|(_, resource)| !RESOURCES.contains(resource)) {
        let what = match resource {
            _ if resource.contains('*') => "the wildcard",
            _ if resource.contains('/') => "the subresource",
            _ => "the resource",
        };
        let help = match meant_kind(resource).filter(|kind| RESOURCES.contains(&kind.plural())) {
            Some(kind) => format!("did you mean `{}`?", kind.plural()),
            None => "list `applications`, `applicationsets` or both".to_owned(),
        };
        findings.push(
            object
                .finding(
                    &rules::platform::RESOURCE,
                    path,
                    format!("on Akuity, a policy cannot match {what} `{resource}`"),
                )
                .help(help),
        );
    }
    // Any other unknown operation is invalid in Kubernetes too, and is reported as such.
    for (path, operation) in rule.list("operations").filter(|(_, operation)| ["*", "CONNECT"].contains(operation)) {
        let finding = object.finding(
            &rules::platform::OPERATION,
            path,
            format!("on Akuity, a policy cannot match the operation `{operation}`"),
        );
        findings.push(finding.help("use only CREATE, UPDATE and DELETE"));
    }
}

/// Akuity's limits, counted on `after`, the state that sending `sent` leads to.
pub fn check_limits(sent: &State, after: &State) -> Vec<Finding> {
    let usage = Usage::of(after);
    let size_of = |policy: &Object| usage.sizes.get(policy.name()).copied().unwrap_or_default();
    let mut findings = Vec::new();
    for policy in sent.of_kind(Kind::Policy) {
        if let Some(severity) = severity(size_of(policy), Usage::MOST_POLICY_BYTES) {
            let message = format!(
                "with its bindings, policy `{}` takes {}",
                policy.name(),
                share(size_of(policy), Usage::MOST_POLICY_BYTES)
            );
            let finding = policy.finding(&rules::platform::POLICY_SIZE, "", message).severity(severity);
            findings.push(finding.help("move repeated expressions into `variables`, or split the policy"));
        }
    }

    let only_live = usage.policies().saturating_sub(sent.of_kind(Kind::Policy).count());
    let advice = |own: &str| match only_live {
        0 => own.to_owned(),
        _ => {
            format!("{own}, or pass `--prune admission-policies` to remove the {only_live} that are not in your files")
        }
    };
    if let Some((severity, last)) =
        severity(usage.policies(), Usage::MOST_POLICIES).zip(sent.of_kind(Kind::Policy).last())
    {
        let message = format!(
            "the instance would have {} policies, and Akuity allows {}",
            usage.policies(),
            Usage::MOST_POLICIES
        );
        let finding = last.finding(&rules::platform::POLICY_COUNT, "", message).severity(severity);
        findings.push(finding.help(advice("merge policies that match the same requests")));
    }
    let largest = sent.of_kind(Kind::Policy).max_by_key(|policy| size_of(policy));
    if let Some((severity, largest)) = severity(usage.total_bytes(), Usage::MOST_TOTAL_BYTES).zip(largest) {
        let mut by_size: Vec<_> = usage.sizes.iter().collect();
        by_size.sort_by_key(|(_, size)| std::cmp::Reverse(**size));
        let sizes = some_of(by_size.iter().map(|(name, size)| format!("{name} ({size} bytes)")), 3);
        let message =
            format!("the instance's policies would take {}", share(usage.total_bytes(), Usage::MOST_TOTAL_BYTES));
        let finding = largest
            .finding(&rules::platform::TOTAL_SIZE, "", message)
            .severity(severity)
            .detail(format!("largest first: {sizes}"));
        findings.push(finding.help(advice("shorten the largest policies")));
    }
    findings
}

fn severity(used: usize, limit: usize) -> Option<Severity> {
    match used {
        _ if used > limit => Some(Severity::Error),
        _ if used * 10 >= limit * 9 => Some(Severity::Warning),
        _ => None,
    }
}

fn share(bytes: usize, limit: usize) -> String {
    format!("{bytes} bytes, and Akuity allows {limit} ({} KiB)", limit >> 10)
}
