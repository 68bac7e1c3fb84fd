//! Finds the entries of a long allowlist that can match or deny a text, without trying each of them.

use std::collections::{BTreeSet, HashMap};

use super::pattern::Pattern;
use crate::lang::go::glob::literal_prefix;

/// The positions of patterns, by the plain text that each starts with.
#[derive(Debug, Default)]
pub struct PrefixIndex {
    by_prefix: HashMap<String, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

impl PrefixIndex {
    /// A denial is a candidate for every text, since it accepts whatever it does not match.
    pub fn insert(&mut self, pattern: &Pattern, denies: bool, position: usize) {
        let prefix = if denies { "" } else { literal_prefix(&pattern.text) };
        self.lengths.insert(prefix.len());
        self.by_prefix.entry(prefix.into()).or_default().push(position);
    }

    /// The entries that may match. If the text is not known, that is all of them.
    pub fn candidates(&self, text: Option<&str>) -> Candidates<'_> {
        let Some(text) = text else { return Candidates(self.by_prefix.values().collect()) };
        Candidates(self.lengths.range(..=text.len()).filter_map(|end| self.by_prefix.get(text.get(..*end)?)).collect())
    }
}

pub struct Candidates<'a>(Vec<&'a Vec<usize>>);

impl Candidates<'_> {
    pub fn count(&self) -> usize {
        self.0.iter().map(|positions| positions.len()).sum()
    }

    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// In the order of the list, in which the first denial wins.
    pub fn positions(self) -> Vec<usize> {
        let mut positions: Vec<usize> = self.0.into_iter().flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
