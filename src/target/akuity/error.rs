//! Why a call failed, and whether to make it again.

use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use super::wire::Code;
use crate::secret::PLACEHOLDER;
use crate::value::Value;

#[derive(Debug)]
pub enum CallError {
    /// The server said no.
    Status { code: Code, message: String, retry_after: Option<Duration> },
    /// An HTTP error without Akuity's error body. Its body is never shown: it could hold anything.
    Bare { status: u16, retry_after: Option<Duration> },
    /// Nothing was sent.
    Unreachable { cause: String, is_certificate: bool },
    /// The request may have arrived, and its answer did not.
    Lost(String),
    /// The answer is not what this API sends.
    Malformed(String),
}

impl CallError {
    /// From `{"code", "message"}`, alone or under `error`.
    pub fn from_body(body: &Value, retry_after: Option<Duration>) -> Option<Self> {
        let error = body.get("error").filter(|error| error.as_map().is_some()).unwrap_or(body);
        let number = error["code"].as_i64().or(error["grpc_code"].as_i64()).filter(|code| (1..=16).contains(code))?;
        Some(Self::Status { code: Code::from_number(number), message: error["message"].text().into(), retry_after })
    }

    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Status { code, .. } => Some(*code),
            Self::Bare { status, .. } => Some(Code::from_http_status(*status)),
            _ => None,
        }
    }

    /// Whether the server may simply lack the route.
    pub fn is_missing_route(&self) -> bool {
        matches!(self.code(), Some(Code::NotFound | Code::Unimplemented))
    }

    pub fn is_provisioning(&self) -> bool {
        matches!(self, Self::Status { code: Code::InvalidArgument, message, .. } if message.contains("still being provisioned"))
    }

    pub fn is_transient(&self) -> bool {
        use Code::{Aborted, Canceled, DeadlineExceeded, Internal, ResourceExhausted, Unavailable};
        match self {
            Self::Status { code: ResourceExhausted, message, .. } => !message.contains("larger than max"),
            Self::Unreachable { is_certificate, .. } => !is_certificate,
            Self::Lost(_) => true,
            _ => {
                matches!(self.code(), Some(Canceled | DeadlineExceeded | Aborted | Internal | Unavailable))
                    || self.is_provisioning()
            }
        }
    }

    /// Whether the server cannot have acted on the request.
    pub fn is_harmless(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
            || matches!(self.code(), Some(Code::Unauthenticated | Code::PermissionDenied))
    }

    /// Whether the server may still be working on the request.
    pub fn is_open_ended(&self) -> bool {
        matches!(self, Self::Lost(_) | Self::Malformed(_) | Self::Bare { status: 502 | 504, .. })
            || matches!(self.code(), Some(Code::DeadlineExceeded | Code::Canceled))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Status { retry_after, .. } | Self::Bare { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    /// What happened, without the server's own words.
    pub fn brief(&self) -> String {
        match self {
            Self::Status { code, .. } => format!("the server answered {code:?} (code {})", *code as u8),
            Self::Bare { status, .. } => format!("the server answered HTTP {status}"),
            Self::Unreachable { .. } => "the server cannot be reached".into(),
            Self::Lost(_) => "the connection failed".into(),
            Self::Malformed(_) => "the answer is unusable".into(),
        }
    }

    fn advice(&self) -> Option<&'static str> {
        match (self, self.code()) {
            (_, Some(Code::Unauthenticated)) => Some("check AKUITY_API_KEY_ID and AKUITY_API_KEY_SECRET"),
            (_, Some(Code::PermissionDenied)) => {
                Some("check the names and the API key's role; a key for one workspace may need --workspace")
            }
            (Self::Unreachable { is_certificate: true, .. }, _) => {
                Some("name the authority's certificate in SSL_CERT_FILE, or pass --insecure-skip-tls-verify")
            }
            (Self::Unreachable { .. } | Self::Bare { status: 404, .. }, _) => Some("check --server"),
            _ => None,
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.brief())?;
        match self {
            Self::Status { message: text, .. }
            | Self::Unreachable { cause: text, .. }
            | Self::Lost(text)
            | Self::Malformed(text)
                if !text.is_empty() =>
            {
                write!(formatter, ": {text}")?;
            }
            _ => {}
        }
        self.advice().map_or(Ok(()), |advice| write!(formatter, "; {advice}"))
    }
}

impl std::error::Error for CallError {}

/// Shorter runs of a secret's bytes occur in any text.
const FRAGMENT: usize = 12;

/// Hides every longer piece of the secrets, since a server may quote a value cut short.
pub fn without_fragments(text: &str, secrets: &[Vec<u8>]) -> String {
    let quoted: HashSet<&[u8]> = text.as_bytes().windows(FRAGMENT).collect();
    let leaked: HashSet<&[u8]> =
        secrets.iter().flat_map(|secret| secret.windows(FRAGMENT)).filter(|piece| quoted.contains(piece)).collect();
    let mut is_hidden = vec![false; text.len()];
    for (start, _) in text.as_bytes().windows(FRAGMENT).enumerate().filter(|(_, piece)| leaked.contains(piece)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_is_cut_short_is_hidden() {
        let secrets = [b"correct-horse-battery-staple".to_vec()];
        assert_eq!(without_fragments("bad é \"correct-horse-bat…\"", &secrets), "bad é \"__REDACTED__…\"");
        assert_eq!(without_fragments("a correct horse", &secrets), "a correct horse");
    }
}
