//! A definition as OpenAPI, for what needs a `Schema`: merges, CEL's type check and suggestions.

use super::definitions::{Definition, Field, GoType, Scalar};
use crate::base::value::{Value, value};

pub fn of(definition: &Definition) -> Value {
    of_struct(definition, &mut Vec::new())
}

/// `ancestors` ends the recursion of a CRD's schema.
fn of_struct(definition: &Definition, ancestors: &mut Vec<&'static str>) -> Value {
    if ancestors.contains(&definition.name) {
        return of_scalar(Scalar::Any);
    }
    ancestors.push(definition.name);
    let fields = definition.get().fields.iter().map(|(name, field)| (*name, of_field(field, ancestors)));
    let schema = Value::from_iter([("type", "object".into()), ("properties", fields.collect::<Value>())]);
    ancestors.pop();
    schema
}

fn of_field(field: &Field, ancestors: &mut Vec<&'static str>) -> Value {
    let mut schema = of_type(&field.go_type, ancestors);
    for (attribute, keyword) in [
        ("list", "x-kubernetes-list-type"),
        ("patch", "x-kubernetes-patch-strategy"),
        ("patchKey", "x-kubernetes-patch-merge-key"),
    ] {
        if let Some(text) = field.attribute(attribute) {
            schema.set(&[keyword], text);
        }
    }
    if let Some(keys) = field.attribute("keys") {
        schema.set(&["x-kubernetes-list-map-keys"], keys.split(',').map(Value::from).collect::<Value>());
    }
    if let Some(default) = field.default() {
        schema.set(&["default"], default);
    }
    if field.attribute("atomic").is_some() {
        let keys = ["items", "x-kubernetes-map-type"];
        schema.set(if matches!(field.go_type, GoType::List(_)) { &keys } else { &keys[1..] }, "atomic");
    }
    schema
}

fn of_type(go_type: &GoType, ancestors: &mut Vec<&'static str>) -> Value {
    let mut holding = |name: &str, keyword, inner| {
        Value::from_iter([("type", Value::from(name)), (keyword, of_type(inner, ancestors))])
    };
    match go_type {
        GoType::Scalar(scalar) => of_scalar(*scalar),
        GoType::List(items) => holding("array", "items", items),
        GoType::Map(values) => holding("object", "additionalProperties", values),
        GoType::Struct(definition) => of_struct(definition, ancestors),
        GoType::SchemaOrOther(_) => of_scalar(Scalar::Any),
    }
}

fn of_scalar(scalar: Scalar) -> Value {
    match scalar {
        Scalar::Any => value!({"x-kubernetes-preserve-unknown-fields": true}),
        Scalar::String => value!({"type": "string"}),
        Scalar::Bool => value!({"type": "boolean"}),
        Scalar::Int32 | Scalar::Int64 => value!({"type": "integer"}),
        Scalar::Float64 => value!({"type": "number"}),
        Scalar::IntOrString | Scalar::Quantity | Scalar::MilliQuantity => value!({"x-kubernetes-int-or-string": true}),
        Scalar::Bytes => value!({"type": "string", "format": "byte"}),
        Scalar::Time | Scalar::MicroTime => value!({"type": "string", "format": "date-time"}),
    }
}
