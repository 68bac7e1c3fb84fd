//! From a set's template to the Application that the controller sends and the API server stores.

use super::params::is_empty;
use super::render::Renderer;
use super::{ApplicationSet, ControllerSettings, Problem, ProblemKind, is_unresolved, patch, tags};
use crate::argocd::application::{Application, RESOURCES_FINALIZER};
use crate::argocd::typed;
use crate::base::value::{FieldPath, Value, value};
use crate::lang::go::template::GoValue;
use crate::model::{Kind, Object};

pub const FIELD: &str = "spec.template";
/// What reporting one problem costs of the budget.
const PROBLEM_COST: usize = 1024;

/// The template of one generator.
pub struct Template<'a> {
    set: &'a Object,
    renderer: &'a Renderer,
    /// With its fields in the order in which the controller renders them, since a string can change the parameters.
    pub written: Value,
    /// The controller starts the syncs of a rolling update itself.
    disables_automated_sync: bool,
}

impl<'a> Template<'a> {
    /// `shared` is the set's template, and `own` is the generator's.
    pub fn new(
        set: &'a Object,
        shared: &Value,
        own: &Value,
        renderer: &'a Renderer,
        settings: ControllerSettings,
    ) -> Self {
        let mut written = own.clone();
        fill(&mut written, shared);
        let written = typed::in_field_order("ApplicationSetTemplate", &written);
        let disables_automated_sync = settings.has_progressive_syncs && ApplicationSet::of(set).has_rolling_sync();
        Self { set, renderer, written, disables_automated_sync }
    }

    /// Generates one Application. `problems` gets those that do not make the whole set fail.
    pub fn generate(&self, params: &GoValue, problems: &mut Vec<Problem>) -> Result<Value, Problem> {
        let (field, known) = (FieldPath::from(FIELD), problems.len());
        let mut rendered = self.written.clone();
        // Without parameters, the controller takes the template as it is, and adds no finalizer.
        if !is_empty(params) {
            rendered = self.with_finalizer(self.renderer.tree(&rendered, params, &field)?);
        }
        if let Some(patch) = self.renderer.patch(params)? {
            let original = typed::round_trip("ApplicationSetTemplate", &rendered);
            rendered = patch::apply(&original, &patch, problems)?;
            rendered.set(&["spec", "project"], original["spec"]["project"].clone());
        }
        let application = self.application(&rendered);
        problems.extend(empty_project(&application));
        problems.extend(tags::unresolved(&self.written, &application, params, self.renderer));
        let name = Application::new(&application).name();
        for problem in problems[known..].iter_mut().filter(|_| !is_unresolved(name)) {
            problem.help = format!("first seen in Application {name}; {}", problem.help);
        }
        self.renderer.spend((problems.len() - known) * PROBLEM_COST, &field)?;
        Ok(application)
    }

    /// The template itself as an Application, for a generator whose results are not known.
    pub fn unrendered(&self) -> Value {
        self.application(&self.with_finalizer(self.written.clone()))
    }

    fn with_finalizer(&self, mut template: Value) -> Value {
        let preserves = ApplicationSet::of(self.set).sync_policy().preserves_resources();
        if !preserves && template["metadata"]["finalizers"].is_empty() {
            template.set(&["metadata", "finalizers"], vec![RESOURCES_FINALIZER.into()]);
        }
        template
    }

    fn application(&self, rendered: &Value) -> Value {
        let mut metadata = typed::round_trip("ApplicationSetTemplateMeta", &rendered["metadata"]);
        let mut application = value!({
            "apiVersion": Kind::Application.api_version(),
            "kind": Kind::Application.name(),
            "metadata": {"name": metadata["name"].text(), "namespace": self.set.namespace()},
        });
        for key in ["labels", "annotations", "finalizers"] {
            metadata.remove(&[key]).into_iter().for_each(|value| application.set(&["metadata", key], value));
        }
        let owner = value!({
            "apiVersion": Kind::ApplicationSet.api_version(),
            "kind": Kind::ApplicationSet.name(),
            "name": self.set.name(),
            "controller": true,
            "blockOwnerDeletion": true,
        });
        application.set(&["metadata", "ownerReferences"], vec![owner]);
        application.set(&["spec"], self.spec(&rendered["spec"]));
        if !rendered["operation"].is_null() {
            application.set(&["operation"], typed::round_trip("Operation", &rendered["operation"]));
        }
        application
    }

    fn spec(&self, rendered: &Value) -> Value {
        let mut spec = typed::round_trip("ApplicationSpec", rendered);
        if let Some(automated) = spec.get_mut(&["syncPolicy", "automated"]).filter(|_| self.disables_automated_sync) {
            automated.set(&["enabled"], false);
        }
        let mut normalized = typed::normalize_spec(&spec);
        // The controller refuses an empty project before it would fill in the default.
        normalized.set(&["project"], spec["project"].clone());
        normalized
    }
}

/// The controller skips such an Application, and goes on with the others.
pub fn empty_project(application: &Value) -> Option<Problem> {
    (application["spec"]["project"].as_str() == Some("")).then(|| {
        let message = "the project is empty, so the controller does not create or update the Application";
        let help = "name a project, such as `default`; in an ApplicationSet, an empty one does not mean `default`";
        Problem::new(ProblemKind::Refused, &FieldPath::from(FIELD).key("spec").key("project"), message, help)
    })
}

/// Takes from `fallback` whatever a generator's own template leaves empty. `valuesObject` is never merged.
fn fill(template: &mut Value, fallback: &Value) {
    if fallback.is_null() {
        return;
    }
    if template.is_empty() || [Value::from(""), false.into(), 0.into()].contains(template) {
        *template = fallback.clone();
    } else if let Some(map) = template.map_mut() {
        for (key, value) in fallback.entries() {
            let own = map.entry(key.clone()).or_default();
            if key != "valuesObject" || own.is_null() {
                fill(own, value);
            }
        }
    }
}
