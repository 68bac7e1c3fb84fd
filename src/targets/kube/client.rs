//! Blocking requests to an API server, from any number of threads, with retries.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, anyhow};
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use http::{HeaderMap, Method};
use http_body_util::BodyExt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Runtime;

use super::config::{self, ConfigSource};
use super::error::{ApiError, malformed};
use crate::base::interrupt::Shutdown;
use crate::base::network::{USER_AGENT, install_tls};
use crate::base::secret::mask_urls;
use crate::base::value::Value;

pub const JSON: &str = "application/json";

/// The limit for one response. A long list arrives in several pages.
const MAX_RESPONSE_BYTES: usize = 256 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server's own timeout of 60 seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);
const MAX_RETRIES: u32 = 3;
const MAX_RETRIES_IF_BUSY: u32 = 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(60);

pub struct Client {
    inner: ::kube::Client,
    /// Driven by whichever thread is waiting for a response.
    runtime: Runtime,
    pub(super) shutdown: Shutdown,
    pub(super) server: String,
    source: String,
}

/// A request that is safe to repeat: a read, a dry run, or a write with a precondition.
pub(super) struct ApiRequest {
    pub method: Method,
    /// With its query.
    pub path: String,
    pub accept: &'static str,
    pub content_type: &'static str,
    pub body: String,
}

pub(super) struct ApiResponse {
    pub body: Vec<u8>,
    pub warnings: Vec<String>,
}

impl ApiRequest {
    pub fn get(path: impl Into<String>) -> Self {
        Self { method: Method::GET, path: path.into(), accept: JSON, content_type: JSON, body: String::new() }
    }

    pub fn with_body(method: Method, path: String, content_type: &'static str, body: &Value) -> Self {
        Self { method, content_type, body: body.to_json(), ..Self::get(path) }
    }
}

impl ApiResponse {
    pub fn value(&self) -> Result<Value, ApiError> {
        serde_json::from_slice(&self.body).map_err(|error| malformed(&error))
    }
}

/// `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications`. An empty namespace means cluster-wide.
pub(super) fn collection_path(api_version: &str, plural: &str, namespace: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    match namespace {
        "" => format!("/{root}/{api_version}/{plural}"),
        _ => format!("/{root}/{api_version}/namespaces/{}/{plural}", escape(namespace)),
    }
}

/// Percent-encodes a path segment or a query value.
pub(super) fn escape(text: &str) -> impl fmt::Display {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, UNSAFE)
}

impl Client {
    /// Reads the settings and runs a credential plugin. It sends nothing yet.
    pub fn new(access: &ConfigSource) -> anyhow::Result<Self> {
        install_tls();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context("cannot start the Kubernetes client")?;
        let (inner, server, source) = runtime.block_on(async {
            let (mut config, source) = access.load().await?;
            config.default_retry = false;
            config.connect_timeout = Some(CONNECT_TIMEOUT);
            let server = mask_urls(config.cluster_url.to_string().trim_end_matches('/')).into_owned();
            let inner = ::kube::Client::try_from(config);
            let inner = inner.map_err(|error| anyhow!("cannot use {source}: {}", config::explain(&error)))?;
            anyhow::Ok((inner, server, source))
        })?;
        Ok(Self { inner, runtime, shutdown: Shutdown::default(), server, source })
    }

    /// `context prod (https://prod.example.com)`.
    pub fn describe(&self) -> String {
        format!("{} ({})", self.source, self.server)
    }

    /// After this call, Ctrl-C and SIGTERM start a graceful shutdown instead of ending the process.
    pub(super) fn catch_interrupts(&self) {
        let _inside = self.runtime.enter();
        self.shutdown.listen();
    }

    /// Sleeps. Returns false as soon as a shutdown is requested.
    pub(super) fn pause(&self, duration: Duration) -> bool {
        self.runtime.block_on(async { tokio::time::timeout(duration, self.shutdown.requested()).await.is_err() })
    }

    /// One object, if it exists.
    pub(super) fn get(&self, path: String) -> Result<Option<Value>, ApiError> {
        match self.send(&ApiRequest::get(path)) {
            Ok(response) => response.value().map(Some),
            Err(failure) if failure.is_not_found() => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn send(&self, request: &ApiRequest) -> Result<ApiResponse, ApiError> {
        let mut retries = 0;
        loop {
            let (failure, retry) = match self.runtime.block_on(self.attempt(request)) {
                Ok(response) => return Ok(response),
                Err(failed) => failed,
            };
            let backoff = (FIRST_BACKOFF * (1 << retries)).mul_f32(1.0 + fastrand::f32() / 4.0);
            let delay = match retry {
                Retry::Busy(asked) if retries < MAX_RETRIES_IF_BUSY => asked.unwrap_or(backoff),
                Retry::Soon if retries < MAX_RETRIES => backoff,
                _ => return Err(failure),
            };
            if !self.pause(delay.min(MAX_BACKOFF)) {
                return Err(failure);
            }
            retries += 1;
        }
    }

    async fn attempt(&self, request: &ApiRequest) -> Result<ApiResponse, (ApiError, Retry)> {
        let lost = |reason: &str| ApiError::NoResponse(format!("no response from {}: {reason}", self.server));
        let (head, body) = tokio::select! {
            exchanged = self.exchange(request) => exchanged.map_err(|(reason, retry)| (lost(&reason), retry))?,
            () = tokio::time::sleep(REQUEST_TIMEOUT) => return Err((lost("the request timed out"), Retry::Never)),
            () = self.shutdown.forced() => return Err((lost("interrupted"), Retry::Never)),
        };
        if head.status.is_success() {
            return Ok(ApiResponse { body, warnings: warnings(&head.headers) });
        }
        let code = head.status.as_u16();
        let status: Value = serde_json::from_slice(&body).unwrap_or_default();
        let message = status["message"].as_str().or(head.status.canonical_reason()).unwrap_or("refused").to_owned();
        let asked = head.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        let retry = match (code, asked.map(Duration::from_secs)) {
            (429, asked) | (500.., asked @ Some(_)) => Retry::Busy(asked),
            (502..=504, None) => Retry::Soon,
            _ => Retry::Never,
        };
        Err((ApiError::Refused { code, message }, retry))
    }

    async fn exchange(&self, request: &ApiRequest) -> Result<(http::response::Parts, Vec<u8>), (String, Retry)> {
        let broken = |error: ::kube::Error| (config::explain(&error), Retry::Soon);
        let request = http::Request::builder()
            .method(&request.method)
            .uri(&request.path)
            .header(ACCEPT, request.accept)
            .header(CONTENT_TYPE, request.content_type)
            .header(http::header::USER_AGENT, USER_AGENT)
            .body(request.body.clone().into_bytes().into())
            .map_err(|error| (error.to_string(), Retry::Never))?;
        let (head, mut stream) = self.inner.send(request).await.map_err(broken)?.into_parts();
        let (mut chunks, mut size) = (Vec::new(), 0);
        while let Some(frame) = stream.frame().await {
            let Ok(bytes) = frame.map_err(broken)?.into_data() else { continue };
            size += bytes.len();
            if size > MAX_RESPONSE_BYTES {
                return Err((format!("one response exceeds {} MiB", MAX_RESPONSE_BYTES >> 20), Retry::Never));
            }
            chunks.push(bytes.to_vec());
        }
        Ok((head, chunks.concat()))
    }
}

enum Retry {
    Never,
    Soon,
    /// The server is overloaded. Holds its `Retry-After`, if it sent one.
    Busy(Option<Duration>),
}

/// The texts of headers such as `Warning: 299 - "text"`.
fn warnings(headers: &HeaderMap) -> Vec<String> {
    let text = |header: &http::HeaderValue| {
        let header = String::from_utf8_lossy(header.as_bytes());
        serde_json::from_str(header.strip_prefix("299 - ")?).ok()
    };
    headers.get_all(WARNING).iter().filter_map(text).collect()
}
