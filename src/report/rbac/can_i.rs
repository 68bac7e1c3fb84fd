//! The answer of `rbac can-i`, with its reasons.

use indexmap::IndexSet;

use super::write_path;
use crate::base::wording::some_of;
use crate::kubernetes::rbac::{Access, Action, Grant};
use crate::report::Text;
use crate::report::text::{GREEN, RED};

const MOST_NEAR_MISSES: usize = 3;

pub fn write_yes(text: &mut Text, access: &Access, action: &Action, grants: &[&Grant]) {
    text.styled(GREEN.bold(), "yes").newline().line(format!("{} may {action}", access.identity));
    if access.identity.is_master() {
        text.line("  The API server lets the group system:masters do anything, without asking RBAC.");
    }
    for grant in grants {
        write_path(text.newline(), "  ", grant);
    }
}

pub fn write_no(text: &mut Text, access: &Access, action: &Action, is_complete: bool) {
    text.styled(RED.bold(), "no").newline().line(format!("{} may not {action}", access.identity));
    let near_misses = access.near_misses(action);
    for (obstacle, grant) in near_misses.iter().take(MOST_NEAR_MISSES) {
        write_path(text.newline().line(format!("  This comes close, but {obstacle}:")), "  ", grant);
    }
    if near_misses.is_empty() {
        let roles: IndexSet<String> = access.own_grants().map(|grant| grant.binding.role.to_string()).collect();
        match some_of(roles, 5) {
            roles if roles.is_empty() && is_complete => text.line("  It holds no role but those that everyone has."),
            roles if roles.is_empty() => text.line("  The input gives it no role. Its cluster may: see --target kube."),
            roles => text.line(format!("  No rule of {roles} comes close.")),
        };
    }
}
