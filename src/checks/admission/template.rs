//! Verdicts on the template of an ApplicationSet that cannot be expanded offline.

use crate::admission::{Doubt, Effect, Failure, Request, Unsure, Verdict};
use crate::appset::is_unresolved;
use crate::cel::{Access, FieldUse, Segment};
use crate::model::Object;
use crate::policy::Site;
use crate::value::Value;

/// Turns each failure that may be due to a tag into a doubt. The others hold for all that the set generates.
pub fn doubt_tags(verdict: &mut Verdict, request: &Request, set: &Object) {
    let is_patched = !set.spec()["templatePatch"].text().is_empty();
    for failure in verdict.failures.extract_if(.., |failure| is_patched || rests_on_tag(failure, request)) {
        if failure.effect == Effect::Deny {
            verdict.unsure.push(Unsure {
                policy: failure.policy,
                doubt: Doubt::Generator,
                effect: Effect::Deny,
                cause: None,
            });
        }
    }
}

fn rests_on_tag(Failure { policy, binding, cause, .. }: &Failure, request: &Request) -> bool {
    let (compiled, metadata) = (&policy.compiled, &request.object["metadata"]);
    let matchers = [&policy.matcher, &binding.matcher];
    let name_matters = matchers.iter().any(|matcher| matcher.has_names());
    if has_tag(&metadata["labels"]) && matchers.iter().any(|matcher| matcher.has_object_selector()) {
        return true;
    }
    let mut deciding = compiled
        .programs()
        .filter(|(site, _)| matches!(site, Site::Condition(_) | Site::Variable(_)) || Some(*site) == cause.site);
    deciding.any(|(_, program)| {
        let fields = program.references(&compiled.variables).fields;
        // Only the end of a chain of selections is used as a value. A whole `spec` is only ever compared with the old one.
        let goes_on = |field: &FieldUse| {
            fields.iter().any(|next| {
                next.path.starts_with(&field.path) && (field.span.end..field.span.end + 3).contains(&next.span.start)
            })
        };
        let mut values =
            fields.iter().filter(|field| field.access != Access::Presence && field.path.len() > 1 && !goes_on(field));
        values.any(|field| has_tag_at(&request.object, &field.path))
            || (has_tag(&metadata["name"]) && (name_matters || program.source().contains("request.name")))
    })
}

fn has_tag(value: &Value) -> bool {
    value.any_string(&is_unresolved) || value.entries().any(|(key, _)| is_unresolved(key))
}

fn has_tag_at(value: &Value, path: &[Segment]) -> bool {
    match path.split_first() {
        Some((Segment::Key(key), rest)) => has_tag_at(&value[key.as_str()], rest),
        Some((Segment::Any, rest)) => {
            value.items().iter().chain(value.entries().map(|(_, item)| item)).any(|item| has_tag_at(item, rest))
        }
        None => has_tag(value),
    }
}
