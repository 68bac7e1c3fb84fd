//! An instance's export, unary or streamed.

use std::collections::HashSet;

use super::directory::instance_id;
use super::export_normalization;
use super::status::{ApiResult, Status};
use crate::akuity::wire::{API_FIELDS, ApiField, FieldContent, UNEXPORTED_CLUSTER_FIELDS};
use crate::base::value::Value;
use crate::model::{Category, InstanceScope, Kind, Object};
use crate::targets::local::InstanceRecord;

const MAX_LISTED: usize = 1000;

/// `onlyListedResources`: the kind, namespace and name of each resource to export.
pub struct Filter<'a>(HashSet<[&'a str; 3]>);

impl<'a> Filter<'a> {
    pub fn parse(entries: &[&'a str]) -> ApiResult<Self> {
        if entries.len() > MAX_LISTED {
            return Err(Status::invalid(format!("at most {MAX_LISTED} resources can be listed")));
        }
        let mut listed = HashSet::new();
        for entry in entries {
            let (group, kind, namespace, name) = match entry.split('/').collect::<Vec<_>>()[..] {
                [group, kind, namespace, name] if !kind.is_empty() && !name.is_empty() => {
                    (group, kind, namespace, name)
                }
                _ => {
                    return Err(Status::invalid(format!(
                        "resource {entry:?} is not <group>/<kind>/<namespace>/<name>"
                    )));
                }
            };
            if group.is_empty() || Kind::known().any(|known| (known.group(), known.name()) == (group, kind)) {
                listed.insert([
                    kind,
                    if namespace.is_empty() { InstanceScope::DEFAULT_NAMESPACE } else { namespace },
                    name,
                ]);
            }
        }
        Ok(Self(listed))
    }

    fn keeps(&self, object: &Object) -> bool {
        match object.kind() {
            Kind::Application | Kind::ApplicationSet | Kind::AppProject | Kind::ImageUpdater => {
                self.0.contains(&[object.kind().name(), object.namespace(), object.name()])
            }
            kind => kind != Kind::Secret,
        }
    }
}

pub fn unary(record: &InstanceRecord, filter: Option<&Filter>) -> Value {
    let field = |(api_field, _, mut contents): (&ApiField, _, Vec<Value>)| {
        (api_field.name, if api_field.is_list() { contents.into() } else { contents.pop().unwrap_or_default() })
    };
    parts(record, filter).map(field).collect()
}

pub fn streamed(record: &InstanceRecord, filter: Option<&Filter>) -> Vec<Value> {
    let messages = parts(record, filter).flat_map(|(_, key, contents)| contents.into_iter().map(move |it| (key, it)));
    messages.map(|message| Value::from_iter([message])).collect()
}

/// Each exported field, with its key in a stream and its manifests.
fn parts(
    record: &InstanceRecord,
    filter: Option<&Filter>,
) -> impl Iterator<Item = (&'static ApiField, &'static str, Vec<Value>)> {
    let (id, default_project) = (instance_id(record), export_normalization::default_project());
    let mut state = record.state.clone();
    if !state.contains(default_project.key()) {
        state.insert(default_project);
    }
    let is_exported = move |object: &&Object| {
        (object.kind() != Kind::Secret || object.category() == Category::ManagedSecrets)
            && filter.is_none_or(|filter| filter.keeps(object))
    };
    API_FIELDS.iter().filter_map(move |api_field| {
        let key = api_field.stream_key()?;
        let contents = match api_field.content {
            FieldContent::Instance => vec![export_normalization::instance(record)],
            FieldContent::Named(name) => vec![export_normalization::config_map(record, name)],
            _ => state.of_kind(api_field.kind).filter(is_exported).map(|object| item(object, &id)).collect(),
        };
        Some((api_field, key, contents))
    })
}

fn item(object: &Object, instance_id: &str) -> Value {
    let mut item = export_normalization::item(object, instance_id);
    if object.kind() == Kind::Cluster {
        UNEXPORTED_CLUSTER_FIELDS.iter().for_each(|field| drop(item.remove(&["spec", "data", field])));
    }
    item
}
