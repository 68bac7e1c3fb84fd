//! `target/too-large`: writes that do not fit in one request to Akuity.

use super::ChangeContext;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::model::{Object, Platform};
use crate::plan::{Basis, Change, normal};

/// gRPC's usual limit on a message.
const LARGEST_REQUEST: usize = 4 << 20;

/// Writes can be split over several requests. A prune cannot, because Akuity deletes every object that is not in it.
pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    if context.after.platform() != Platform::Akuity || context.snapshot.basis != Basis::Server {
        return Vec::new();
    }
    let bytes = |object: &Object| normal::without_server_fields(object).to_json().len();
    let excess = |bytes: usize| {
        let mebibytes = bytes as f64 / f64::from(1 << 20);
        (bytes > LARGEST_REQUEST).then(|| format!("{mebibytes:.1} MiB, over the limit of 4 MiB for a request"))
    };
    let plan = context.plan;
    let writes = plan.changes.iter().filter(|change| change.after.is_some()).filter_map(|Change { object, .. }| {
        Some(object.finding(&rules::target::TOO_LARGE, "", format!("{object} is {}", excess(bytes(object))?)))
    });
    let prunes = plan.pruned.iter().filter_map(|category| {
        let size = excess(plan.after.iter().filter(|object| object.category() == *category).map(bytes).sum())?;
        Some(Finding::new(
            &rules::target::TOO_LARGE,
            format!("a prune must send all remaining {} in one request; they are {size}", category.noun()),
        ))
    });
    writes.chain(prunes).map(|finding| finding.help(rules::target::TOO_LARGE.fix)).collect()
}
