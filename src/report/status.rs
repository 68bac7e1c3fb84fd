//! The result of `argoplan status`: the failing Applications, grouped by root cause.

use crate::argocd::application::Application;
use crate::base::diagnostic::Cause;
use crate::base::secret::mask_urls;
use crate::base::value::{Value, value};
use crate::base::wording::count;
use crate::model::{Kind, Object, State};
use crate::report::Report;

const ROWS_PER_CAUSE: usize = 20;
const MOST_ROWS: usize = 100;

/// `applications` are those of `state` that have a status, each with its root cause if it is failing.
pub fn write(applications: &[(&Object, Option<Cause>)], state: &State, mut report: Report) -> Report {
    let mut failing: Vec<_> = applications.iter().filter(|(_, cause)| cause.is_some()).collect();
    failing.sort_by_key(|(_, cause)| cause);
    if !failing.is_empty() {
        let is_spread = failing.iter().any(|(application, _)| application.namespace() != failing[0].0.namespace());
        let row = |application: &Object, cause| match row(application, cause) {
            [name, sync, health, title] if is_spread => {
                [format!("{}/{name}", application.namespace()), sync, health, title]
            }
            cells => cells,
        };
        let by_cause = failing.chunk_by(|left, right| left.1 == right.1);
        let shown = by_cause.flat_map(|same| same.iter().take(ROWS_PER_CAUSE)).take(MOST_ROWS);
        let rows: Vec<Vec<String>> = shown.map(|(application, cause)| row(application, cause).into()).collect();
        report.text.table(&["APPLICATION", "SYNC", "HEALTH", "ROOT CAUSE"], &rows);
        if failing.len() > rows.len() {
            report.text.line(format!("and {} more (-o json lists them all)", failing.len() - rows.len()));
        }
        report.text.newline();
    }
    report.summary = match applications.len() {
        0 if state.of_kind(Kind::Application).next().is_none() => "There are no Applications.".into(),
        0 => "No Application has a status.".into(),
        known => format!("{} of {} failing.", failing.len(), count(known, "Application")),
    };
    let entries = applications.iter().map(|(application, cause)| {
        let [name, sync, health, title] = row(application, cause);
        let cause = cause.as_ref().map(|_| title);
        value!({"namespace": application.namespace(), "name": name, "sync": sync, "health": health, "cause": cause})
    });
    report.with_json("applications", entries.collect::<Value>())
}

fn row(application: &Object, cause: &Option<Cause>) -> [String; 4] {
    let status = Application::of(application).status();
    let [sync, health] =
        [status.sync().status(), status.health().status()].map(|word| word.unwrap_or("Unknown").into());
    let title = cause.as_ref().map_or("", |cause| &cause.title);
    [application.name().to_owned(), sync, health, mask_urls(title).into_owned()]
}
