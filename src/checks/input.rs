//! `input/*`: manifests that were read, but that argoplan cannot use.

use super::ChangeContext;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::secret::SOPS_PREFIX;
use crate::model::{Kind, Object, Platform};

/// Reports each Akuity `ArgoCD` that names another instance than the selected one.
pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    if context.after.platform() != Platform::Akuity {
        return Vec::new();
    }
    let manifests = context.input.state.of_kind(Kind::AkuityInstance);
    let Some(instance) = context.snapshot.instance.as_deref().or(manifests.clone().next().map(Object::name)) else {
        return Vec::new();
    };
    let finding = |manifest: &Object| {
        let message =
            format!("this manifest names instance `{}`, but the selected instance is `{instance}`", manifest.name());
        manifest.finding(&rules::input::INSTANCE_NAME, "metadata.name", message).help(rules::input::INSTANCE_NAME.fix)
    };
    manifests.filter(|manifest| manifest.name() != instance).map(finding).collect()
}

/// The caller reports nothing else about an encrypted manifest, because its other errors follow from the encryption.
pub fn encrypted(object: &Object) -> Option<Finding> {
    let is_ciphertext = |text: &str| text.starts_with(SOPS_PREFIX);
    let has_ciphertext = object.value().any_string(&is_ciphertext)
        || object
            .secrets()
            .values()
            .filter_map(|secret| secret.expose())
            .any(|bytes| bytes.starts_with(SOPS_PREFIX.as_bytes()));
    // Some operators take an encrypted resource, and decrypt it in the cluster.
    let is_encrypted = !matches!(object.kind(), Kind::Other | Kind::PolicyTest)
        && (has_ciphertext || object.value()["sops"].as_map().is_some());
    let message = || format!("{object} is encrypted with SOPS, which argoplan cannot decrypt");
    is_encrypted.then(|| object.finding(&rules::input::ENCRYPTED, "", message()).help(rules::input::ENCRYPTED.fix))
}
