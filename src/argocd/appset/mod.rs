//! Expands an ApplicationSet into Applications, as its controller would.

mod generators;
mod git;
mod go_template;
mod params;
mod problem;
mod render;
mod tags;
#[cfg(test)]
mod tests;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

use generators::Generators;
use render::Renderer;

pub use params::normalize_name;
pub use problem::{Problem, ProblemKind};
pub use tags::is_unresolved;
pub use view::ApplicationSet;

use crate::argocd::application::{Application, RESOURCES_FINALIZER};
use crate::argocd::view::View;
use crate::base::value::{FieldPath, Value, value};
pub use crate::lang::go::template::Budget;
use crate::model::{Kind, Object};

/// The limit on the parameter sets of one generator, and on the Applications of one ApplicationSet.
const MAX_APPLICATIONS: usize = 20_000;

/// What reporting one problem costs of the [`Budget`].
const PROBLEM_COST: usize = 1024;

/// The clusters, repositories and settings that generators read.
pub trait GeneratorEnvironment {
    /// For each cluster: `name`, `server`, `project` and `metadata` with `labels` and `annotations`.
    fn clusters(&self) -> &[Value];
    /// False if [`Self::clusters`] is empty only because the instance's clusters are not known.
    fn knows_clusters(&self) -> bool;
    /// The error is the reason why the repository is not at hand, and help if there is any.
    fn repository(&self, url: &str, revision: &str) -> Result<Arc<dyn RepositoryFiles>, (String, Option<String>)>;
    /// Whether `*` stops at `/` in the git generator's `files`.
    fn has_new_file_globbing(&self) -> bool;
}

pub trait RepositoryFiles {
    /// Every file, sorted.
    fn paths(&self) -> &[String];
    fn text(&self, path: &str) -> Result<String, String>;
}

#[derive(Debug, Default)]
pub struct Expansion {
    /// The generated Applications. Of several with the same name, only the first is kept.
    pub applications: Vec<Value>,
    /// The template of each generator that could not be expanded, as an Application. It may still contain
    /// `{{parameters}}`.
    pub templates: Vec<Value>,
    pub problems: Vec<Problem>,
}

impl Expansion {
    fn drop_duplicates(&mut self, set: &Object) {
        let mut names = HashSet::new();
        self.applications.retain(|application| {
            let name = Application::new(application).name();
            let is_first = names.insert(name.to_owned());
            if !is_first && !is_unresolved(name) {
                let message = format!("{set} generates Application {name} more than once");
                let help = "add a parameter to the name that differs between these Applications";
                self.problems.push(Problem::new(
                    ProblemKind::Duplicate,
                    &"spec.template.metadata.name".into(),
                    message,
                    help,
                ));
            }
            is_first
        });
        let mut seen = HashSet::new();
        self.problems.retain(|problem| seen.insert((problem.field.clone(), problem.message.clone())));
    }

    /// Whether the ApplicationSet generates exactly `applications`.
    pub fn is_complete(&self) -> bool {
        let stops = |kind| {
            matches!(
                kind,
                ProblemKind::Invalid | ProblemKind::Failed | ProblemKind::Undetermined | ProblemKind::TooLarge
            )
        };
        !self.problems.iter().any(|problem| stops(problem.kind))
    }
}

/// The result may contain the passwords in the ApplicationSet's URLs.
pub fn expand(set: &Object, environment: &dyn GeneratorEnvironment, budget: &Budget) -> Expansion {
    let manifest = set.reveal_known();
    let revealed = ApplicationSet::new(&manifest);
    let renderer = Renderer::new(revealed, budget);
    let mut expansion = Expansion::default();
    for entry in revealed.generators().iter() {
        let (entry, field) = (entry.value(), entry.field());
        for (kind, generator) in generators::kinds(entry) {
            let mut template = generator["template"].clone();
            params::fill(&mut template, revealed.template().value());
            let mut generators = Generators::new(&renderer, environment);
            let (mut generated, mut problems) = (Vec::new(), Vec::new());
            let outcome = generators.run(kind, entry, &field).and_then(|sets| {
                if expansion.applications.len() + sets.len() > MAX_APPLICATIONS {
                    return Err(Problem::too_many(&field));
                }
                sets.iter().try_for_each(|params| {
                    generate(set, &template, params, &renderer, &mut problems).map(|one| generated.push(one))
                })
            });
            if let Err(problem) = outcome {
                generated.clear();
                problems.push(problem);
            }
            // An unknown cluster Secret may give even `in-cluster` another name, labels and annotations. So the
            // problems that depend on parameter values are dropped.
            if !generators.gaps.is_empty() && !problems.is_empty() {
                generated.clear();
                problems.retain(|problem| {
                    !matches!(
                        problem.kind,
                        ProblemKind::Failed | ProblemKind::Unresolved | ProblemKind::UnresolvedInFreeText
                    )
                });
            }
            problems.extend(generators.gaps);
            if generated.is_empty() && !problems.is_empty() {
                problems.extend(renderer.check(&template, &"spec.template".into()));
                problems.extend(tags::never_resolved(&template, kind, generator, &renderer));
                expansion.templates.push(application(set, &template, true));
            } else if generated.is_empty() {
                let message =
                    format!("this {kind} generator produces no Applications, so its template was not checked");
                problems.push(Problem::new(
                    ProblemKind::Empty,
                    &field,
                    message,
                    "check the generator's paths and selectors",
                ));
            }
            expansion.applications.extend(generated);
            expansion.problems.extend(problems);
        }
    }
    expansion.drop_duplicates(set);
    expansion
}

/// Generates one Application, and adds each `{{parameter}}` that is left in it to `problems`.
fn generate(
    set: &Object,
    template: &Value,
    params: &Value,
    renderer: &Renderer,
    problems: &mut Vec<Problem>,
) -> Result<Value, Problem> {
    let field = FieldPath::from("spec.template");
    let rendered = if params.is_empty() { template.clone() } else { renderer.tree(template, params, &field)? };
    let mut application = application(set, &rendered, !params.is_empty());
    if let Some(patch) = renderer.patch(params)? {
        params::patch(&mut application, &patch);
        application.set(&["spec", "project"], rendered["spec"]["project"].clone());
        application.set(&["metadata", "namespace"], set.namespace());
    }
    let mut unresolved = tags::unresolved(template, &application, params, renderer);
    let name = Application::new(&application).name();
    for problem in unresolved.iter_mut().filter(|_| !is_unresolved(name)) {
        problem.help = format!("first seen in Application {name}; {}", problem.help);
    }
    renderer.spend(unresolved.len() * PROBLEM_COST, &field)?;
    problems.extend(unresolved);
    Ok(application)
}

fn application(set: &Object, template: &Value, gets_finalizer: bool) -> Value {
    let mut application = value!({
        "apiVersion": Kind::Application.api_version(),
        "kind": Kind::Application.name(),
        "metadata": {"name": Application::new(template).name(), "namespace": set.namespace()},
    });
    for key in ["labels", "annotations", "finalizers"].into_iter().filter(|key| !template["metadata"][key].is_empty()) {
        application.set(&["metadata", key], template["metadata"][key].clone());
    }
    let preserves = ApplicationSet::of(set).sync_policy().preserves_resources();
    if gets_finalizer && !preserves && template["metadata"]["finalizers"].is_empty() {
        application.set(&["metadata", "finalizers"], vec![RESOURCES_FINALIZER.into()]);
    }
    let owner = value!({
        "apiVersion": Kind::ApplicationSet.api_version(),
        "kind": Kind::ApplicationSet.name(),
        "name": set.name(),
        "controller": true,
        "blockOwnerDeletion": true,
    });
    application.set(&["metadata", "ownerReferences"], vec![owner]);
    application.set(&["spec"], template["spec"].clone());
    application
}
