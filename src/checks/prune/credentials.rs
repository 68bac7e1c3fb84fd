//! Which Secret Argo CD uses to reach a repository.

use std::collections::HashMap;

use crate::argocd::application::spec;
use crate::argocd::repo_url::normalize;
use crate::base::secret::mask_urls;
use crate::base::value::Value;
use crate::model::{Category, Kind, Object, State};

/// A repository Secret with none of these takes its login from a credential template.
const LOGIN_KEYS: [&str; 9] = [
    "username",
    "password",
    "bearerToken",
    "sshPrivateKey",
    "tlsClientCertData",
    "githubAppPrivateKey",
    "gcpServiceAccountKey",
    "useAzureWorkloadIdentity",
    "azureServicePrincipalClientSecret",
];

/// A Secret with no other keys only lists a public repository.
const LISTING_KEYS: [&str; 4] = ["url", "name", "type", "project"];

/// One use of a repository.
pub struct Repository<'a> {
    url: String,
    project: &'a str,
    is_written: bool,
}

impl<'a> Repository<'a> {
    /// The repository of a source or a git generator, for the project of an Application's `spec`.
    pub fn read(source: &Value, spec: &'a Value) -> Self {
        Self { url: comparable(source["repoURL"].text()), project: spec["project"].text(), is_written: false }
    }
}

/// The repositories that an Application reads, and the one that its hydrator pushes to.
pub fn repositories(spec: &Value) -> Vec<Repository<'_>> {
    let sources = spec::sources(spec);
    let hydrated = sources.last().filter(|_| !spec["sourceHydrator"].is_null());
    let written = hydrated.map(|(_, source)| Repository { is_written: true, ..Repository::read(source, spec) });
    sources.iter().map(|(_, source)| Repository::read(source, spec)).chain(written).collect()
}

/// The repository Secrets and credential templates of a state, by type and URL.
pub struct Credentials<'a>(HashMap<&'a str, HashMap<String, Vec<&'a Object>>>);

impl<'a> Credentials<'a> {
    pub fn new(state: &'a State) -> Self {
        let mut by_type: HashMap<_, HashMap<_, Vec<_>>> = HashMap::new();
        for secret in state.of_kind(Kind::Secret).filter(|secret| secret.category() == Category::RepoCredentials) {
            let url = comparable(&secret.secret_entry("url").unwrap_or_default());
            by_type.entry(secret.secret_type()).or_default().entry(url).or_default().push(secret);
        }
        Self(by_type)
    }

    /// The Secrets that serve a repository now, and for which `after` has no replacement.
    pub fn lost_in(&self, after: &Self, repository: &Repository) -> impl Iterator<Item = &'a Object> + use<'a> {
        let has_settings = |secret: &&Object| keys(secret).any(|key| !LISTING_KEYS.contains(&key));
        let is_unknown = after.secret(repository).is_none() && after.template(repository).is_none();
        let settings = self.secret(repository).filter(|secret| is_unknown && has_settings(secret));
        self.login(repository).filter(|_| after.login(repository).is_none()).into_iter().chain(settings)
    }

    fn login(&self, repository: &Repository) -> Option<&'a Object> {
        let own = self.secret(repository).filter(|secret| keys(secret).any(|key| LOGIN_KEYS.contains(&key)));
        own.or_else(|| self.template(repository))
    }

    /// The Secret that is scoped to the project, or else one that is scoped to none.
    fn secret(&self, repository: &Repository) -> Option<&'a Object> {
        let secret_type = if repository.is_written { "repository-write" } else { "repository" };
        let secrets = self.0.get(secret_type)?.get(&repository.url)?;
        let scoped_to =
            |project| secrets.iter().find(|secret| secret.secret_entry("project").unwrap_or_default() == project);
        scoped_to(repository.project).or_else(|| scoped_to("")).copied()
    }

    /// The template with the longest URL that starts the repository's.
    fn template(&self, repository: &Repository) -> Option<&'a Object> {
        let templates = self.0.get(if repository.is_written { "repo-write-creds" } else { "repo-creds" })?;
        let mut prefixes = (1..=repository.url.len()).rev().filter_map(|end| repository.url.get(..end));
        prefixes.find_map(|prefix| templates.get(prefix)?.first().copied())
    }
}

/// A Secret's URL is known only with its credentials masked.
fn comparable(url: &str) -> String {
    normalize(&mask_urls(url))
}

fn keys(secret: &Object) -> impl Iterator<Item = &str> {
    ["data", "stringData"].into_iter().flat_map(|field| secret.value()[field].entries()).map(|(key, _)| key.as_str())
}
