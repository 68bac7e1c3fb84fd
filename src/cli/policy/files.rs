//! Carries out a change of one policy on the files that hold it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::source::{WriteOptions, unit_in};
use super::suite::Suite;
use crate::authoring::rewrite::{Fate, Rewrite, path_of, text_of};
use crate::base::files::lock_folders;
use crate::base::value::value;
use crate::base::wording::some_of;
use crate::cli::Context;
use crate::cli::console::Format;
use crate::cli::diff::plan_report;
use crate::input::{Input, is_manifest_name};
use crate::model::{Key, Kind, Object, State};
use crate::report::{Exit, Report, Text};
use crate::workflow::PlanInputs;

/// What only a change of files has.
#[derive(Default)]
pub struct Extras {
    /// The file for a policy that is in none yet.
    pub home: Option<PathBuf>,
    pub new_suite: Option<Suite>,
    pub old_suites: Vec<Object>,
    /// Lines for the user, to follow the write.
    pub remarks: Vec<String>,
}

/// Where a new policy goes: into the one file that is named, or beside most other policies, or into `policies/`.
pub fn home_for(name: &str, paths: &[PathBuf], state: &State) -> PathBuf {
    let is_directory = |path: &&PathBuf| path.is_dir() || (!path.exists() && !is_manifest_name(path));
    let homes: Vec<&Path> = state.of_kind(Kind::Policy).filter_map(|policy| path_of(policy).ok()).collect();
    let Some(root) = paths.iter().find(is_directory) else {
        return commonest(homes).or(paths.first().map(PathBuf::as_path)).unwrap_or(Path::new("")).to_owned();
    };
    let directory = match commonest(homes.iter().filter_map(|home| home.parent())) {
        // Where all policies share a file, the next one belongs there too.
        Some(_) if homes.len() > 1 && homes.iter().all(|home| *home == homes[0]) => return homes[0].to_owned(),
        Some(directory) if directory.starts_with(root) => directory.to_owned(),
        _ if root.file_name().is_some_and(|last| last.to_string_lossy().ends_with("policies")) => root.clone(),
        _ => root.join("policies"),
    };
    directory.join(format!("{name}.yaml"))
}

fn commonest<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Option<&'a Path> {
    let mut tally: BTreeMap<&Path, usize> = BTreeMap::new();
    paths.into_iter().for_each(|path| *tally.entry(path).or_default() += 1);
    tally.into_iter().rev().max_by_key(|(_, number)| *number).map(|(path, _)| path)
}

/// Judges the change as `diff --against` would, shows it, asks, and writes.
pub fn store(
    name: &str,
    mut inputs: PlanInputs,
    files: &Input,
    options: &WriteOptions,
    context: &Context,
) -> anyhow::Result<Report> {
    let report = judge(&inputs, context);
    if report.exit != Exit::Done {
        return Ok(Report { summary: format!("{} Nothing was written.", report.summary), ..report });
    }

    let wanted = inputs.input.state.clone();
    let rewrite = stage(name, &inputs, &options.extras)?;
    let mut remarks = options.extras.remarks.clone();
    remarks.extend(options.extras.new_suite.as_ref().and_then(|suite| suite.remark(&inputs)));
    remarks.extend(kustomize_remarks(&rewrite, files));
    // Once more on the new texts: they are what counts, and findings should point into them.
    for written in rewrite.objects().filter(|object| object.kind().is_admission()) {
        if let Some(wanted) = inputs.input.state.get(written.key()) {
            ensure!(wanted.value() == written.value(), "{written} would not read back as it is; change it by hand");
            inputs.input.state.insert(written);
        }
    }
    let mut report = judge(&inputs, context);
    let fates: Vec<(String, Fate)> = rewrite.fates().map(|(path, fate)| (shown(path), fate)).collect();
    let listed = fates.iter().map(|(path, fate)| value!({"path": path, "action": fate.name()}));
    report = report.with_json("files", listed.collect::<Vec<_>>()).with_json("remarks", value!(remarks));
    let paths = some_of(fates.iter().map(|(path, _)| path), usize::MAX);
    if fates.is_empty() {
        return Ok(report);
    }
    if options.write.dry_run || report.exit != Exit::Done {
        return Ok(Report { summary: format!("{} Nothing was written to {paths}.", report.summary), ..report });
    }

    let prompt = options.asker.optional();
    if context.console.format == Format::Text || prompt.is_some() {
        context.console.show(&mut report);
    }
    if context.console.format == Format::Text {
        report = Report::default();
    }
    if let Some(prompt) = prompt
        && !prompt.confirm(&format!("Write {paths}?"), false)?
    {
        return Ok(Report { exit: Exit::No, summary: "Declined. Nothing was written.".into(), ..report });
    }
    // Another run may have edited the same files, so the edit is made again on what they hold under the lock.
    let locks = lock_folders(rewrite.fates().map(|(path, _)| path))?;
    inputs.input.state = wanted;
    stage(name, &inputs, &options.extras)?.write()?;
    drop(locks);
    for remark in remarks {
        report.text.line(remark);
    }
    let done = [Fate::Created, Fate::Changed, Fate::Removed].into_iter().filter_map(|wanted| {
        let paths = some_of(fates.iter().filter(|(_, fate)| *fate == wanted).map(|(path, _)| path), usize::MAX);
        (!paths.is_empty()).then(|| format!("{} {paths}", wanted.name()))
    });
    let summary = format!("Done: {}.", done.collect::<Vec<_>>().join("; "));
    Ok(Report { summary, receipt: Some(Text::default()), ..report })
}

fn judge(inputs: &PlanInputs, context: &Context) -> Report {
    plan_report(&inputs.pipeline(&context.levels).propose(), inputs)
}

fn stage(name: &str, inputs: &PlanInputs, extras: &Extras) -> anyhow::Result<Rewrite> {
    let (before, wanted) = (&inputs.snapshot.state, &inputs.input.state);
    let mut rewrite = Rewrite::new(&inputs.snapshot.scope);
    let keys: Vec<Key> = wanted.iter().chain(unit_in(before, name)).map(|object| object.key().clone()).collect();
    // A new binding joins the last of the old ones.
    let beside = unit_in(before, name).last().map(path_of).transpose()?;
    let home = extras.home.as_deref().or(beside).unwrap_or(Path::new(""));
    for object in unit_in(wanted, name) {
        match before.get(object.key()) {
            Some(old) if text_of(old) == text_of(object) => {}
            Some(old) => rewrite.replace(old, &text_of(object))?,
            None => rewrite.add(home, &text_of(object), &keys)?,
        }
    }
    for old in unit_in(before, name).filter(|old| !wanted.contains(old.key())).chain(&extras.old_suites) {
        rewrite.remove(old)?;
    }
    if let Some(suite) = &extras.new_suite {
        rewrite.add(&suite.path, &suite.text(inputs), &[])?;
    }
    Ok(rewrite)
}

/// kustomize reads only the files that it is told of.
fn kustomize_remarks(rewrite: &Rewrite, files: &Input) -> Vec<String> {
    let is_kustomization =
        |path: &&PathBuf| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"));
    let remark = |(path, fate): (&Path, Fate)| {
        let governs =
            |kustomization: &&PathBuf| kustomization.parent().is_some_and(|directory| path.starts_with(directory));
        let nearest = files
            .skipped
            .iter()
            .filter(is_kustomization)
            .filter(governs)
            .max_by_key(|path| path.components().count())?;
        match fate {
            _ if shown(path).ends_with(Suite::ENDING) => None,
            Fate::Created => Some(format!("Add {} to the resources of {}.", shown(path), shown(nearest))),
            Fate::Removed => Some(format!("Remove {} from the resources of {}.", shown(path), shown(nearest))),
            Fate::Changed => None,
        }
    };
    rewrite.fates().filter_map(remark).collect()
}

pub fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
