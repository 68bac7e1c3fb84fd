//! What the account that syncs an Application may not apply.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::argo::{self, Impersonation, Syncer};
use super::watches::rules_patch;
use super::{CACHE_LAYER, SYNC_LAYER, Scene};
use crate::checks::project::Site;
use crate::deployed::stated_namespace;
use crate::diagnostic::rules::rbac::{FORBIDDEN, NOT_MANAGED, UNDETERMINED};
use crate::diagnostic::{Finding, Rule, Severity};
use crate::model::{Category, Key, Object, Scope};
use crate::project::IN_CLUSTER_SERVER;
use crate::rbac::{
    Access, Action, Cache, Entry, Escalation, Identity, Reason, Row, Source, Target, describe_scope, guess_plural,
    is_binding, is_role,
};
use crate::value::Str;
use crate::wording::some_of;

const MOST_ROWS: usize = 8;

/// One Application with what it deploys.
struct Sync<'a> {
    site: &'a Site,
    application: &'a Object,
    server: Str,
    /// Roles and bindings are keyed by the namespace that they go to.
    resources: Vec<Object>,
}

pub fn check(scene: &Scene) -> Vec<Finding> {
    let impersonation = scene.impersonation();
    let mut findings = Vec::new();
    if impersonation == Some(Impersonation::Enforced) {
        for site in &scene.survey().sites {
            if let (Syncer::Unmatched(project), Some(server)) =
                (scene.syncer(site, impersonation), scene.server_of(site))
            {
                findings.push(argo::no_account(site, project, &server, true));
            }
        }
    }
    let syncs = syncs(scene);
    if syncs.is_empty() {
        return findings;
    }
    let local = syncs.iter().filter(|sync| sync.server == IN_CLUSTER_SERVER);
    let deployed = local.flat_map(|sync| {
        sync.resources
            .iter()
            .map(|object| Entry { object: object.clone(), source: Source::Deployed(sync.application.key().clone()) })
    });
    let scene = scene.with_deployed(deployed.collect());
    let mut caches: HashMap<&str, Cache> = HashMap::new();
    for sync in &syncs {
        let cache = caches.entry(&sync.server).or_insert_with(|| scene.cache(&sync.server));
        let items: Vec<Item> = sync
            .resources
            .iter()
            .filter(|object| cache.filter.excludes(object.group(), object.kind_name()).is_none())
            .map(|object| sync.item(&scene, object))
            .collect();
        findings.extend(sync.not_managed(&scene, cache, &items));
        findings.extend(sync.refusals(&scene, impersonation, &items));
    }
    findings
}

fn syncs<'a>(scene: &'a Scene) -> Vec<Sync<'a>> {
    let sync = |site: &'a Site| {
        let destination = site.application.spec()["destination"]["namespace"].text();
        let landing = Scope::kube(if destination.is_empty() { &scene.home } else { destination });
        let land = |object: &Object| match object.category() {
            Category::Rbac => Object::new(object.value().clone(), &landing, object.origin().cloned()),
            _ => object.clone(),
        };
        let resources = site.contents.objects.iter().map(land).collect();
        Sync { site, application: &site.application, server: scene.server_of(site).unwrap_or_default(), resources }
    };
    let is_judged =
        |site: &&Site| !site.contents.objects.is_empty() && site.is_settled(&site.application.spec()["destination"]);
    scene.survey().sites.iter().filter(is_judged).map(sync).collect()
}

/// One resource, and the requests that apply it.
struct Item<'a> {
    object: &'a Object,
    plural: Str,
    /// Empty for a cluster-scoped kind.
    namespace: &'a str,
    /// Whether its plural and scope were looked up, not guessed.
    is_known: bool,
}

impl Item<'_> {
    fn request(&self, verb: &str) -> Action {
        let name = if verb == "create" { "" } else { self.object.name() };
        // A request about a Namespace counts as one inside it.
        let is_namespace = (self.object.group(), self.plural.as_str()) == ("", "namespaces");
        Action::request(verb, self.object.group(), &self.plural, name, if is_namespace { name } else { self.namespace })
    }

    fn resource(&self) -> Target {
        Target::resource(self.object.group(), &self.plural, None)
    }
}

/// The resources of one kind and namespace that lack the same verbs.
#[derive(PartialEq, Eq, Hash)]
struct Lack<'a> {
    resource: Target,
    namespace: &'a str,
    verbs: Vec<&'static str>,
    /// Whether even the first sync fails.
    is_fatal: bool,
}

impl<'a> Sync<'a> {
    fn destination(&self) -> &'a str {
        self.application.spec()["destination"]["namespace"].text()
    }

    fn item<'b>(&'b self, scene: &Scene, object: &'b Object) -> Item<'b> {
        let known = scene.catalog().find(object.group(), object.kind_name());
        let namespace = match stated_namespace(object) {
            _ if known.is_some_and(|known| !known.namespaced) => "",
            "" => self.destination(),
            stated => stated,
        };
        let plural = known.map_or_else(|| guess_plural(object.kind_name()), |known| known.plural.clone());
        Item { object, plural, namespace, is_known: known.is_some() }
    }

    fn has_option(&self, object: &Object, option: &str) -> bool {
        let own = object.annotation("argocd.argoproj.io/sync-options").unwrap_or_default().split(',');
        self.application.spec()["syncPolicy"]["syncOptions"].strings().chain(own).any(|set| set.trim() == option)
    }

    /// About the Application, and shown at the resource.
    fn finding(&self, rule: &'static Rule, object: &Object, message: String) -> Finding {
        let finding = self.site.finding(rule, "", message);
        let location = object.locate(&"kind".into()).or_else(|| finding.location.clone());
        finding.at(location)
    }

    fn not_managed(&self, scene: &Scene, cache: &Cache, items: &[Item]) -> Vec<Finding> {
        let Some(cluster) = scene.cluster_secret(&self.server).filter(|_| !cache.namespaces.is_empty()) else {
            return Vec::new();
        };
        let is_managed = |item: &Item| {
            if item.namespace.is_empty() {
                cache.cluster_resources
            } else {
                cache.namespaces.iter().any(|managed| managed == item.namespace)
            }
        };
        let mut first_outside: IndexMap<&str, &Item> = IndexMap::new();
        for item in items.iter().filter(|item| item.is_known && !is_managed(item)) {
            first_outside.entry(item.namespace).or_insert(item);
        }
        let finding = |item: &Item| {
            let (kind, name, secret) = (item.object.kind_name(), item.object.name(), &cluster.object);
            let (message, help) = match item.namespace {
                "" => (
                    format!("cluster level {kind} \"{name}\" can not be managed when in namespaced mode"),
                    format!("set `clusterResources: \"true\"` in {secret}"),
                ),
                namespace => (
                    format!("namespace \"{namespace}\" for {kind} \"{name}\" is not managed"),
                    format!("add {namespace} to `namespaces` in {secret}"),
                ),
            };
            self.finding(&NOT_MANAGED, item.object, message)
                .cause(CACHE_LAYER, format!("{secret} limits its cluster to some namespaces"))
                .help(help)
        };
        first_outside.into_values().map(finding).collect()
    }

    fn refusals(&self, scene: &Scene, impersonation: Option<Impersonation>, items: &[Item]) -> Vec<Finding> {
        let is_local = self.server == IN_CLUSTER_SERVER;
        let as_controller = || {
            scene.controller().filter(|_| is_local).map(|controller| (controller.identity.clone(), controller.is_whole))
        };
        let (identity, is_whole) = match scene.syncer(self.site, impersonation) {
            Syncer::Account(identity, _) if !is_local => {
                return self.unknown(&identity, "acts on another cluster");
            }
            Syncer::Account(identity, _) => (identity, true),
            Syncer::Unmatched(_) if impersonation != Some(Impersonation::Optional) => return Vec::new(),
            Syncer::Unknown => return Vec::new(),
            Syncer::Controller | Syncer::Unmatched(_) => match as_controller() {
                Some(controller) => controller,
                None => return Vec::new(),
            },
        };
        let mut access = scene.authorizer().access(&identity);
        // An Application cannot hand its own account the permission to apply it.
        let is_own = |entry: &Entry| matches!(&entry.source, Source::Deployed(key) if key == self.application.key());
        access.grants.retain(|grant| !is_own(&grant.binding.entry) && !is_own(&grant.role.entry));
        access.dangling.retain(|binding| !is_own(&binding.entry));
        if !scene.is_complete() && access.own_grants().next().is_none() && access.dangling.is_empty() {
            return self.unknown(&identity, "is named by no binding in view");
        }

        let mut findings = self.lacking_verbs(&access, items);
        findings.extend(
            items
                .iter()
                .filter(|item| access.allows(&item.request("create")))
                .filter_map(|item| self.escalation(scene, &access, item)),
        );
        let doubt = match access.dangling.first() {
            _ if scene.is_complete() => None,
            Some(binding) => Some(format!("unless {}, which is not in view, grants it", binding.role)),
            None => (!is_whole).then(|| "unless its installation, which is not in view, grants it".to_owned()),
        };
        if let Some(doubt) = doubt {
            findings = findings.into_iter().map(|finding| finding.severity(Severity::Warning).detail(&doubt)).collect();
        }
        findings
    }

    fn unknown(&self, identity: &Identity, why: &str) -> Vec<Finding> {
        let message = format!("what {} may apply is not known: {identity} {why}", self.application);
        let finding = self.site.finding(&UNDETERMINED, "", message).severity(Severity::Note).help(UNDETERMINED.fix);
        vec![finding.cause(SYNC_LAYER, "the RBAC of the syncing account is not in view")]
    }

    /// The verbs of the first sync, then those of later ones.
    fn verbs(&self, item: &Item) -> (Vec<&'static str>, Vec<&'static str>) {
        let has = |option| self.has_option(item.object, option);
        let is_rbac = is_role(item.object.kind()) || is_binding(item.object.kind());
        let (first, mut later) = match (has("Replace=true"), has("ServerSideApply=true")) {
            (true, _) => (vec!["create"], vec!["get", "update"]),
            (_, true) => (vec!["create", "patch"], vec!["get"]),
            // `kubectl auth reconcile` goes first.
            _ if is_rbac => (vec!["get", "create", "patch"], vec!["update"]),
            _ => (vec!["get", "create"], vec!["patch"]),
        };
        let prunes =
            self.application.spec()["syncPolicy"]["automated"]["prune"].as_bool() == Some(true) && !has("Prune=false");
        later.extend((prunes || item.object.annotation("argocd.argoproj.io/hook").is_some()).then_some("delete"));
        (first, later)
    }

    fn lacking_verbs(&self, access: &Access, items: &[Item]) -> Vec<Finding> {
        let mut lacks: IndexMap<Lack, Vec<&Item>> = IndexMap::new();
        for item in items {
            let (mut first, mut later) = self.verbs(item);
            // Whoever may patch just this object has made it beforehand.
            let is_adopted = access.granting(&item.request("patch")).any(|grant| {
                !grant.rule.names.is_empty() || (item.namespace.is_empty() && !grant.namespace().is_empty())
            });
            first.retain(|verb| !access.allows(&item.request(verb)) && !(is_adopted && *verb == "create"));
            later.retain(|verb| !access.allows(&item.request(verb)));
            let lack = Lack {
                resource: item.resource(),
                namespace: item.namespace,
                is_fatal: !first.is_empty(),
                verbs: [first, later].concat(),
            };
            if !lack.verbs.is_empty() {
                lacks.entry(lack).or_default().push(item);
            }
        }
        lacks.iter().filter_map(|(lack, items)| self.lack_finding(access, lack, items)).collect()
    }

    fn lack_finding(&self, access: &Access, lack: &Lack, items: &[&Item]) -> Option<Finding> {
        let (first, identity, scope) = (items.first()?, &access.identity, describe_scope(lack.namespace));
        let what = format!("{} {}", first.object.kind_name(), some_of(items.iter().map(|item| item.object.name()), 3));
        let ability = if lack.is_fatal { "cannot apply" } else { "can create but not keep up" };
        let message = format!(
            "{} {ability} {what}: {identity} lacks {} on {} {scope}",
            self.application,
            some_of(&lack.verbs, 5),
            lack.resource
        );
        let requests: Vec<Action> = lack
            .verbs
            .iter()
            .map(|verb| Action {
                namespace: lack.namespace.into(),
                target: lack.resource.clone(),
                verb: (*verb).into(),
            })
            .collect();
        // A wrong guess at the plural or scope would be a false alarm, unless no rule has the group at all.
        let is_guess = !first.is_known && access.own_grants().any(|grant| grant.rule.has_group(first.object.group()));
        let finding = self.finding(&FORBIDDEN, first.object, message).severity(if lack.is_fatal && !is_guess {
            Severity::Error
        } else {
            Severity::Warning
        });
        let finding = finding
            .details((!first.is_known).then_some("the CRD is not in view, so the plural and the scope are guesses"));
        let finding = finding.cause(SYNC_LAYER, format!("{identity} may not apply {} {scope}", lack.resource));
        Some(finding.help("grant this, or deploy it through the platform's path:").patch(rules_patch(&requests)))
    }

    fn escalation(&self, scene: &Scene, access: &Access, item: &Item) -> Option<Finding> {
        let authorizer = scene.authorizer();
        let rules_of = |role: &Key| match self
            .resources
            .iter()
            .find(|object| object.key() == role && object.value()["aggregationRule"].is_null())
        {
            Some(own) => Some(crate::rbac::Rule::all_of(own)),
            None => authorizer.role(role).map(|_| authorizer.rules_of(role).into_iter().cloned().collect()),
        };
        let (identity, what) = (&access.identity, format!("{} {}", item.object.kind_name(), item.object.name()));
        let undetermined = |why: String| {
            Some(
                self.finding(
                    &UNDETERMINED,
                    item.object,
                    format!("whether {identity} may apply {what} is not known: {why}"),
                )
                .help(UNDETERMINED.fix),
            )
        };
        let Escalation { reason, waiver } = match access.escalation(item.object, item.namespace, rules_of) {
            Ok(escalation) => escalation?,
            Err(error) => return undetermined(error.to_string()),
        };
        let (why, missing) = match reason {
            Reason::NotHeld(permissions) => {
                ("is attempting to grant RBAC permissions not currently held".to_owned(), permissions.reduced().rows())
            }
            Reason::Aggregates => {
                ("must have cluster-admin privileges to use the aggregationRule".to_owned(), Vec::new())
            }
            Reason::RoleNotFound(role) if scene.is_complete() => {
                (format!("may not bind {role}, which does not exist"), Vec::new())
            }
            Reason::RoleNotFound(role) => return undetermined(format!("{role} is not in view")),
        };
        let finding = self.finding(
            &FORBIDDEN,
            item.object,
            format!("{} cannot apply {what}: {identity} {why}", self.application),
        );
        let finding = finding.details((!missing.is_empty()).then(|| Row::listing('-', &missing, MOST_ROWS)));
        let help = format!(
            "give the account what the role grants, or deploy it through the platform's path; `{}` would waive the check",
            waiver.verb
        );
        let requests: Vec<Action> = missing.iter().flat_map(Row::actions).collect();
        let patch = if missing.is_empty() || missing.len() > MOST_ROWS {
            rules_patch([&waiver])
        } else {
            rules_patch(&requests)
        };
        Some(finding.cause(SYNC_LAYER, format!("{identity} may not grant more than it holds")).help(help).patch(patch))
    }
}
