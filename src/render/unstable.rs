//! Finds the fields of a chart's output that differ from one rendering to the next.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use super::{UNSTABLE, Unstable};
use crate::base::secret::decode_base64;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::pattern;
use crate::model::{InstanceScope, Kind, Object};

/// Why two renderings can differ. The last takes the longest to find out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    #[default]
    None,
    Random,
    Time,
}

static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{(?:-? */\*.*?\*/)?(.*?)\}\}"));

impl Variation {
    /// What the functions in a template, or in a value that `tpl` may run, can do.
    pub fn of(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        let actions = ACTION.captures_iter(&text).filter_map(|found| found.get(1)).map(|action| action.as_str());
        actions.map(Self::of_action).max().unwrap_or_default()
    }

    fn of_action(action: &str) -> Self {
        let words = action.split(|char: char| !char.is_ascii_alphanumeric() && !"._$\"".contains(char));
        let of_word = |word: &str| match word {
            "now" | "ago" => Self::Time,
            "keys" | "values" if !action.contains("sortAlpha") => Self::Random,
            "uuidv4" | "htpasswd" | "bcrypt" | "encryptAES" | "shuffle" | "genCA" | "genCAWithKey" => Self::Random,
            _ if ["rand", "genPrivateKey", "genSelfSigned", "genSigned"]
                .iter()
                .any(|start| word.starts_with(start)) =>
            {
                Self::Random
            }
            _ => Self::None,
        };
        words.map(of_word).max().unwrap_or_default()
    }

    /// The `TZ` for a second rendering, or `None` if none is needed. Call it when the first has ended: for a chart that
    /// reads the clock it waits for the next second, and picks a zone with another date.
    pub fn second_zone(self) -> Option<&'static str> {
        if self != Self::Time {
            return (self == Self::Random).then_some("UTC");
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        std::thread::sleep(Duration::from_secs(now.as_secs() + 1) - now);
        Some(if now.as_secs() / 3600 % 24 < 11 { "Etc/GMT+12" } else { "Etc/GMT-14" })
    }
}

/// `None` if the two renderings agree. Objects are paired by position, because a name can be random too.
pub fn compare(first: &[Object], second: &[Object]) -> Option<Unstable> {
    let mut unstable = Unstable { comparable: Vec::new(), fields: Vec::new() };
    for (index, object) in first.iter().enumerate() {
        let by_position = second.get(index).filter(|_| first.len() == second.len());
        let other = by_position.or_else(|| second.iter().find(|other| other.key() == object.key())).unwrap_or(object);
        let (mut value, other) = (object.reveal_known(), other.reveal_known());
        let (is_secret, mut fields) = (object.kind() == Kind::Secret, Vec::new());
        value = blur(&value, &other, &FieldPath::root(), is_secret, &mut fields);
        let comparable = match fields.is_empty() {
            true => object.clone(),
            false => Object::new(value, &InstanceScope::kube(""), object.origin().cloned()),
        };
        let named = |field| format!("{} {}: {field}", comparable.kind_name(), comparable.name());
        unstable.fields.extend(fields.iter().map(named));
        unstable.comparable.push(comparable);
    }
    (!unstable.fields.is_empty()).then_some(unstable)
}

fn blur(first: &Value, second: &Value, field: &FieldPath, is_secret: bool, fields: &mut Vec<FieldPath>) -> Value {
    match (first, second) {
        _ if first == second => first.clone(),
        (Value::Map(map), Value::Map(other)) => {
            let entries = map.iter().map(|(key, value)| {
                let (key, other) = other.get(key).map_or((UNSTABLE, &Value::Null), |other| (key.as_str(), other));
                (key, blur(value, other, &field.key(key), is_secret, fields))
            });
            entries.collect()
        }
        (Value::List(items), Value::List(others)) if items.len() == others.len() => {
            let count = |item: &Value, list: &[Value]| list.iter().filter(|other| *other == item).count();
            // Sorting keeps a real change visible in a list whose order is random.
            if items.iter().all(|item| count(item, items) == count(item, others)) {
                fields.push(field.clone());
                let mut sorted = items.to_vec();
                sorted.sort_by_cached_key(Value::to_json);
                return sorted.into();
            }
            let pairs = items.iter().zip(others.iter()).enumerate();
            pairs.map(|(index, (item, other))| blur(item, other, &field.index(index), is_secret, fields)).collect()
        }
        _ => {
            fields.push(field.clone());
            if is_secret && field.steps().first() == FieldPath::from("data").steps().first() {
                let plain = |value: &Value| String::from_utf8(decode_base64(value.text())?).ok();
                let [first, second] = [first, second].map(|value| plain(value).unwrap_or_default());
                let blurred = if first.is_empty() { UNSTABLE.to_owned() } else { blur_lines(&first, &second) };
                return BASE64_STANDARD.encode(blurred).into();
            }
            first
                .as_str()
                .filter(|text| !text.is_empty())
                .map_or(UNSTABLE.to_owned(), |text| blur_lines(text, second.text()))
                .into()
        }
    }
}

/// Keeps the lines and words that both texts have in the same place, so that a real change beside a random one shows.
fn blur_lines(first: &str, second: &str) -> String {
    let (first, second) = (lines(first), lines(second));
    let blur_line = |index: usize| match second.get(index).filter(|_| first.len() == second.len()) {
        Some(other) if !other.contains('\n') => {
            let words = |line: &str| {
                line.split_inclusive([' ', '@', ',', ';', '&', '?', '"']).map(str::to_owned).collect::<Vec<_>>()
            };
            common(&words(&first[index]), &words(other), |_| UNSTABLE.to_owned()).concat()
        }
        _ => UNSTABLE.to_owned(),
    };
    common(&first, &second, blur_line).join("\n")
}

/// The parts of `first` that `second` has at the same distance from its start or its end, and `blur` for the others.
fn common(first: &[String], second: &[String], blur: impl Fn(usize) -> String) -> Vec<String> {
    let from_end = |index: usize| (second.len() + index).checked_sub(first.len()).and_then(|index| second.get(index));
    let is_stable = |index: usize| [second.get(index), from_end(index)].contains(&first.get(index));
    let mut kept: Vec<String> =
        (0..first.len()).map(|index| if is_stable(index) { first[index].clone() } else { blur(index) }).collect();
    kept.dedup_by(|next, previous| next == UNSTABLE && previous == UNSTABLE);
    kept
}

/// A PEM block counts as one line, because some lines of two random certificates agree by chance.
fn lines(text: &str) -> Vec<String> {
    let (mut lines, mut is_inside) = (Vec::<String>::new(), false);
    for line in text.split('\n') {
        match lines.last_mut().filter(|_| is_inside) {
            Some(block) => block.extend(["\n", line]),
            None => lines.push(line.to_owned()),
        }
        is_inside = (is_inside || line.contains("-----BEGIN ")) && !line.contains("-----END ");
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_called_function_makes_a_template_vary() {
        let cases = [
            ("a: {{ randAlphaNum 8 | b64enc }}", Variation::Random),
            ("{{- range keys .Values.hosts }}", Variation::Random),
            ("{{ (now) | date \"2006\" }}", Variation::Time),
            ("{{ keys .Values.hosts | sortAlpha }}", Variation::None),
            ("now: {{ .Values.now }} {{/* random values for now */}} {{ $values }}", Variation::None),
        ];
        for (template, variation) in cases {
            assert_eq!(Variation::of(template.as_bytes()), variation, "{template}");
        }
    }
}
