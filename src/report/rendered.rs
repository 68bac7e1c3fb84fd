//! `render --workloads`: what each Application deploys.

use super::Text;
use super::text::one_line;
use crate::base::diagnostic::Subject;
use crate::base::secret::Scrubber;
use crate::base::value::{Str, Value, value};
use crate::lang::yaml;
use crate::workloads::{ApplicationNode, own_secrets};

pub struct Workload {
    application: Subject,
    instance: Option<Str>,
    is_complete: bool,
    /// With secrets and credentials masked.
    items: Vec<Value>,
}

impl Workload {
    pub fn new(node: &ApplicationNode, instance: &Option<Str>, others: &Scrubber) -> Self {
        let (scrubber, manifests) = (own_secrets([node].into_iter()), &node.manifests);
        let objects = manifests.renderings.iter().flat_map(|rendering| &rendering.objects);
        let items = objects
            .map(|object| object.masked().map_strings(&|text| others.remove_known(&scrubber.remove_known(text))))
            .collect();
        Self {
            application: node.application.subject(),
            instance: instance.clone(),
            is_complete: manifests.is_complete,
            items,
        }
    }

    pub(super) fn json(&self) -> Value {
        let application = value!({"namespace": self.application.namespace, "name": self.application.name});
        let entry = value!({"application": application, "complete": self.is_complete, "items": self.items});
        super::json::with_instance(entry, &self.instance)
    }

    /// Continues a stream of YAML documents.
    pub(super) fn write(&self, text: &mut Text) {
        let instance = self.instance.as_ref().map(|name| format!(" of instance {name}")).unwrap_or_default();
        let source = one_line(&format!("{}{instance}", self.application)).into_owned();
        for item in &self.items {
            text.document(format!("---\n# deployed by {source}\n{}", yaml::write(item)));
        }
    }
}
