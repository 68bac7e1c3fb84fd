//! Expands an ApplicationSet into Applications, as its controller would.

mod generators;
mod git;
mod go_template;
mod params;
mod render;
mod tags;
#[cfg(test)]
mod tests;
mod view;

use std::collections::HashSet;

pub use crate::lang::go::template::Budget;
pub use tags::is_unresolved;
pub use view::ApplicationSet;

use crate::base::value::{FieldPath, Value, value};
use crate::lang::go::template::{MAX_TEXT, RenderError, WORK_PER_RUN, WORK_PER_TEXT};
use crate::model::{Kind, Object};
use generators::Generators;
use render::Renderer;

/// The most parameter sets of one generator, and the most Applications of one set.
const MAX_APPLICATIONS: usize = 20_000;

/// What a problem takes out of the [`Budget`].
const PROBLEM_COST: usize = 1024;

/// What generators look at.
pub trait Surroundings {
    /// For each cluster: `name`, `server`, `project` and `metadata` with `labels` and `annotations`.
    fn clusters(&self) -> &[Value];
    /// False if [`Self::clusters`] is empty only because none could be seen.
    fn knows_clusters(&self) -> bool;
    /// Every file of a repository, sorted. `None` without a checkout.
    fn files(&self, repository: &str) -> Option<Result<&[String], String>>;
    fn read(&self, repository: &str, path: &str) -> Result<String, String>;
    /// Whether `*` stops at `/` in the git generator's `files`.
    fn has_new_file_globbing(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trouble {
    /// The controller fails, and changes no Application of the set.
    Invalid,
    /// As `Invalid`, for some values of the parameters.
    Failed,
    /// argoplan cannot tell what is generated.
    Undetermined,
    TooLarge,
    /// A tag that is left in a field by which Argo CD finds something.
    Unresolved,
    /// A tag that is left in free text, where it may be meant for another tool.
    Suspect,
    Duplicate,
    /// A generator gives no parameters.
    Empty,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub trouble: Trouble,
    pub field: FieldPath,
    pub message: String,
    pub help: String,
}

impl Problem {
    /// Whether the set has to be corrected. The other problems only limit what argoplan knows.
    pub fn is_error(&self) -> bool {
        !matches!(self.trouble, Trouble::Undetermined | Trouble::Suspect | Trouble::Empty)
    }

    fn new(trouble: Trouble, field: &FieldPath, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { trouble, field: field.clone(), message: message.into(), help: help.into() }
    }

    fn from_render_error(error: RenderError, field: &FieldPath) -> Self {
        const CORRECT: &str = "correct the template; until then the controller changes no Application of this set";
        match error {
            RenderError::Invalid(reason) => {
                Self::new(Trouble::Invalid, field, format!("it does not render: {reason}"), CORRECT)
            }
            RenderError::Failed(reason) => {
                Self::new(Trouble::Failed, field, format!("it does not render: {reason}"), CORRECT)
            }
            RenderError::UnknownFunction(name) | RenderError::Unsupported(name) => {
                let message = format!("argoplan does not evaluate `{name}` in a template");
                Self::new(Trouble::Undetermined, field, message, "check the spelling, or write it in another way")
            }
            RenderError::TooLarge => {
                let (text, work) = (MAX_TEXT >> 20, WORK_PER_TEXT >> 20);
                let message = format!("rendering this passes {text} MiB of text or {work} MiB of work");
                Self::new(Trouble::TooLarge, field, message, "look for a loop or a `repeat` that runs away")
            }
            RenderError::OverBudget => {
                let message = format!("expanding the ApplicationSets passes {} MiB of work here", WORK_PER_RUN >> 20);
                Self::new(Trouble::TooLarge, field, message, "simplify the templates, or check fewer sets in one run")
            }
        }
    }

    fn too_many(field: &FieldPath) -> Self {
        let message = format!("this generates more than {MAX_APPLICATIONS} Applications");
        Self::new(Trouble::TooLarge, field, message, "split the ApplicationSet")
    }
}

#[derive(Debug, Default)]
pub struct Expansion {
    /// Each name once.
    pub applications: Vec<Value>,
    /// For each generator that could not be expanded in full, the Application with its tags still in it.
    pub templates: Vec<Value>,
    pub problems: Vec<Problem>,
}

impl Expansion {
    fn drop_repeats(&mut self) {
        let mut names = HashSet::new();
        self.applications.retain(|application| {
            let name = application["metadata"]["name"].text();
            let is_first = names.insert(name.to_owned());
            if !is_first && !is_unresolved(name) {
                let message = format!("it generates Application {name} more than once");
                let help = "put a parameter that differs between them into the name";
                self.problems.push(Problem::new(
                    Trouble::Duplicate,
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

    /// Whether the set generates exactly `applications`.
    pub fn is_complete(&self) -> bool {
        let stops =
            |trouble| matches!(trouble, Trouble::Invalid | Trouble::Failed | Trouble::Undetermined | Trouble::TooLarge);
        !self.problems.iter().any(|problem| stops(problem.trouble))
    }
}

/// The result may hold the passwords of the set's URLs.
pub fn expand(set: &Object, surroundings: &dyn Surroundings, budget: &Budget) -> Expansion {
    let manifest = set.reveal_known();
    let spec = &manifest["spec"];
    let renderer = Renderer::new(spec, budget);
    let mut expansion = Expansion::default();
    for (index, entry) in spec["generators"].items().iter().enumerate() {
        let field = FieldPath::from("spec.generators").index(index);
        for (kind, generator) in generators::kinds(entry) {
            let mut template = generator["template"].clone();
            params::fill(&mut template, &spec["template"]);
            let mut generators = Generators::new(&renderer, surroundings);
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
            // A Secret that is out of sight may give even `in-cluster` another name, labels and annotations.
            if !generators.gaps.is_empty() && !problems.is_empty() {
                generated.clear();
                problems.retain(|problem| {
                    !matches!(problem.trouble, Trouble::Failed | Trouble::Unresolved | Trouble::Suspect)
                });
            }
            problems.extend(generators.gaps);
            if generated.is_empty() && !problems.is_empty() {
                problems.extend(renderer.check(&template, &"spec.template".into()));
                problems.extend(tags::never_resolved(&template, kind, generator, &renderer));
                expansion.templates.push(application(set, &template, true));
            } else if generated.is_empty() {
                let message = format!("this {kind} generator gives no Application, so its template was not checked");
                problems.push(Problem::new(Trouble::Empty, &field, message, "check its paths and selectors"));
            }
            expansion.applications.extend(generated);
            expansion.problems.extend(problems);
        }
    }
    expansion.drop_repeats();
    expansion
}

/// One Application. The tags that are left in it go to `problems`.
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
    let name = application["metadata"]["name"].text();
    for problem in unresolved.iter_mut().filter(|_| !is_unresolved(name)) {
        problem.help = format!("first met in Application {name}; {}", problem.help);
    }
    renderer.spend(unresolved.len() * PROBLEM_COST, &field)?;
    problems.extend(unresolved);
    Ok(application)
}

fn application(set: &Object, template: &Value, gets_finalizer: bool) -> Value {
    let mut application = value!({
        "apiVersion": Kind::Application.api_version(),
        "kind": Kind::Application.name(),
        "metadata": {"name": template["metadata"]["name"].text(), "namespace": set.namespace()},
    });
    for key in ["labels", "annotations", "finalizers"].into_iter().filter(|key| !template["metadata"][key].is_empty()) {
        application.set(&["metadata", key], template["metadata"][key].clone());
    }
    let preserves = set.spec()["syncPolicy"]["preserveResourcesOnDeletion"].as_bool() == Some(true);
    if gets_finalizer && !preserves && template["metadata"]["finalizers"].is_empty() {
        application.set(&["metadata", "finalizers"], vec!["resources-finalizer.argocd.argoproj.io".into()]);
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
