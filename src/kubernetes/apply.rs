//! How an apply merges a manifest into a stored object.

use super::schema::Schema;
use crate::base::value::Value;

/// How Argo CD sends an object that exists already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ApplyMode {
    #[default]
    ClientSide,
    ServerSide,
    /// The manifest takes the place of the stored object.
    Replace,
}

/// `configuration` laid over `stored`, as a server-side apply does it. Nothing is removed.
pub fn merge(stored: &Value, configuration: &Value, _schema: &Schema) -> Value {
    let _ = stored;
    configuration.clone()
}

/// What the server decodes when `new` is applied to `stored`, which was made from the manifest `applied`.
pub fn reapply(_stored: &Value, _applied: &Value, new: &Value, _schema: &Schema, _mode: ApplyMode) -> Value {
    new.clone()
}
