//! Prompts. Without a terminal, a prompt that has no default is an error that names the flag to pass.

use std::cell::Cell;

use anyhow::{Context as _, bail};
use dialoguer::console::Term;
use dialoguer::{Confirm, Input, Select};

use super::interrupt;
use crate::cli::Context;
use crate::report::text::printable;

/// A longer list scrolls.
const ITEMS_SHOWN: usize = 15;

pub struct Asker {
    terminal: Option<Term>,
    /// `--yes`
    takes_defaults: bool,
    has_asked: Cell<bool>,
}

impl Asker {
    pub fn new(context: &Context, stdin_is_input: bool, takes_defaults: bool) -> Self {
        Self { terminal: context.console.terminal(stdin_is_input), takes_defaults, has_asked: Cell::new(false) }
    }

    /// The prompt for a question without a default. `missing` says which flag to pass if there is no terminal.
    pub fn required(&self, missing: &str) -> anyhow::Result<Prompt<'_>> {
        let terminal =
            self.terminal.as_ref().with_context(|| format!("cannot prompt without a terminal; {missing}"))?;
        Ok(Prompt { terminal, has_asked: &self.has_asked })
    }

    /// The prompt for a question with a default. `None` without a terminal, or with `--yes`.
    pub fn optional(&self) -> Option<Prompt<'_>> {
        self.required("").ok().filter(|_| !self.takes_defaults)
    }

    /// Marks the answers so far as not worth saving in a draft.
    pub fn forget(&self) {
        self.has_asked.set(false);
    }

    pub fn has_asked(&self) -> bool {
        self.has_asked.get()
    }
}

pub struct Prompt<'a> {
    terminal: &'a Term,
    has_asked: &'a Cell<bool>,
}

impl Prompt<'_> {
    /// Asks until `parse` accepts the answer.
    pub fn text<T>(
        &self,
        question: &str,
        default: Option<&str>,
        parse: impl Fn(&str) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let check = |answer: &String| parse(answer.trim()).map(drop).map_err(|error| format!("{error:#}"));
        let mut input = Input::new().with_prompt(self.begin(question)).validate_with(check);
        if let Some(default) = default {
            input = input.default(default.to_owned());
        }
        parse(input.interact_text_on(self.terminal)?.trim())
    }

    /// The index of the chosen item. The first is the default.
    pub fn choice(&self, question: &str, items: &[impl AsRef<str>]) -> anyhow::Result<usize> {
        let items = items.iter().map(|item| printable(item.as_ref()).into_owned());
        let select = Select::new().with_prompt(self.begin(question)).items(items).default(0).max_length(ITEMS_SHOWN);
        match select.interact_on_opt(self.terminal)? {
            Some(index) => Ok(index),
            None => bail!("cancelled; nothing was written"),
        }
    }

    pub fn confirm(&self, question: &str, default: bool) -> anyhow::Result<bool> {
        let confirm = Confirm::new().with_prompt(self.begin(question)).default(default).wait_for_newline(true);
        Ok(confirm.interact_on_opt(self.terminal)? == Some(true))
    }

    fn begin(&self, question: &str) -> String {
        interrupt::watch();
        self.has_asked.set(true);
        printable(question).into_owned()
    }
}
