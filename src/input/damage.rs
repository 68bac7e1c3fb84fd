//! Tells another tool's file from a manifest file that was emptied, or overwritten by the output of a failed command.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::discover::Entry;
use crate::base::value::{Value, value};
use crate::base::wording::pattern;
use crate::lang::yaml::Document;

/// The stems of files in which other tools keep settings. Such a file may well be empty.
const SETTINGS: [&str; 12] = [
    "chart",
    "composer",
    "config",
    "jsconfig",
    "kustomization",
    "kustomizeconfig",
    "mkdocs",
    "package",
    "package-lock",
    "renovate",
    "settings",
    "tsconfig",
];

/// The keys under which servers and programs report an error, in lower case.
const ERROR_KEYS: [&str; 12] = [
    "error",
    "errors",
    "err",
    "fatal",
    "panic",
    "exception",
    "errorcode",
    "errormessage",
    "error_description",
    "errcode",
    "errmsg",
    "fault",
];
const MESSAGE_KEYS: [&str; 3] = ["message", "msg", "detail"];
const STATUS_KEYS: [&str; 6] = ["status", "statuscode", "code", "level", "documentation_url", "typename"];

/// An error response has at most this many keys. A settings file that happens to have an `error` key has more.
const MAX_KEYS: usize = 8;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(error|fail(ed|ure)|fatal|not found|no such|does not exist|denied|unable|cannot|can't|could ?n[o']t|invalid|unknown|unauthori[sz]ed|forbidden|refused|timed? ?out|exceeded|bad (credentials|request|gateway)|unavailable|too many|moved permanently)\b",
    )
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    /// Nothing but white space, comments, `null`, `{}` or `[]`.
    Blank,
    /// Such as `404: Not Found`.
    ErrorMessage,
}

impl Damage {
    /// Judges a file in which no document resembles a manifest. `None` if the file seems to belong to another tool.
    pub fn of(entry: &Entry, documents: &[Document]) -> Option<Self> {
        let values = documents.iter().filter_map(|document| document.value.as_ref());
        let is_settings = is_settings_file(&entry.path) || entry.lies_in(&["values"]);
        if values.clone().all(|value| value.is_empty() || *value == value!({"items": []})) {
            return (!is_settings).then_some(Self::Blank);
        }
        // A chart's values may have any key. Another tool's settings count as an error only if their text mentions a
        // failure.
        let is_error = |value: &Value| {
            is_error_output(value)
                || (is_error_response(value)
                    && !is_values_file(&entry.path)
                    && (!is_settings || FAILURE.is_match(&value.to_json())))
        };
        values.map(|value| value.items().first().unwrap_or(value)).any(is_error).then_some(Self::ErrorMessage)
    }
}

pub fn is_values_file(path: &Path) -> bool {
    path.file_name().unwrap_or_default().to_string_lossy().split(['.', '-', '_']).any(|word| word == "values")
}

/// Whether the name alone says that the file is another tool's.
fn is_settings_file(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    is_values_file(path) || SETTINGS.iter().any(|known| stem.eq_ignore_ascii_case(known))
}

/// Whether a value looks like the body of an HTTP API's error response.
fn is_error_response(value: &Value) -> bool {
    let under = |keys: &'static [&str]| {
        value
            .entries()
            .filter(|(key, _)| keys.iter().any(|known| key.eq_ignore_ascii_case(known)))
            .map(|(_, item)| item)
    };
    let size = value.entries().count();
    let is_flat = value.entries().all(|(_, item)| item.as_map().is_none());
    let has_message = under(&MESSAGE_KEYS).any(|item| item.as_str().is_some());
    let has_status = under(&STATUS_KEYS).next().is_some();
    let says_failure = |keys| under(keys).any(|item| FAILURE.is_match(item.text()));
    let is_error_code =
        |item: &Value| item.as_i64().or(item.text().parse().ok()).is_some_and(|code| (400..600).contains(&code));
    size <= MAX_KEYS
        && (under(&ERROR_KEYS).any(|item| !item.is_empty() && item.as_bool() != Some(false))
            || under(&["success", "ok"]).any(|item| item.as_bool() == Some(false))
            || under(&STATUS_KEYS).any(is_error_code)
            || (has_message && (size == 1 || has_status))
            || (is_flat && says_failure(&MESSAGE_KEYS))
            || (has_status && says_failure(&["title", "reason", "description", "status"])))
}

/// Whether a value is a command's error output, such as `curl: (6) Could not resolve host`, which parses as a map.
fn is_error_output(value: &Value) -> bool {
    let Some((key, text)) = value.entries().next().map(|(key, text)| (key.to_lowercase(), text.text())) else {
        return false;
    };
    let size = value.entries().count();
    let is_sentence = text.contains(' ');
    let is_failure = match key.as_str() {
        "pulled" => value.get("Digest").is_some(),
        "error" | "fatal" | "panic" | "curl" | "wget" => is_sentence,
        "usage" | "warning" => is_sentence && size == 1,
        "message" | "description" | "title" | "summary" => false,
        _ if key.parse::<u16>().is_ok_and(|code| (300..600).contains(&code)) => size == 1,
        _ => (key.contains(' ') && FAILURE.is_match(&key)) || (size == 1 && is_sentence && FAILURE.is_match(text)),
    };
    is_failure && size <= MAX_KEYS && value.entries().all(|(_, item)| item.as_str().is_some() || item.is_null())
}
