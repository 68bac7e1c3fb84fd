//! Field paths that the schemas of the matched kinds do not have.

use std::ops::Range;

use super::samples::FieldRead;
use super::shape::Shape;
use super::{dotted, patch, source};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::wording::{closest, some_of};
use crate::kubernetes::admission::Policy;
use crate::kubernetes::policy::ExpressionId;
use crate::kubernetes::schema::{Schemas, Type};
use crate::lang::cel::{Access, Segment};
use crate::model::Kind;

pub struct UnknownField<'a> {
    pub read: &'a FieldRead,
    key: &'a str,
    /// For each matched kind, the schema of the key's parent.
    parents: Vec<(Kind, Shape<'a>)>,
}

/// The first unknown key of each path. A key that one of the matched kinds has is known.
pub fn find<'a>(policy: &Policy, reads: &'a [FieldRead], schemas: &'a Schemas) -> Vec<UnknownField<'a>> {
    let Some(roots) = matched_shapes(policy, schemas) else { return Vec::new() };
    let check = |read: &'a FieldRead| {
        let (Segment::Key(key), above) = read.field.path.split_last()? else { return None };
        let parents: Vec<_> = roots.iter().filter_map(|(kind, root)| Some((*kind, root.descend(above)?.0))).collect();
        // `'x' in list` asks for an item, not for a key.
        let is_fine = |(_, parent): &(Kind, Shape)| {
            parent.field(key).is_some()
                || (parent.kind() == Type::Array
                    && read.field.access == Access::Presence
                    && !is_selection(policy, read))
        };
        (!parents.is_empty() && !parents.iter().any(is_fine)).then_some(UnknownField { read, key, parents })
    };
    // A loop variable can refer to several paths. The key is known if one of them has it.
    let by_selection =
        reads.chunk_by(|left, right| left.expression_id == right.expression_id && left.field.span == right.field.span);
    by_selection.filter_map(|reads| reads.iter().map(check).collect::<Option<Vec<_>>>()?.into_iter().next()).collect()
}

fn is_selection(policy: &Policy, read: &FieldRead) -> bool {
    source(policy, read.expression_id)
        .get(..read.field.span.start)
        .is_some_and(|before| before.trim_end().ends_with(['.', '?']))
}

/// `None` if the policy matches anything whose schema is not known.
pub fn matched_shapes<'a>(policy: &Policy, schemas: &'a Schemas) -> Option<Vec<(Kind, Shape<'a>)>> {
    let mut shapes: Vec<(Kind, Shape)> = Vec::new();
    for rule in policy.object.spec()["matchConstraints"]["resourceRules"].items() {
        for (group, resource) in rule["apiGroups"]
            .strings()
            .flat_map(|group| rule["resources"].strings().map(move |resource| (group, resource)))
        {
            // A subresource such as `serviceaccounts/token` is sent as another kind.
            let (plural, _) = Some(resource.split_once('/').unwrap_or((resource, "")))
                .filter(|(_, sub)| ["", "*", "status"].contains(sub))?;
            let kind = Kind::known().find(|kind| kind.plural() == plural && [kind.group(), "*"].contains(&group))?;
            if shapes.iter().all(|(known, _)| *known != kind) {
                shapes.push((kind, Shape::of(kind, schemas)?));
            }
        }
    }
    Some(shapes)
}

/// One finding for each key of an expression, however often it is read.
pub fn findings(policy: &Policy, unknown: &[UnknownField]) -> Vec<Finding> {
    let is_same = |left: &UnknownField, right: &UnknownField| {
        left.read.expression_id == right.read.expression_id && left.read.field.path == right.read.field.path
    };
    let mut findings = Vec::new();
    for (index, first) in unknown.iter().enumerate() {
        if !unknown[..index].iter().any(|earlier| is_same(earlier, first)) {
            let all: Vec<&FieldRead> =
                unknown.iter().filter(|other| is_same(other, first)).map(|other| other.read).collect();
            findings.push(finding(policy, first, &all));
        }
    }
    findings
}

fn finding(policy: &Policy, UnknownField { read, key, parents }: &UnknownField, all: &[&FieldRead]) -> Finding {
    let kinds = some_of(parents.iter().map(|(kind, _)| format!("{}s", kind.name())), 3);
    let effect = match all.iter().any(|read| read.field.access == Access::Required) && all.len() == 1 {
        true if matches!(read.expression_id, ExpressionId::Message(_)) => {
            "the API server shows `message` instead of `messageExpression`"
        }
        true if policy.ignores_errors => "reading it always fails, and the check is skipped",
        true => "reading it always fails, which denies compliant objects too",
        false => "it always counts as not set",
    };
    let message = format!("{kinds} have no field `{}`, so {effect}", dotted(&read.field.path));
    let finding = policy.object.finding_inside(
        &rules::hazard::UNKNOWN_FIELD,
        &read.expression_id.field(),
        read.field.span.clone(),
        message,
    );
    let names = || parents.iter().flat_map(|(_, parent)| parent.field_names());
    let above = dotted(read.field.path.split_last().map_or(&[], |(_, above)| above));
    let corrected = |meant: &str| {
        let mut text = source(policy, read.expression_id).to_owned();
        let mut spans: Vec<Range<usize>> = all.iter().map(|read| read.field.span.clone()).collect();
        spans.sort_by_key(|span| std::cmp::Reverse(span.start));
        spans.dedup();
        for span in spans {
            if let Some(corrected) = text.get(span.clone()).map(|written| written.replacen(key, meant, 1)) {
                text.replace_range(span, &corrected);
            }
        }
        patch(read.expression_id.parts().2, &text)
    };
    let deeper = parents.iter().find_map(|(_, parent)| below(*parent, key, 3));
    let part = key.trim_matches('_').to_lowercase();
    let longer = || names().find(|name| deeper.is_none() && part.len() > 2 && name.to_lowercase().contains(&part));
    if let Some(meant) = closest(key, names()).or_else(longer) {
        return finding.help(format!("did you mean `{meant}`?")).patch(corrected(meant));
    }
    match deeper {
        _ if parents.iter().all(|(_, parent)| parent.kind() == Type::Array) => {
            finding.help(format!("`{above}` is a list: use `.all(item, item.{key} …)`"))
        }
        Some(path) => {
            let finding =
                finding.help(format!("did you mean `{}`?", format!("{above}.{path}").trim_start_matches('.')));
            if all.iter().all(|read| is_selection(policy, read)) { finding.patch(corrected(&path)) } else { finding }
        }
        None if names().next().is_none() => finding.help(format!("`{above}` has no fields")),
        None => finding.help(format!("the available fields are {}", some_of(names(), 12))),
    }
}

/// The shortest path from `shape` to a field of that name.
fn below(shape: Shape, key: &str, depth: usize) -> Option<String> {
    if shape.field_names().any(|name| name == key) {
        return Some(key.to_owned());
    }
    let deeper = |name| Some(format!("{name}.{}", below(shape.field(name)?, key, depth.checked_sub(1)?)?));
    shape.field_names().filter(|name| *name != "status").filter_map(deeper).min_by_key(|path| path.matches('.').count())
}
