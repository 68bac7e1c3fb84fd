//! Where to listen, and which clients are admitted.

use std::net::SocketAddr;

use anyhow::ensure;
use http::HeaderMap;
use http::header::{AUTHORIZATION, ORIGIN};

use super::status::{ApiResult, Status};
use crate::akuity::wire::Code;
use crate::base::secret::{Digest, Sealed, decode_base64};

/// An address that is safe to listen on: it is loopback, or callers need a key.
pub struct Access {
    address: SocketAddr,
    /// A digest of `id:secret`. Verifying one takes constant time.
    key: Option<Sealed>,
}

impl Access {
    pub fn new(address: SocketAddr, key: Option<(String, Sealed)>) -> anyhow::Result<Self> {
        ensure!(
            key.is_some() || address.ip().to_canonical().is_loopback(),
            "{address} can be reached from other machines, so it needs an API key: \
             set AKUITY_API_KEY_ID and AKUITY_API_KEY_SECRET, or listen on 127.0.0.1"
        );
        let digest = |(id, secret): (String, Sealed)| {
            Digest::of(&[id.as_bytes(), b":", secret.expose().unwrap_or_default()].concat()).map(Sealed::Digest)
        };
        Ok(Self { address, key: key.map(digest).transpose()? })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn admit(&self, headers: &HeaderMap) -> ApiResult<()> {
        match &self.key {
            Some(key) if basic_credentials(headers).and_then(|given| key.same_as(&given)) == Some(true) => Ok(()),
            Some(_) => Err(Status::new(Code::Unauthenticated, "unauthenticated")),
            // Any web page can make a browser post to loopback.
            None if headers.contains_key(ORIGIN) => {
                Err(Status::new(Code::PermissionDenied, "without an API key, requests from web pages are refused"))
            }
            None => Ok(()),
        }
    }
}

fn basic_credentials(headers: &HeaderMap) -> Option<Sealed> {
    let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    decode_base64(encoded.trim()).filter(|_| scheme.eq_ignore_ascii_case("basic")).map(|bytes| Sealed::new(&bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_a_key() {
        let is_allowed = |address: &str, key| Access::new(address.parse().unwrap(), key).is_ok();
        for address in ["127.0.0.1:80", "127.8.9.1:0", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            assert!(is_allowed(address, None), "{address}");
        }
        for address in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[2001:db8::1]:80", "[::ffff:192.0.2.1]:80"] {
            assert!(!is_allowed(address, None), "{address}");
            assert!(is_allowed(address, Some(("id".into(), Sealed::new(b"secret")))), "{address}");
        }
    }
}
