//! The renderer for a plain directory of manifests. It chooses files as Argo CD's repo server does.

use super::{Job, Rendered, Rendering, Workspace};
use crate::lang::go::glob::Glob;
use crate::lang::yaml;
use crate::model::{InstanceScope, Object};
use crate::repos::{Checkout, Obstacle, PathKind};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub fn render(job: &Job, workspace: &mut Workspace) -> Rendered {
    let (checkout, settings) = (&job.checkout, job.request.source.directory());
    let directory = checkout.resolve(&job.path).unwrap_or_default();
    let [include, exclude] = [settings.include(), settings.exclude()].map(|glob| glob.map(Glob::new));
    let is_chosen = |path: &&str| {
        let file = path[directory.len()..].trim_start_matches('/');
        (settings.recurse() || !file.contains('/'))
            && [".yaml", ".yml", ".json"].iter().any(|extension| file.ends_with(extension))
            && include.as_ref().is_none_or(|glob| glob.matches(file))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(file))
            && checkout.kind(path) == Some(PathKind::File)
    };
    let files: Vec<&str> = checkout.below(&directory).map(|(path, _)| path).filter(is_chosen).collect();
    files.iter().try_for_each(|file| workspace.add(checkout, "repo", file))?;
    workspace.note(format!("directory {files:?}"));
    job.request.server.once(workspace.fingerprint(), || {
        let objects = files.iter().map(|file| manifests(checkout, file)).collect::<Result<Vec<_>, _>>();
        Ok(Rendering { objects: objects.map_err(Obstacle::unreadable)?.concat(), ..Rendering::default() })
    })
}

/// Like the repo server, this skips a broken file that does not look like manifests.
fn manifests(checkout: &Checkout, file: &str) -> Result<Vec<Object>, String> {
    let bytes = checkout.read(file).map_err(|obstacle| obstacle.message.clone())?.bytes.clone();
    let text = String::from_utf8_lossy(&bytes);
    if text.contains(SKIP_MARKER) {
        return Ok(Vec::new());
    }
    let looks_like_manifests =
        file.ends_with(".json") || ["apiVersion:", "kind:", "metadata:"].iter().all(|word| text.contains(word));
    let scope = &InstanceScope::kube("");
    let mut objects = Vec::new();
    for document in yaml::read(&checkout.display(file), checkout.disk_path(file).as_deref(), bytes) {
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
