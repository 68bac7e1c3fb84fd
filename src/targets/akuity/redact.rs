//! Redacts a server's error messages, which may quote a secret from the request, whole or truncated.

use std::collections::{BTreeSet, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::base::secret::{PLACEHOLDER, Scrubber, Sealed};
use crate::model::{Kind, Object};

/// The shortest piece of a secret that is redacted. Shorter pieces occur in ordinary text.
const FRAGMENT: usize = 12;
const MAX_MESSAGE_CHARS: usize = 4000;

#[derive(Default)]
pub struct Redactor {
    secrets: BTreeSet<Vec<u8>>,
    /// The base64 forms of the secrets, and of values that contain one, such as a URL with a password.
    encoded: BTreeSet<Vec<u8>>,
}

impl Redactor {
    pub fn learn(&mut self, secret: &[u8]) {
        self.secrets.insert(secret.into());
        self.learn_encoded(secret);
    }

    /// For bytes that are secret only in part, and travel in base64.
    pub fn learn_encoded(&mut self, bytes: &[u8]) {
        self.encoded.insert(BASE64_STANDARD.encode(bytes).into());
    }

    pub fn learn_from(&mut self, object: &Object) {
        object.hidden_values().filter_map(Sealed::expose).for_each(|secret| self.learn(secret));
        if object.kind() == Kind::Secret {
            self.encoded.extend(object.reveal_known()["data"].entries().map(|(_, entry)| entry.text().into()));
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let sealed: Vec<Sealed> = self.secrets.iter().map(|secret| Sealed::new(secret)).collect();
        let text = self.without_fragments(&Scrubber::new(&sealed).scrub(text));
        match text.char_indices().nth(MAX_MESSAGE_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    fn without_fragments(&self, text: &str) -> String {
        let spellings = self.secrets.iter().chain(&self.encoded);
        let pieces: HashSet<&[u8]> = spellings.flat_map(|secret| secret.windows(FRAGMENT)).collect();
        let mut is_hidden = vec![false; text.len()];
        for (start, _) in text.as_bytes().windows(FRAGMENT).enumerate().filter(|(_, piece)| pieces.contains(piece)) {
            is_hidden[start..start + FRAGMENT].fill(true);
        }
        let (mut shown, mut was_hidden) = (String::new(), false);
        for (offset, character) in text.char_indices() {
            match (is_hidden[offset], was_hidden) {
                (false, _) => shown.push(character),
                (true, false) => shown.push_str(PLACEHOLDER),
                (true, true) => {}
            }
            was_hidden = is_hidden[offset];
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_is_cut_short_is_hidden() {
        let mut redactor = Redactor::default();
        redactor.learn(b"correct-horse-battery-staple");
        assert_eq!(redactor.redact("bad é \"correct-horse-bat…\""), "bad é \"__REDACTED__…\"");
        assert_eq!(redactor.redact("bad Y29ycmVjdC1ob3Jz..."), "bad __REDACTED__...");
        assert_eq!(redactor.redact("a correct horse"), "a correct horse");
    }
}
