//! The Priority and DefaultTolerationSeconds plugins.

use super::{Pod, append};
use crate::base::value::{Value, value};
use crate::kubernetes::problem::Problem;

/// The classes that every cluster has.
const SYSTEM_CLASSES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// The Pod's PriorityClass, or the cluster's default one, if it is known.
fn class_of(spec: &Value, classes: &[Value]) -> Option<Value> {
    let name = spec["priorityClassName"].text();
    if let Some((_, priority)) = SYSTEM_CLASSES.iter().find(|(known, _)| *known == name) {
        return Some(value!({"metadata": {"name": name}, "value": priority}));
    }
    let applies = |class: &&Value| match name {
        "" => class["globalDefault"].as_bool() == Some(true),
        name => class["metadata"]["name"].text() == name,
    };
    classes.iter().filter(applies).min_by_key(|class| priority_of(class)).cloned()
}

fn priority_of(class: &Value) -> i64 {
    class["value"].as_i64().unwrap_or(0)
}

/// A class that is not among `classes` may exist all the same, and is taken to have the priority 0.
pub fn set_priority(spec: &mut Value, classes: &[Value]) {
    let class = class_of(spec, classes).unwrap_or_default();
    let policy = class["preemptionPolicy"].as_str().unwrap_or("PreemptLowerPriority");
    let computed = value!({"priorityClassName": class["metadata"]["name"], "priority": priority_of(&class), "preemptionPolicy": policy});
    fill(spec, &computed, &["priorityClassName", "priority", "preemptionPolicy"]);
}

pub fn keep_priority(spec: &mut Value, old_spec: &Value) {
    fill(spec, old_spec, &["priority", "preemptionPolicy"]);
}

fn fill(spec: &mut Value, from: &Value, fields: &[&str]) {
    for field in fields {
        if spec[*field].is_null() && !from[*field].is_null() {
            spec.set(&[field], from[*field].clone());
        }
    }
}

/// A Pod may state its priority only if that is the one of its class.
pub fn priority_refusal(pod: &Pod, classes: &[Value]) -> Option<Problem> {
    let stated = pod.value["spec"]["priority"].as_i64()?;
    let class = class_of(&pod.value["spec"], classes).filter(|class| priority_of(class) != stated)?;
    let reason = format!(
        "`priority` is {stated}, but PriorityClass `{}` has {}",
        class["metadata"]["name"].text(),
        priority_of(&class)
    );
    Some(pod.refusal(&"spec.priority".into(), "the API server", &reason, "remove `priority`".into()))
}

/// Unless it says otherwise, a Pod stays for five minutes on a node that has failed.
pub fn tolerate_node_failures(spec: &mut Value) {
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers =
            |it: &Value| ["", taint].contains(&it["key"].text()) && matches!(it["effect"].text(), "" | "NoExecute");
        if !spec["tolerations"].items().iter().any(covers) {
            let toleration =
                value!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            append(spec, "tolerations", toleration);
        }
    }
}
