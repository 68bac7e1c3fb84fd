//! Checks each field of a manifest against its schema.

use super::Decoder;
use super::node::{Bounds, Schema, Type};
use super::violation::{Violation, ViolationKind};
use crate::base::secret::decode_base64;
use crate::base::value::{FieldPath, Map, Step, Str, Value};
use crate::model::Kind;

pub fn decode<'a>(kind: Kind, manifest: &Value, schema: &'a Schema, decoder: Decoder) -> Vec<Violation<'a>> {
    let mut walk = Walk { path: FieldPath::root(), decoder, validates: true, violations: Vec::new() };
    for (key, value) in manifest.entries() {
        walk.decoder = if key == "metadata" { Decoder::Go } else { decoder };
        // Where the status is a subresource, a write drops it before the schema is applied.
        walk.validates = key != "status" || !matches!(kind, Kind::ApplicationSet | Kind::OperatorInstance);
        walk.entry(schema, key, value);
    }
    walk.validates = true;
    manifest.as_map().into_iter().for_each(|map| walk.require(schema, map));
    walk.violations
}

struct Walk<'a> {
    path: FieldPath,
    decoder: Decoder,
    /// If false, only unknown fields are reported.
    validates: bool,
    violations: Vec<Violation<'a>>,
}

impl<'a> Walk<'a> {
    fn report(&mut self, kind: ViolationKind<'a>) {
        if self.validates || matches!(kind, ViolationKind::Unknown) {
            self.violations.push(Violation { path: self.path.clone(), kind });
        }
    }

    fn entry(&mut self, parent: &'a Schema, key: &Str, value: &Value) {
        self.path.push(Step::Key(key.clone()));
        match parent.child(key) {
            Some(_) if value.is_null() => {}
            Some(schema) => self.value(schema, value),
            None if parent.is_free_form() => {}
            None => self.report(ViolationKind::Unknown),
        }
        self.path.pop();
    }

    fn value(&mut self, schema: &'a Schema, value: &Value) {
        if value.is_null() && (self.decoder == Decoder::Go || schema.is_nullable) {
            return;
        }
        if !schema.value_type().admits(value) {
            let hides_unknown_fields = self.decoder == Decoder::Custom && !schema.is_free_form();
            let unknown = if hides_unknown_fields { keys_below(value, &self.path) } else { Vec::new() };
            if self.validates || !unknown.is_empty() {
                self.violations
                    .push(Violation { path: self.path.clone(), kind: ViolationKind::Type { schema, unknown } });
            }
            return;
        }
        if !schema.choices().is_empty() && !schema.choices().contains(value) {
            self.report(ViolationKind::Choice(schema.choices()));
        }
        if let Some(bounds) = &schema.bounds {
            self.bounds(bounds, value);
        }
        if let Some(map) = value.as_map() {
            map.iter().for_each(|(key, value)| self.entry(schema, key, value));
            self.require(schema, map);
        }
        if let Some(item_schema) = schema.items() {
            for (index, item) in value.items().iter().enumerate() {
                self.path.push(Step::Index(index));
                self.value(item_schema, item);
                self.path.pop();
            }
        }
    }

    fn require(&mut self, schema: &Schema, map: &Map) {
        for name in schema.required() {
            let field = schema.field(name);
            let is_set = map.get(name).is_some_and(|value| !value.is_null() || field.is_some_and(|it| it.is_nullable));
            if !is_set && field.is_none_or(|field| field.default.is_none()) {
                self.path.push(Step::Key(name.clone()));
                self.report(ViolationKind::Missing);
                self.path.pop();
            }
        }
    }

    fn bounds(&mut self, bounds: &'a Bounds, value: &Value) {
        let size = match value {
            Value::String(text) => Some(text.chars().count() as i64),
            Value::List(items) => Some(items.len() as i64),
            _ => value.as_i64(),
        };
        let kind = match (size, value.as_str()) {
            (Some(size), _) if bounds.most.is_some_and(|most| size > most) => bounds.most.map(ViolationKind::Above),
            (Some(size), _) if bounds.least.is_some_and(|least| size < least) => bounds.least.map(ViolationKind::Below),
            (_, Some(text)) if !bounds.fits_pattern(text) => Some(ViolationKind::Pattern(&bounds.pattern)),
            (_, Some(text)) if !self.fits_format(&bounds.format, text) => Some(ViolationKind::Format(&bounds.format)),
            _ => None,
        };
        kind.into_iter().for_each(|kind| self.report(kind));
    }

    fn fits_format(&self, format: &str, text: &str) -> bool {
        match format {
            "date-time" if self.decoder == Decoder::Go => is_date_time(text),
            "date-time" => is_date_time(&text.to_ascii_uppercase()),
            "byte" => decode_base64(text).is_some(),
            _ => true,
        }
    }
}

/// RFC 3339.
fn is_date_time(text: &str) -> bool {
    let shape: String =
        text.chars().map(|character| if character.is_ascii_digit() { '0' } else { character }).collect();
    let Some(rest) = shape.strip_prefix("0000-00-00T00:00:00") else { return false };
    let zone = rest.strip_prefix(".0").map_or(rest, |fraction| fraction.trim_start_matches('0'));
    matches!(zone, "Z" | "+00:00" | "-00:00")
        && &text[17..19] < "60"
        && text[..19].parse::<jiff::civil::DateTime>().is_ok()
}

/// The keys of the outermost maps in a value. Where a server expects no map, it reports these as unknown fields.
fn keys_below(value: &Value, path: &FieldPath) -> Vec<FieldPath> {
    let in_items =
        value.items().iter().enumerate().filter(|(_, item)| matches!(Type::of(item), Type::Array | Type::Object));
    let in_items = in_items.flat_map(|(index, item)| keys_below(item, &path.index(index)));
    value.entries().map(|(key, _)| path.key(key)).chain(in_items).collect()
}
