//! Visits each part of a custom resource that its schema declares, together with the same part of the stored object.

use crate::base::value::{FieldPath, Step, Value};
use crate::kubernetes::schema::Schema;

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub schema: &'a Schema,
    pub value: &'a Value,
    pub old: Option<&'a Value>,
    /// The schema, the value and the old value of the nearest part that has an old value. That may be this one.
    paired: Option<(&'a Schema, &'a Value, &'a Value)>,
}

impl<'a> Part<'a> {
    pub fn root(schema: &'a Schema, value: &'a Value, old: Option<&'a Value>) -> Self {
        Self { schema, value, old, paired: old.map(|old| (schema, value, old)) }
    }

    /// Whether an update leaves this part as it is, so that the server tolerates it.
    pub fn is_unchanged(self) -> bool {
        self.paired.is_some_and(|(schema, value, old)| schema.is_unchanged(value, old))
    }

    /// Calls `enter` for this part, and for the parts below each one for which it returns true.
    pub fn visit(self, mut enter: impl FnMut(Self, &FieldPath) -> bool) {
        self.descend(&mut FieldPath::root(), &mut enter);
    }

    fn descend(self, path: &mut FieldPath, enter: &mut impl FnMut(Self, &FieldPath) -> bool) {
        if !enter(self, path) {
            return;
        }
        let mut child = |step, schema, value, old| {
            let part = Self::root(schema, value, old);
            path.push(step);
            Self { paired: part.paired.or(self.paired), ..part }.descend(path, enter);
            path.pop();
        };
        for (key, value) in self.value.entries() {
            if let Some(schema) = self.schema.child(key) {
                child(Step::Key(key.clone()), schema, value, self.old.and_then(|old| old.get(key)));
            }
        }
        let Some(schema) = self.schema.items() else { return };
        for (index, item) in self.value.items().iter().enumerate() {
            child(Step::Index(index), schema, item, self.old.and_then(|old| self.schema.old_item(item, old)));
        }
    }
}
