//! A policy's bindings, from flags or from answers.

use anyhow::{Context, ensure};

use super::ask::{Asker, Prompt};
use crate::authoring::policy::binding::{ACTIONS, BindingEdit, MatchEdit, actions, can_limit_to_create, checked_name};
use crate::authoring::policy::draft::Draft;
use crate::model::selector::syntax;
use crate::model::{Object, Platform};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Bindings")]
pub struct BindingArgs {
    /// A binding to add or change. MATCH is `all`, `create-only` or a label selector [default: one binding with the
    /// policy's name]
    #[arg(long, value_name = "NAME[:ACTIONS[:MATCH]]")]
    binding: Vec<String>,

    /// What the bindings do when a validation fails: Deny, Warn, Audit [default: Deny]
    #[arg(long, value_name = "ACTIONS")]
    action: Option<String>,

    /// Limit the bindings to CREATE requests, so that existing objects can still be updated
    #[arg(long)]
    create_only: bool,

    /// Limit the bindings to objects with these labels, such as team=shop
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,

    /// Remove the bindings' `matchResources`, so that they cover everything that the policy matches
    #[arg(long, alias = "widen")]
    wide: bool,
}

impl BindingArgs {
    pub fn is_given(&self) -> bool {
        !self.binding.is_empty() || self.action.is_some() || self.create_only || self.selector.is_some() || self.wide
    }

    /// Validates the flags, so that a typo is reported before the user has written a spec.
    pub fn check(&self) -> anyhow::Result<()> {
        self.edit_for("")?;
        self.named().map(drop)
    }

    /// Changes the draft's bindings as the flags say. A draft without bindings gets one, or prompts for them.
    pub fn apply(&self, draft: &mut Draft, asking: Option<(&Asker, Platform)>) -> anyhow::Result<()> {
        let Some(policy) = draft.policy() else { return Ok(()) };
        let asking = asking.and_then(|(asker, platform)| Some((asker.optional()?, platform)));
        let mut edits = self.named()?;
        if edits.is_empty() {
            edits = draft.bindings().iter().map(|binding| self.edit_for(binding.name())).collect::<Result<_, _>>()?;
        }
        match asking {
            Some((prompt, platform)) if edits.is_empty() => self.ask(draft, &policy, &prompt, platform),
            _ if edits.is_empty() => self.edit_for(policy.name())?.apply_to(draft, &policy),
            _ => edits.iter().try_for_each(|edit| edit.apply_to(draft, &policy)),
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
            let mut edit = self.edit_for(&name)?;
            if edit.actions.is_none() {
                let unseen = if platform == Platform::Akuity { " (not visible on Akuity)" } else { "" };
                let items = [
                    "Deny: reject the request".to_owned(),
                    format!("Warn: return a warning to the client{unseen}"),
                    format!("Audit: write to the audit log{unseen}"),
                ];
                edit.actions = Some(vec![ACTIONS[prompt.choice("When a validation fails", &items)?]]);
            }
            if edit.matching.is_none() {
                edit.matching = Some(ask_matching(policy, prompt)?);
            }
            edit.apply_to(draft, policy)?;
            taken.push(name);
            if !prompt.confirm("Add another binding?", false)? {
                return Ok(());
            }
        }
    }

    fn edit_for(&self, name: &str) -> anyhow::Result<BindingEdit> {
        let selector = self.selector.as_deref().map(syntax::parse).transpose().context("--selector")?;
        let is_stated = self.wide || self.create_only || selector.is_some();
        Ok(BindingEdit {
            name: name.to_owned(),
            actions: self.action.as_deref().map(actions).transpose().context("--action")?,
            matching: is_stated.then_some(MatchEdit {
                clears_existing: self.wide,
                is_create_only: self.create_only,
                selector,
            }),
        })
    }

    fn named(&self) -> anyhow::Result<Vec<BindingEdit>> {
        let parse = |word: &str| -> anyhow::Result<BindingEdit> {
            let mut parts = word.splitn(3, ':');
            let mut edit = self.edit_for(&checked_name(parts.next().unwrap_or_default())?)?;
            if let Some(text) = parts.next().filter(|text| !text.is_empty()) {
                edit.actions = Some(actions(text)?);
            }
            edit.matching = match parts.next() {
                None => edit.matching,
                Some("all") => Some(MatchEdit { clears_existing: true, ..MatchEdit::default() }),
                Some("create-only") => Some(MatchEdit { is_create_only: true, ..edit.matching.unwrap_or_default() }),
                Some(text) => {
                    Some(MatchEdit { selector: Some(syntax::parse(text)?), ..edit.matching.unwrap_or_default() })
                }
            };
            Ok(edit)
        };
        self.binding.iter().map(|word| parse(word).with_context(|| format!("--binding {word}"))).collect()
    }
}

fn ask_matching(policy: &Object, prompt: &Prompt) -> anyhow::Result<MatchEdit> {
    let mut options = vec![("Everything that the policy matches", false, false)];
    if can_limit_to_create(policy) {
        options.push(("Only objects that are being created", true, false));
    }
    options.push(("Only objects with certain labels", false, true));
    let labels: Vec<&str> = options.iter().map(|(label, ..)| *label).collect();
    let (_, is_create_only, has_selector) = options[prompt.choice("What the binding covers", &labels)?];
    let ask_selector = || prompt.text("Label selector, such as team=shop", None, syntax::parse);
    Ok(MatchEdit { clears_existing: false, is_create_only, selector: has_selector.then(ask_selector).transpose()? })
}
