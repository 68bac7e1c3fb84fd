//! Label selectors and node selectors.

use super::field::Field;
use super::metadata;
use crate::lang::names::Syntax;

pub fn label_selector(selector: &Field) {
    selector.when("matchLabels", metadata::labels);
    selector.each("matchExpressions", |expression| {
        requirement(expression, &["In", "NotIn", "Exists", "DoesNotExist"]);
        label_values(expression);
    });
}

/// A selector that a node must match.
pub fn node_selector(selector: &Field) {
    selector.get("nodeSelectorTerms").required();
    selector.each("nodeSelectorTerms", |term| {
        node_selector_term(term);
        if term.since(33) {
            term.each("matchExpressions", label_values);
        }
    });
}

pub fn node_selector_term(term: &Field) {
    term.each("matchExpressions", |expression| {
        requirement(expression, &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
    });
    term.each("matchFields", |expression| {
        expression.get("key").choice(&["metadata.name"]);
        expression.get("operator").choice(&["In", "NotIn"]);
        expression.get("values").required().at_most_items(1);
        expression.each_syntax("values", Syntax::Subdomain);
    });
}

fn requirement(expression: &Field, operators: &[&str]) {
    expression.get("key").required().syntax(Syntax::QualifiedName);
    operator_and_values(expression, operators);
}

pub fn operator_and_values(expression: &Field, operators: &[&str]) {
    let (operator, values) = (expression.get("operator"), expression.get("values"));
    match operator.text() {
        unknown if !operators.contains(&unknown) => operator.choice(operators),
        "Exists" | "DoesNotExist" => values.forbid("with the operators `Exists` and `DoesNotExist`"),
        "Gt" | "Lt" => values.required().at_most_items(1),
        _ => _ = values.required(),
    }
}

fn label_values(expression: &Field) {
    expression.when("values", |values| {
        if !values.is_kept() {
            values.items().for_each(|value| _ = value.syntax(Syntax::LabelValue));
        }
    });
}
