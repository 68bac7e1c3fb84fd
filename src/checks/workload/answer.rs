//! The findings for one write: what Argo CD cannot send, and what the API server answers.

use super::Found;
use crate::argocd::sent::{MAX_ANNOTATION_BYTES, annotation_bytes};
use crate::argocd::sync_options::{Recreation, SyncOptions, is_hook};
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules::workload as rules;
use crate::base::value::{FieldPath, Str};
use crate::base::wording::some_of;
use crate::checks::admission;
use crate::kubernetes::admission::ObjectWrite;
use crate::kubernetes::apis::Unserved;
use crate::kubernetes::apply::{ApplyMode, repeated_keys};
use crate::kubernetes::policy;
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::kubernetes::server::{Answer, Server, WriteOptions};
use crate::model::{Kind, Object};
use crate::workloads::{Destination, LiveCluster, Resource, ResourceWrite, is_configuration};

const RECREATE: &str = "`argocd.argoproj.io/sync-options: Replace=true,Force=true`";

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub destination: &'a Destination<'a>,
    pub server: &'a Server,
    pub live: Option<&'a LiveCluster<'a>>,
}

impl<'j> Judge<'j> {
    pub fn creation<'a>(self, resource: &'a Resource) -> Vec<Found<'a>> {
        self.write(ResourceWrite { position: 0, new: resource, old: None })
    }

    pub fn write<'a>(self, write: ResourceWrite<'a>) -> Vec<Found<'a>> {
        let (resource, options) = (write.new, write.options());
        if self.is_judged_as_configuration(&resource.object) {
            return Vec::new();
        }
        let old =
            write.old.filter(|_| options.recreation() != Recreation::Always && !resource.object.name().is_empty());
        let mut found = self.answer(resource, old, options);
        let is_immutable = |found: &Found| *found.finding.rule == rules::IMMUTABLE;
        if options.recreation() == Recreation::IfRefused && found.iter().any(is_immutable) {
            found = self.answer(resource, None, options);
            found.extend(super::prune::recreated(resource));
        } else if options.recreation() == Recreation::Always && write.old.is_some() && !is_hook(&resource.object) {
            found.extend(super::prune::recreated(resource));
        }
        if let Some(problem) = old.filter(|_| options.mode() == ApplyMode::Replace).and(unreplaceable(&resource.object))
        {
            // The server's own complaints about the selector and the labels all come from this.
            found.retain(|found| !is_immutable(found) && *found.finding.rule != rules::INVALID);
            found.push(of_problem(resource, problem, options));
        }
        found.extend(undecodable(resource).chain(self.unsendable(resource, options)));
        found
    }

    pub fn deletion<'a>(self, resource: &'a Resource) -> Vec<Found<'a>> {
        if !self.server.has_policies() || self.is_judged_as_configuration(&resource.object) {
            return Vec::new();
        }
        let write = ObjectWrite::Delete(self.destination.as_sent(resource, true));
        let answer = self.server.answer(&write, WriteOptions::default()).unwrap_or_default();
        of_policies(resource, &write, &answer).collect()
    }

    /// The objects of this Argo CD meet the same checks as files. Only a fault that those report is left to them.
    fn is_judged_as_configuration(self, object: &Object) -> bool {
        let side = self.destination.side;
        match object.kind() {
            Kind::Other => false,
            _ if !self.destination.is_local() => false,
            Kind::Application | Kind::ApplicationSet | Kind::AppProject => true,
            _ => {
                let is_valid = || policy::validate(object, side.schemas.apis.version).is_empty();
                is_configuration(object, side) && !(side.schemas.check(object).is_empty() && is_valid())
            }
        }
    }

    fn answer<'a>(self, resource: &'a Resource, old: Option<&Resource>, options: SyncOptions) -> Vec<Found<'a>> {
        let sent = |resource: &Resource| self.destination.as_sent(resource, self.server.has_policies());
        let (new, mode) = (sent(resource), options.mode());
        let write = match old {
            Some(old) => ObjectWrite::Update { old: sent(old), new },
            None => ObjectWrite::Create(new),
        };
        let mut answer = match self.server.answer(&write, WriteOptions { mode, user: None }) {
            Ok(answer) => answer,
            Err(_) if self.live.is_some_and(|live| live.serves(&resource.object)) => return Vec::new(),
            Err(unserved) => return Vec::from_iter(self.unserved(resource, &unserved)),
        };
        let mut problems = std::mem::take(&mut answer.problems);
        if mode == ApplyMode::ServerSide && !problems.iter().any(Problem::refuses) {
            let api = self.server.apis.of(resource.object.value());
            problems.extend(api.into_iter().flat_map(|api| repeated_keys(resource.object.value(), api.schema())));
        }
        problems
            .into_iter()
            .map(|problem| of_problem(resource, problem, options))
            .chain(of_policies(resource, &write, &answer))
            .collect()
    }

    /// A kind that may still come from elsewhere is reported once for all its resources, and not here.
    fn unserved<'a>(self, resource: &'a Resource, unserved: &Unserved) -> Option<Found<'a>> {
        let object = &resource.object;
        let (api_version, kind) = (object.value()["apiVersion"].text(), object.kind_name());
        let use_instead = |others: &[Str]| format!("use {}", some_of(others, 3).replace(" and ", " or "));
        let (reason, help) = match unserved {
            Unserved::Removed { since, .. } if self.destination.version(self.live) < *since => {
                let message = format!("{kind} of {api_version} is not checked: Kubernetes {since} has removed it");
                return Some(Found { finding: Finding::new(&rules::UNCHECKED, message), resource });
            }
            Unserved::Removed { since, successor } => {
                let fix =
                    successor.clone().map_or("it has no successor, so remove it".into(), |one| use_instead(&[one]));
                let help = format!("{fix}; if the cluster is older than {since}, pass --kube-version");
                (format!("Kubernetes {since} has removed {kind} from {api_version}"), help)
            }
            Unserved::OtherVersions(served) => {
                let help = if served.is_empty() { "serve a version in its CRD".into() } else { use_instead(served) };
                (format!("the cluster does not serve {kind} in {api_version}"), help)
            }
            Unserved::TooNew { .. } | Unserved::OffByDefault | Unserved::Unknown => return None,
        };
        let found = Found::new(resource, &rules::REMOVED_API, "apiVersion", &format!(": {reason}"));
        Some(found.with(|finding| finding.help(help).cause(Layer::MissingKind, reason)))
    }

    /// What kubectl refuses inside Argo CD, or makes the server refuse.
    fn unsendable<'a>(self, resource: &'a Resource, options: SyncOptions) -> Option<Found<'a>> {
        let (object, mode) = (&resource.object, options.mode());
        let is_generated = object.name().is_empty() && !object.metadata()["generateName"].text().is_empty();
        let size = || annotation_bytes(&object.reveal_known());
        let (field, message, help) = match mode {
            ApplyMode::ClientSide | ApplyMode::ServerSide if is_generated && !is_hook(object) => (
                FieldPath::from("metadata.generateName"),
                " has `generateName` and no name, so it cannot be applied".to_owned(),
                "give it a `name`, or make it a hook with the annotation `argocd.argoproj.io/hook`".to_owned(),
            ),
            ApplyMode::ServerSide if options.is_forced() => (
                FieldPath::from("metadata.annotations").key("argocd.argoproj.io/sync-options"),
                " has `Force=true`, which a server-side apply does not accept".to_owned(),
                format!("remove that option, or write {RECREATE}"),
            ),
            ApplyMode::ClientSide if size() > MAX_ANNOTATION_BYTES => (
                FieldPath::root(),
                format!(
                    " is too large for a client-side apply: its copy in an annotation has over {MAX_ANNOTATION_BYTES} bytes"
                ),
                "add the sync option `ServerSideApply=true` to the Application or to the resource".to_owned(),
            ),
            _ => return None,
        };
        Some(Found::new(resource, &rules::INVALID, field, &message).with(|finding| finding.help(help)))
    }
}

/// The server has generated a Job's selector, and a replacement that lacks it is an edit of it.
fn unreplaceable(object: &Object) -> Option<Problem> {
    let is_generated = object.spec()["manualSelector"].as_bool() != Some(true);
    let message = "`Replace=true` drops the selector that the server has generated, and a selector cannot be changed";
    ((object.group(), object.kind_name()) == ("batch", "Job") && is_generated)
        .then(|| Problem::new(ProblemKind::Immutable, "spec".into(), message, "remove `Replace=true`"))
}

fn undecodable<'a>(secret: &'a Resource) -> impl Iterator<Item = Found<'a>> {
    secret.object.undecodable().iter().map(move |entry| {
        let field = FieldPath::from("data").key(&entry.key);
        Found::new(secret, &rules::INVALID, &field, &format!(": `{field}` is not base64")).with(|finding| {
            let finding = finding.help("encode it with `base64 -w0`, or move it to `stringData`");
            match entry.is_for_plugin {
                true => finding.severity(Severity::Warning).detail("the sync fails unless a plugin replaces the value"),
                false => finding,
            }
        })
    })
}

fn of_policies<'a>(
    resource: &'a Resource,
    write: &ObjectWrite,
    answer: &Answer,
) -> impl Iterator<Item = Found<'a>> + use<'a> {
    admission::of_workload(write, answer).into_iter().map(move |finding| Found { finding, resource })
}

fn of_problem<'a>(resource: &'a Resource, problem: Problem, options: SyncOptions) -> Found<'a> {
    let rule = match problem.kind {
        ProblemKind::UnknownField => &rules::UNKNOWN_FIELD,
        ProblemKind::Undecodable | ProblemKind::Invalid | ProblemKind::MayBeRefused => &rules::INVALID,
        ProblemKind::Immutable => &rules::IMMUTABLE,
        ProblemKind::PodsRefused => &rules::PODS_REFUSED,
        ProblemKind::Warning => &rules::WARNED,
        // The message is the same for every resource of the kind, and without a place it is shown once.
        ProblemKind::Unchecked => {
            return Found { finding: Finding::new(&rules::UNCHECKED, problem.message).help(problem.help), resource };
        }
    };
    let found = Found::new(resource, rule, &problem.path, &format!(": {}", problem.message));
    found.with(|finding| {
        let finding = if problem.help.is_empty() { finding } else { finding.help(&problem.help) };
        match problem.kind {
            // The option also makes Argo CD's diff fail on the field, however the resource is applied.
            ProblemKind::UnknownField if options.has("ServerSideApply=true") => {
                finding.severity(Severity::Error).detail("with ServerSideApply=true, an unknown field fails the sync")
            }
            ProblemKind::UnknownField => finding.detail("the server drops it, so it has no effect"),
            ProblemKind::MayBeRefused => finding.severity(Severity::Warning),
            ProblemKind::Immutable => {
                let doubt = why_may_pass(resource, options);
                let severity = if doubt.is_some() { Severity::Warning } else { Severity::Error };
                finding.severity(severity).details(doubt).help(way_out(&resource.object, &problem.help))
            }
            _ => finding,
        }
    })
}

/// Why an edit of an immutable field may never reach the stored object.
fn why_may_pass(resource: &Resource, options: SyncOptions) -> Option<&'static str> {
    let object = &resource.object;
    let ignored = resource.node.view().ignored_differences();
    let is_ignored = ignored.iter().any(|entry| [object.kind_name(), "*"].contains(&entry.kind()));
    if is_ignored && options.has("RespectIgnoreDifferences=true") {
        Some("the sync succeeds if `ignoreDifferences` covers this field")
    } else if object.kind_name() == "Job" && !object.spec()["ttlSecondsAfterFinished"].is_null() {
        Some("the sync succeeds if the Job has been deleted by `ttlSecondsAfterFinished`")
    } else {
        None
    }
}

fn way_out(object: &Object, help: &str) -> String {
    let start = if help.is_empty() { "keep the old value" } else { help };
    match object.kind_name() {
        _ if super::prune::contents(object).is_some() => start.to_owned(),
        "Job" => format!("{start}; or make the Job a hook, or annotate it with {RECREATE} to run it again"),
        _ => format!("{start}; or annotate it with {RECREATE}, which deletes it and creates it again"),
    }
}

impl Found<'_> {
    /// Whether the server would find this when it validates a write. An object that is stored already stays.
    pub fn is_answer_of_the_server(&self) -> bool {
        *self.finding.rule == rules::INVALID && self.finding.field.as_ref().is_some_and(|field| !is_argos(field))
    }
}

fn is_argos(field: &FieldPath) -> bool {
    ["metadata.generateName", "metadata.annotations"].iter().any(|start| field.to_string().starts_with(start))
}
