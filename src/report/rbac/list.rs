//! The permissions that `rbac list` shows.

use super::grant_json;
use crate::base::value::Value;
use crate::base::wording::count;
use crate::kubernetes::rbac::{Access, Grant, PermissionRow, Permissions, describe_scope};
use crate::report::text::{BOLD, DIM};
use crate::report::{Report, Text};

/// Lists the grants that apply in `namespace`, or everywhere. `all` includes those that every user has.
pub fn write(access: &Access, namespace: Option<&str>, all: bool, mut report: Report) -> anyhow::Result<Report> {
    let is_shown = |grant: &&Grant| {
        (all || !grant.is_common()) && namespace.is_none_or(|namespace| grant.binding.covers(namespace))
    };
    let mut grants: Vec<&Grant> = access.grants.iter().filter(is_shown).collect();
    grants.sort_by_key(|grant| grant.namespace());
    let rows = Permissions::of(grants.iter().copied())?.reduced().rows();
    for in_scope in grants.chunk_by(|left, right| left.namespace() == right.namespace()) {
        write_scope(&mut report.text, in_scope);
    }
    let common = if all { "" } else { ", not counting those that every user has" };
    report.summary = format!("{} has {}{common}.", access.identity, count(grants.len(), "rule"));
    Ok(report
        .with_json("permissions", rows_json(&rows))
        .with_json("grants", grants.into_iter().map(grant_json).collect::<Value>()))
}

/// Writes each path from a binding to a role once, followed by that role's rules.
fn write_scope(text: &mut Text, grants: &[&Grant]) {
    let is_same_path = |left: &&Grant, right: &&Grant| {
        std::ptr::eq(left.binding, right.binding) && std::ptr::eq(left.role, right.role)
    };
    for (position, path) in grants.chunk_by(is_same_path).enumerate() {
        let Some(first) = path.first() else { continue };
        if position == 0 {
            let scope = describe_scope(first.namespace());
            text.styled(BOLD, scope).newline();
        }
        let mut lines = first.lines();
        lines.pop();
        lines.push(format!("  -> {}", first.role.entry));
        lines.iter().for_each(|line| _ = text.push("  ").line(line));
        for grant in path {
            text.push(format!("       {} ", grant.rule)).styled(DIM, format!("({})", grant.rule_place())).newline();
        }
        text.newline();
    }
}

pub fn rows_json(rows: &[PermissionRow]) -> Value {
    rows.iter().map(PermissionRow::to_value).collect()
}
