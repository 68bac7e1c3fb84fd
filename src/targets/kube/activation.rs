//! Waits for changed policies to take effect. An API server loads them about a second after they are stored.
//! The only evidence is a request that gets a different response under the new policies than under the old.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use http::Method;

use super::client::{ApiRequest, Client, JSON};
use super::concurrent::concurrently;
use super::error::ApiError;
use super::write::{collection_of, delete, object_path};
use crate::base::value::{Value, value};
use crate::kubernetes::admission::{ClusterView, Effect, Engine, ObjectWrite, Sender, User, named_by_server};
use crate::kubernetes::schema::Schemas;
use crate::model::{Key, Kind, Object, State};
use crate::plan::{Change, Plan, Snapshot, normal};

/// Three times the interval at which an API server reloads its policies.
pub const SETTLE_TIME: Duration = Duration::from_secs(3);
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How many objects of each kind are tried as a probe.
const MAX_SAMPLES: usize = 50;
const PROBE_NAME: &str = "argoplan-probe";
const CONCURRENCY: usize = 4;

/// The policies whose verdicts a plan changes.
pub struct Rollout<'a> {
    snapshot: &'a Snapshot,
    plan: &'a Plan,
    changed: BTreeSet<Key>,
}

pub enum Activation {
    /// Dry runs confirmed every changed policy.
    Confirmed,
    /// No request can confirm some policy, so argoplan waited for [`SETTLE_TIME`] instead.
    Assumed,
    /// At the timeout, dry runs still got the response of the old policies.
    TimedOut,
    Interrupted,
}

/// The denials and warnings that a request should get, each with its policy.
#[derive(Default)]
struct Prediction {
    denials: BTreeSet<(String, String)>,
    warnings: BTreeSet<(String, String)>,
}

/// A dry run, and how its response differs between the old policy and the new.
struct Probe {
    request: ApiRequest,
    evidence: Evidence,
}

#[derive(Clone)]
enum Evidence {
    /// The old policy allows the request, and the new one denies it with one of these messages.
    Refused(Vec<String>),
    /// The old policy denies the request with one of these messages, and the new one allows it.
    Allowed(Vec<String>),
    /// Both allow the request, and only one of them returns this warning.
    Warning { text: String, is_new: bool },
}

impl<'a> Rollout<'a> {
    pub fn new(snapshot: &'a Snapshot, plan: &'a Plan) -> Self {
        Self { snapshot, plan, changed: plan.affected_policies() }
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty()
    }

    /// Whether the error is a denial by one of the changed policies.
    pub fn is_denied_by_changed_policy(&self, failure: &ApiError) -> bool {
        let ApiError::Refused { message, .. } = failure else { return false };
        let is_named = |policy: &Key| message.contains(&format!("{} with binding", named_by_server(policy)));
        self.changed.iter().any(is_named)
    }

    /// Whether a changed policy may deny one of the plan's own writes, in a way that only the server can evaluate.
    pub fn may_refuse_the_plan(&self) -> bool {
        let engine =
            self.engine(&self.plan.after, |policy| policy.kind().is_mutating() || self.changed.contains(policy.key()));
        let schemas = &self.snapshot.schemas;
        let may_refuse = |change: &Change| {
            change.write().filter(|write| engine.covers_write(write)).is_some_and(|write| {
                engine.judge(&write, &self.sender(write.object()), schemas).0.possible_denials().next().is_some()
            })
        };
        !self.is_empty() && crate::base::parallel::map(&self.plan.changes, may_refuse).contains(&true)
    }

    /// `written` is when the last of the policies and bindings was stored.
    pub fn await_effect(&self, client: &Client, written: Instant, timeout: Duration) -> Activation {
        let mut probes = self.probes();
        let mut is_confirmed = probes.len() == self.changed.len();
        loop {
            let is_settled = written.elapsed() >= SETTLE_TIME.min(timeout);
            let mut results = concurrently(&probes, CONCURRENCY, |probe| probe.has_changed(client)).into_iter();
            probes.retain(|_| match results.next().flatten() {
                Some(has_changed) => !has_changed,
                // Something else refuses the probe, such as a webhook or RBAC.
                None => {
                    is_confirmed &= !is_settled;
                    !is_settled
                }
            });
            match (probes.is_empty(), is_confirmed) {
                (true, true) => return Activation::Confirmed,
                (true, false) if is_settled => return Activation::Assumed,
                (false, _) if written.elapsed() >= timeout => return Activation::TimedOut,
                _ if !client.pause(POLL_INTERVAL) => return Activation::Interrupted,
                _ => {}
            }
        }
    }

    fn engine(&self, state: &State, wanted: impl Fn(&Object) -> bool) -> Engine {
        let objects = self.snapshot.context.iter().chain(state.iter()).cloned();
        Engine::of_some(state, &ClusterView::new(&self.snapshot.schemas.apis, objects), wanted)
    }

    fn sender(&self, object: &Object) -> Sender {
        let is_its = |other: &&Object| other.is_namespace() && other.name() == object.namespace();
        Sender {
            user: self.snapshot.user.as_ref().map(User::new),
            namespace: self.snapshot.context.iter().find(is_its).map(|namespace| namespace.metadata().clone()),
        }
    }

    /// At most one probe for each changed policy.
    fn probes(&self) -> Vec<Probe> {
        let engines = [&self.snapshot.state, &self.plan.after].map(|state| self.engine(state, |_| true));
        let schemas = &self.snapshot.schemas;
        let (mut open, mut probes) = (self.changed.clone(), Vec::new());
        for write in self.candidates() {
            if open.is_empty() {
                break;
            }
            let predict = |engine| Prediction::of(engine, &write, &self.sender(write.object()), schemas);
            let (Some(old), Some(new)) = (predict(&engines[0]), predict(&engines[1])) else { continue };
            open.retain(|policy| {
                let evidence = Evidence::between(&old, &new, &policy.name);
                probes.extend(evidence.clone().map(|evidence| Probe { request: dry_run(&write), evidence }));
                evidence.is_none()
            });
        }
        probes
    }

    /// Requests to try as probes: creates named [`PROBE_NAME`], then updates and deletes of unchanged live objects.
    fn candidates(&self) -> Vec<ObjectWrite> {
        let touched = self.plan.changed_keys();
        let sample = |state: &'a State| {
            let of_kind =
                move |kind| state.of_kind(kind).filter(|object| object.secrets().is_empty()).take(MAX_SAMPLES).cloned();
            [Kind::Application, Kind::ApplicationSet, Kind::AppProject].into_iter().flat_map(of_kind)
        };
        let scope = &self.snapshot.scope;
        let known = sample(&self.plan.after).map(|object| normal::without_server_fields(&object));
        let creations = bare_manifests().into_iter().chain(known).map(|mut manifest| {
            manifest.set(&["metadata", "name"], PROBE_NAME);
            ObjectWrite::Create(Object::new(manifest, scope, None))
        });
        let stored = sample(&self.snapshot.state).filter(|object| !touched.contains(object.key()));
        let on_stored = stored
            .flat_map(|old| [ObjectWrite::Update { old: old.clone(), new: old.clone() }, ObjectWrite::Delete(old)]);
        creations.chain(on_stored).collect()
    }
}

/// Minimal valid manifests, which most policies deny.
fn bare_manifests() -> [Value; 3] {
    let spec = value!({
        "project": "default",
        "source": {"repoURL": "http://probe.invalid/probe.git", "targetRevision": "HEAD", "path": "."},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "kube-system"},
    });
    let set = value!({"generators": [], "template": {"metadata": {"name": PROBE_NAME}, "spec": spec}});
    let project = value!({
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    });
    [(Kind::Application, spec), (Kind::ApplicationSet, set), (Kind::AppProject, project)]
        .map(|(kind, spec)| value!({"apiVersion": kind.api_version(), "kind": kind.name(), "spec": spec}))
}

fn dry_run(write: &ObjectWrite) -> ApiRequest {
    match write {
        ObjectWrite::Create(new) => {
            ApiRequest::with_body(Method::POST, format!("{}?dryRun=All", collection_of(new)), JSON, new.value())
        }
        ObjectWrite::Update { old, .. } => {
            let path = format!("{}?dryRun=All", object_path(old));
            ApiRequest::with_body(Method::PATCH, path, "application/merge-patch+json", &Value::empty_map())
        }
        ObjectWrite::Delete(old) => delete(old, &Value::empty_map(), true),
    }
}

impl Prediction {
    /// `None` if the verdict of any policy is undetermined.
    fn of(engine: &Engine, write: &ObjectWrite, sender: &Sender, schemas: &Schemas) -> Option<Self> {
        let (verdict, request) = engine.judge(write, sender, schemas);
        let mut prediction = Self::default();
        let headers = verdict.warnings(&request);
        for failure in &verdict.failures {
            let policy = failure.policy.name().to_owned();
            let text = format!("'{policy}' with binding '{}': {}", failure.binding.name(), failure.cause.text);
            if failure.effect == Effect::Deny {
                prediction.denials.insert((policy, failure.denial(&request)));
            } else if let Some(header) = headers.iter().find(|header| header.ends_with(&text)) {
                prediction.warnings.insert((policy, header.clone()));
            }
        }
        verdict.unsure.is_empty().then_some(prediction)
    }
}

impl Evidence {
    /// The server reports only one of several denials, so a denial is evidence only if no other policy denies too.
    fn between(old: &Prediction, new: &Prediction, policy: &str) -> Option<Self> {
        let alone = |denials: &BTreeSet<(String, String)>| {
            let messages = denials.iter().map(|(author, message)| (author == policy).then(|| message.clone()));
            messages.collect::<Option<Vec<_>>>()
        };
        match (old.denials.is_empty(), new.denials.is_empty()) {
            (true, false) => alone(&new.denials).map(Self::Refused),
            (false, true) => alone(&old.denials).map(Self::Allowed),
            (false, false) => None,
            (true, true) => {
                let warning = old.warnings.symmetric_difference(&new.warnings).find(|(author, _)| author == policy)?;
                Some(Self::Warning { text: warning.1.clone(), is_new: new.warnings.contains(warning) })
            }
        }
    }
}

impl Probe {
    /// `None` if the response matches neither the old policy nor the new.
    fn has_changed(&self, client: &Client) -> Option<bool> {
        match (&self.evidence, client.send(&self.request)) {
            (Evidence::Refused(_), Ok(_)) => Some(false),
            (Evidence::Allowed(_), Ok(_)) => Some(true),
            (Evidence::Warning { text, is_new }, Ok(response)) => Some(response.warnings.contains(text) == *is_new),
            (Evidence::Refused(messages), Err(ApiError::Refused { message, .. })) => {
                messages.contains(&message).then_some(true)
            }
            (Evidence::Allowed(messages), Err(ApiError::Refused { message, .. })) => {
                messages.contains(&message).then_some(false)
            }
            (_, Err(_)) => None,
        }
    }
}
