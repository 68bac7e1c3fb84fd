//! The renderer for a plain directory of manifests. It chooses files as Argo CD's repo server does.

use super::Rendering;
use crate::argocd::application::Source;
use crate::lang::go::glob::Glob;
use crate::lang::yaml;
use crate::model::{InstanceScope, Object};
use crate::workloads::checkout::Checkout;

/// A directory with one of these is built by a tool.
pub const TOOL_FILES: [&str; 4] = ["Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"];
const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub fn render(checkout: &Checkout, source: Source, scope: &InstanceScope) -> Rendering {
    try_render(checkout, source, scope).unwrap_or_else(Rendering::Failed)
}

fn try_render(checkout: &Checkout, source: Source, scope: &InstanceScope) -> Result<Rendering, String> {
    let path = source.path().unwrap_or_default();
    if path.contains("{{") {
        return Ok(Rendering::Partial(Vec::new()));
    }
    let prefix = prefix(path).ok_or_else(|| format!("{path}: app path is absolute or outside root"))?;
    let files = checkout.files()?;
    let below =
        files[files.partition_point(|file| *file < prefix)..].iter().map_while(|file| file.strip_prefix(&prefix));
    let below: Vec<&str> = below.collect();
    if below.is_empty() {
        return Err(format!("{path}: app path does not exist"));
    }
    let settings = source.directory();
    let recurses = settings.recurse();
    let [include, exclude] = [settings.include(), settings.exclude()].map(|glob| glob.map(Glob::new));
    let is_explicit = recurses || include.is_some() || exclude.is_some();
    if !is_explicit && below.iter().any(|file| TOOL_FILES.contains(file)) {
        return Ok(Rendering::Partial(Vec::new()));
    }
    let is_chosen = |file: &&str| {
        (recurses || !file.contains('/'))
            && include.as_ref().is_none_or(|glob| glob.matches(file))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(file))
    };
    let (mut objects, mut has_jsonnet) = (Vec::new(), false);
    for file in below.into_iter().filter(is_chosen) {
        match file.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "yaml" | "yml" | "json" => objects.extend(manifests(checkout, &format!("{prefix}{file}"), scope)?),
            "jsonnet" => has_jsonnet = true,
            _ => {}
        }
    }
    Ok(if has_jsonnet { Rendering::Partial(objects) } else { Rendering::Complete(objects) })
}

/// A path as `a/b/`, or as `""` for the root. `None` if it leaves the repository.
fn prefix(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    (!path.starts_with('/')).then(|| parts.iter().flat_map(|part| [part, "/"]).collect())
}

/// Like the repo server, this skips a broken file that does not look like manifests.
fn manifests(checkout: &Checkout, file: &str, scope: &InstanceScope) -> Result<Vec<Object>, String> {
    let bytes = checkout.read(file)?;
    let text = String::from_utf8_lossy(&bytes);
    if text.contains(SKIP_MARKER) {
        return Ok(Vec::new());
    }
    let looks_like_manifests =
        file.ends_with(".json") || ["apiVersion:", "kind:", "metadata:"].iter().all(|word| text.contains(word));
    let path = checkout.path(file);
    let mut objects = Vec::new();
    for document in yaml::read(&path.to_string_lossy(), Some(&path), bytes) {
        let Some(value) = document.value else {
            let reason =
                document.findings.iter().find(|finding| finding.is_unreadable()).filter(|_| looks_like_manifests);
            return reason
                .map_or(Ok(Vec::new()), |finding| Err(format!("{file} is not valid YAML: {}", finding.message)));
        };
        if value["kind"].is_null() && ["apiVersion", "metadata"].iter().all(|key| value.get(key).is_some()) {
            return Err(format!("{file} has a manifest without `kind`"));
        }
        let items = value["items"].as_list().filter(|_| value["kind"].text().ends_with("List"));
        let all = items.unwrap_or(std::slice::from_ref(&value)).iter();
        let manifests = all.filter(|item| item["apiVersion"].as_str().is_some() && item["kind"].as_str().is_some());
        objects.extend(manifests.map(|manifest| Object::new(manifest.clone(), scope, Some(document.origin.clone()))));
    }
    Ok(objects)
}
