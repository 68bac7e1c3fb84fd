//! What an Application deploys, as far as `--rendered` and `--repo` show it.

mod checkout;
mod directory;
mod scopes;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{bail, ensure};

pub use checkout::Checkout;
pub use scopes::Scopes;

use crate::argocd::application::spec::{self, Slot};
use crate::argocd::project::ResourceKind;
use crate::argocd::repo_url::normalize;
use crate::base::rules;
use crate::base::value::{FieldPath, Value, value};
use crate::input::{self, Purpose, Sources};
use crate::model::{Object, Scope};
use directory::Reading;

/// The manifests of one Application.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Those that a sync applies. Read their namespaces with [`stated_namespace`].
    pub objects: Vec<Object>,
    /// Whether it deploys nothing else.
    pub is_complete: bool,
    /// Each source that is in a checkout and cannot be read, and why.
    pub failures: Vec<(FieldPath, String)>,
}

#[derive(Default)]
pub struct Deployments {
    /// By `NAME` or `NAMESPACE/NAME`.
    rendered: BTreeMap<String, Vec<Object>>,
    /// By the normal form of the URL.
    checkouts: HashMap<String, Checkout>,
    directories: Mutex<HashMap<String, Arc<Reading>>>,
}

impl Deployments {
    /// From `--rendered APP=PATH` and `--repo URL=DIR`.
    pub fn load(rendered: &[(String, PathBuf)], repos: &[(String, PathBuf)]) -> anyhow::Result<Self> {
        let mut deployments = Self::default();
        for (name, path) in rendered {
            deployments.rendered.entry(name.clone()).or_default().extend(read_rendered(name, path)?);
        }
        for (url, directory) in repos {
            ensure!(directory.is_dir(), "--repo names {}, which is not a directory", directory.display());
            let earlier = deployments.checkouts.insert(repository_key(url), Checkout::new(directory));
            ensure!(earlier.is_none(), "--repo names one repository twice; keep one checkout of it");
        }
        Ok(deployments)
    }

    pub fn shows_any(&self) -> bool {
        !self.rendered.is_empty() || self.has_checkouts()
    }

    pub fn has_checkouts(&self) -> bool {
        !self.checkouts.is_empty()
    }

    pub fn checkout(&self, url: &str) -> Option<&Checkout> {
        if self.checkouts.is_empty() { None } else { self.checkouts.get(&repository_key(url)) }
    }

    /// What `--rendered` calls each Application, and its manifests.
    pub fn rendered(&self) -> impl Iterator<Item = (&str, &[Object])> {
        self.rendered.iter().map(|(name, objects)| (name.as_str(), &objects[..]))
    }

    pub fn contents(&self, application: &Object, scope: &Scope) -> Contents {
        if !self.shows_any() {
            return Contents::default();
        }
        let qualified = format!("{}/{}", application.namespace(), application.name());
        if let Some(objects) = self.rendered.get(&qualified).or_else(|| self.rendered.get(application.name())) {
            let synced = objects.iter().filter(|object| is_synced(object)).cloned().collect();
            // An empty file is what a failed `helm template` leaves behind.
            return Contents { objects: synced, is_complete: !objects.is_empty(), failures: Vec::new() };
        }
        let mut contents = Contents { is_complete: true, ..Contents::default() };
        for (slot, source) in spec::sources(application.spec()) {
            let has = |key| !source[key].text().is_empty();
            if has("ref") && !has("path") && !has("chart") {
                continue;
            }
            let is_plain = matches!(slot, Slot::Only | Slot::Listed(_))
                && has("path")
                && !has("chart")
                && spec::tools(slot, source).iter().all(|(tool, _)| *tool == "directory");
            let Some(checkout) = self.checkout(source["repoURL"].text()).filter(|_| is_plain) else {
                contents.is_complete = false;
                continue;
            };
            let key = ["repoURL", "path", "directory"].map(|key| source[key].to_json()).concat();
            let known = self.directories.lock().ok().and_then(|known| known.get(&key).cloned());
            let reading = known.unwrap_or_else(|| Arc::new(directory::read(checkout, source, scope)));
            contents.objects.extend(reading.objects.iter().filter(|object| is_synced(object)).cloned());
            contents.is_complete &= reading.is_complete;
            contents.failures.extend(reading.failure.clone().map(|reason| (slot.field().key("path"), reason)));
            if let Ok(mut known) = self.directories.lock() {
                known.insert(key, reading);
            }
        }
        contents
    }
}

fn read_rendered(name: &str, path: &Path) -> anyhow::Result<Vec<Object>> {
    if let Some(file) = directory::TOOL_FILES.iter().find(|file| path.join(file).is_file()) {
        let path = path.display();
        bail!(
            "--rendered {name} names {path}, which holds {file}; pass the output of `helm template` or `kustomize build`"
        );
    }
    // With no namespace of its own, objects that land in different places are never taken for one.
    let input = input::read(
        &Sources { paths: vec![path.to_owned()], ..Sources::default() },
        &Scope::kube(""),
        Purpose::Context,
    );
    // A plugin may fill in a Secret's `data` later.
    if let Some(finding) =
        input.findings.iter().find(|finding| finding.is_unreadable() && *finding.rule != rules::input::BASE64)
    {
        let place =
            finding.location.as_ref().filter(|_| *finding.rule != rules::input::IO).map(|place| format!("{place}: "));
        bail!("--rendered {name}: {}{}", place.unwrap_or_default(), finding.message);
    }
    Ok(input.others.iter().chain(input.state.iter()).cloned().collect())
}

/// Stand-ins for what a live Application's status says that it deploys, one for each that a gate can tell apart.
pub fn from_status(application: &Object, scope: &Scope) -> Vec<Object> {
    let mut seen = HashSet::new();
    let resources = application.value()["status"]["resources"].items().iter();
    let resources =
        resources.filter(|resource| resource["requiresPruning"].as_bool() != Some(true)).filter(|resource| {
            let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"].map(|key| resource[key].text());
            seen.insert((group, kind, namespace, namespace.is_empty().then_some(name)))
        });
    let stand_in = |resource: &Value| {
        let version = format!("{}/{}", resource["group"].text(), resource["version"].text());
        let metadata = value!({"name": resource["name"], "namespace": resource["namespace"]});
        let manifest =
            value!({"apiVersion": version.trim_start_matches('/'), "kind": resource["kind"], "metadata": metadata});
        Object::new(manifest, scope, None)
    };
    resources.map(stand_in).collect()
}

/// Empty where the Application's destination decides.
pub fn stated_namespace(object: &Object) -> &str {
    object.metadata()["namespace"].text()
}

pub fn kind_of(object: &Object) -> ResourceKind {
    ResourceKind::new(object.group(), object.kind_name())
}

/// Both ways to write a repository's address, over HTTPS and over SSH, name the same checkout.
fn repository_key(url: &str) -> String {
    let normal = normalize(url.trim().trim_end_matches('/'));
    let address = normal.split_once("://").map_or(normal.as_str(), |(_, address)| address);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    if normal.is_empty() {
        url.to_owned()
    } else {
        format!("{}/{path}", authority.rsplit('@').next().unwrap_or(authority))
    }
}

/// Helm's tests, and hooks that run on deletion or never, are no part of a sync.
fn is_synced(object: &Object) -> bool {
    let runs = |hooks: &str, phases: &[&str]| hooks.split(',').any(|hook| phases.contains(&hook.trim()));
    match (object.annotation("argocd.argoproj.io/hook"), object.annotation("helm.sh/hook")) {
        (Some(hooks), _) => runs(hooks, &["PreSync", "Sync", "PostSync", "SyncFail"]),
        (None, Some(hooks)) => {
            runs(hooks, &["crd-install", "pre-install", "pre-upgrade", "post-install", "post-upgrade"])
        }
        (None, None) => true,
    }
}
