//! Reads kustomizations and configs. Each distinct kustomization is parsed once in a run.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::fields::Document;
use crate::base::rules;
use crate::base::value::Value;
use crate::input::without_literals;
use crate::lang::yaml;
use crate::repos::{Blob, Digest, Obstacle, Why};

static KUSTOMIZATIONS: LazyLock<Mutex<HashMap<Digest, Arc<Document>>>> = LazyLock::new(Mutex::default);

/// Kustomize reads only the first document. `name` is the file's name in findings.
pub fn kustomization(name: impl FnOnce() -> String, blob: &Blob) -> Result<Arc<Document>, Obstacle> {
    let known = || KUSTOMIZATIONS.lock().unwrap_or_else(PoisonError::into_inner);
    let digest = blob.digest();
    if let Some(document) = known().get(&digest) {
        return Ok(document.clone());
    }
    let first = yaml::read(&name(), None, blob.bytes.clone()).into_iter().next();
    let value = first.map(|first| value_of(&first, "the kustomization")).transpose()?;
    let document = Arc::new(Document::kustomization(value.unwrap_or_default()));
    known().insert(digest, document.clone());
    Ok(document)
}

/// A document that argoplan cannot read never reaches Kustomize, which might find a reference in it.
pub fn value_of(document: &yaml::Document, what: &str) -> Result<Value, Obstacle> {
    let value = document.value.clone().or_else(|| document.origin.value_for_kubectl());
    let Some(finding) = document.findings.iter().find(|finding| value.is_none() && finding.is_unreadable()) else {
        return Ok(value.unwrap_or_default());
    };
    // Unlike kubectl, Kustomize takes text after `---`.
    let is_separator = document.origin.text()[document.origin.document_range()].starts_with("---");
    let obstacle = if is_separator || finding.rule.id == rules::yaml::LIMIT.id {
        Obstacle::unseen(Why::Limit, format!("argoplan cannot read {what}: {}", finding.message))
    } else {
        Obstacle::failed(format!("{what} is not valid YAML: {}", finding.message))
    };
    let location = finding.location.clone().map(|location| without_literals(location, &document.origin));
    Err(obstacle.at(location).help(finding.help.clone().unwrap_or_default()))
}

/// The items of a `List` at any depth, or else the value itself.
pub fn without_lists(value: Value) -> Vec<Value> {
    match value.get("items") {
        Some(items) if value["kind"].text().ends_with("List") => {
            items.items().iter().cloned().flat_map(without_lists).collect()
        }
        _ => vec![value],
    }
}
