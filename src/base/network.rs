//! What every HTTP client needs.

use url::{Host, Url};

pub const USER_AGENT: &str = concat!("argoplan/", env!("CARGO_PKG_VERSION"));

/// Installs the rustls crypto provider.
pub fn install_tls() {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the digests of secrets use it already")]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if a provider is installed already.
    drop(provider.install_default());
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
