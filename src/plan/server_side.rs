//! What server-side apply leaves on a cluster.

use super::{Snapshot, normal};
use crate::model::Object;
use crate::value::Value;

pub fn merge(sent: &Object, live: Option<&Object>, _snapshot: &Snapshot) -> Value {
    live.map_or_else(|| sent.value().clone(), |live| normal::with_server_fields(sent.value(), live.value()))
}
