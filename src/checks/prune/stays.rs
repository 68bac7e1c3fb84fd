//! Settings whose files are gone, and that no prune deletes.

use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::wording::some_of;
use crate::checks::ChangeContext;
use crate::model::{Category, Kind, Object};
use crate::plan::normal::settings::DEFAULT_KEYS;
use crate::plan::{Basis, normal, owner};

pub fn check(context: &ChangeContext) -> Vec<Finding> {
    let (snapshot, declared) = (context.snapshot, &context.input.state);
    let severity = match snapshot.basis {
        _ if context.input.is_excerpt || context.input.findings.iter().any(Finding::is_unreadable) => {
            return Vec::new();
        }
        Basis::Manifests if context.prune.is_requested() => Severity::Warning,
        // Without a prune, the input may be only a part of the base on purpose.
        Basis::Manifests => Severity::Note,
        _ if !context.prune.is_all() => return Vec::new(),
        // Akuity does not say whether a setting came from files or from its dashboard.
        _ if snapshot.hides_credentials() => Severity::Note,
        _ => Severity::Warning,
    };
    let is_dropped = |object: &&Object| {
        let is_setting = match object.category() {
            Category::ConfigMaps => true,
            // An export of a server has no Secrets, and Akuity always has the instance.
            Category::SettingsSecrets | Category::Instance => snapshot.basis == Basis::Manifests,
            _ => false,
        };
        is_setting
            && !declared.contains(object.key())
            && snapshot.is_ours(object)
            && owner(object, &snapshot.state).is_none()
    };
    let finding = |object: &Object| {
        let form = normal::form(object, snapshot.scope.platform);
        let keys = form["data"].entries().chain(form["stringData"].entries()).map(|(key, _)| key.as_str());
        let keys: Vec<&str> = keys.filter(|key| !snapshot.hides_credentials() || !DEFAULT_KEYS.contains(key)).collect();
        if keys.is_empty() && matches!(object.kind(), Kind::ConfigMap | Kind::Secret) {
            return None;
        }
        let message = format!("{object} is not in the input, but it is never pruned, so its settings stay in effect");
        let keys = (!keys.is_empty()).then(|| format!("its keys are {}", some_of(&keys, 10)));
        Some(
            object
                .finding(&rules::prune::STAYS, "", message)
                .severity(severity)
                .details(keys)
                .help(rules::prune::STAYS.fix),
        )
    };
    snapshot.state.iter().filter(is_dropped).filter_map(finding).collect()
}
