//! A cluster that the controller cannot read. Argo CD words that in three ways for each of the cluster's Applications.

use std::sync::LazyLock;

use regex::Regex;

use super::errors::{Reported, Stage};
use super::instance::LiveInstance;
use super::reason::reason;
use super::symptom::{Failure, Symptom};
use crate::base::diagnostic::Layer;
use crate::base::wording::pattern;
use crate::model::Object;

/// One symptom, with one cause for the whole cluster, whichever kind the cache happened to fail on.
pub fn failure(errors: &[Reported], application: &Object, instance: &LiveInstance) -> Option<Symptom> {
    static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
        let layers = r#"failed to sync cluster \S+|failed to get (?:server version|api resources)|failed to list resources|failed to load initial state of resource \S+"#;
        pattern(&format!(
            r#"(?s)^.*(?:error synchronizing cache state ?|failed to get cluster info for "[^"]*"): (?:(?:{layers}): )*(.*)"#
        ))
    });
    static SERVER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"failed to get cluster info for "([^"]*)""#));
    let current = || errors.iter().filter(|error| error.stage == Stage::Comparison);
    let (error, found) = current().find_map(|error| Some((error, WRAPPED.captures(error.text)?)))?;
    let named = current().find_map(|error| SERVER.captures(error.text));
    let cluster = named.map_or_else(|| instance.cluster_label(application), |named| named[1].to_owned());
    let text = reason(&found[1]);
    let says = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let (title, help) = if says(&[" is forbidden"]) {
        (
            format!("Argo CD's cache of cluster {cluster} cannot start, because its account may not list every kind"),
            "grant list and watch, or set `resource.respectRBAC` or `resource.exclusions` in argocd-cm; Argo CD names only the first kind, and `argoplan rbac watches` lists them all",
        )
    } else if says(&["credentials", "Unauthorized", "x509"]) {
        (
            format!("Argo CD cannot log in to cluster {cluster}"),
            "renew the token or the certificates in the cluster's Secret",
        )
    } else if says(&["dial tcp", "imeout", "deadline exceeded", "EOF", "connection re"]) {
        (
            format!("Argo CD cannot reach cluster {cluster}"),
            "check that the cluster is up, and that the controller can reach its address",
        )
    } else {
        (
            format!("Argo CD's cache of cluster {cluster} cannot start"),
            "fix the API that fails, or leave its kind out with `resource.exclusions` in argocd-cm",
        )
    };
    let message = format!("cannot read cluster {cluster}: {text}");
    Some(Symptom::new(Failure::Other, error.field.clone(), message).cause(Layer::Cache, title).help(help))
}
