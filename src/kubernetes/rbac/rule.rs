//! One rule of a role, and the single actions that it expands to.

use std::fmt;

use crate::base::value::{Str, Value, value};
use crate::base::wording::join;
use crate::model::Object;

pub const ALL: &str = "*";
pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// What a verb is applied to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RuleTarget {
    Resource {
        group: Str,
        resource: Str,
        subresource: Str,
        /// `None` stands for every name. A request without a name has the empty one.
        name: Option<Str>,
    },
    Url(Str),
}

impl RuleTarget {
    /// `path` is written as in a rule: `pods` or `pods/log`.
    pub fn resource(group: &str, path: &str, name: Option<&str>) -> Self {
        let (resource, subresource) = path.split_once('/').filter(|(_, sub)| !sub.is_empty()).unwrap_or((path, ""));
        let name = name.map(Str::from);
        Self::Resource { group: group.into(), resource: resource.into(), subresource: subresource.into(), name }
    }

    /// The rule that grants exactly `verbs` on this target.
    pub fn to_rule(&self, verbs: &[Str]) -> Value {
        match self {
            Self::Url(url) => value!({"nonResourceURLs": [url], "verbs": verbs}),
            Self::Resource { group, resource, subresource, name } => {
                let mut rule = value!({"apiGroups": [group], "resources": [join(resource, '/', subresource)]});
                if let Some(name) = name.as_ref().filter(|name| !name.is_empty()) {
                    rule.set(&["resourceNames"], value!([name]));
                }
                rule.set(&["verbs"], value!(verbs));
                rule
            }
        }
    }
}

/// As kubectl writes it: `deployments.apps/scale`.
impl fmt::Display for RuleTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Url(url) => write!(formatter, "URL {url}"),
            Self::Resource { group, resource, subresource, name } => {
                formatter.write_str(&join(&join(resource, '.', group), '/', subresource))?;
                name.iter().filter(|name| !name.is_empty()).try_for_each(|name| write!(formatter, " named {name}"))
            }
        }
    }
}

/// A request, or one of the permissions that a rule expands to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action {
    /// Empty for the whole cluster.
    pub namespace: Str,
    pub target: RuleTarget,
    pub verb: Str,
}

impl Action {
    pub fn request(verb: &str, group: &str, path: &str, name: &str, namespace: &str) -> Self {
        Self { namespace: namespace.into(), target: RuleTarget::resource(group, path, Some(name)), verb: verb.into() }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.verb, self.target)?;
        match self.target {
            RuleTarget::Url(_) => Ok(()),
            RuleTarget::Resource { .. } => write!(formatter, " {}", describe_scope(&self.namespace)),
        }
    }
}

/// `in namespace shop`, or `cluster-wide`.
pub fn describe_scope(namespace: &str) -> String {
    if namespace.is_empty() { "cluster-wide".to_owned() } else { format!("in namespace {namespace}") }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PolicyRule {
    pub verbs: Vec<Str>,
    pub groups: Vec<Str>,
    pub resources: Vec<Str>,
    pub names: Vec<Str>,
    pub urls: Vec<Str>,
}

impl PolicyRule {
    pub fn new(rule: &Value) -> Self {
        // The server reads a null item as the empty string, which is how a bare `-` names the core group.
        let list = |key: &str| rule[key].items().iter().map(|item| item.text().into()).collect();
        Self {
            verbs: list("verbs"),
            groups: list("apiGroups"),
            resources: list("resources"),
            names: list("resourceNames"),
            urls: list("nonResourceURLs"),
        }
    }

    /// A role's rules as written.
    pub fn all_of(role: &Object) -> Vec<Self> {
        role.value()["rules"].items().iter().map(Self::new).collect()
    }

    pub fn allows(&self, verb: &str, target: &RuleTarget) -> bool {
        self.has_verb(verb) && self.reaches(target)
    }

    pub fn has_verb(&self, verb: &str) -> bool {
        lists(&self.verbs, verb)
    }

    /// Whether the rule grants any verb on the target.
    pub fn reaches(&self, target: &RuleTarget) -> bool {
        match target {
            RuleTarget::Url(path) => self
                .urls
                .iter()
                .any(|url| url == path || (url.ends_with('*') && path.starts_with(url.trim_end_matches('*')))),
            RuleTarget::Resource { group, name, .. } => {
                let is_named = self.names.is_empty() || name.as_ref().is_some_and(|name| self.names.contains(name));
                is_named && self.has_group(group) && self.has_resource(target)
            }
        }
    }

    pub fn has_group(&self, group: &str) -> bool {
        lists(&self.groups, group)
    }

    /// Whether the rule's resources include the target's, whatever the group and name.
    pub fn has_resource(&self, target: &RuleTarget) -> bool {
        let RuleTarget::Resource { resource, subresource, .. } = target else {
            return false;
        };
        self.resources.iter().any(|listed| match subresource.as_str() {
            _ if listed == ALL => true,
            "" => listed == resource,
            _ => {
                let parent = listed.strip_suffix(subresource.as_str()).and_then(|rest| rest.strip_suffix('/'));
                parent.is_some_and(|parent| parent == resource || parent == ALL)
            }
        })
    }

    /// Whether the rule grants every verb on every resource.
    pub fn is_unlimited(&self) -> bool {
        self.allows(ALL, &RuleTarget::resource(ALL, ALL, None))
    }

    /// How many actions the rule expands to.
    pub fn size(&self) -> usize {
        let resources = [self.resources.len(), self.names.len().max(1)].into_iter();
        let targets = resources.fold(self.groups.len(), usize::saturating_mul).saturating_add(self.urls.len());
        targets.saturating_mul(self.verbs.len())
    }

    pub fn actions<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = Action> + 'a {
        let names = || self.names.iter().map(|name| Some(name.as_str())).chain(self.names.is_empty().then_some(None));
        let resources = self.groups.iter().flat_map(move |group| {
            self.resources.iter().flat_map(move |path| names().map(move |name| RuleTarget::resource(group, path, name)))
        });
        resources.chain(self.urls.iter().cloned().map(RuleTarget::Url)).flat_map(move |target| {
            let action =
                move |verb: &Str| Action { namespace: namespace.into(), target: target.clone(), verb: verb.clone() };
            self.verbs.iter().map(action)
        })
    }
}

fn lists(entries: &[Str], word: &str) -> bool {
    entries.iter().any(|entry| entry == ALL || entry == word)
}

/// `get, list on pods, services (groups "", apps)`.
impl fmt::Display for PolicyRule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let verbs = self.verbs.join(", ");
        if !self.urls.is_empty() {
            return write!(formatter, "{verbs} on URL {}", self.urls.join(", "));
        }
        write!(formatter, "{verbs} on {}", self.resources.join(", "))?;
        if !self.names.is_empty() {
            write!(formatter, " named {}", self.names.join(", "))?;
        }
        let groups: Vec<&str> = self.groups.iter().map(|group| if group.is_empty() { "\"\"" } else { group }).collect();
        match groups.as_slice() {
            ["\"\""] => Ok(()),
            [group] => write!(formatter, " (group {group})"),
            _ => write!(formatter, " (groups {})", groups.join(", ")),
        }
    }
}
