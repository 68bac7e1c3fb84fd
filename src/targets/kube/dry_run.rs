//! Asks a destination cluster what it would answer to a sync. Every request is a read, or has `dryRun=All`.

use std::collections::{BTreeSet, HashMap};

use anyhow::Context;
use http::Method;

use super::client::{ApiRequest, ApiResponse, Client, JSON, collection_path, escape};
use super::concurrent::concurrently;
use super::error::ApiError;
use crate::base::secret::{Scrubber, Sealed};
use crate::base::value::Value;
use crate::kubernetes::apply::{ApplyMode, reapply};
use crate::kubernetes::schema::Schema;
use crate::lang::kube_version::KubeVersion;
use crate::model::{Catalog, InstanceScope, LAST_APPLIED, Object, split_api_version};

const CONCURRENCY: usize = 8;
/// How often an update is tried while a controller keeps changing the object.
const MAX_ATTEMPTS: usize = 4;
/// The most bytes of a refused value that a message keeps.
const LONGEST_VALUE: usize = 400;
/// Argo CD's field manager, so that the server removes the fields that the manifest no longer has.
const MANAGER: &str = "argocd-controller";

pub struct DryRunner {
    client: Client,
    pub catalog: Catalog,
    /// `None` if they may not be listed.
    pub namespaces: Option<Vec<Object>>,
    pub version: Option<KubeVersion>,
}

pub struct DryRun<'a> {
    /// Its key has its namespace.
    pub object: Object,
    pub schema: &'a Schema,
    pub mode: ApplyMode,
    /// Whether Argo CD tries to update an object that exists.
    pub may_update: bool,
    /// Whether Argo CD deletes the object and creates it again, if it is not updated.
    pub may_recreate: bool,
}

/// No text in it has a secret or an `env` value of the object that was sent, or of the one that is stored.
#[derive(Clone, Debug)]
pub enum DryRunAnswer {
    /// With the server's warnings.
    Accepted(Vec<String>),
    /// With the server's message.
    Refused(String),
    /// The cluster could not be asked, or could not answer.
    Failed(String),
    /// The cluster cannot answer before the rest of the change is synced.
    Premature(&'static str),
}

impl DryRunner {
    pub fn connect(client: Client) -> anyhow::Result<Self> {
        let catalog = client.discover().with_context(|| format!("cannot read the APIs of {}", client.describe()))?;
        let namespaces = client.namespaces(&InstanceScope::kube("")).ok();
        let version = client.version().as_deref().and_then(KubeVersion::parse);
        Ok(Self { client, catalog, namespaces, version })
    }

    /// The answers, in the same order. Each object must be of a kind that the cluster serves.
    pub fn send_all(&self, dry_runs: &[DryRun]) -> Vec<DryRunAnswer> {
        let api_version = |dry_run: &DryRun| dry_run.object.value()["apiVersion"].text().to_owned();
        let used: Vec<String> = dry_runs.iter().map(api_version).collect::<BTreeSet<_>>().into_iter().collect();
        let doubts = concurrently(&used, CONCURRENCY, |api_version| self.may_ignore_dry_run(api_version));
        let doubts: HashMap<&String, Option<String>> = used.iter().zip(doubts).collect();
        concurrently(dry_runs, CONCURRENCY, |dry_run| match &doubts[&api_version(dry_run)] {
            Some(doubt) => DryRunAnswer::Failed(doubt.clone()),
            None => self.answer(dry_run).unwrap_or_else(|failure| DryRunAnswer::Failed(failure.to_string())),
        })
    }

    /// An aggregated API server is free to ignore `dryRun` and write, so only kube-apiserver's own APIs are asked.
    fn may_ignore_dry_run(&self, api_version: &str) -> Option<String> {
        let (group, version) = split_api_version(api_version);
        if group.is_empty() {
            return None;
        }
        let name = format!("{version}.{group}");
        match self.client.get(format!("/apis/apiregistration.k8s.io/v1/apiservices/{}", escape(&name))) {
            Ok(service) if service.as_ref().is_none_or(|service| service["spec"]["service"].is_null()) => None,
            Ok(_) => Some(format!("{api_version} is an aggregated API, which may write in spite of a dry run")),
            Err(failure) => Some(failure.to_string()),
        }
    }

    fn answer(&self, dry_run: &DryRun) -> Result<DryRunAnswer, ApiError> {
        let object = &dry_run.object;
        let unsendable = |reason: String| ApiError::NoResponse(reason);
        let served = self.catalog.find(object.group(), object.kind_name());
        let served = served.ok_or_else(|| unsendable(format!("the cluster does not serve {}", object.kind_name())))?;
        let namespace = if served.namespaced { object.namespace() } else { "" };
        if [namespace, object.name()].iter().any(|part| [".", ".."].contains(part) || part.contains(['/', '%'])) {
            return Err(unsendable(format!("{object} has a name that cannot be part of a URL")));
        }
        let mut manifest = object.reveal().map_err(|error| unsendable(error.to_string()))?;
        manifest.set(&["metadata", "namespace"], namespace);
        let collection = collection_path(manifest["apiVersion"].text(), &served.plural, namespace);
        let path = format!("{collection}/{}", escape(object.name()));

        let response = self.send(dry_run, &manifest, &collection, &path);
        let mut answer = response.map_or_else(answer_to, |response| DryRunAnswer::Accepted(response.warnings));
        let texts = match &mut answer {
            DryRunAnswer::Accepted(warnings) => &mut warnings[..],
            DryRunAnswer::Refused(message) | DryRunAnswer::Failed(message) => std::slice::from_mut(message),
            DryRunAnswer::Premature(_) => &mut [],
        };
        if !texts.is_empty() {
            // A policy or a webhook can quote the stored object, whose secrets no file has.
            let stored = self.client.get(path)?.map(|live| Object::new(live, &InstanceScope::kube(""), None));
            let scrubber = scrubber([object].into_iter().chain(&stored));
            texts.iter_mut().for_each(|text| *text = shortened(scrubber.scrub(text)));
        }
        Ok(answer)
    }

    fn send(&self, dry_run: &DryRun, manifest: &Value, collection: &str, path: &str) -> Result<ApiResponse, ApiError> {
        let updated = dry_run.may_update.then(|| self.update(dry_run, manifest, path)).flatten();
        match updated {
            Some(Err(failure)) if dry_run.may_recreate && failure.code() == Some(422) => {}
            Some(answer) => return answer,
            None => {}
        }
        match self.write(Method::POST, collection, JSON, manifest) {
            // Admission and validation come before the server finds the object that Argo CD would delete first.
            Err(failure) if failure.code() == Some(409) => Ok(ApiResponse { body: Vec::new(), warnings: Vec::new() }),
            answer => answer,
        }
    }

    /// `None` if the object does not exist.
    fn update(&self, dry_run: &DryRun, manifest: &Value, path: &str) -> Option<Result<ApiResponse, ApiError>> {
        if dry_run.mode == ApplyMode::ServerSide {
            return Some(self.write(Method::PATCH, path, "application/apply-patch+yaml", manifest));
        }
        let attempt = || {
            let replace = |live: Value| {
                let applied = serde_json::from_str(live["metadata"]["annotations"][LAST_APPLIED].text());
                let mut body = reapply(&live, &applied.unwrap_or_default(), manifest, dry_run.schema, dry_run.mode);
                body.set(&["metadata", "resourceVersion"], live["metadata"]["resourceVersion"].clone());
                self.write(Method::PUT, path, JSON, &body)
            };
            Some(self.client.get(path.to_owned()).transpose()?.and_then(replace))
        };
        let is_conflict =
            |answer: &Option<Result<_, ApiError>>| matches!(answer, Some(Err(it)) if it.code() == Some(409));
        (1..MAX_ATTEMPTS).map(|_| attempt()).find(|answer| !is_conflict(answer)).unwrap_or_else(attempt)
    }

    fn write(&self, method: Method, path: &str, format: &'static str, body: &Value) -> Result<ApiResponse, ApiError> {
        // Unknown fields are reported offline, and only a server-side apply refuses them.
        let option = if method == Method::PATCH { "force=true" } else { "fieldValidation=Ignore" };
        let path = format!("{path}?dryRun=All&fieldManager={MANAGER}&{option}");
        self.client.send(&ApiRequest::with_body(method, path, format, body))
    }
}

fn scrubber<'a>(objects: impl Iterator<Item = &'a Object>) -> Scrubber {
    fn add_env_values(value: &Value, values: &mut Vec<Sealed>) {
        values.extend(value["env"].items().iter().map(|variable| Sealed::new(variable["value"].text().as_bytes())));
        let children = value.entries().map(|(_, field)| field).chain(value.items());
        children.for_each(|child| add_env_values(child, values));
    }
    let mut values = Vec::new();
    for object in objects {
        values.extend(object.hidden_values().cloned());
        add_env_values(object.value(), &mut values);
    }
    Scrubber::new(&values)
}

/// The server quotes a refused Pod template whole, between the field's name and the reason.
fn shortened(message: String) -> String {
    let dump = message.find("Invalid value: {").or_else(|| message.find("Invalid value: core."));
    match dump.zip(message.rfind("}: ")) {
        Some((start, end)) if end > start + LONGEST_VALUE => format!("{}{}", &message[..start], &message[end + 3..]),
        _ => message,
    }
}

/// Tells a refusal of the object from a refusal of argoplan's own account, which is not the one that syncs.
fn answer_to(failure: ApiError) -> DryRunAnswer {
    let is_about_us = |message: &str| {
        ["is forbidden: User \"", "is attempting to grant RBAC", "does not support dry run"]
            .iter()
            .any(|phrase| message.contains(phrase))
    };
    match failure {
        ApiError::Refused { code: 400 | 403 | 404 | 413 | 422, message } if !is_about_us(&message) => {
            DryRunAnswer::Refused(message)
        }
        // A server-side apply reports a manifest that does not fit the schema as an internal error.
        ApiError::Refused { code: 500, message }
            if message.contains("typed patch object") || message.contains("denied the request") =>
        {
            DryRunAnswer::Refused(message)
        }
        other => DryRunAnswer::Failed(other.to_string()),
    }
}
