//! The result of `argoplan status`: the failing Applications and ApplicationSets, grouped by root cause.

use crate::argocd::application::Application;
use crate::base::diagnostic::Cause;
use crate::base::secret::mask_urls;
use crate::base::value::{Value, value};
use crate::base::wording::count;
use crate::checks::sync::Verdicts;
use crate::model::{Kind, Object, State};
use crate::report::{Report, Text};

const ROWS_PER_CAUSE: usize = 20;
const MOST_ROWS: usize = 100;

pub fn write(applications: &Verdicts, sets: &Verdicts, state: &State, mut report: Report) -> Report {
    let failing = table(&mut report.text, &["APPLICATION", "SYNC", "HEALTH", "ROOT CAUSE"], applications);
    let failing_sets = table(&mut report.text, &["APPLICATIONSET", "ROOT CAUSE"], sets);
    report.summary = match applications.len() {
        0 if state.of_kind(Kind::Application).next().is_none() => "There are no Applications.".into(),
        0 => "No Application has a status.".into(),
        known => format!("{failing} of {} failing.", count(known, "Application")),
    };
    if !sets.is_empty() {
        report.summary += &format!(" {failing_sets} of {} failing.", count(sets.len(), "ApplicationSet"));
    }
    let applications = applications.iter().map(|(application, cause)| {
        let ([sync, health], cause) = (states(application), cause.as_ref().map(title));
        value!({"namespace": application.namespace(), "name": application.name(), "sync": sync, "health": health, "cause": cause})
    });
    let sets = sets.iter().map(
        |(set, cause)| value!({"namespace": set.namespace(), "name": set.name(), "cause": cause.as_ref().map(title)}),
    );
    report
        .with_json("applications", applications.collect::<Value>())
        .with_json("applicationSets", sets.collect::<Value>())
}

/// Writes a row for each failing object, and returns their number.
fn table(text: &mut Text, heading: &[&str], verdicts: &Verdicts) -> usize {
    let mut failing: Vec<_> = verdicts.iter().filter_map(|(object, cause)| Some((*object, cause.as_ref()?))).collect();
    failing.sort_by_key(|(_, cause)| *cause);
    let Some((first, _)) = failing.first() else { return 0 };
    let is_spread = failing.iter().any(|(object, _)| object.namespace() != first.namespace());
    let row = |(object, cause): &(&Object, &Cause)| {
        let name = if is_spread { format!("{}/{}", object.namespace(), object.name()) } else { object.name().into() };
        let states = (object.kind() == Kind::Application).then(|| states(object).map(String::from));
        [name].into_iter().chain(states.into_iter().flatten()).chain([title(cause)]).collect()
    };
    let by_cause = failing.chunk_by(|left, right| left.1 == right.1);
    let shown = by_cause.flat_map(|same| same.iter().take(ROWS_PER_CAUSE)).take(MOST_ROWS);
    let rows: Vec<Vec<String>> = shown.map(row).collect();
    text.table(heading, &rows);
    if failing.len() > rows.len() {
        text.line(format!("and {} more (-o json lists them all)", failing.len() - rows.len()));
    }
    text.newline();
    failing.len()
}

/// The sync status and the health.
fn states(application: &Object) -> [&str; 2] {
    let status = Application::of(application).status();
    [status.sync().status(), status.health().status()].map(|word| word.unwrap_or("Unknown"))
}

fn title(cause: &Cause) -> String {
    mask_urls(&cause.title).into_owned()
}
