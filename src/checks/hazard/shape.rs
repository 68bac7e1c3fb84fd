//! Follows the field selections of a CEL expression through a schema.

use crate::kubernetes::schema::{Schema, Schemas, Type};
use crate::lang::cel::Segment;
use crate::model::Kind;

/// The schema of one value. `None` inside a free-form value, where any field may exist.
#[derive(Clone, Copy)]
pub struct Shape<'a>(Option<&'a Schema>);

impl<'a> Shape<'a> {
    pub fn of(kind: Kind, schemas: &'a Schemas) -> Option<Self> {
        schemas.of(kind).map(|schema| Self(Some(schema)))
    }

    pub fn kind(self) -> Type {
        self.0.map_or(Type::Any, Schema::value_type)
    }

    /// `None` if the schema does not allow the key.
    pub fn field(self, key: &str) -> Option<Self> {
        self.or_free(self.0.and_then(|schema| schema.child(key)))
    }

    /// Any item of a list, or any value of a map.
    pub fn element(self) -> Option<Self> {
        self.or_free(self.0.and_then(|schema| schema.items().or(schema.values())))
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a str> {
        self.0.into_iter().flat_map(Schema::fields).map(|(name, _)| name)
    }

    pub fn requires(self, key: &str) -> bool {
        let Some(schema) = self.0 else { return false };
        // The API server requires these fields of an owner reference, although the schema does not.
        let names_owner =
            schema.field("blockOwnerDeletion").is_some() && ["apiVersion", "kind", "name", "uid"].contains(&key);
        names_owner || schema.required().iter().any(|required| required == key)
    }

    /// The shape at the end of a path from an object's root, and whether its last field may be absent.
    pub fn descend(self, path: &[Segment]) -> Option<(Self, bool)> {
        let is_identity = |key: &str, depth| matches!((depth, key), (0, "metadata" | "spec") | (1, "name"));
        path.iter().enumerate().try_fold((self, false), |(shape, _), (depth, segment)| match segment {
            Segment::Key(key) => Some((shape.field(key)?, !shape.requires(key) && !is_identity(key, depth))),
            Segment::Any => Some((shape.element()?, false)),
        })
    }

    fn or_free(self, child: Option<&'a Schema>) -> Option<Self> {
        (child.is_some() || self.0.is_none_or(Schema::is_free_form)).then_some(Self(child))
    }
}
