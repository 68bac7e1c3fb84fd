//! Turns the arguments of `can-i` and `who-can` into the request that RBAC authorizes.

use std::collections::BTreeSet;

use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;

use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::Str;
use crate::base::wording::{closest, some_of};
use crate::checks::rbac::RbacContext;
use crate::kubernetes::rbac::{ALL, Action, Identity, Principal, RuleTarget};
use crate::model::without_version;

const VERBS: [&str; 17] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "bind",
    "escalate",
    "impersonate",
    "use",
    "approve",
    "sign",
    "attest",
    "proxy",
    ALL,
];

#[derive(clap::Args)]
pub struct IdentityArgs {
    /// A user, or system:serviceaccount:NAMESPACE:NAME
    #[arg(long = "as", value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    pub user: Option<String>,

    /// A group of the --as user [default: a ServiceAccount's usual groups]
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
}

impl IdentityArgs {
    pub fn identity(&self) -> Option<Identity> {
        self.user.as_deref().map(|user| Identity::impersonated(user, &self.groups))
    }

    pub fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }
}

/// A finding if no binding names the `--as` user, and it looks like a typo for a ServiceAccount that has one.
pub fn mistaken_identity(rbac: &RbacContext, identity: &Identity) -> Option<Finding> {
    let (authorizer, user) = (rbac.authorizer(), identity.principal.name());
    if authorizer.bindings_naming(&identity.principal).next().is_some() {
        return None;
    }
    let accounts: BTreeSet<&Principal> = authorizer.principals().filter(|known| known.as_account().is_some()).collect();
    let is_short_for = |account: &&&Principal| {
        account.as_account().is_some_and(|(namespace, name)| {
            user == name
                || user.strip_prefix("serviceaccount:").unwrap_or(user).split_once([':', '/'])
                    == Some((namespace, name))
        })
    };
    let short_for = accounts.iter().find(is_short_for).map(|account| account.name());
    let meant = short_for.or_else(|| closest(user, accounts.iter().map(|account| account.name())))?;
    Some(
        Finding::new(&rules::rbac::UNKNOWN_SUBJECT, format!("no binding names {identity}"))
            .help(format!("did you mean `--as {meant}`?")),
    )
}

#[derive(clap::Args)]
#[group(id = "question")]
pub struct QuestionArgs {
    /// The verb, such as get, list, create or impersonate
    verb: Option<String>,

    /// The resource, as for kubectl (deployments, deploy or deployments.apps), or a URL such as /metrics
    resource: Option<String>,

    /// The name of one object
    name: Option<String>,

    /// The namespace of the request [default: cluster-wide]
    #[arg(id = "scope", short = 'n', long = "namespace", value_name = "NAMESPACE")]
    namespace: Option<String>,

    /// Ask about the whole cluster, which is the default
    #[arg(short = 'A', long, conflicts_with = "scope")]
    all_namespaces: bool,

    /// The subresource, such as log, exec or scale
    #[arg(long)]
    subresource: Option<String>,

    /// The exact API group ("" for the core group). RESOURCE is then used as written, without resolving short names
    #[arg(long, value_name = "GROUP")]
    api_group: Option<String>,
}

impl QuestionArgs {
    /// The request, and findings about likely mistakes in the arguments.
    pub fn action(&self, rbac: &RbacContext) -> anyhow::Result<(Action, Vec<Finding>)> {
        let (Some(verb), Some(word)) = (&self.verb, &self.resource) else {
            anyhow::bail!("name a verb and a resource, such as `get secrets`");
        };
        if word.starts_with('/') {
            ensure!(self.name.is_none() && self.subresource.is_none(), "a URL has neither a name nor a subresource");
            return Ok((
                Action { namespace: Str::default(), target: RuleTarget::Url(word.into()), verb: verb.into() },
                Vec::new(),
            ));
        }
        let mut warnings = Vec::new();
        let (word, name) = match word.split_once('/').filter(|_| self.api_group.is_none()) {
            Some((word, name)) => {
                ensure!(
                    self.name.is_none(),
                    "`{word}/{name}` already names an object; for a subresource, use --subresource"
                );
                if is_subresource(rbac, name) && self.subresource.is_none() {
                    warnings.push(warning(
                        format!("as in kubectl, `{name}` is read as the name of an object"),
                        format!("for the subresource, write `{word} --subresource {name}`"),
                    ));
                }
                (word, name)
            }
            None => (word.as_str(), self.name.as_deref().unwrap_or_default()),
        };
        let (group, resource) = match &self.api_group {
            Some(group) => (group.into(), word.into()),
            None => resolve(rbac, word, &mut warnings),
        };
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let is_cluster_scoped = rbac.catalog().by_plural(&group, &resource).is_some_and(|known| !known.namespaced);
        let is_own_namespace = resource == "namespaces" && name == namespace;
        if is_cluster_scoped && !namespace.is_empty() && !is_own_namespace && verb != "bind" {
            warnings.push(warning(
                format!("`{resource}` is cluster-scoped, so no real request for it has a namespace"),
                "leave out -n".to_owned(),
            ));
        }
        if let Some(meant) = closest(verb, VERBS).filter(|_| !VERBS.contains(&verb.as_str())) {
            warnings.push(warning(format!("Kubernetes has no verb `{verb}`"), format!("did you mean `{meant}`?")));
        }
        let subresource = self.subresource.as_deref().unwrap_or_default().into();
        let target = RuleTarget::Resource { group, resource, subresource, name: Some(name.into()) };
        Ok((Action { namespace: namespace.into(), target, verb: verb.into() }, warnings))
    }
}

fn warning(message: String, help: String) -> Finding {
    Finding::new(&rules::rbac::UNKNOWN_RESOURCE, message).help(help)
}

fn all_rules<'a>(rbac: &'a RbacContext) -> impl Iterator<Item = &'a crate::kubernetes::rbac::PolicyRule> {
    rbac.authorizer().roles().iter().flat_map(|role| &role.rules)
}

fn is_subresource(rbac: &RbacContext, word: &str) -> bool {
    all_rules(rbac)
        .flat_map(|rule| &rule.resources)
        .any(|path| path.split_once('/').is_some_and(|(_, sub)| sub == word))
}

/// The API group and plural of a resource. Without its CRD, the group is taken from the roles that name it.
fn resolve(rbac: &RbacContext, word: &str, warnings: &mut Vec<Finding>) -> (Str, Str) {
    if let Some(known) = rbac.catalog().resolve(word) {
        return (known.group().into(), known.plural.clone());
    }
    if let Some((resource, qualifier)) = word.split_once('.') {
        return (without_version(qualifier).into(), resource.into());
    }
    if [ALL, "users", "groups"].contains(&word) {
        return (Str::default(), word.into());
    }
    let mentioning =
        all_rules(rbac).filter(|rule| rule.resources.iter().any(|path| path.split('/').next() == Some(word)));
    let groups: BTreeSet<&Str> = mentioning.flat_map(|rule| &rule.groups).filter(|group| *group != ALL).collect();
    if let Some(only) = groups.first().filter(|_| groups.len() == 1) {
        return ((*only).clone(), word.into());
    }
    let help = match closest(word, rbac.catalog().iter().map(|known| known.plural.as_str())) {
        _ if !groups.is_empty() => format!(
            "roles name it in the groups {}; choose one with --api-group",
            some_of(groups.iter().map(|group| format!("\"{group}\"")), 5)
        ),
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("write `{word}.GROUP`"),
    };
    warnings.push(warning(format!("the resource `{word}` is unknown, so the core API group is assumed"), help));
    (Str::default(), word.into())
}
