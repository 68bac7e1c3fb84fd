//! The API's errors: `google.rpc.Status`.

use crate::akuity::wire::Code;
use crate::base::secret::mask_urls;
use crate::base::value::{Value, value};

pub type ApiResult<T> = Result<T, Status>;

#[derive(Debug)]
pub struct Status {
    pub code: Code,
    message: String,
}

impl Status {
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        Self { code, message: mask_urls(message.as_ref()).into_owned() }
    }

    pub fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    pub fn not_found(what: &str, name: &str) -> Self {
        Self::new(Code::NotFound, format!("{what} {name:?} not found"))
    }

    pub fn body(&self) -> Value {
        value!({"code": self.code as i64, "message": self.message, "details": []})
    }
}

/// The store failed. A retry would not help, so the code is one that clients don't retry.
impl From<anyhow::Error> for Status {
    fn from(error: anyhow::Error) -> Self {
        Self::new(Code::DataLoss, format!("{error:#}"))
    }
}
