//! Credentials outside Secrets, such as a password in Helm values.
//!
//! These are not sealed, because an export must keep them to be applied again. All other output masks them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Kind, Object};
use crate::base::secret::{Confidence, Scrubber, Sealed, is_generated, is_kubernetes_name, mask};
use crate::base::value::Value;
use crate::lang::yaml::{self, Credential};

/// The credentials found in a manifest, or in its normal form.
#[derive(Clone, Debug)]
pub struct InlineCredentials {
    pub credentials: Vec<Credential>,
    /// For each span of each credential: its label and its text.
    values: Vec<(String, Sealed)>,
    /// The values that cannot be mistaken for a word or a name, and so can be masked wherever they appear.
    distinctive: Vec<Sealed>,
}

impl InlineCredentials {
    pub(super) const NONE: Self = Self { credentials: Vec::new(), values: Vec::new(), distinctive: Vec::new() };

    pub fn find(kind: Kind, manifest: &Value) -> Self {
        // A policy is code: what looks like a credential in it is a pattern.
        let credentials = if kind.is_policy() { Vec::new() } else { yaml::credentials(manifest) };
        let (mut values, mut distinctive) = (Vec::new(), Vec::new());
        for Credential { path, label, spans } in &credentials {
            let text = manifest.at(path).map(scalar_text).unwrap_or_default();
            for span in spans {
                let label = if span.name.is_empty() { label.clone() } else { format!("{label} ({})", span.name) };
                let (text, is_sure) = (&text[span.range.clone()], span.confidence == Confidence::Sure);
                let value = Sealed::new(text.as_bytes());
                let is_unusual = is_generated(text) || (text.len() >= 8 && !is_kubernetes_name(text));
                distinctive.extend((is_sure && is_unusual).then(|| value.clone()));
                values.push((label, value));
            }
        }
        Self { credentials, values, distinctive }
    }

    /// Replaces each credential with the placeholder. `manifest` must be the one that was searched.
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

    pub fn distinctive_values(&self) -> impl Iterator<Item = &Sealed> {
        self.distinctive.iter()
    }

    /// The labels whose values change. A new label with a new value counts if another label is gone: it may be a
    /// rename.
    fn changed_in<'a>(&'a self, newer: &'a Self) -> BTreeSet<&'a str> {
        let by_label = |inline: &'a Self| {
            let mut values: HashMap<&str, Vec<Option<&[u8]>>> = HashMap::new();
            inline.values.iter().for_each(|(label, value)| values.entry(label).or_default().push(value.expose()));
            values
        };
        let (old, new) = (by_label(self), by_label(newer));
        let gone: HashSet<_> =
            old.iter().filter(|(label, _)| !new.contains_key(*label)).map(|(_, values)| values).collect();
        let changes = |(label, values): &(&&str, &Vec<_>)| match old.get(**label) {
            Some(earlier) => earlier != *values,
            None => !gone.is_empty() && !gone.contains(values),
        };
        new.iter().filter(changes).map(|(label, _)| *label).collect()
    }
}

/// Two versions of a manifest with their credentials masked, for a diff.
pub struct Masked {
    pub before: Value,
    pub after: Value,
    /// The credentials that change, which the two masked versions cannot show.
    pub changed: Vec<String>,
}

impl Masked {
    pub fn new(kind: Kind, before: &Value, after: &Value) -> Self {
        let (old, new) = (InlineCredentials::find(kind, before), InlineCredentials::find(kind, after));
        let mut changed: Vec<String> = old.changed_in(&new).into_iter().map(str::to_owned).collect();
        let (before, after) = (old.mask(before), new.mask(after));
        // An alias or a move can repeat a credential under a harmless name.
        let repeats = Scrubber::new(old.distinctive_values().chain(new.distinctive_values()));
        if repeats.is_empty() {
            return Self { before, after, changed };
        }
        let shown = |value: &Value| value.map_strings(&|text| repeats.remove_known(text));
        let hidden = before.differences(&after).into_iter().filter(|(_, old, new)| shown(old) == shown(new));
        changed.extend(hidden.map(|(field, ..)| field.to_string()));
        Self { before: shown(&before), after: shown(&after), changed }
    }
}

impl Object {
    /// The manifest with the placeholder for its inline credentials too.
    pub fn masked(&self) -> Value {
        self.inline().mask(self.value())
    }

    /// The secrets and credentials to remove from a server's messages about this object.
    pub fn hidden_values(&self) -> impl Iterator<Item = &Sealed> {
        self.secrets().values().chain(self.inline().values())
    }

    /// A scrubber for every secret of these objects.
    pub fn scrubber<'a>(objects: impl Iterator<Item = &'a Self>) -> Scrubber {
        Scrubber::new(objects.flat_map(Self::hidden_values))
    }
}

fn scalar_text(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_json(), str::to_owned)
}
