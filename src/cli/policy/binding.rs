//! A policy's bindings, from flags or from answers.

use anyhow::{Context, bail, ensure};

use super::ask::{Asker, Prompt};
use crate::authoring::policy::draft::{Draft, document};
use crate::authoring::rewrite::{indent, scalar, text_without, with_field, without_field};
use crate::base::value::{FieldPath, Value};
use crate::base::wording::some_of;
use crate::lang::names::Syntax;
use crate::lang::yaml;
use crate::model::selector::syntax;
use crate::model::{Kind, Object, Platform};

const ACTIONS: [&str; 3] = ["Deny", "Warn", "Audit"];
const MATCHING: &str = "matchResources";

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Bindings")]
pub struct BindingArgs {
    /// A binding to add or to change. REACH is `all`, `create-only` or a label selector [default: one, named as the policy]
    #[arg(long, value_name = "NAME[:ACTIONS[:REACH]]")]
    binding: Vec<String>,

    /// What the bindings do on a failure: Deny, Warn, Audit [default: Deny]
    #[arg(long, value_name = "ACTIONS")]
    action: Option<String>,

    /// Start narrow: check only objects that are being created
    #[arg(long)]
    create_only: bool,

    /// Start narrow: check only objects with these labels, such as team=shop
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,

    /// Drop the narrowing that the bindings have so far
    #[arg(long, alias = "widen")]
    wide: bool,
}

/// A change to which of the policy's requests a binding takes in.
#[derive(Clone, Default)]
struct Reach {
    /// Whether its `matchResources` so far go. Otherwise only what is named here is replaced.
    is_afresh: bool,
    is_create_only: bool,
    selector: Option<Value>,
}

/// What is asked of one binding. What is `None` stays as it is, or is asked for.
#[derive(Clone)]
struct Wish {
    name: String,
    actions: Option<Vec<&'static str>>,
    reach: Option<Reach>,
}

impl BindingArgs {
    pub fn is_given(&self) -> bool {
        !self.binding.is_empty() || self.action.is_some() || self.create_only || self.selector.is_some() || self.wide
    }

    /// Refuses a slip in the flags before anyone has typed a spec.
    pub fn check(&self) -> anyhow::Result<()> {
        self.wish("")?;
        self.named().map(drop)
    }

    /// Changes the draft's bindings as the flags say. A draft without any gets one, or as many as the user wants.
    pub fn apply(&self, draft: &mut Draft, asking: Option<(&Asker, Platform)>) -> anyhow::Result<()> {
        let Some(policy) = draft.policy() else { return Ok(()) };
        let asking = asking.and_then(|(asker, platform)| Some((asker.optional()?, platform)));
        let mut wishes = self.named()?;
        if wishes.is_empty() {
            wishes = draft.bindings().iter().map(|binding| self.wish(binding.name())).collect::<Result<_, _>>()?;
        }
        match asking {
            Some((prompt, platform)) if wishes.is_empty() => self.ask(draft, &policy, &prompt, platform),
            _ if wishes.is_empty() => self.wish(policy.name())?.fulfil(draft, &policy),
            _ => wishes.iter().try_for_each(|wish| wish.fulfil(draft, &policy)),
        }
    }

    fn ask(&self, draft: &mut Draft, policy: &Object, prompt: &Prompt, platform: Platform) -> anyhow::Result<()> {
        let mut taken: Vec<String> = Vec::new();
        loop {
            let default = match taken.len() {
                0 => policy.name().to_owned(),
                earlier => format!("{}-{}", policy.name(), earlier + 1),
            };
            let name = prompt.text("Binding name", Some(&default), |name| {
                ensure!(!taken.iter().any(|earlier| earlier == name), "the policy has that binding already");
                checked_name(name)
            })?;
            let mut wish = self.wish(&name)?;
            if wish.actions.is_none() {
                let unseen = if platform == Platform::Akuity { ", which nobody sees on Akuity" } else { "" };
                let items = [
                    "Deny: refuse the request".to_owned(),
                    format!("Warn: send a warning{unseen}"),
                    format!("Audit: write to the audit log{unseen}"),
                ];
                wish.actions = Some(vec![ACTIONS[prompt.choice("When a validation fails", &items)?]]);
            }
            if wish.reach.is_none() {
                wish.reach = Some(Reach::ask(policy, prompt)?);
            }
            wish.fulfil(draft, policy)?;
            taken.push(name);
            if !prompt.confirm("Add another binding?", false)? {
                return Ok(());
            }
        }
    }

    fn wish(&self, name: &str) -> anyhow::Result<Wish> {
        let selector = self.selector.as_deref().map(syntax::parse).transpose().context("--selector")?;
        let is_stated = self.wide || self.create_only || selector.is_some();
        Ok(Wish {
            name: name.to_owned(),
            actions: self.action.as_deref().map(actions).transpose().context("--action")?,
            reach: is_stated.then_some(Reach { is_afresh: self.wide, is_create_only: self.create_only, selector }),
        })
    }

    fn named(&self) -> anyhow::Result<Vec<Wish>> {
        let parse = |word: &str| -> anyhow::Result<Wish> {
            let mut parts = word.splitn(3, ':');
            let mut wish = self.wish(&checked_name(parts.next().unwrap_or_default())?)?;
            if let Some(text) = parts.next().filter(|text| !text.is_empty()) {
                wish.actions = Some(actions(text)?);
            }
            wish.reach = match parts.next() {
                None => wish.reach,
                Some("all") => Some(Reach { is_afresh: true, ..Reach::default() }),
                Some("create-only") => Some(Reach { is_create_only: true, ..wish.reach.unwrap_or_default() }),
                Some(text) => Some(Reach { selector: Some(syntax::parse(text)?), ..wish.reach.unwrap_or_default() }),
            };
            Ok(wish)
        };
        self.binding.iter().map(|word| parse(word).with_context(|| format!("--binding {word}"))).collect()
    }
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

fn checked_name(name: &str) -> anyhow::Result<String> {
    ensure!(Syntax::Subdomain.accepts(name), "{}", Syntax::Subdomain.advice());
    Ok(name.to_owned())
}

fn actions(text: &str) -> anyhow::Result<Vec<&'static str>> {
    let known = |word: &str| {
        let action = ACTIONS.into_iter().find(|action| action.eq_ignore_ascii_case(word.trim()));
        action.with_context(|| format!("there is no action `{word}`; it is Deny, Warn or Audit"))
    };
    text.split(',').map(known).collect()
}

impl Wish {
    fn fulfil(&self, draft: &mut Draft, policy: &Object) -> anyhow::Result<()> {
        let list = |actions: &[&str]| format!("[{}]", actions.join(", "));
        if self.binding_in(draft).is_none() {
            let actions = list(self.actions.as_deref().unwrap_or(&["Deny"]));
            let spec = format!("policyName: {}\nvalidationActions: {actions}\n", scalar(policy.name()));
            draft.append(&document(Kind::PolicyBinding, &self.name, &spec));
        } else if let Some(actions) = &self.actions {
            self.set(draft, &["spec"], "validationActions", Some(&list(actions)))?;
        }
        let Some(reach) = &self.reach else { return Ok(()) };
        if reach.is_afresh {
            self.set(draft, &["spec"], MATCHING, None)?;
        }
        // Narrowing starts from the binding's own rules, if it has any.
        let binding = self.binding_in(draft);
        let own = binding.as_ref().map(|binding| binding.spec()[MATCHING]["resourceRules"].items());
        for (key, value) in reach.fields(policy, own.filter(|own| !own.is_empty()).unwrap_or(rules(policy)))? {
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

    /// Sets a field to some YAML, or removes it, and makes sure that the text now says just that.
    fn set(&self, draft: &mut Draft, parent: &[&str], key: &str, yaml: Option<&str>) -> anyhow::Result<()> {
        let keys = [parent, &[key]].concat();
        let by_hand = || format!("cannot change {} of binding `{}` here; use the editor", keys.join("."), self.name);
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

impl Reach {
    fn ask(policy: &Object, prompt: &Prompt) -> anyhow::Result<Self> {
        let mut options = vec![("Everything that the policy matches", false, false)];
        let is_wider = |rule: &Value| rule["operations"].strings().any(|operation| operation != "CREATE");
        if for_create(rules(policy)).next().is_some() && rules(policy).iter().any(is_wider) {
            options.push(("Start narrow: only objects that are being created", true, false));
        }
        options.push(("Start narrow: only objects with a label", false, true));
        let labels: Vec<&str> = options.iter().map(|(label, ..)| *label).collect();
        let (_, is_create_only, has_selector) = options[prompt.choice("What it checks", &labels)?];
        let ask_selector = || prompt.text("Label selector, such as team=shop", None, syntax::parse);
        Ok(Self { is_afresh: false, is_create_only, selector: has_selector.then(ask_selector).transpose()? })
    }

    /// The fields of `matchResources` that narrow, as YAML.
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

fn rules(policy: &Object) -> &[Value] {
    policy.spec()["matchConstraints"]["resourceRules"].items()
}

fn for_create(rules: &[Value]) -> impl Iterator<Item = &Value> {
    rules.iter().filter(|rule| rule["operations"].strings().any(|operation| matches!(operation, "CREATE" | "*")))
}
