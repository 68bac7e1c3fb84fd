//! Why a request to an API server failed.

use std::fmt;

#[derive(Clone, Debug)]
pub enum ApiError {
    /// An HTTP error, with the message of the server's `Status`.
    Refused { code: u16, message: String },
    /// There was no usable response.
    NoResponse(String),
}

impl ApiError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::NoResponse(_) => None,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    /// There is no such object or, for a list, no such kind.
    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused { code: 401, .. } => formatter.write_str("the cluster does not accept the credentials (401)"),
            Self::Refused { code: 403, message } | Self::NoResponse(message) => formatter.write_str(message),
            Self::Refused { code, message } => write!(formatter, "{message} ({code})"),
        }
    }
}

impl std::error::Error for ApiError {}

/// Leaves out the parser's message, which can quote a Secret from the response.
pub fn malformed(error: &serde_json::Error) -> ApiError {
    ApiError::NoResponse(format!("the response is not valid Kubernetes API JSON (at column {})", error.column()))
}
