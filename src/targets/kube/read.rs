//! Reads an instance: one list request for each kind, sent concurrently.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, bail};

use super::concurrent::concurrently;
use super::error::ApiError;
use super::list::{Detail, Listing};
use super::{Kube, params};
use crate::argocd::project::{AppProject, NamespacePattern};
use crate::argocd::settings;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::value::Value;
use crate::base::wording::{closest, some_of};
use crate::kubernetes::schema::Schemas;
use crate::lang::go::glob;
use crate::lang::kube_version::KubeVersion;
use crate::model::{Catalog, Category, GroupKind, Key, Kind, Object, Platform, State};
use crate::plan::{Basis, Ownership, Snapshot, Unread};
use crate::targets::ReadFor;

/// Kept low: each connection costs a TLS handshake, and only the list of Applications is long.
const CONCURRENCY: usize = 5;

/// Applications come first, because their list takes longest.
const KINDS: [Kind; 13] = [
    Kind::Application,
    Kind::Policy,
    Kind::PolicyBinding,
    Kind::ApplicationSet,
    Kind::AppProject,
    Kind::ConfigMap,
    Kind::Secret,
    Kind::OperatorInstance,
    Kind::ClusterRole,
    Kind::ClusterRoleBinding,
    Kind::Role,
    Kind::RoleBinding,
    Kind::ServiceAccount,
];
/// Most clusters before 1.36 do not serve these, so they are listed after discovery.
const MUTATING: [Kind; 2] = [Kind::MutatingPolicy, Kind::MutatingPolicyBinding];
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WITH_CRD: [Kind; 4] = [Kind::Application, Kind::ApplicationSet, Kind::AppProject, Kind::OperatorInstance];

#[derive(Clone, Copy)]
enum Query<'a> {
    /// An empty namespace means all namespaces.
    List(Kind, &'a str),
    /// In every namespace but Argo CD's.
    Elsewhere(Kind),
    Crds,
    Namespaces,
    Discovery,
    User,
    Version,
}

enum QueryResult {
    Objects(Vec<Object>),
    Schemas(anyhow::Result<Schemas>),
    Catalog(Catalog),
    User(Option<Value>),
    Version(Option<KubeVersion>),
}

struct Reader<'a> {
    kube: &'a Kube,
    read_for: ReadFor<'a>,
    declared: &'a State,
    snapshot: Snapshot,
    /// Kinds that the user may not list cluster-wide, with the server's error.
    refused: BTreeMap<Kind, ApiError>,
}

pub fn snapshot(kube: &Kube, read_for: ReadFor) -> anyhow::Result<Snapshot> {
    let nothing = State::default();
    let declared = if let ReadFor::Plan(declared) = read_for { declared } else { &nothing };
    let mut snapshot = Snapshot::new(kube.scope.clone(), Basis::Server, State::default());
    snapshot.ownership = Some(Ownership { set: kube.set.clone(), forces_conflicts: kube.forces_conflicts });
    let mut reader = Reader { kube, read_for, declared, snapshot, refused: BTreeMap::new() };
    reader.fetch_all(&reader.first_queries())?;
    reader.check_namespace()?;
    reader.read_other_namespaces()?;
    reader.read_mutating_policies()?;
    if matches!(read_for, ReadFor::Plan(_)) {
        params::read(kube, declared, &mut reader.snapshot);
    }
    reader.finish()
}

impl<'a> Reader<'a> {
    fn argocd_namespace(&self) -> &'a str {
        &self.kube.scope.namespace
    }

    fn declares(&self, kind: Kind) -> bool {
        self.declared.of_kind(kind).next().is_some()
    }

    fn first_queries(&self) -> Vec<Query<'a>> {
        let is_needed =
            |kind: &Kind| !matches!(self.read_for, ReadFor::Status) || !(kind.is_admission() || is_rbac(*kind));
        let list = |kind: Kind| {
            Query::List(kind, if kind.is_namespaced() && !is_rbac(kind) { self.argocd_namespace() } else { "" })
        };
        let mut queries: Vec<Query> = KINDS.into_iter().filter(is_needed).map(list).collect();
        queries.push(Query::Namespaces);
        if !matches!(self.read_for, ReadFor::Status) {
            queries.push(Query::Discovery);
        }
        if matches!(self.read_for, ReadFor::Plan(_)) {
            queries.insert(1, Query::Crds);
            queries.extend([Query::User, Query::Version]);
        }
        queries
    }

    fn fetch(&self, query: Query) -> Result<QueryResult, ApiError> {
        let (client, scope) = (&self.kube.client, &self.kube.scope);
        Ok(match query {
            Query::List(kind, namespace) => QueryResult::Objects(self.list(kind, namespace, "")?),
            Query::Elsewhere(kind) => QueryResult::Objects(self.list(
                kind,
                "",
                &format!("metadata.namespace!={}", self.argocd_namespace()),
            )?),
            Query::Crds => QueryResult::Schemas(Schemas::with_crds(&self.crds()?)),
            Query::Namespaces => QueryResult::Objects(client.namespaces(scope)?),
            Query::Discovery => QueryResult::Catalog(client.discover()?),
            Query::User => QueryResult::User(client.user()),
            Query::Version => QueryResult::Version(client.version().as_deref().and_then(KubeVersion::parse)),
        })
    }

    /// CRDs are large, so only those of the declared kinds are read. Checking a policy needs the Application CRD.
    fn crds(&self) -> Result<Vec<Value>, ApiError> {
        let is_used = |kind: &Kind| self.declares(*kind) || (*kind == Kind::Application && self.declares(Kind::Policy));
        let crd = |kind: Kind| self.kube.client.get(format!("{CRDS}/{}.{}", kind.plural(), kind.group())).transpose();
        WITH_CRD.into_iter().filter(is_used).filter_map(crd).collect()
    }

    fn list(&self, kind: Kind, namespace: &str, fields: &str) -> Result<Vec<Object>, ApiError> {
        let ours = format!("{}={}", crate::plan::SET_LABEL, self.kube.set);
        let is_export = matches!(self.read_for, ReadFor::Export);
        let only_ours = (is_export && is_rbac(kind)) || (kind == Kind::ServiceAccount && !self.declares(kind));
        let listing = Listing {
            namespace,
            labels: if only_ours { &ours } else { "" },
            // Helm keeps each release of a chart in a Secret, and they are large.
            fields: if kind == Kind::Secret { "type!=helm.sh/release.v1" } else { fields },
            detail: match kind {
                Kind::Secret if is_export => Detail::Metadata,
                _ if is_export => Detail::Manifest,
                _ => Detail::Whole,
            },
            ..Listing::of(kind)
        };
        // The versions of a kind differ in their fields, so read the version that the files use.
        let used = self.declared.of_kind(kind).next().map(|object| object.value()["apiVersion"].text());
        let in_version =
            |api_version| self.kube.client.list(&Listing { api_version, ..listing.clone() }, &self.kube.scope);
        let served = self.snapshot.discovery.get(kind.group_kind()).filter(|_| kind.is_mutating());
        let preferred = served.and_then(|served| served.api_versions.first()).map_or(kind.api_version(), |it| it);
        match (in_version(used.unwrap_or(preferred)), kind.api_versions()) {
            (Err(failure), [_, older]) if failure.is_not_found() && used.is_none() => in_version(older),
            (result, _) => result,
        }
    }

    fn fetch_all(&mut self, queries: &[Query<'_>]) -> anyhow::Result<()> {
        let is_gap = |failure: &ApiError| failure.is_forbidden() || failure.is_not_found();
        let has_failed = AtomicBool::new(false);
        let replies = concurrently(queries, CONCURRENCY, |query| {
            let reply = (!has_failed.load(Ordering::Relaxed)).then(|| self.fetch(*query))?;
            has_failed.fetch_or(reply.as_ref().is_err_and(|failure| !is_gap(failure)), Ordering::Relaxed);
            Some((*query, reply))
        });
        for (query, reply) in replies.into_iter().flatten() {
            match reply {
                Ok(QueryResult::Objects(objects)) => objects.into_iter().for_each(|object| self.keep(object)),
                Ok(QueryResult::Catalog(catalog)) => self.snapshot.discovery = catalog,
                Ok(QueryResult::Schemas(schemas)) => {
                    self.snapshot.schemas = schemas?.with_apis(self.snapshot.schemas.apis.clone());
                }
                Ok(QueryResult::Version(version)) => {
                    self.snapshot.schemas.apis.version = version.unwrap_or_default().nearest_known();
                }
                Ok(QueryResult::User(user)) => self.snapshot.user = user,
                Err(failure) if is_gap(&failure) => self.record_gap(query, failure),
                Err(failure) => return Err(failure).context(format!("cannot read {}", query.subject())),
            }
        }
        Ok(())
    }

    fn keep(&mut self, object: Object) {
        if object.kind() == Kind::Other {
            self.snapshot.context.insert(object);
        } else if self.kube.scope.holds(&object) || self.declared.contains(object.key()) {
            self.snapshot.state.insert(object);
        }
    }

    fn record_gap(&mut self, query: Query, failure: ApiError) {
        match query {
            // A kind that is not served has no objects, which is reported only if the command needs that kind.
            Query::List(kind, _) if failure.is_not_found() => {
                let is_used = self.declares(kind) || kind == Kind::Application;
                let resources = format!("{}.{}", kind.plural(), kind.group());
                let reason = match self.snapshot.discovery.get(kind.group_kind()).filter(|_| kind.is_mutating()) {
                    Some(served) => {
                        format!("the cluster serves {resources} only in {}", some_of(&*served.api_versions, 3))
                    }
                    None => format!("the cluster does not serve {resources}"),
                };
                self.snapshot.unread.extend(is_used.then_some(Unread { kind, namespace: None, reason }));
            }
            // Without the clusters and repositories, `status` only gives less exact advice.
            Query::List(Kind::Secret, _) if matches!(self.read_for, ReadFor::Status) => {}
            Query::List(kind, "") | Query::Elsewhere(kind) if kind.is_namespaced() => {
                self.refused.insert(kind, failure);
            }
            // An account that manages only validating policies need not read the mutating ones.
            Query::List(kind, _) if kind.is_mutating() && !MUTATING.into_iter().any(|kind| self.declares(kind)) => {
                let message = "cannot list the mutating policies, so argoplan goes on without them";
                let gap = Finding::new(&rules::kube::UNREAD, message).detail(failure.to_string());
                let is_new = self.snapshot.findings.iter().all(|earlier| earlier.message != message);
                self.snapshot
                    .findings
                    .extend(is_new.then(|| gap.severity(Severity::Note).help(rules::kube::UNREAD.fix)));
            }
            Query::List(kind, namespace) => self.leave_unread(kind, namespace, &failure),
            Query::Crds => {
                let gap = Finding::new(&rules::kube::UNREAD, "cannot read the CRDs, so the built-in schemas are used");
                let help = "grant get on customresourcedefinitions, or pass --crds";
                self.snapshot.findings.push(gap.severity(Severity::Note).help(help));
            }
            _ => {}
        }
    }

    fn leave_unread(&mut self, kind: Kind, namespace: &str, failure: &ApiError) {
        let namespace = (!namespace.is_empty()).then(|| namespace.into());
        self.snapshot.unread.push(Unread { kind, namespace, reason: failure.to_string() });
    }

    /// Empty if the user may not list namespaces.
    fn namespaces(&self) -> Vec<String> {
        let namespaces = self.snapshot.context.of_type(GroupKind::NAMESPACE);
        namespaces.map(|namespace| namespace.name().to_owned()).collect()
    }

    /// Listing in a namespace that does not exist succeeds, so a mistyped `-n` would look like an empty instance.
    fn check_namespace(&self) -> anyhow::Result<()> {
        let (argocd_namespace, known) = (self.argocd_namespace(), self.namespaces());
        match closest(argocd_namespace, known.iter().map(String::as_str)) {
            _ if known.is_empty() || known.iter().any(|name| name == argocd_namespace) => Ok(()),
            Some(near) => bail!("the cluster has no namespace `{argocd_namespace}`; did you mean `-n {near}`?"),
            None => bail!("the cluster has no namespace `{argocd_namespace}`; pass Argo CD's namespace with -n"),
        }
    }

    /// The namespaces in which Argo CD looks for a kind, now or once the input is applied.
    fn watched_namespaces(&self, kind: Kind) -> BTreeSet<String> {
        let mut patterns = BTreeSet::new();
        for state in [&self.snapshot.state, self.declared] {
            let parameters = settings::cmd_params(state, &self.kube.scope);
            let operated =
                state.of_kind(Kind::OperatorInstance).find(|instance| instance.namespace() == self.argocd_namespace());
            let spec = operated.map_or(&Value::Null, Object::spec);
            let (list, of_operator) = match kind {
                Kind::Application => (&parameters["application.namespaces"], spec),
                Kind::ApplicationSet => (&parameters["applicationsetcontroller.namespaces"], &spec["applicationSet"]),
                _ => continue,
            };
            let entries = list.text().split(',').map(str::trim).chain(of_operator["sourceNamespaces"].strings());
            patterns.extend(entries.filter(|entry| !entry.is_empty()).map(str::to_owned));
        }
        // The controller may get its namespaces from a flag. Even then, a project must list them in `sourceNamespaces`.
        if patterns.is_empty() && kind == Kind::Application && matches!(self.read_for, ReadFor::Plan(_)) {
            let projects = self.snapshot.state.of_kind(Kind::AppProject);
            patterns.extend(
                projects.flat_map(|project| AppProject::of(project).source_namespaces().strings()).map(str::to_owned),
            );
        }
        patterns
    }

    /// Uses one cluster-wide list for patterns or many namespaces, if RBAC allows it. Otherwise lists each namespace.
    fn read_other_namespaces(&mut self) -> anyhow::Result<()> {
        let mut wanted = BTreeMap::new();
        for kind in KINDS.into_iter().filter(|kind| kind.is_namespaced()) {
            let mut entries = self.watched_namespaces(kind);
            entries.extend(self.declared.of_kind(kind).map(|object| object.namespace().to_owned()));
            if self.refused.contains_key(&kind) {
                entries.insert(self.argocd_namespace().to_owned());
            } else if is_rbac(kind) {
                continue;
            } else {
                entries.remove(self.argocd_namespace());
            }
            wanted.insert(kind, entries);
        }
        let needs_cluster_wide_list =
            |entries: &BTreeSet<String>| entries.len() > CONCURRENCY || !entries.iter().all(|entry| is_name(entry));
        let wide: Vec<Kind> = wanted
            .iter()
            .filter(|(kind, entries)| !is_rbac(**kind) && needs_cluster_wide_list(entries))
            .map(|(kind, _)| *kind)
            .collect();
        self.fetch_all(&wide.iter().copied().map(Query::Elsewhere).collect::<Vec<_>>())?;

        let mut places = Vec::new();
        for (kind, entries) in wanted {
            let patterns: Vec<_> = entries.iter().map(|entry| NamespacePattern::new(entry)).collect();
            let is_wanted = |namespace: &str| NamespacePattern::any_matches(&patterns, namespace) == Some(true);
            let refusal = self.refused.get(&kind).cloned();
            if wide.contains(&kind) && refusal.is_none() {
                let argocd_namespace = self.argocd_namespace();
                self.drop_where(|object| {
                    object.kind() == kind && object.namespace() != argocd_namespace && !is_wanted(object.namespace())
                });
                continue;
            }
            let known = self.namespaces();
            let (mut names, open): (BTreeSet<_>, BTreeSet<_>) = entries.into_iter().partition(|entry| is_name(entry));
            match refusal {
                Some(failure) if is_rbac(kind) => self.leave_unread(kind, "other namespaces", &failure),
                Some(failure) if known.is_empty() => {
                    open.iter().for_each(|pattern| self.leave_unread(kind, pattern, &failure));
                }
                _ => names.extend(known.into_iter().filter(|name| name != self.argocd_namespace() && is_wanted(name))),
            }
            places.extend(names.into_iter().map(|name| (kind, name)));
        }
        self.fetch_all(&places.iter().map(|(kind, name)| Query::List(*kind, name)).collect::<Vec<_>>())
    }

    fn read_mutating_policies(&mut self) -> anyhow::Result<()> {
        let is_wanted = |kind: &Kind| self.declares(*kind) || self.snapshot.discovery.get(kind.group_kind()).is_some();
        self.fetch_all(&MUTATING.into_iter().filter(is_wanted).map(|kind| Query::List(kind, "")).collect::<Vec<_>>())
    }

    fn drop_where(&mut self, goes: impl Fn(&Object) -> bool) {
        self.snapshot.state = self.snapshot.state.iter().filter(|object| !goes(object)).cloned().collect();
    }

    fn finish(mut self) -> anyhow::Result<Snapshot> {
        let unread = self.snapshot.why_unread(&Key::new(Kind::Application, self.argocd_namespace(), ""));
        if let Some(reason) = unread.filter(|_| self.snapshot.state.is_empty()) {
            bail!("cannot list any object of the instance: {reason}");
        }
        match self.read_for {
            ReadFor::Export => self.leave_out_foreign_policies(),
            ReadFor::Plan(_) | ReadFor::Status => self.report_gaps(),
        }
        Ok(self.snapshot)
    }

    /// A cluster's policies on Pods or Nodes are not part of its Argo CD configuration.
    fn leave_out_foreign_policies(&mut self) {
        let is_about_argo = |policy: &Object| {
            let rules = policy.spec()["matchConstraints"]["resourceRules"].items();
            rules.iter().flat_map(|rule| rule["apiGroups"].strings()).any(|group| group == Kind::Application.group())
        };
        let policies = self.snapshot.state.policies();
        let foreign: Vec<Key> = (policies.filter(|policy| !self.snapshot.is_ours(policy) && !is_about_argo(policy)))
            .map(|policy| policy.key().clone())
            .collect();
        if foreign.is_empty() {
            return;
        }
        self.drop_where(|object| foreign.contains(object.bound_policy().as_ref().unwrap_or(object.key())));
        let names = some_of(foreign.iter().map(|policy| &policy.name), 5);
        let message = format!("policies that match no Argo CD kind are not included: {names}");
        self.snapshot.findings.push(Finding::new(&rules::export::LEFT_OUT, message));
    }

    fn report_gaps(&mut self) {
        let place = |unread: &Unread| match unread.namespace.as_deref() {
            None => unread.kind.plural().to_owned(),
            Some(namespace) => format!("{} in {namespace}", unread.kind.plural()),
        };
        // Few clusters have these, and RBAC answers 403 even for a kind that the server does not serve.
        let is_optional = |kind: Kind| kind == Kind::OperatorInstance || kind.is_mutating();
        let is_served = |kind: Kind| !is_optional(kind) || self.snapshot.discovery.get(kind.group_kind()).is_some();
        let (minor, major): (Vec<&Unread>, Vec<&Unread>) = self
            .snapshot
            .unread
            .iter()
            .filter(|unread| is_served(unread.kind))
            .partition(|unread| is_rbac(unread.kind));
        let mut findings = Vec::new();
        for (gaps, severity) in [(major, Severity::Warning), (minor, Severity::Note)] {
            let Some(first) = gaps.first() else { continue };
            let message = format!("cannot list {}", some_of(gaps.iter().map(|gap| place(gap)), usize::MAX));
            let policies = (gaps.iter().any(|gap| gap.kind.is_admission())).then_some(
                "the cluster's policies were not checked; `apply` still checks them with server-side dry runs",
            );
            let finding = Finding::new(&rules::kube::UNREAD, message).detail(&first.reason).details(policies);
            findings.push(finding.severity(severity).help(rules::kube::UNREAD.fix));
        }
        self.snapshot.findings.extend(findings);
    }
}

impl Query<'_> {
    fn subject(self) -> String {
        match self {
            Self::List(kind, _) | Self::Elsewhere(kind) => format!("the {}", kind.plural()),
            Self::Crds => "the CRDs".into(),
            Self::Namespaces => "the namespaces".into(),
            Self::Discovery | Self::User | Self::Version => "the cluster's API discovery".into(),
        }
    }
}

fn is_rbac(kind: Kind) -> bool {
    Category::Rbac.kinds(Platform::Kube).any(|rbac| rbac == kind)
}

/// Whether an entry of `application.namespaces` is neither a glob nor a regular expression.
fn is_name(entry: &str) -> bool {
    glob::is_literal(entry) && !entry.starts_with('/')
}
