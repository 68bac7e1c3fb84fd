//! The keys of argocd-cm that say what Argo CD watches, and whom it syncs as.

use crate::argocd::cache::filter::Filter;
use crate::argocd::cache::watches::Mode;
use crate::argocd::impersonation::{ENABLED, ENFORCED};
use crate::argocd::operator::RESPECT_RBAC;
use crate::argocd::settings::ArgoCdCm;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::wording::closest;

const KEYS: [&str; 5] = [RESPECT_RBAC, "resource.exclusions", "resource.inclusions", ENABLED, ENFORCED];

pub fn check(settings: &ArgoCdCm) -> Vec<Finding> {
    let mut findings = misspelt_keys(settings);
    let mode = settings.data()[RESPECT_RBAC].text();
    if Mode::from_setting(mode).is_none() {
        let help = closest(mode, ["normal", "strict"]).map(|meant| format!("did you mean `{meant}`?"));
        let finding = settings.finding(
            &rules::rbac::INVALID_SETTING,
            RESPECT_RBAC,
            format!("invalid value for {RESPECT_RBAC}: {mode}"),
        );
        findings.push(
            finding
                .detail("no cluster cache starts")
                .help(help.as_deref().unwrap_or("write `normal` or `strict`, or remove the key")),
        );
    }
    if let Err(bad) = Filter::new(settings.data(), "") {
        let finding = settings.finding(
            &rules::rbac::INVALID_SETTING,
            bad.key,
            format!("Argo CD cannot read `{}`: {}", bad.key, bad.problem),
        );
        findings
            .push(finding.help("write a YAML list whose entries have the lists `apiGroups`, `kinds` and `clusters`"));
    }
    findings
}

fn misspelt_keys(settings: &ArgoCdCm) -> Vec<Finding> {
    let finding = |key: &str| {
        let meant = closest(key, KEYS).filter(|meant| *meant != key)?;
        let finding = settings.finding(&rules::rbac::MISSPELT_SETTING, key, format!("Argo CD ignores the key `{key}`"));
        Some(finding.help(format!("did you mean `{meant}`?")))
    };
    settings.data().entries().filter_map(|(key, _)| finding(key)).collect()
}
