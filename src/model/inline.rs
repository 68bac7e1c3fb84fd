//! Credentials outside Secrets, such as a password in Helm values.
//!
//! They are not sealed, because an export must keep them to be applied again. Whatever shows an object masks them.

use std::collections::{BTreeSet, HashMap};

use super::{Kind, Object};
use crate::secret::{Scrubber, Sealed, is_generated, mask};
use crate::value::Value;
use crate::yaml::{self, Credential};

/// The credentials that stand in a manifest, or in its normal form.
#[derive(Clone, Debug)]
pub struct Inline {
    pub credentials: Vec<Credential>,
    /// For each span of each credential: its label and its text.
    values: Vec<(String, Sealed)>,
}

impl Inline {
    pub(super) const NONE: Self = Self { credentials: Vec::new(), values: Vec::new() };

    pub fn find(kind: Kind, manifest: &Value) -> Self {
        // A policy is code: what looks like a credential in it is a pattern.
        let credentials = if kind == Kind::Policy { Vec::new() } else { yaml::credentials(manifest) };
        let mut values = Vec::new();
        for Credential { path, label, spans } in &credentials {
            let text = manifest.at(path).map(scalar_text).unwrap_or_default();
            for span in spans {
                let label = if span.name.is_empty() { label.clone() } else { format!("{label} ({})", span.name) };
                values.push((label, Sealed::new(text[span.range.clone()].as_bytes())));
            }
        }
        Self { credentials, values }
    }

    /// The manifest that it was found in, with the placeholder for each credential.
    pub fn mask(&self, manifest: &Value) -> Value {
        let mut masked = manifest.clone();
        for Credential { path, spans, .. } in &self.credentials {
            if let Some(scalar) = masked.at_mut(path) {
                *scalar = mask(&scalar_text(scalar), spans.iter().map(|span| span.range.clone())).into();
            }
        }
        masked
    }

    pub fn values(&self) -> impl Iterator<Item = &Sealed> {
        self.values.iter().map(|(_, value)| value)
    }

    /// The values that cannot be mistaken for a word or a name, so that they can be masked wherever they turn up.
    pub fn distinctive_values(&self) -> impl Iterator<Item = &Sealed> {
        self.values().filter(|value| value.expose().is_some_and(|bytes| is_generated(&String::from_utf8_lossy(bytes))))
    }

    /// The labels that both have, with another value.
    fn changed_in<'a>(&'a self, newer: &'a Self) -> BTreeSet<&'a str> {
        let by_label = |inline: &'a Self| {
            let mut values: HashMap<&str, Vec<&Sealed>> = HashMap::new();
            inline.values.iter().for_each(|(label, value)| values.entry(label).or_default().push(value));
            values
        };
        let (old, new) = (by_label(self), by_label(newer));
        old.iter()
            .filter(|(label, values)| new.get(*label).is_some_and(|other| other != *values))
            .map(|(label, _)| *label)
            .collect()
    }
}

/// Two versions of a manifest as they may be shown side by side.
pub struct Masked {
    pub before: Value,
    pub after: Value,
    /// The credentials that change, which the two masked versions cannot show.
    pub changed: Vec<String>,
}

impl Masked {
    pub fn new(kind: Kind, before: &Value, after: &Value) -> Self {
        let (old, new) = (Inline::find(kind, before), Inline::find(kind, after));
        // An alias or a move can repeat a credential under a harmless name.
        let repeats = Scrubber::new(old.distinctive_values().chain(new.distinctive_values()));
        let shown = |inline: &Inline, manifest| match inline.mask(manifest) {
            masked if repeats.is_empty() => masked,
            masked => masked.map_strings(&|text| repeats.remove_known(text)),
        };
        let changed = old.changed_in(&new).into_iter().map(str::to_owned).collect();
        Self { before: shown(&old, before), after: shown(&new, after), changed }
    }
}

impl Object {
    /// The manifest with the placeholder for its inline credentials too.
    pub fn masked(&self) -> Value {
        self.inline().mask(self.value())
    }

    /// The values that must be taken out of what another program says about this object.
    pub fn hidden_values(&self) -> impl Iterator<Item = &Sealed> {
        self.secrets().values().chain(self.inline().values())
    }
}

fn scalar_text(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_json(), str::to_owned)
}
