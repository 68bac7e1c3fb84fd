//! A kind that the destination cluster does not serve: why not, and which Application should have installed its CRD.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Diagnosis;
use super::errors::{Reported, next_step};
use super::instance::{LiveInstance, cli_name, time};
use super::symptom::{Failure, Symptom};
use crate::argocd::application::Application;
use crate::argocd::application::status::{ResourceResult, ResourceStatus};
use crate::base::diagnostic::Layer;
use crate::base::wording::{closest, count, pattern};
use crate::kubernetes::apis::Unserved;
use crate::kubernetes::builtin;
use crate::lang::kube_version::KubeVersion;
use crate::model::{ApiRow, GroupKind, Object, split_api_version};

/// How Argo CD, kubectl and the discovery client say it.
const WORDINGS: [&str; 5] = [
    r#"could not find version "(?<version>[^"]*)" of (?<group>[^/ ]*)/(?<kind>\w+) .*Version "(?<served>[^"]*)" of (?<served_group>[^/ ]*)/"#,
    r"The Kubernetes API could not find (?<group>[^/ ]*)/(?<kind>\w+)",
    r#"no matches for kind "(?<kind>\w+)" in version "(?:(?<group>[^/"]*)/)?(?<version>[^"]*)""#,
    r"server resources for group version (?:(?<group>[^/ ]*)/)?(?<version>\w+): the server could not find",
    r#"^(?<kind>[A-Z]\w*)(?:\.(?<group>\S+))? "" not found"#,
];

/// `None` if the error is about something else. `text` is the error's reason.
pub fn symptom(error: &Reported, text: &str, application: &Object) -> Option<Symptom> {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| WORDINGS.map(pattern));
    let found = PATTERNS.iter().find_map(|wording| wording.captures(text))?;
    let part = |name| found.name(name).map(|part| part.as_str());
    let group = part("group").unwrap_or_default();
    let listed = || Application::of(application).status().resources().iter().find(|resource| resource.group() == group);
    let kind =
        part("kind").or(error.resource.map(|resource| resource.kind())).or_else(|| listed().map(ResourceStatus::kind));
    let version = part("version").or(error.resource.map(|resource| resource.version())).unwrap_or_default();
    let (kind, asked) = (kind.unwrap_or_default(), api_version(group, version));
    let served = part("served").map(|version| api_version(part("served_group").unwrap_or_default(), version));
    let what = if kind.is_empty() { asked.clone() } else { format!("{kind} of {asked}") };
    let unserved = builtin::find(KubeVersion::NEWEST, &asked, kind).err();
    let use_instead = |api_version: &str| {
        format!("change the manifest to `apiVersion: {api_version}`, or upgrade the chart that writes it")
    };
    let (title, help) = match (unserved, &served) {
        (Some(Unserved::Removed { since, successor }), _) => (
            format!("Kubernetes {since} removed {what}"),
            served
                .as_deref()
                .or(successor.as_deref())
                .map_or("it has no successor, so remove the manifest".into(), use_instead),
        ),
        (_, Some(served)) => (format!("the cluster serves {kind} as {served}, not as {asked}"), use_instead(served)),
        (Some(Unserved::OtherVersions(others)), _) if !others.is_empty() => {
            (format!("Kubernetes has no {what}"), use_instead(&others[0]))
        }
        _ if group == "kustomize.config.k8s.io" => (
            "a Kustomize file is deployed as if it were a manifest".into(),
            "remove `directory` from the source so that Argo CD runs Kustomize, or exclude the file".into(),
        ),
        (unserved, _) if is_built_in(group) => {
            let kinds = ApiRow::all().iter().filter(|row| row.group == group).map(|row| row.kind);
            let typo = closest(kind, kinds).filter(|near| *near != kind && unserved == Some(Unserved::Unknown));
            let help = "check `apiVersion` and `kind`, and that the cluster is new enough and has that API turned on";
            (
                format!("the cluster does not serve {what}"),
                typo.map_or(help.into(), |near| format!("did you mean `kind: {near}`?")),
            )
        }
        _ => (
            format!(
                "the cluster has no CRD for {}",
                if kind.is_empty() { format!("API group {group}") } else { format!("{kind} of {group}") }
            ),
            "install the CRD, then sync the Application".into(),
        ),
    };
    // Argo CD's own words advise a CRD even for a kind that never had one.
    let name = error.resource.map(|resource| resource.name()).filter(|name| !name.is_empty());
    let message = name.map_or(title.clone(), |name| format!("{kind} {name} cannot be applied: {title}"));
    let failure =
        Failure::MissingKind { kind: GroupKind::new(split_api_version(&asked).0, kind), is_version: served.is_some() };
    Some(Symptom::new(failure, error.field.clone(), message).cause(Layer::MissingKind, title).help(help))
}

fn api_version(group: &str, version: &str) -> String {
    format!("{group}/{version}").trim_start_matches('/').to_owned()
}

/// No CRD adds to an API group without a dot, or to one of Kubernetes' own.
fn is_built_in(group: &str) -> bool {
    !group.contains('.') || ApiRow::all().iter().any(|known| known.group == group && group.ends_with(".k8s.io"))
}

/// The Applications of one cluster that may install a CRD, by their position.
#[derive(Default)]
struct Installers<'a> {
    /// By API group: the CRD's plural, and whether the cluster has it.
    listed: HashMap<&'a str, Vec<(usize, &'a str, bool)>>,
    /// Argo CD lists no resources for an Application that fails before the comparison.
    unrendered: Vec<usize>,
}

/// Gives each missing kind the cause that stops the Application that would install its CRD.
pub fn trace(diagnoses: &mut [Diagnosis], instance: &LiveInstance) {
    let mut clusters: HashMap<String, Installers> = HashMap::new();
    for (position, diagnosis) in diagnoses.iter().enumerate() {
        let installers = clusters.entry(instance.cluster_label(diagnosis.object)).or_default();
        let resources = Application::of(diagnosis.object).status().resources();
        for crd in resources
            .iter()
            .filter(|resource| resource.kind() == "CustomResourceDefinition" && !resource.requires_pruning())
        {
            let (plural, group) = crd.name().split_once('.').unwrap_or_default();
            installers.listed.entry(group).or_default().push((position, plural, is_installed(crd, diagnosis.object)));
        }
        if resources.is_empty() && diagnosis.first_cause().is_some_and(|cause| cause.layer <= Layer::Comparison) {
            installers.unrendered.push(position);
        }
    }
    let causes: Vec<_> =
        diagnoses.iter().map(|diagnosis| (diagnosis.object, diagnosis.first_cause().cloned())).collect();
    for (position, Diagnosis { object, symptoms }) in diagnoses.iter_mut().enumerate() {
        for symptom in symptoms {
            let Failure::MissingKind { kind, is_version } = &symptom.failure else { continue };
            if is_built_in(&kind.group) || kind.group == "kustomize.config.k8s.io" {
                continue;
            }
            let installers = &clusters[&instance.cluster_label(object)];
            let listed = installers.listed.get(kind.group.as_str()).into_iter().flatten();
            let listed = listed.filter(|(_, plural, _)| kind.kind.is_empty() || is_plural_of(plural, &kind.kind));
            // Of several, the one that has not installed its CRD explains the most.
            let listed =
                listed.min_by_key(|(installer, _, is_installed)| (*is_installed, causes[*installer].1.is_none()));
            let named = || installers.unrendered.iter().find(|other| is_named_for(causes[**other].0, kind));
            let (installer, claim) = match listed {
                Some((installer, _, true)) if *is_version || !has_synced_since(causes[*installer].0, object) => {
                    continue;
                }
                Some((installer, _, true)) => {
                    let (needed, help) = next_step(object, false);
                    let title = format!(
                        "Application {} has installed a missing CRD by now; {needed}",
                        causes[*installer].0.name()
                    );
                    symptom.message = format!("{}; {title}", symptom.message);
                    (symptom.failure, symptom.help) = (Failure::Outdated, Some(help));
                    (symptom.cause.layer, symptom.cause.title) = (Layer::Sync, title);
                    continue;
                }
                Some((installer, ..)) => (*installer, "installs the CRD"),
                None if *is_version => continue,
                None => match named() {
                    Some(installer) => (*installer, "probably installs the CRD, to judge by its name"),
                    None => {
                        let number = installers.unrendered.len();
                        symptom.details.extend((number > 0).then(|| {
                            format!("Argo CD could not render {} of this cluster, so it is not known whether any installs the CRD", count(number, "Application"))
                        }));
                        continue;
                    }
                },
            };
            let (installer, cause) = if installer == position { continue } else { &causes[installer] };
            let state = if cause.is_some() { "is failing" } else { "has not been synced" };
            let step = if cause.is_some() { "fix" } else { "sync" };
            symptom.message = format!("{}; Application {} {claim}, and {state}", symptom.message, installer.name());
            symptom.help = Some(format!("{step} Application {} first, then sync this one", cli_name(installer)));
            symptom.cause = cause.clone().unwrap_or(symptom.cause.clone());
        }
    }
}

/// A CRD can stay OutOfSync after a sync, because the server fills in its defaults.
fn is_installed(crd: ResourceStatus, application: &Object) -> bool {
    let mut results = Application::of(application).status().operation().result().resources().iter();
    let is_applied =
        |result: ResourceResult| (result.kind(), result.name(), result.status()) == (crd.kind(), crd.name(), "Synced");
    crd.sync_status() == "Synced" || results.any(is_applied)
}

/// A CRD that was there before the sync failed is not what the sync lacked.
fn has_synced_since(installer: &Object, failed: &Object) -> bool {
    let [installer, failed] = [installer, failed].map(|object| Application::of(object).status().operation());
    time(installer.finished_at()).is_some_and(|installed| Some(installed) >= time(failed.finished_at()))
}

/// A status has only the name of a CRD, which starts with the plural.
fn is_plural_of(plural: &str, kind: &str) -> bool {
    let kind = kind.to_lowercase();
    let ending = |stem: &str| plural.strip_prefix(stem);
    matches!(ending(&kind), Some("" | "s" | "es")) || kind.strip_suffix('y').and_then(ending) == Some("ies")
}

/// Whether the Application, its chart or its directory is called after the API group or the kind, as `cert-manager` is
/// after `cert-manager.io`, and `widget-operator` after `Widget`.
fn is_named_for(application: &Object, kind: &GroupKind) -> bool {
    static ROLE: LazyLock<Regex> = LazyLock::new(|| pattern("(?:-(?:operator|controller|crds?|base|system))+$"));
    let sources = Application::of(application).sources();
    let names = sources.filter_map(|source| source.chart().or(source.path()?.trim_end_matches('/').rsplit('/').next()));
    let (labels, _) = kind.group.rsplit_once('.').unwrap_or_default();
    names.chain([application.name()]).map(|name| ROLE.replace(name, "")).any(|name| {
        !["", "k8s"].contains(&&*name)
            && (labels.split('.').any(|label| label == name) || kind.kind.eq_ignore_ascii_case(&name))
    })
}
