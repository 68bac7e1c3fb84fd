//! Adds, changes and removes the bindings in a draft.

use anyhow::{Context, bail, ensure};

use super::draft::{Draft, document};
use crate::authoring::rewrite::{indent, scalar, text_without, with_field, without_field};
use crate::base::value::{FieldPath, Value};
use crate::base::wording::some_of;
use crate::lang::names::Syntax;
use crate::lang::yaml;
use crate::model::{Kind, Object};

pub const ACTIONS: [&str; 3] = ["Deny", "Warn", "Audit"];
const MATCHING: &str = "matchResources";

/// A change to a binding's `matchResources`.
#[derive(Clone, Default)]
pub struct MatchEdit {
    /// Whether to remove the existing `matchResources` first. Otherwise only the fields given here are replaced.
    pub clears_existing: bool,
    pub is_create_only: bool,
    pub selector: Option<Value>,
}

/// A binding to create or change. A field that is `None` is left as it is.
#[derive(Clone)]
pub struct BindingEdit {
    pub name: String,
    pub actions: Option<Vec<&'static str>>,
    pub matching: Option<MatchEdit>,
}

pub fn remove(draft: &mut Draft, name: &str) -> anyhow::Result<()> {
    let bindings = draft.bindings();
    let Some(binding) = bindings.iter().find(|binding| binding.name() == name) else {
        let names = some_of(bindings.iter().map(Object::name), usize::MAX);
        bail!(
            "policy `{}` has no binding `{name}`; it has {}",
            draft.name,
            if names.is_empty() { "none" } else { &names }
        );
    };
    draft.text = text_without(binding)?;
    Ok(())
}

pub fn checked_name(name: &str) -> anyhow::Result<String> {
    ensure!(Syntax::Subdomain.accepts(name), "{}", Syntax::Subdomain.advice());
    Ok(name.to_owned())
}

pub fn actions(text: &str) -> anyhow::Result<Vec<&'static str>> {
    let known = |word: &str| {
        let action = ACTIONS.into_iter().find(|action| action.eq_ignore_ascii_case(word.trim()));
        action.with_context(|| format!("there is no action `{word}`; use Deny, Warn or Audit"))
    };
    text.split(',').map(known).collect()
}

impl BindingEdit {
    pub fn apply_to(&self, draft: &mut Draft, policy: &Object) -> anyhow::Result<()> {
        let list = |actions: &[&str]| format!("[{}]", actions.join(", "));
        if self.binding_in(draft).is_none() {
            let actions = list(self.actions.as_deref().unwrap_or(&["Deny"]));
            let spec = format!("policyName: {}\nvalidationActions: {actions}\n", scalar(policy.name()));
            draft.append(&document(Kind::PolicyBinding, &self.name, &spec));
        } else if let Some(actions) = &self.actions {
            self.set(draft, &["spec"], "validationActions", Some(&list(actions)))?;
        }
        let Some(matching) = &self.matching else { return Ok(()) };
        if matching.clears_existing {
            self.set(draft, &["spec"], MATCHING, None)?;
        }
        // The rules for CREATE only are derived from the binding's own rules, or else from the policy's.
        let binding = self.binding_in(draft);
        let own = binding.as_ref().map(|binding| binding.spec()[MATCHING]["resourceRules"].items());
        for (key, value) in matching.fields(policy, own.filter(|own| !own.is_empty()).unwrap_or(rules(policy)))? {
            if self.binding_in(draft).is_some_and(|binding| binding.spec()[MATCHING].is_empty()) {
                self.set(draft, &["spec"], MATCHING, Some(&format!("{key}:\n{}", indent(&value, 2))))?;
            } else {
                self.set(draft, &["spec", MATCHING], key, Some(&value))?;
            }
        }
        Ok(())
    }

    fn binding_in(&self, draft: &Draft) -> Option<Object> {
        draft.bindings().into_iter().find(|binding| binding.name() == self.name)
    }

    /// Sets a field to some YAML, or removes it, and verifies that nothing else in the binding changed.
    fn set(&self, draft: &mut Draft, parent: &[&str], key: &str, yaml: Option<&str>) -> anyhow::Result<()> {
        let keys = [parent, &[key]].concat();
        let by_hand =
            || format!("cannot change {} of binding `{}` automatically; use the editor", keys.join("."), self.name);
        let binding = self.binding_in(draft).with_context(by_hand)?;
        let (origin, path) = (binding.origin().with_context(by_hand)?, FieldPath::from(parent.join(".").as_str()));
        let mut expected = binding.value().clone();
        let text = match yaml {
            Some(yaml) => {
                expected.set(&keys, yaml::parse(yaml).ok().with_context(by_hand)?);
                with_field(origin, &path, key, yaml).with_context(by_hand)?
            }
            None => {
                expected.remove(&keys);
                without_field(origin, &path.key(key))
            }
        };
        let changed = Draft { text, ..draft.clone() };
        ensure!(self.binding_in(&changed).is_some_and(|binding| *binding.value() == expected), by_hand());
        *draft = changed;
        Ok(())
    }
}

impl MatchEdit {
    /// The fields of `matchResources` to set, with their values as YAML.
    fn fields(&self, policy: &Object, matched: &[Value]) -> anyhow::Result<Vec<(&'static str, String)>> {
        ensure!(
            !self.is_create_only || [rules(policy), matched].iter().all(|rules| for_create(rules).next().is_some()),
            "policy `{}` does not match CREATE, so with --create-only it would check nothing; use --selector",
            policy.name()
        );
        let only_create = |rule: &Value| {
            let list = |key: &str| rule[key].strings().map(scalar).collect::<Vec<_>>().join(", ");
            let [groups, versions, resources] = ["apiGroups", "apiVersions", "resources"].map(list);
            let others = ["resourceNames", "scope"].into_iter().filter_map(|key| Some((key, rule.get(key)?.to_json())));
            let others: String = others.map(|(key, json)| format!("  {key}: {json}\n")).collect();
            format!(
                "- apiGroups: [{groups}]\n  apiVersions: [{versions}]\n  operations: [CREATE]\n  resources: [{resources}]\n{others}"
            )
        };
        let rules = self.is_create_only.then(|| ("resourceRules", for_create(matched).map(only_create).collect()));
        let selector = self.selector.as_ref().map(|selector| ("objectSelector", yaml::write(selector)));
        Ok(rules.into_iter().chain(selector).collect())
    }
}

/// Whether a policy matches CREATE and another operation, so that a binding for CREATE only would differ.
pub fn can_limit_to_create(policy: &Object) -> bool {
    let is_wider = |rule: &Value| rule["operations"].strings().any(|operation| operation != "CREATE");
    for_create(rules(policy)).next().is_some() && rules(policy).iter().any(is_wider)
}

fn rules(policy: &Object) -> &[Value] {
    policy.spec()["matchConstraints"]["resourceRules"].items()
}

fn for_create(rules: &[Value]) -> impl Iterator<Item = &Value> {
    rules.iter().filter(|rule| rule["operations"].strings().any(|operation| matches!(operation, "CREATE" | "*")))
}
