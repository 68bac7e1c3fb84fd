//! Which requests a policy or binding matches.

use std::borrow::Cow;
use std::fmt;

use crate::base::value::{Str, Value};
use crate::model::{GroupKind, Kind, ResourceType, Selector, split_api_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Create, Self::Update, Self::Delete];

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// The API resource that a request is sent to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Borrowed for a managed or built-in kind, so that a request copies nothing.
    pub resource_type: Cow<'static, ResourceType>,
    pub version: Str,
    /// Empty for the object itself.
    pub subresource: &'static str,
}

impl Resource {
    pub fn new(resource_type: Cow<'static, ResourceType>, api_version: &str) -> Self {
        Self { resource_type, version: split_api_version(api_version).1.into(), subresource: "" }
    }

    /// A managed kind in its preferred version.
    pub fn of(kind: Kind) -> Self {
        Self::in_version(kind, kind.api_version())
    }

    pub fn in_version(kind: Kind, api_version: &str) -> Self {
        Self::new(Cow::Borrowed(kind.resource_type()), api_version)
    }

    pub fn is_namespace(&self) -> bool {
        self.resource_type.group_kind == *GroupKind::NAMESPACE
    }

    /// The API server never runs policies on policies or bindings, so that a bad one can be removed.
    fn is_exempt(&self) -> bool {
        self.resource_type.group() == Kind::Policy.group() && self.resource_type.kind().contains("AdmissionPolicy")
    }

    /// The other versions in which the server offers the same objects.
    pub fn other_versions(&self) -> impl Iterator<Item = &str> + Clone {
        let served = self.resource_type.api_versions.iter().map(|served| split_api_version(served).1);
        served.filter(|version| *version != self.version)
    }
}

/// `matchConstraints` or `matchResources`. Without resource rules it matches every resource.
#[derive(Clone, Debug)]
pub struct Matcher {
    rules: Vec<Rule>,
    exclusions: Vec<Rule>,
    equivalent: bool,
    objects: Selector,
    namespace_name: Selector,
    /// The terms of `namespaceSelector` for all labels but [`Self::NAMESPACE_NAME`].
    namespace_labels: Selector,
}

impl Matcher {
    /// The one label that every namespace has.
    pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

    pub fn new(matching: &Value) -> Self {
        let rules = |key: &str| matching[key].items().iter().map(Rule::new).collect();
        let namespace_terms = |by_name: bool| {
            let selector = &matching["namespaceSelector"];
            let wanted = |key: &str| (key == Self::NAMESPACE_NAME) == by_name;
            let labels = selector["matchLabels"].entries().filter(|(key, _)| wanted(key));
            let expressions = selector["matchExpressions"].items().iter().filter(|term| wanted(term["key"].text()));
            Selector::new(&Value::from_iter([
                ("matchLabels", labels.map(|(key, value)| (key.clone(), value.clone())).collect::<Value>()),
                ("matchExpressions", expressions.cloned().collect()),
            ]))
        };
        Self {
            rules: rules("resourceRules"),
            exclusions: rules("excludeResourceRules"),
            equivalent: matching["matchPolicy"].text() != "Exact",
            objects: Selector::new(&matching["objectSelector"]),
            namespace_name: namespace_terms(true),
            namespace_labels: namespace_terms(false),
        }
    }

    /// Whether the resource rules match a request for the object of that name.
    pub fn covers(&self, resource: &Resource, operation: Operation, name: &str) -> bool {
        self.matched_version(resource, operation, name).is_some()
    }

    /// The version in which the resource rules match such a request: its own if possible, or else the first equivalent.
    pub fn matched_version<'a>(&self, resource: &'a Resource, operation: Operation, name: &str) -> Option<&'a str> {
        let first = |rules: &[Rule]| {
            let mut found = None;
            for rule in rules.iter().filter(|rule| rule.covers(resource, operation) && rule.takes_name(name)) {
                if lists(&rule.versions, &resource.version) {
                    return Some(resource.version.as_str());
                }
                found = found.or_else(|| {
                    resource.other_versions().find(|other| self.equivalent && lists(&rule.versions, other))
                });
            }
            found
        };
        let version = if self.rules.is_empty() { &resource.version } else { first(&self.rules)? };
        (!resource.is_exempt() && first(&self.exclusions).is_none()).then_some(version)
    }

    /// Object names that exercise every rule: those in `resourceNames`, and one that no rule lists.
    pub fn sample_names(&self) -> impl Iterator<Item = &str> + Clone {
        ["example"].into_iter().chain(self.rules.iter().flat_map(|rule| &rule.names).map(Str::as_str))
    }

    /// Whether the object selector matches the old or the new object. An absent object is null.
    pub fn selects(&self, object: &Value, old_object: &Value) -> bool {
        self.objects.is_empty()
            || [object, old_object]
                .iter()
                .any(|side| !side.is_null() && self.objects.matches(&side["metadata"]["labels"]))
    }

    pub fn has_names(&self) -> bool {
        self.rules.iter().chain(&self.exclusions).any(|rule| !rule.names.is_empty())
    }

    pub fn has_object_selector(&self) -> bool {
        !self.objects.is_empty()
    }

    pub fn has_namespace_selector(&self) -> bool {
        !(self.namespace_name.is_empty() && self.namespace_labels.is_empty())
    }

    /// Whether the namespace selector matches. `None` if that depends on labels that may be missing from `labels`.
    pub fn selects_namespace(&self, labels: &Value, are_all: bool) -> Option<bool> {
        if !self.namespace_name.matches(labels) {
            return Some(false);
        }
        (are_all || self.namespace_labels.is_empty()).then(|| self.namespace_labels.matches(labels))
    }
}

#[derive(Clone, Debug)]
struct Rule {
    /// Indexed by [`Operation`].
    operations: [bool; 3],
    groups: Vec<Str>,
    versions: Vec<Str>,
    /// Each with its subresource.
    resources: Vec<(Str, Str)>,
    names: Vec<Str>,
    scope: Str,
}

impl Rule {
    fn new(rule: &Value) -> Self {
        let list = |key: &str| rule[key].items().iter().map(|item| Str::from(item.text())).collect::<Vec<_>>();
        let operations = list("operations");
        let resources = rule["resources"].strings().map(|text| text.split_once('/').unwrap_or((text, "")));
        Self {
            operations: Operation::ALL.map(|operation| lists(&operations, operation.name())),
            groups: list("apiGroups"),
            versions: list("apiVersions"),
            resources: resources.map(|(resource, subresource)| (resource.into(), subresource.into())).collect(),
            names: list("resourceNames"),
            scope: rule["scope"].text().into(),
        }
    }

    fn takes_name(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|listed| listed == name)
    }

    /// Whether the rule matches in everything but the version and the name.
    fn covers(&self, resource: &Resource, operation: Operation) -> bool {
        let resource_type = &*resource.resource_type;
        self.operations[operation as usize]
            && self
                .resources
                .iter()
                .any(|(name, part)| admits(name, &resource_type.plural) && admits(part, resource.subresource))
            && lists(&self.groups, resource_type.group())
            && self.scope != if resource_type.namespaced { "Cluster" } else { "Namespaced" }
    }
}

fn admits(pattern: &str, word: &str) -> bool {
    pattern == word || pattern == "*"
}

fn lists(patterns: &[Str], word: &str) -> bool {
    patterns.iter().any(|pattern| admits(pattern, word))
}
