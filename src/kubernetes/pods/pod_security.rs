//! The PodSecurity plugin, which enforces the level that a namespace's labels name.

use indexmap::IndexMap;

use super::Pod;
use super::standards::{self, Breach, Standard};
use crate::base::value::Value;
use crate::base::wording::some_of;
use crate::kubernetes::problem::Problem;
use crate::lang::kube_version::KubeVersion;

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
const ENFORCE_VERSION: &str = "pod-security.kubernetes.io/enforce-version";

/// A Pod that exists is checked again only when an image changes.
pub fn checks_update(pod: &Pod, stored: &Pod) -> bool {
    let images = |pod: &Pod| pod.containers().map(|(_, container)| container["image"].clone()).collect::<Vec<_>>();
    images(pod) != images(stored)
}

/// One problem that names everything to fix.
pub fn refusal(pod: &Pod, namespace: &Value, version: KubeVersion) -> Option<Problem> {
    let labels = &namespace["metadata"]["labels"];
    let level = labels[ENFORCE].as_str().filter(|level| matches!(*level, "baseline" | "restricted"))?;
    let pinned = KubeVersion::parse(labels[ENFORCE_VERSION].text()).unwrap_or(version);
    let standard = Standard { is_restricted: level == "restricted", minor: pinned.min(version).minor };
    let breaches = standards::breaches(pod, standard);
    let mut fields: Vec<&str> = Vec::new();
    for breach in &breaches {
        fields.extend((!fields.contains(&breach.field)).then_some(breach.field));
    }
    let reason = format!(
        "namespace `{}` enforces the level `{level}`, which is not met for {}",
        namespace["metadata"]["name"].text(),
        some_of(fields.iter().map(|field| format!("`{field}`")), usize::MAX),
    );
    Some(pod.refusal(&breaches.first()?.path, "Pod Security", &reason, help(&breaches)))
}

/// Containers that need the same changes are named together.
fn help(breaches: &[Breach]) -> String {
    let mut by_container: IndexMap<Option<&str>, Vec<&str>> = IndexMap::new();
    breaches.iter().for_each(|breach| by_container.entry(breach.container).or_default().push(&breach.fix));
    let mut by_fixes: IndexMap<(bool, Vec<&str>), Vec<String>> = IndexMap::new();
    for (container, fixes) in by_container {
        by_fixes.entry((container.is_some(), fixes)).or_default().extend(container.map(|name| format!("`{name}`")));
    }
    let sentences =
        by_fixes.iter().map(|((_, fixes), containers)| match (containers.len(), some_of(fixes, usize::MAX)) {
            (0, fixes) => format!("in the Pod, {fixes}"),
            (1, fixes) => format!("in container {}, {fixes}", containers[0]),
            (_, fixes) => format!("in containers {}, {fixes}", some_of(containers, usize::MAX)),
        });
    sentences.collect::<Vec<_>>().join("; ")
}
