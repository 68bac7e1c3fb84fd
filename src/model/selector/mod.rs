//! Kubernetes label selectors.

pub mod syntax;

use crate::base::value::{Str, Value};

/// `matchLabels` and `matchExpressions`. An empty or absent selector matches everything.
#[derive(Clone, Debug, Default)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug)]
struct Requirement {
    key: Str,
    operator: Str,
    values: Vec<Str>,
}

impl Selector {
    pub fn new(selector: &Value) -> Self {
        let labels = selector["matchLabels"].entries().map(|(key, value)| Requirement {
            key: key.clone(),
            operator: "In".into(),
            values: vec![value.text().into()],
        });
        let expressions = selector["matchExpressions"].items().iter().map(|expression| Requirement {
            key: expression["key"].text().into(),
            operator: expression["operator"].text().into(),
            values: expression["values"].strings().map(Str::from).collect(),
        });
        Self(labels.chain(expressions).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The key of a requirement whose operator is unknown, or does not go with its values.
    pub fn invalid_key(&self) -> Option<&str> {
        let is_valid = |requirement: &&Requirement| match requirement.operator.as_str() {
            "In" | "NotIn" => !requirement.values.is_empty(),
            "Exists" | "DoesNotExist" => requirement.values.is_empty(),
            _ => false,
        };
        self.0.iter().find(|requirement| !is_valid(requirement)).map(|requirement| requirement.key.as_str())
    }

    /// A requirement with an unknown operator matches nothing.
    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|requirement| {
            let label = labels.get(&requirement.key).map(Value::text);
            let is_listed = label.is_some_and(|label| requirement.values.iter().any(|value| value == label));
            match requirement.operator.as_str() {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => label.is_some(),
                "DoesNotExist" => label.is_none(),
                _ => false,
            }
        })
    }
}
