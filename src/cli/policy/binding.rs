//! A policy's bindings, from flags or from answers.

use anyhow::{Context, bail, ensure};

use super::ask::{Asker, Prompt};
use super::draft::{Draft, document};
use super::selector;
use crate::model::{Kind, Object, Platform, Syntax};
use crate::rewrite::{indent, scalar, text_without, with_field, without_field};
use crate::value::{FieldPath, Value};
use crate::wording::some_of;
use crate::yaml;

const ACTIONS: [&str; 3] = ["Deny", "Warn", "Audit"];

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

    /// Check everything that the policy matches, and drop any narrowing
    #[arg(long, alias = "widen", conflicts_with_all = ["create_only", "selector"])]
    wide: bool,
}

/// Which of the policy's requests a binding takes in. The default is all of them.
#[derive(Clone, Default)]
struct Reach {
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
        let selector = self.selector.as_deref().map(selector::parse).transpose().context("--selector")?;
        let is_stated = self.wide || self.create_only || selector.is_some();
        Ok(Wish {
            name: name.to_owned(),
            actions: self.action.as_deref().map(actions).transpose().context("--action")?,
            reach: is_stated.then_some(Reach { is_create_only: self.create_only, selector }),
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
                Some("all") => Some(Reach::default()),
                Some("create-only") => Some(Reach { is_create_only: true, selector: None }),
                Some(text) => Some(Reach { is_create_only: false, selector: Some(selector::parse(text)?) }),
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
        let matching = self.reach.as_ref().map(|reach| reach.match_resources(policy)).transpose()?;
        if draft.bindings().iter().all(|binding| binding.name() != self.name) {
            let actions = list(self.actions.as_deref().unwrap_or(&["Deny"]));
            let mut spec = format!("policyName: {}\nvalidationActions: {actions}\n", scalar(policy.name()));
            if let Some(matching) = matching.filter(|matching| !matching.is_empty()) {
                spec += &format!("matchResources:\n{}", indent(&matching, 2));
            }
            draft.append(&document(Kind::Binding, &self.name, &spec));
            return Ok(());
        }
        let spec = FieldPath::from("spec");
        for (key, value) in [("validationActions", self.actions.as_deref().map(list)), ("matchResources", matching)] {
            draft.change_bindings(|binding| {
                let origin = binding.origin().filter(|_| binding.name() == self.name)?;
                match value.as_deref()? {
                    "" => Some(without_field(origin, &spec.key(key))),
                    value => with_field(origin, &spec, key, value),
                }
            });
        }
        Ok(())
    }
}

impl Reach {
    fn ask(policy: &Object, prompt: &Prompt) -> anyhow::Result<Self> {
        let mut options = vec![("Everything that the policy matches", false, false)];
        let is_wider = |rule: &Value| rule["operations"].strings().any(|operation| operation != "CREATE");
        if rules_for_create(policy).next().is_some() && rules(policy).iter().any(is_wider) {
            options.push(("Start narrow: only objects that are being created", true, false));
        }
        options.push(("Start narrow: only objects with a label", false, true));
        let labels: Vec<&str> = options.iter().map(|(label, ..)| *label).collect();
        let (_, is_create_only, has_selector) = options[prompt.choice("What it checks", &labels)?];
        let ask_selector = || prompt.text("Label selector, such as team=shop", None, selector::parse);
        Ok(Self { is_create_only, selector: has_selector.then(ask_selector).transpose()? })
    }

    /// The YAML below `matchResources`, which is empty if nothing is narrowed.
    fn match_resources(&self, policy: &Object) -> anyhow::Result<String> {
        let mut text = String::new();
        if self.is_create_only {
            ensure!(
                rules_for_create(policy).next().is_some(),
                "policy `{}` does not match CREATE, so with --create-only it would check nothing; use --selector",
                policy.name()
            );
            text += "resourceRules:\n";
            for rule in rules_for_create(policy) {
                let list = |key: &str| rule[key].strings().map(scalar).collect::<Vec<_>>().join(", ");
                let [groups, versions, resources] = ["apiGroups", "apiVersions", "resources"].map(list);
                text += &format!("  - apiGroups: [{groups}]\n    apiVersions: [{versions}]\n");
                text += &format!("    operations: [CREATE]\n    resources: [{resources}]\n");
            }
        }
        if let Some(selector) = &self.selector {
            text += &format!("objectSelector:\n{}", indent(&yaml::write(selector), 2));
        }
        Ok(text)
    }
}

fn rules(policy: &Object) -> &[Value] {
    policy.spec()["matchConstraints"]["resourceRules"].items()
}

fn rules_for_create(policy: &Object) -> impl Iterator<Item = &Value> {
    rules(policy)
        .iter()
        .filter(|rule| rule["operations"].strings().any(|operation| matches!(operation, "CREATE" | "*")))
}
