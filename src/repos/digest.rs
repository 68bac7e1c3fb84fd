//! SHA-256 over several values.

use ring::digest::{Context, SHA256};

use crate::base::encoding::hex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Hasher::default().add(bytes).finish()
    }

    pub fn hex(&self) -> String {
        hex(self.0)
    }
}

#[derive(Clone)]
pub struct Hasher(Context);

impl Default for Hasher {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Hasher {
    /// Each value is preceded by its length, so that no two lists of values give the same bytes.
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn finish(&self) -> Digest {
        let mut digest = Digest::default();
        digest.0.copy_from_slice(self.0.clone().finish().as_ref());
        digest
    }
}
