//! What a message may show of a custom resource. A CRD can put a credential in any field, so this errs towards hiding.

use crate::base::secret::{FieldRole, PLACEHOLDER, credentials_in, is_generated, url_credentials};
use crate::base::value::{FieldPath, Step, Value};

/// The value at `path`, with the placeholder for each string that can be a credential.
pub fn concealed(value: &Value, path: &FieldPath) -> Value {
    let role = path.steps().iter().fold(FieldRole::Plain, |role, step| match step {
        Step::Key(key) => role_of(role, key),
        Step::Index(_) => role.of_item(),
    });
    conceal(value, role)
}

/// `value` is the second half of a pair whose name may be anything, as in `env`.
fn role_of(parent: FieldRole, key: &str) -> FieldRole {
    if matches!(key, "env" | "value" | "stringData") { FieldRole::SecretData } else { parent.of_field(key) }
}

fn conceal(value: &Value, role: FieldRole) -> Value {
    match value {
        Value::List(items) => items.iter().map(|item| conceal(item, role.of_item())).collect(),
        Value::Map(map) => map.iter().map(|(key, entry)| (key.clone(), conceal(entry, role_of(role, key)))).collect(),
        Value::String(text) if !text.is_empty() && !is_harmless(text, role) => PLACEHOLDER.into(),
        other => other.clone(),
    }
}

fn is_harmless(text: &str, role: FieldRole) -> bool {
    matches!(role, FieldRole::Plain | FieldRole::Reference | FieldRole::KeyName)
        && !is_generated(text)
        && credentials_in(text).is_empty()
        && url_credentials(text).is_empty()
}
