//! The `$ref/` with which one source reads files of another.

use std::sync::Arc;

use super::Request;
use super::source::{ensure_links_stay_inside, repository};
use crate::argocd::application::Source;
use crate::argocd::repo_url::normalize;
use crate::argocd::view::View;
use crate::base::value::FieldPath;
use crate::base::wording::closest;
use crate::repos::{Checkout, Obstacle};

/// The source that a path such as `$values/prod.yaml` names, and the rest of the path with its `/`.
pub fn find<'a, 'p>(request: &Request<'a>, path: &'p str) -> Option<(Source<'a>, &'p str)> {
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let name = first.strip_prefix('$')?;
    named(request).find(|(known, _)| *known == name).map(|(_, source)| (source, rest))
}

/// Each source that has a `ref`. Argo CD knows them only among two or more sources.
fn named<'a>(request: &Request<'a>) -> impl Iterator<Item = (&'a str, Source<'a>)> + Clone + use<'a> {
    let sources = request.application.listed_sources().iter();
    let count = if request.source.is_listed() && sources.len() > 1 { sources.len() } else { 0 };
    sources.take(count).filter_map(|source| Some((source.ref_name()?, source)))
}

/// The mistakes in references that show without any repository.
pub fn validate(request: &Request) -> Result<(), Obstacle> {
    let names = named(request).map(|(name, _)| name);
    for (index, name) in names.clone().enumerate() {
        if !name.chars().all(|char| char.is_ascii_alphanumeric() || "_-".contains(char)) {
            return Err(
                Obstacle::failed(format!("`{name}` is not a valid `ref`")).help("use letters, digits, `_` and `-`")
            );
        }
        if names.clone().take(index).any(|earlier| earlier == name) {
            return Err(Obstacle::failed(format!("two sources have `ref: {name}`")).help("give each its own name"));
        }
    }
    let mut seen: Vec<Source> = Vec::new();
    for (field, path) in uses(request) {
        let name = path[1..].split('/').next().unwrap_or_default();
        let failed = |message: String, help: &str| Err(Obstacle::failed(message).field(&field).help(help));
        let Some((source, _)) = find(request, path) else {
            let help = closest(name, names.clone()).map(|near| format!("did you mean `${near}`?"));
            let usual = "under `sources`, a leading `$` names another source; add one with that `ref`";
            return failed(format!("no source has `ref: {name}`"), help.as_deref().unwrap_or(usual));
        };
        if source.chart().is_some() {
            return failed(format!("`${name}` is a chart"), "refer to a source in a Git repository");
        }
        if seen.iter().any(|other| is_same_repository(*other, source) && other.revision() != source.revision()) {
            let message = format!("`${name}` and another `ref` name different revisions of one repository");
            return failed(message, "give both the same `targetRevision`");
        }
        seen.push(source);
    }
    Ok(())
}

/// Fails if a reference names another commit of the source's own repository.
pub fn ensure_same_commit(request: &Request, own: &Arc<Checkout>) -> Result<(), Obstacle> {
    for (field, path) in uses(request) {
        let Some((source, _)) = find(request, path) else { continue };
        let is_own = request.source.chart().is_none() && is_same_repository(request.source, source);
        if is_own && checkout(request, source).is_ok_and(|other| other.revision() != own.revision()) {
            let name = source.ref_name().unwrap_or_default();
            let message = format!("`${name}` names another commit of this source's own repository");
            return Err(Obstacle::failed(message).field(field).help("give both sources the same `targetRevision`"));
        }
    }
    Ok(())
}

pub fn checkout(request: &Request, source: Source) -> Result<Arc<Checkout>, Obstacle> {
    let checkout = repository(request, source)?;
    ensure_links_stay_inside(&checkout).map(|()| checkout)
}

/// Each path of the source that must be a reference, with its field.
fn uses<'a>(request: &Request<'a>) -> impl Iterator<Item = (FieldPath, &'a str)> + use<'a> {
    let (is_listed, helm) = (request.source.is_listed(), request.source.helm());
    let files = helm.value_files().iter().chain(helm.file_parameters().iter().map(|parameter| parameter.path()));
    files.filter(move |file| is_listed && file.text().starts_with('$')).map(|file| (from_source(file), file.text()))
}

/// The path of a field of the `helm` block, counted from its source.
pub fn from_source<'a>(field: impl View<'a>) -> FieldPath {
    let helm = FieldPath::from("helm");
    field.field().steps().iter().skip_while(|step| Some(*step) != helm.steps().first()).cloned().collect()
}

fn is_same_repository(left: Source, right: Source) -> bool {
    left.repo_url().map(normalize) == right.repo_url().map(normalize)
}
