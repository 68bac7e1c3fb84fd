//! Argo CD's validation of an Application's spec, whatever its project. The messages are Argo CD's.

use std::collections::HashSet;

use super::view::{Application, Hydrator, Source};
use crate::argocd::FieldProblem;
use crate::argocd::view::{Cursor, View};

pub fn problems(application: Application) -> Vec<FieldProblem> {
    if let Some(hydrator) = application.hydrator() {
        return hydrator_problems(hydrator);
    }
    let mut problems = Vec::new();
    let mut refs = HashSet::new();
    for source in application.sources() {
        problems.extend(missing_field(source));
        problems.extend(several_tools(source));
        let Some(name) = source.ref_name().filter(|_| source.is_listed()) else { continue };
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) && !name.contains("{{") {
            let message = format!("sources.ref {name} cannot contain any special characters except '_' and '-'");
            problems.push(FieldProblem::new(source.ref_field(), message, "rename the `ref`, here and in `valueFiles`"));
        } else if !refs.insert(name) {
            let message = "invalid sources: multiple sources had the same `ref` key";
            problems.push(FieldProblem::new(source.ref_field(), message, "give each source its own `ref`"));
        }
    }
    // A `ref` that contains a template parameter could turn out to be any name.
    if !refs.iter().any(|name| name.contains("{{")) {
        problems.extend(application.listed_sources().iter().filter_map(|source| unknown_ref(source, &refs)));
    }
    problems
}

fn missing_field(source: Source) -> Option<FieldProblem> {
    let has_content =
        source.path().is_some() || source.chart().is_some() || (source.is_listed() && source.ref_name().is_some());
    if source.repo_url().is_none() || !has_content {
        let message = if source.is_listed() {
            "spec.source.repoURL and either source.path, source.chart, or source.ref are required"
        } else {
            "spec.source.repoURL and either spec.source.path or spec.source.chart are required"
        };
        let help =
            if source.repo_url().is_some() { "add `chart`, or `path` (`.` is the root)" } else { "add `repoURL`" };
        return Some(FieldProblem::new(source.field(), message, help));
    }
    (source.chart().is_some() && source.revision().is_none()).then(|| {
        let message = "spec.source.targetRevision is required if the manifest source is a helm chart";
        FieldProblem::new(source.chart_field(), message, "add the chart's version as `targetRevision`")
    })
}

fn several_tools(source: Source) -> Option<FieldProblem> {
    let (_, second) = source.tools().nth(1)?;
    let names: Vec<String> = source.tools().map(|(tool, _)| format!("{tool:?}")).collect();
    let message = format!("multiple application sources defined: {}", names.join(","));
    Some(FieldProblem::new(second.field(), message, "keep the settings of one tool"))
}

fn unknown_ref(source: Source, refs: &HashSet<&str>) -> Option<FieldProblem> {
    source.helm().value_files().iter().find_map(|file| {
        let name = file.text().strip_prefix('$')?.split('/').next()?;
        (!refs.contains(name) && !name.contains("{{")).then(|| {
            let message = format!("source referenced \"${name}\", which is not one of the available sources");
            FieldProblem::new(file.field(), message, format!("give a source `ref: {name}`, or correct the name"))
        })
    })
}

fn hydrator_problems(hydrator: Hydrator) -> Vec<FieldProblem> {
    let require = |part: Cursor, key: &str, value: Option<&str>| {
        let message = || format!("spec.sourceHydrator.{}.{key} is required", part.key());
        value.is_none().then(|| FieldProblem::new(part.field(), message(), format!("add `{key}`")))
    };
    let (dry, synced) = (hydrator.dry_source(), hydrator.sync_source());
    let problems = [
        require(dry.cursor(), "repoURL", dry.repo_url()),
        require(synced.cursor(), "targetBranch", synced.branch()),
        hydrator.hydrate_to().and_then(|target| require(target.cursor(), "targetBranch", target.branch())),
    ];
    problems.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::argocd::problem::assert_problems;

    #[test]
    fn specs_are_checked_as_argo_cd_checks_them() {
        assert_problems(
            |manifest| problems(Application::new(manifest)),
            &[
                ("source: {repoURL: a}", "either spec.source.path or spec.source.chart"),
                ("source: {repoURL: a, chart: b}", "targetRevision is required"),
                ("source: {repoURL: a, path: b, helm: {releaseName: c}, kustomize: {namePrefix: d}}", "Kustomize,Helm"),
                ("source: {repoURL: a, path: b, helm: {releaseName: c}, directory: {recurse: false}}", ""),
                (
                    "sources: [{repoURL: a, path: b, helm: {releaseName: c}, directory: {recurse: false}}]",
                    "Helm,Directory",
                ),
                ("sources: [{repoURL: a, ref: b}]", ""),
                ("sources: [{repoURL: a, ref: b.c}]", "special characters"),
                ("sources: [{repoURL: a, ref: b}, {repoURL: c, ref: b}]", "same `ref`"),
                ("sourceHydrator: {drySource: {repoURL: a}, syncSource: {}}", "syncSource.targetBranch is required"),
            ],
        );
    }
}
