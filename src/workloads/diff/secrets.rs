//! Finds the values of rendered Secrets wherever else a chart puts them, such as in a URL or in a container's arguments.

use crate::base::secret::{Scrubber, Sealed, credentials_in, has_hint, is_generated, is_kubernetes_name};
use crate::render::UNSTABLE;
use crate::workloads::ApplicationNode;

/// For the resources of these Applications. Under a key such as `user`, a value that could be a word or a name is left
/// alone, or it would hide every label that repeats it.
pub fn own_secrets<'a>(nodes: impl Iterator<Item = &'a ApplicationNode>) -> Scrubber {
    scrubber(nodes, |label, text| has_hint(label) || !is_word(text))
}

/// For anything else, such as the Helm values in a parent's diff. These values cannot be mistaken for other text.
pub fn distinctive_secrets<'a>(nodes: impl Iterator<Item = &'a ApplicationNode>) -> Scrubber {
    scrubber(nodes, |label, text| {
        is_generated(text) || (text.len() >= 8 && (has_hint(label) || !is_kubernetes_name(text)))
    })
}

fn is_word(text: &str) -> bool {
    let has_digits = text.contains(|character: char| character.is_ascii_digit());
    text.len() < 6 || (is_kubernetes_name(text) && (!has_digits || text.len() < 8) && !is_generated(text))
}

fn scrubber<'a>(nodes: impl Iterator<Item = &'a ApplicationNode>, is_secret: impl Fn(&str, &str) -> bool) -> Scrubber {
    let mut values = Vec::new();
    for node in nodes {
        values.extend(node.application.inline().distinctive_values().cloned());
        for (label, secret) in
            node.manifests.objects.iter().chain([&node.application]).flat_map(|object| object.secrets())
        {
            let Some(text) = secret.expose().and_then(|bytes| str::from_utf8(bytes).ok()).map(str::trim) else {
                continue;
            };
            // A file in a Secret is mostly ordinary lines.
            let parts: Vec<&str> = if text.contains('\n') {
                let words = text.split(|character: char| character.is_whitespace() || "\"',".contains(character));
                let credentials = credentials_in(text).into_iter().map(|span| &text[span.range]);
                words.filter(|word| is_generated(word)).chain(credentials).collect()
            } else {
                Vec::from_iter(is_secret(label, text).then_some(text))
            };
            let is_value = |part: &&str| !["true", "false"].contains(part) && !part.contains(UNSTABLE);
            values.extend(parts.into_iter().filter(is_value).map(|part| Sealed::new(part.as_bytes())));
        }
    }
    Scrubber::new(&values)
}
