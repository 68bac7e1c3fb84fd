//! The table of `rbac watches`.

use super::identity_json;
use crate::argocd::cache::watches::{Mode, Watch, WatchState};
use crate::base::value::{Value, value};
use crate::base::wording::{count, some_of};
use crate::checks::rbac::watches::WatchPrediction;
use crate::report::Report;

/// `is_complete` says whether the kinds were read from a cluster.
pub fn write(prediction: &WatchPrediction, is_complete: bool, mut report: Report) -> Report {
    let row = |watch: &Watch| {
        let outcomes = Mode::ALL.map(|mode| watch.outcome(mode).name().to_owned());
        [watch.resource.qualified_kind()].into_iter().chain(outcomes).chain([watch.reason()]).collect()
    };
    let scope = match prediction.cache.namespaces.as_slice() {
        [] => String::new(),
        namespaces => format!(", in {}", some_of(namespaces, 5)),
    };
    report.text.line(format!("{} on {}{scope}", prediction.identity, prediction.server)).newline();
    report
        .text
        .table(&["KIND", "OFF", "NORMAL", "STRICT", "WHY"], &prediction.watches.iter().map(row).collect::<Vec<_>>())
        .newline();
    if !is_complete {
        report
            .text
            .line("The table has the built-in kinds and the CRDs in the input. A cluster may have more CRDs.")
            .newline();
    }
    report.summary = summary(prediction);
    report
        .with_json("identity", identity_json(&prediction.identity))
        .with_json("server", prediction.server.clone())
        .with_json("respectRBAC", value!(prediction.mode.map(Mode::name)))
        .with_json("kinds", prediction.watches.iter().map(watch_json).collect::<Value>())
}

fn summary(prediction: &WatchPrediction) -> String {
    let Some(mode) = prediction.mode else {
        return "respectRBAC is invalid, so no kind is watched. The table shows each valid value.".to_owned();
    };
    let mut outcomes: Vec<WatchState> = prediction.watches.iter().map(|watch| watch.outcome(mode)).collect();
    outcomes.sort_unstable();
    let tally: Vec<String> =
        outcomes.chunk_by(PartialEq::eq).map(|same| format!("{} {}", same.len(), same[0].name())).collect();
    format!("{} with respectRBAC {}: {}.", count(outcomes.len(), "kind"), mode.name(), tally.join(", "))
}

fn watch_json(watch: &Watch) -> Value {
    let resource = watch.resource;
    let mut json = value!({"group": resource.group(), "kind": resource.kind(), "resource": resource.plural, "namespaced": resource.namespaced});
    Mode::ALL.into_iter().for_each(|mode| json.set(&[mode.name()], watch.outcome(mode).name()));
    json.set(&["reason"], value!(Some(watch.reason()).filter(|reason| !reason.is_empty())));
    json
}
