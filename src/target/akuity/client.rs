//! HTTP: authentication, limits and retries.

use std::error::Error;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use url::Url;

use super::error::CallError;
use super::{Notify, ServerUrl, Settings};
use crate::secret::{Scrubber, Sealed};
use crate::value::Value;

/// The most that one answer, or one message of a stream, may hold.
pub const LARGEST_MESSAGE: u64 = 64 << 20;
const LARGEST_ERROR: u64 = 1 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The longest silence. A stream may take longer as a whole.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

const ATTEMPTS: u32 = 6;
/// A server that has never answered is more likely mistyped than down.
const FIRST_CONTACT_ATTEMPTS: u32 = 3;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

pub struct Client {
    http: reqwest::blocking::Client,
    server: ServerUrl,
    scrubber: Scrubber,
    pause_scale: f64,
    notify: Notify,
    has_answered: AtomicBool,
}

impl Client {
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let key = [settings.key_id.as_bytes(), settings.key_secret.expose().unwrap_or_default()].join(&b':');
        let mut authorization = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(&key)))?;
        authorization.set_sensitive(true);

        // It fails only if a provider is installed already.
        drop(rustls::crypto::ring::default_provider().install_default());
        let mut builder = reqwest::blocking::Client::builder()
            .user_agent(concat!("argoplan/", env!("CARGO_PKG_VERSION")))
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, authorization)]))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(READ_TIMEOUT)
            .tls_danger_accept_invalid_certs(settings.skips_tls_verification);
        if settings.server.is_loopback() {
            builder = builder.no_proxy();
        }
        if settings.server.is_plain() {
            // Loading the system's authorities takes time, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            http: builder.build().context("cannot set up HTTPS")?,
            server: settings.server,
            scrubber: Scrubber::new(&[settings.key_secret, Sealed::new(&key)]),
            pause_scale: settings.pause_scale,
            notify: settings.notify,
            has_answered: AtomicBool::new(false),
        })
    }

    pub fn server(&self) -> &ServerUrl {
        &self.server
    }

    pub fn get(&self, url: &Url) -> Result<Value, CallError> {
        self.retrying(Duration::ZERO, || self.get_once(url))
    }

    pub fn get_once(&self, url: &Url) -> Result<Value, CallError> {
        self.json(self.send(self.http.get(url.clone()).header(ACCEPT, "application/json"))?)
    }

    pub fn post_once(&self, url: &Url, body: String) -> Result<(), CallError> {
        let request = self.http.post(url.clone()).header(ACCEPT, "application/json");
        self.json(self.send(request.header(CONTENT_TYPE, "application/json").body(body))?).map(drop)
    }

    pub fn open_stream(&self, url: &Url) -> Result<Response, CallError> {
        self.retrying(Duration::ZERO, || {
            match self.send(self.http.get(url.clone()).header(ACCEPT, "text/event-stream")) {
                // Here it means a route that something in between does not know, not a passing fault.
                Err(CallError::Bare { status: 400, .. }) => Err(CallError::Bare { status: 404, retry_after: None }),
                other => other,
            }
        })
    }

    /// Pauses 1, 2, 4, 8 and 16 seconds between attempts, or as long as the server asks.
    /// An instance that is being provisioned gets `provisioning` on top.
    pub fn retrying<T>(
        &self,
        provisioning: Duration,
        mut call: impl FnMut() -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let (start, mut attempt) = (Instant::now(), 0);
        loop {
            attempt += 1;
            let error = match call() {
                Err(error) if error.is_transient() => error,
                result => return result,
            };
            let is_stranger =
                matches!(error, CallError::Unreachable { .. }) && !self.has_answered.load(Ordering::Relaxed);
            let may_retry = attempt < if is_stranger { FIRST_CONTACT_ATTEMPTS } else { ATTEMPTS }
                || (error.is_provisioning() && start.elapsed() < provisioning);
            let backoff = Duration::from_secs(1 << (attempt - 1).min(4));
            let pause = error.retry_after().unwrap_or(backoff);
            if !may_retry || pause > LONGEST_RETRY_AFTER {
                return Err(error);
            }
            (self.notify)(&format!("{}; trying again in {} s", error.brief(), pause.as_secs()));
            // Many pipelines that fail together should not come back together.
            self.pause(pause.mul_f64(1.0 + fastrand::f64() / 10.0));
        }
    }

    pub fn scaled(&self, duration: Duration) -> Duration {
        duration.mul_f64(self.pause_scale)
    }

    pub fn pause(&self, duration: Duration) {
        std::thread::sleep(self.scaled(duration));
    }

    /// The server's words, without the API key.
    pub fn scrub(&self, text: &str) -> String {
        self.scrubber.scrub(text)
    }

    /// The error in a body or in a stream's message, if it is one.
    pub fn error_in(&self, body: &Value, retry_after: Option<Duration>) -> Option<CallError> {
        let mut error = CallError::from_body(body, retry_after)?;
        if let CallError::Status { message, .. } = &mut error {
            *message = self.scrub(message);
        }
        Some(error)
    }

    fn send(&self, request: RequestBuilder) -> Result<Response, CallError> {
        let response = request.send().map_err(|error| {
            let cause = root_cause(&error);
            match error.is_connect() {
                true => CallError::Unreachable { is_certificate: cause.contains("certificate"), cause },
                false => CallError::Lost(cause),
            }
        })?;
        self.has_answered.store(true, Ordering::Relaxed);
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            return Err(CallError::Malformed(format!(
                "it is a redirect (HTTP {}), and the API key follows none; give --server the API's own URL",
                status.as_u16()
            )));
        }
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|header| retry_after(header.to_str().ok()?));
        let body = read_up_to(response, LARGEST_ERROR).unwrap_or_default();
        let lines = body.split(|byte| *byte == b'\n').filter_map(payload);
        let parse = |json| self.error_in(&serde_json::from_slice(json).ok()?, retry_after);
        let error = [body.as_slice()].into_iter().chain(lines).find_map(parse);
        Err(error.unwrap_or(CallError::Bare { status: status.as_u16(), retry_after }))
    }

    fn json(&self, response: Response) -> Result<Value, CallError> {
        let body = read_up_to(response, LARGEST_MESSAGE)?;
        if body.trim_ascii().is_empty() {
            return Ok(Value::empty_map());
        }
        match serde_json::from_slice(&body) {
            Ok(body @ Value::Map(_)) => self.error_in(&body, None).map_or(Ok(body), Err),
            Ok(_) => Err(CallError::Malformed("it is not a JSON object".into())),
            Err(error) => Err(CallError::Malformed(format!("it is not JSON ({error})"))),
        }
    }
}

/// The JSON in a line of a stream, which may be framed as a server-sent event.
pub fn payload(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii();
    let is_framing = [":", "event:", "id:", "retry:"].iter().any(|start| line.starts_with(start.as_bytes()));
    Some(line.strip_prefix(b"data:").unwrap_or(line).trim_ascii()).filter(|json| !is_framing && !json.is_empty())
}

pub fn too_large(limit: u64) -> CallError {
    CallError::Malformed(format!("it is larger than {} MiB, the most that argoplan reads", limit >> 20))
}

pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

fn read_up_to(response: Response, limit: u64) -> Result<Vec<u8>, CallError> {
    let mut body = Vec::new();
    response.take(limit + 1).read_to_end(&mut body).map_err(|error| CallError::Lost(root_cause(&error)))?;
    if body.len() as u64 > limit { Err(too_large(limit)) } else { Ok(body) }
}

/// Seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    header.trim().parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}
