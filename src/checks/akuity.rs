//! What Akuity would ignore, round or refuse in an apply, policies' own rules aside.

use std::fmt::Display;

use super::ChangeContext;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::{FieldPath, Step, Value, value};
use crate::base::wording::some_of;
use crate::model::{Kind, Object, Platform};
use crate::plan::normal::akuity::{LARGEST_EXACT_INTEGER, altered_fixed_fields};
use crate::plan::normal::{self, settings};
use crate::plan::{Basis, Change, FILLED_IN, REPLACED_WHOLE};

/// gRPC's usual limit on a message.
const LARGEST_REQUEST: usize = 4 << 20;

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    if context.after.platform() != Platform::Akuity {
        return Vec::new();
    }
    let mut findings = instance_names(context);
    findings.extend(frozen_policies(context));
    findings.extend(large_requests(context));
    for change in &context.plan.changes {
        findings.extend(fixed_cluster_settings(change));
        if change.after.is_some() && has_large_integer(change.object.value()) {
            large_integers(&change.object, change.object.value(), &mut FieldPath::root(), &mut findings);
        }
    }
    let declared = &context.input.state;
    for object in
        [Kind::ConfigMap, Kind::AkuityInstance, Kind::Cluster].into_iter().flat_map(|kind| declared.of_kind(kind))
    {
        let live = context.snapshot.state.get(object.key());
        findings.extend(ignored_settings(object, live));
        // On a live instance such a key is as likely a default, or somebody else's.
        if context.snapshot.basis == Basis::Manifests {
            let dropped = if object.kind() == Kind::ConfigMap { dropped_keys } else { dropped_fields };
            findings.extend(live.and_then(|old| dropped(object, old)));
        }
    }
    findings
}

fn instance_names(context: &ChangeContext) -> Vec<Finding> {
    let manifests = context.input.state.of_kind(Kind::AkuityInstance);
    let Some(instance) = context.snapshot.instance.as_deref().or(manifests.clone().next().map(Object::name)) else {
        return Vec::new();
    };
    let finding = |manifest: &Object| {
        let message =
            format!("this manifest is for instance {}, but the input is for instance {instance}", manifest.name());
        manifest.finding(&rules::input::INSTANCE_NAME, "metadata.name", message).help(rules::input::INSTANCE_NAME.fix)
    };
    manifests.filter(|manifest| manifest.name() != instance).map(finding).collect()
}

fn frozen_policies(context: &ChangeContext) -> Option<Finding> {
    let reason = context.snapshot.akuity.frozen_policies.as_ref()?;
    let mut changes = context.plan.changes.iter().filter(|change| change.key().kind.is_admission()).peekable();
    let finding = changes.peek()?.object.finding(
        &rules::platform::UNSUPPORTED_VERSION,
        "",
        format!("policies cannot change: {reason}"),
    );
    Some(
        finding
            .detail(format!("the plan changes {}", some_of(changes.map(Change::key), 5)))
            .help(rules::platform::UNSUPPORTED_VERSION.fix),
    )
}

/// Writes can be spread over requests. A prune cannot: Akuity deletes whatever its request lacks.
fn large_requests(context: &ChangeContext) -> Vec<Finding> {
    if context.snapshot.basis != Basis::Server {
        return Vec::new();
    }
    let bytes = |object: &Object| normal::without_server_fields(object).to_json().len();
    let excess = |bytes: usize| {
        let mebibytes = bytes as f64 / f64::from(1 << 20);
        (bytes > LARGEST_REQUEST).then(|| format!("{mebibytes:.1} MiB, and a request may hold 4 MiB"))
    };
    let plan = context.plan;
    let writes = plan.changes.iter().filter(|change| change.after.is_some()).filter_map(|Change { object, .. }| {
        Some(object.finding(&rules::target::TOO_LARGE, "", format!("{object} takes {}", excess(bytes(object))?)))
    });
    let prunes = plan.pruned.iter().filter_map(|category| {
        let size = excess(plan.after.iter().filter(|object| object.category() == *category).map(bytes).sum())?;
        Some(Finding::new(
            &rules::target::TOO_LARGE,
            format!("a prune must carry all {} that stay; they take {size}", category.noun()),
        ))
    });
    writes.chain(prunes).map(|finding| finding.help(rules::target::TOO_LARGE.fix)).collect()
}

fn fixed_cluster_settings(change: &Change) -> Vec<Finding> {
    let finding = |field: &FieldPath| {
        let message = format!("{field} of a registered cluster cannot be changed in place");
        change.object.finding(&rules::platform::IMMUTABLE, field, message).help(rules::platform::IMMUTABLE.fix)
    };
    altered_fixed_fields(change).iter().map(finding).collect()
}

fn has_large_integer(value: &Value) -> bool {
    match value {
        Value::Int(number) => number.unsigned_abs() > LARGEST_EXACT_INTEGER,
        Value::List(items) => items.iter().any(has_large_integer),
        Value::Map(map) => map.values().any(has_large_integer),
        _ => false,
    }
}

fn large_integers(object: &Object, value: &Value, path: &mut FieldPath, findings: &mut Vec<Finding>) {
    if let Value::Int(number) = value
        && number.unsigned_abs() > LARGEST_EXACT_INTEGER
    {
        let message = format!("Akuity would round {number} to {:.0}", *number as f64);
        findings.push(
            object
                .finding(&rules::platform::NUMBER, &*path, message)
                .help(format!("write it as a string: \"{number}\"")),
        );
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (Step::Index(index), item));
    let fields = value.entries().map(|(key, field)| (Step::Key(key.clone()), field));
    for (step, child) in items.chain(fields) {
        path.push(step);
        large_integers(object, child, path, findings);
        path.pop();
    }
}

/// A value that the instance has anyway, as in an export, does no harm.
fn ignored_settings(object: &Object, live: Option<&Object>) -> Vec<Finding> {
    let fields: Vec<FieldPath> = match (object.kind(), object.name()) {
        (Kind::ConfigMap, "argocd-cm") => settings::PLATFORM_KEYS.map(|key| FieldPath::from("data").key(key)).into(),
        (Kind::Cluster, _) if ["", "auto"].contains(&object.spec()["data"]["size"].text()) => {
            vec!["spec.data.maintenanceMode".into()]
        }
        (Kind::Cluster, _) => vec!["spec.data.maintenanceMode".into(), "spec.data.autoscalerConfig".into()],
        _ => Vec::new(),
    };
    let is_wish = |field: &&FieldPath| {
        let (wanted, actual) = (object.value().at(field), live.and_then(|live| live.value().at(field)));
        wanted.is_some_and(|wanted| !wanted.is_empty() && wanted != actual.unwrap_or(&Value::Bool(false)))
    };
    let finding = |field: &FieldPath| {
        object
            .finding(&rules::platform::IGNORED, field, format!("an apply to Akuity does not set {field}"))
            .help(rules::platform::IGNORED.fix)
    };
    fields.iter().filter(is_wish).map(finding).collect()
}

fn dropped_keys(declared: &Object, old: &Object) -> Option<Finding> {
    let (old, new) = (normal::form(old, Platform::Akuity), declared.value());
    let new = settings::split(new, &new["data"]);
    let dropped: Vec<_> = old["data"]
        .entries()
        .filter(|(key, text)| !settings::DEFAULTS.contains(&(key, text.text())))
        .map(|(key, _)| key)
        .filter(|key| !new.contains_key(*key))
        .collect();
    Some(stays(declared, "data", &dropped)?.help(rules::platform::KEY_STAYS.fix))
}

fn dropped_fields(declared: &Object, old: &Object) -> Option<Finding> {
    fn collect([old, new, default]: [&Value; 3], path: &FieldPath, dropped: &mut Vec<FieldPath>) {
        for (key, field) in old.entries().filter(|(key, _)| !FILLED_IN.contains(&key.as_str())) {
            let (new, default) = (&new[key.as_str()], &default[key.as_str()]);
            if field.as_map().is_some() && !REPLACED_WHOLE.contains(&key.as_str()) {
                collect([field, new, default], &path.key(key), dropped);
            } else if new.is_null() && field != default {
                dropped.push(path.key(key));
            }
        }
    }
    let (mut old, mut dropped) = (normal::form(old, Platform::Akuity), Vec::new());
    old.remove(&["metadata", "namespace"]);
    let defaults = value!({"spec": normal::akuity::instance_defaults()});
    collect([&old, declared.value(), &defaults], &FieldPath::root(), &mut dropped);
    Some(stays(declared, "", &dropped)?.help("to clear it, write `[]`, `{}`, `\"\"` or `false`"))
}

fn stays(declared: &Object, field: &str, dropped: &[impl Display]) -> Option<Finding> {
    let message = format!("dropping {} from the file does not remove it from the instance", some_of(dropped, 5));
    (!dropped.is_empty()).then(|| declared.finding(&rules::platform::KEY_STAYS, field, message))
}
