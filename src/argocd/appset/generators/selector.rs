//! The two selectors of generators, and what makes the controller refuse them.

use crate::argocd::appset::Problem;
use crate::base::value::{FieldPath, Value};
use crate::lang::names::Syntax;
use crate::model::Selector;

/// The `selector` beside a generator. Its values may be any text, such as a URL.
pub fn of_parameters(written: &Value, field: &FieldPath) -> Result<Selector, Problem> {
    let selector = Selector::new(written);
    if let Some(key) = selector.invalid_key() {
        let help = "write `In` or `NotIn` with `values`, or `Exists` or `DoesNotExist` without";
        return Err(Problem::invalid(field, format!("the selector's requirement on `{key}` is not valid"), help));
    }
    let keys = written["matchLabels"].entries().map(|(key, _)| key.as_str());
    let mut keys = keys.chain(written["matchExpressions"].items().iter().map(|expression| expression["key"].text()));
    keys.try_for_each(|key| require(key, Syntax::QualifiedName, field)).map(|()| selector)
}

/// The `selector` inside a clusters generator, which is an ordinary label selector.
pub fn of_labels(written: &Value, field: &FieldPath) -> Result<Selector, Problem> {
    let selector = of_parameters(written, field)?;
    let values = written["matchLabels"].entries().map(|(_, value)| value.text());
    let listed = written["matchExpressions"].items().iter().flat_map(|expression| expression["values"].strings());
    values.chain(listed).try_for_each(|value| require(value, Syntax::LabelValue, field)).map(|()| selector)
}

fn require(text: &str, syntax: Syntax, field: &FieldPath) -> Result<(), Problem> {
    if syntax.accepts(text) {
        return Ok(());
    }
    let help = match text {
        _ if text.contains('*') => "a selector has no wildcards; use `In` with a list of values, or `Exists`",
        _ if text.contains("{{") => {
            "only the second generator of a matrix can use parameters, and only those of the first"
        }
        _ => syntax.advice(),
    };
    Err(Problem::invalid(field, format!("the selector has `{text}`, which is not {}", syntax.noun()), help))
}
