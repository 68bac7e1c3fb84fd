//! Runs an ApplicationSet's generators. Each produces one set of parameters for each Application.

mod clusters;
mod file_pattern;
mod git;
mod list;
mod nested;
mod selector;

use super::params::flatten;
use super::render::Renderer;
use super::{ApplicationSet, GeneratorEnvironment, MAX_APPLICATIONS, Problem, ProblemKind};
use crate::base::value::{FieldPath, Map, Value};
use crate::lang::go::template::GoValue;

const KINDS: [&str; 9] =
    ["list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin"];

/// Each set is a map. As in the controller, several sets may share the maps inside them.
pub type ParameterSets = Result<Vec<GoValue>, Problem>;

/// The generators of one entry of a `generators` list. There is usually one.
pub fn kinds(entry: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    KINDS.into_iter().map(|kind| (kind, &entry[kind])).filter(|(_, generator)| !generator.is_null())
}

pub struct Generators<'a> {
    renderer: &'a Renderer,
    environment: &'a dyn GeneratorEnvironment,
    set: ApplicationSet<'a>,
    /// The reasons why the controller may produce more parameter sets than were returned.
    pub gaps: Vec<Problem>,
    /// How many matrix and merge generators enclose the one that runs.
    depth: usize,
}

impl<'a> Generators<'a> {
    pub fn new(renderer: &'a Renderer, environment: &'a dyn GeneratorEnvironment, set: ApplicationSet<'a>) -> Self {
        Self { renderer, environment, set, gaps: Vec::new(), depth: 0 }
    }

    /// `entry` is an item of a `generators` list, and `field` is its path.
    pub fn run(&mut self, kind: &str, entry: &Value, field: &FieldPath) -> ParameterSets {
        let selector = selector::of_parameters(&entry["selector"], &field.key("selector"))?;
        let (generator, field) = (&entry[kind], &field.key(kind));
        let mut sets = match kind {
            "list" => self.list(generator, field),
            "clusters" => self.clusters(generator, field),
            "git" => self.git(generator, field),
            "matrix" => self.matrix(generator, field),
            "merge" => self.merge(generator, field),
            _ => Err(needs_service(kind, field)),
        }?;
        if sets.len() > MAX_APPLICATIONS {
            return Err(Problem::too_many(field));
        }
        sets.iter().try_for_each(|params| self.renderer.charge(params, field))?;
        sets.retain(|params| selector.is_empty() || selector.matches(&flatten(params).into()));
        Ok(sets)
    }

    /// Adds a generator's `values`, rendered with its own parameters.
    fn with_values(&self, params: GoValue, generator: &Value, field: &FieldPath) -> Result<GoValue, Problem> {
        let rendered = generator["values"].entries().map(|(key, text)| {
            let text = self.renderer.text(text.text(), &params, &field.key("values").key(key))?;
            Ok((key.clone(), text))
        });
        let values: Map = rendered.collect::<Result<_, Problem>>()?;
        if !self.renderer.is_go() {
            values.iter().for_each(|(key, text)| params.insert(format!("values.{key}"), text.text().into()));
        } else if !values.is_empty() {
            params.insert("values", GoValue::string_map(&values.into()));
        }
        self.renderer.charge(&params, field)?;
        Ok(params)
    }
}

fn needs_service(kind: &str, field: &FieldPath) -> Problem {
    let needed = match kind {
        "plugin" => "its plugin's API",
        "clusterDecisionResource" => "a custom resource from the cluster",
        _ => "the Git host's API",
    };
    let help = "argoplan cannot run this generator; to check the template, try it with a list generator";
    Problem::new(ProblemKind::Undetermined, field, format!("the `{kind}` generator needs {needed}"), help)
}

/// Whether Go decodes each item as a map. It takes a null for an empty one.
fn are_maps(items: &[Value]) -> bool {
    items.iter().all(|item| item.is_null() || item.as_map().is_some())
}

/// The parameters in a map or a null.
fn parameters_of(map: &Value) -> GoValue {
    GoValue::map(map.entries().map(|(key, item)| (key.clone(), GoValue::from_json(item))))
}
