//! Tells a real side file from a manifest that was emptied, or overwritten by a failed command.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::discover::Entry;
use crate::value::Value;
use crate::wording::pattern;
use crate::yaml::Document;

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

/// What servers and programs call their complaint, in lower case.
const ERROR_KEYS: [&str; 9] =
    ["error", "errors", "err", "fatal", "panic", "exception", "errorcode", "errormessage", "error_description"];
const MESSAGE_KEYS: [&str; 3] = ["message", "msg", "detail"];
const STATUS_KEYS: [&str; 6] = ["status", "statuscode", "code", "level", "documentation_url", "typename"];

/// An error is short, and settings that merely have such a key are longer.
const MOST_KEYS: usize = 8;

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
    /// For the documents of a file in which nothing resembles a manifest.
    pub fn of(entry: &Entry, documents: &[Document]) -> Option<Self> {
        let mut values = documents.iter().filter_map(|document| document.value.as_ref());
        if is_side_file_name(&entry.path) || entry.lies_in(&["values"]) {
            None
        } else if values.clone().all(Value::is_empty) {
            Some(Self::Blank)
        } else {
            values
                .any(|value| is_error(value) || value.items().first().is_some_and(is_error))
                .then_some(Self::ErrorMessage)
        }
    }
}

pub fn is_values_file(path: &Path) -> bool {
    path.file_name().unwrap_or_default().to_string_lossy().split(['.', '-', '_']).any(|word| word == "values")
}

/// Whether the name alone says that the file is another tool's.
pub fn is_side_file_name(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    is_values_file(path) || SETTINGS.iter().any(|known| stem.eq_ignore_ascii_case(known))
}

fn is_error(value: &Value) -> bool {
    let entries: Vec<(String, &Value)> = value.entries().map(|(key, item)| (key.to_lowercase(), item)).collect();
    let under =
        |keys: &'static [&str]| entries.iter().filter(|(key, _)| keys.contains(&key.as_str())).map(|(_, item)| *item);
    let is_said = |item: &Value| !item.is_empty() && item.as_bool() != Some(false);
    let is_flat = entries.iter().all(|(_, item)| item.as_map().is_none());
    let has_message = under(&MESSAGE_KEYS).any(|item| item.as_str().is_some());
    let has_status = under(&STATUS_KEYS).next().is_some();
    let says_failure = |keys| under(keys).any(|item| FAILURE.is_match(item.text()));
    let is_answer = under(&ERROR_KEYS).any(is_said)
        || (has_message && (entries.len() == 1 || has_status))
        || (is_flat && says_failure(&MESSAGE_KEYS))
        || (has_status && says_failure(&["title", "reason", "description", "status"]));
    // Lines such as `curl: (6) Could not resolve host` read as a map of texts.
    let is_complaint = |(key, item): &(String, &Value)| {
        key.parse::<u16>().is_ok_and(|code| (300..600).contains(&code))
            || ["usage", "warning", "curl", "wget"].contains(&key.as_str())
            || key.contains(' ')
            || (item.text().contains(' ') && FAILURE.is_match(item.text()) && *key == entries[0].0)
    };
    let is_text = entries.iter().all(|(_, item)| item.as_str().is_some() || item.is_null());
    entries.len() <= MOST_KEYS && (is_answer || (is_text && entries.iter().any(is_complaint)))
}
