//! Label selectors as `kubectl -l` takes them.

use anyhow::{bail, ensure};

use crate::base::value::{Value, value};
use crate::lang::names::Syntax;

/// `team=shop,tier!=db,canary,!legacy,env in (dev,qa)` as `matchLabels` and `matchExpressions`.
pub fn parse(text: &str) -> anyhow::Result<Value> {
    let mut selector = Value::empty_map();
    let mut expressions = Vec::new();
    let mut is_in_list = false;
    let separates = |character: char| {
        is_in_list = character == '(' || (is_in_list && character != ')');
        character == ',' && !is_in_list
    };
    for term in text.split(separates).map(str::trim) {
        let (key, operator, values) = requirement(term)?;
        ensure!(
            Syntax::QualifiedName.accepts(key),
            "`{key}` is not a valid label key: {}",
            Syntax::QualifiedName.advice()
        );
        if let Some(value) = values.iter().find(|value| !Syntax::LabelValue.accepts(value)) {
            bail!("`{value}` is not a valid label value: {}", Syntax::LabelValue.advice());
        }
        match values.as_slice() {
            [value] if operator == "In" && selector["matchLabels"].get(key).is_none() => {
                selector.set(&["matchLabels", key], *value);
            }
            [] => expressions.push(value!({"key": key, "operator": operator})),
            _ => expressions.push(value!({"key": key, "operator": operator, "values": values})),
        }
    }
    if !expressions.is_empty() {
        selector.set(&["matchExpressions"], expressions);
    }
    Ok(selector)
}

fn requirement(term: &str) -> anyhow::Result<(&str, &str, Vec<&str>)> {
    ensure!(!term.is_empty(), "expected a label selector, such as team=shop or `env in (dev,qa)`");
    if let Some((head, list)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
        let values = list.split(',').map(str::trim).collect();
        return match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, "in"] => Ok((key, "In", values)),
            [key, "notin"] => Ok((key, "NotIn", values)),
            _ => bail!("expected `KEY in (…)` or `KEY notin (…)`, not `{term}`"),
        };
    }
    for (sign, operator) in [("!=", "NotIn"), ("==", "In"), ("=", "In")] {
        if let Some((key, value)) = term.split_once(sign) {
            return Ok((key.trim(), operator, vec![value.trim()]));
        }
    }
    Ok(term.strip_prefix('!').map_or((term, "Exists", Vec::new()), |key| (key.trim(), "DoesNotExist", Vec::new())))
}

/// The inverse of [`parse`]. The text is empty for a selector that matches everything.
pub fn describe(selector: &Value) -> String {
    let labels = selector["matchLabels"].entries().map(|(key, value)| format!("{key}={}", value.text()));
    let expressions = selector["matchExpressions"].items().iter().map(|expression| {
        let (key, values) = (expression["key"].text(), expression["values"].strings().collect::<Vec<_>>());
        match (expression["operator"].text(), values.as_slice()) {
            ("Exists", _) => key.to_owned(),
            ("DoesNotExist", _) => format!("!{key}"),
            ("NotIn", [value]) => format!("{key}!={value}"),
            (operator, _) => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        }
    });
    labels.chain(expressions).collect::<Vec<_>>().join(",")
}

/// A minimal set of labels that satisfies a selector's `matchLabels`, `In` and `Exists` requirements.
pub fn wanted_labels(selector: &Value) -> impl Iterator<Item = (&str, &str)> {
    let labels = selector["matchLabels"].entries().map(|(key, value)| (key.as_str(), value.text()));
    let expressions = selector["matchExpressions"].items().iter().filter_map(|expression| {
        let value = match expression["operator"].text() {
            "In" => expression["values"].strings().next()?,
            "Exists" => "true",
            _ => return None,
        };
        Some((expression["key"].text(), value))
    });
    labels.chain(expressions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kubectl_form_is_parsed_and_formatted() {
        let selector = parse("a=1, b==2,c!=3,d,!e,f in (x, y),g notin (x,z)").unwrap();
        let expected = value!({"matchLabels": {"a": "1", "b": "2"}, "matchExpressions": [
            {"key": "c", "operator": "NotIn", "values": ["3"]},
            {"key": "d", "operator": "Exists"},
            {"key": "e", "operator": "DoesNotExist"},
            {"key": "f", "operator": "In", "values": ["x", "y"]},
            {"key": "g", "operator": "NotIn", "values": ["x", "z"]},
        ]});
        assert_eq!(selector, expected);
        assert_eq!(describe(&selector), "a=1,b=2,c!=3,d,!e,f in (x,y),g notin (x,z)");
    }

    #[test]
    fn a_malformed_selector_is_an_error() {
        for text in ["", "a=b,", "team: shop", "a in (x", "a within (x)", "=b", "a=b c"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
