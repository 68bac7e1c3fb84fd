//! The cache that runs share, in `$XDG_CACHE_HOME/argoplan`. A cache that cannot be used only makes a run slower.
//!
//! An entry is encrypted with a key made from all of its inputs, and its name is another digest of them. So a rendered
//! Secret can be read only by somebody who has the files to render it again.

use std::fs;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

use super::{Digest, Hasher};

/// A release that stores entries differently uses another directory.
const VERSION: &str = "v1";

#[derive(Clone, Default)]
pub struct Cache {
    root: Option<PathBuf>,
}

impl Cache {
    pub fn of_user() -> Self {
        Self { root: etcetera::choose_base_strategy().ok().map(|base| base.cache_dir().join("argoplan").join(VERSION)) }
    }

    /// `None` if there is no entry, or if it is damaged.
    pub fn get(&self, inputs: Digest) -> Option<Vec<u8>> {
        let mut sealed = fs::read(self.path(inputs)?).ok()?;
        let nonce = Nonce::try_assume_unique_for_key(sealed.get(..NONCE_LEN)?).ok()?;
        let length = key(inputs)?.open_within(nonce, Aad::empty(), &mut sealed, NONCE_LEN..).ok()?.len();
        sealed.truncate(length);
        Some(sealed)
    }

    /// An entry appears whole or not at all, so concurrent and killed runs cannot damage it.
    pub fn put(&self, inputs: Digest, content: &[u8]) {
        let store = || {
            let (path, mut nonce, mut sealed) = (self.path(inputs)?, [0; NONCE_LEN], content.to_vec());
            SystemRandom::new().fill(&mut nonce).ok()?;
            key(inputs)?
                .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed)
                .ok()?;
            fs::create_dir_all(path.parent()?).ok()?;
            let file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
            fs::write(&file, [&nonce[..], &sealed].concat()).ok()?;
            file.persist(path).ok()
        };
        store();
    }

    fn path(&self, inputs: Digest) -> Option<PathBuf> {
        Some(self.root.as_ref()?.join("entries").join(derived("name", inputs).hex()))
    }
}

fn derived(purpose: &str, inputs: Digest) -> Digest {
    Hasher::default().add(purpose).add(inputs.0).finish()
}

fn key(inputs: Digest) -> Option<LessSafeKey> {
    UnboundKey::new(&AES_256_GCM, &derived("key", inputs).0).ok().map(LessSafeKey::new)
}
