//! The container images that a change replaces.

use std::collections::BTreeSet;

use super::ResourceChange;
use crate::base::value::Value;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImageChange {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl ResourceChange {
    /// An image that goes is paired with a new one from the same repository, or else with the only other new one.
    pub fn images(&self) -> Vec<ImageChange> {
        let [old, new] = [&self.before, &self.after].map(|manifest| {
            let mut images = BTreeSet::new();
            collect(manifest, &mut images);
            images
        });
        let mut gone: Vec<&str> = old.difference(&new).copied().collect();
        let added: Vec<&str> = new.difference(&old).copied().collect();
        let is_swap = gone.len() == 1 && added.len() == 1;
        let mut changes = Vec::new();
        for image in added {
            let position = gone.iter().position(|earlier| is_swap || repository(earlier) == repository(image));
            let before = position.map(|position| gone.remove(position).to_owned());
            changes.push(ImageChange { before, after: Some(image.to_owned()) });
        }
        changes.extend(gone.into_iter().map(|image| ImageChange { before: Some(image.to_owned()), after: None }));
        changes
    }
}

/// Custom resources name their images as Pods do, in a field called `image`.
fn collect<'a>(value: &'a Value, images: &mut BTreeSet<&'a str>) {
    images.extend(value["image"].as_str().filter(|image| !image.is_empty() && !image.contains(char::is_whitespace)));
    let fields = value.entries().filter(|(key, _)| !["metadata", "data", "stringData"].contains(&key.as_str()));
    value.items().iter().chain(fields.map(|(_, field)| field)).for_each(|inner| collect(inner, images));
}

/// An image's name without its tag and digest.
fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(repository, _)| repository)
}

impl std::fmt::Display for ImageChange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.before, &self.after) {
            (Some(old), Some(new)) if repository(old) == repository(new) => {
                let rest = &new[repository(new).len()..];
                write!(formatter, "{old} -> {}", rest.get(1..).filter(|tag| !tag.is_empty()).unwrap_or(new))
            }
            (Some(old), Some(new)) => write!(formatter, "{old} -> {new}"),
            (None, Some(new)) => write!(formatter, "{new} (new)"),
            (old, None) => write!(formatter, "{} (gone)", old.as_deref().unwrap_or_default()),
        }
    }
}
