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
        write_path(text.newline().line(format!("  This rule is similar, but {obstacle}:")), "  ", grant);
    }
    if near_misses.is_empty() {
        let roles: IndexSet<String> = access.own_grants().map(|grant| grant.binding.role.to_string()).collect();
        match some_of(roles, 5) {
            roles if roles.is_empty() && is_complete => {
                text.line("  No role is bound to it, apart from those that every user has.")
            }
            roles if roles.is_empty() => {
                text.line("  No role in the input is bound to it. To read a cluster's bindings, pass --target kube.")
            }
            roles => text.line(format!("  There is no similar rule in {roles}.")),
        };
    }
}
