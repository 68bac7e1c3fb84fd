//! Runs an ApplicationSet's generators. Each produces one set of parameters for each Application.

use indexmap::IndexMap;

use super::params::{flatten, normalize_name, overlay};
use super::render::Renderer;
use super::{GeneratorEnvironment, MAX_APPLICATIONS, Problem, ProblemKind, git};
use crate::argocd::clusters::IN_CLUSTER_SERVER;
use crate::base::value::{FieldPath, Map, Value, value};
use crate::lang::go::template::go_text;
use crate::lang::yaml;
use crate::model::Selector;

const KINDS: [&str; 9] =
    ["list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin"];

pub type ParameterSets = Result<Vec<Value>, Problem>;

/// The generators of one entry of a `generators` list. There is usually one.
pub fn kinds(entry: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    KINDS.into_iter().map(|kind| (kind, &entry[kind])).filter(|(_, generator)| !generator.is_null())
}

pub struct Generators<'a> {
    pub renderer: &'a Renderer,
    pub environment: &'a dyn GeneratorEnvironment,
    /// The reasons why the controller may produce more parameter sets than were returned.
    pub gaps: Vec<Problem>,
    depth: usize,
}

impl<'a> Generators<'a> {
    pub fn new(renderer: &'a Renderer, environment: &'a dyn GeneratorEnvironment) -> Self {
        Self { renderer, environment, gaps: Vec::new(), depth: 0 }
    }

    /// `entry` is an item of a `generators` list, and `field` is its path.
    pub fn run(&mut self, kind: &str, entry: &Value, field: &FieldPath) -> ParameterSets {
        self.run_selected(kind, &entry[kind], &entry["selector"], &field.key(kind))
    }

    fn run_selected(&mut self, kind: &str, generator: &Value, selector: &Value, field: &FieldPath) -> ParameterSets {
        let mut sets = match kind {
            "list" => self.list(generator, field),
            "clusters" => self.clusters(generator, field),
            "git" => git::generate(self, generator, field),
            "matrix" | "merge" if self.depth > 1 => Err(Problem::invalid(
                field,
                "matrix and merge generators can be nested only one level deep",
                "flatten the generators",
            )),
            "matrix" => self.matrix(generator, field),
            "merge" => self.merge(generator, field),
            _ => {
                let needed = match kind {
                    "plugin" => "its plugin's API",
                    "clusterDecisionResource" => "a custom resource from the cluster",
                    _ => "the Git host's API",
                };
                let message = format!("the `{kind}` generator needs {needed}");
                Err(Problem::new(
                    ProblemKind::Undetermined,
                    field,
                    message,
                    "argoplan cannot run this generator; to check the template, try it with a list generator",
                ))
            }
        }?;
        if sets.len() > MAX_APPLICATIONS {
            return Err(Problem::too_many(field));
        }
        sets.iter().try_for_each(|params| self.renderer.charge(params, field))?;
        let selector = checked(selector, field)?;
        sets.retain(|params| selector.is_empty() || selector.matches(&flatten(params).into()));
        Ok(sets)
    }

    fn list(&self, generator: &Value, field: &FieldPath) -> ParameterSets {
        let elements = generator["elements"].items().iter().enumerate();
        let mut sets: Vec<Value> = elements
            .map(|(index, element)| self.element(element, &field.key("elements").index(index)))
            .collect::<ParameterSets>()?;
        let text = generator["elementsYaml"].text();
        if !text.is_empty() {
            let is_list = |list: &Value| list.is_null() || list.as_list().is_some_and(are_maps);
            let parsed =
                yaml::parse(text).and_then(|list| is_list(&list).then_some(list).ok_or("not a list of maps".into()));
            let help = "`elementsYaml` must render to a YAML or JSON list of maps";
            let list = parsed.map_err(|error| {
                Problem::invalid(&field.key("elementsYaml"), format!("elementsYaml: {error}"), help)
            })?;
            sets.extend_from_slice(list.items());
        }
        Ok(sets)
    }

    fn element(&self, element: &Value, field: &FieldPath) -> Result<Value, Problem> {
        if !are_maps(std::slice::from_ref(element)) {
            return Err(Problem::invalid(field, "a list element is not a map", "write `- KEY: VALUE`"));
        }
        if self.renderer.is_go() {
            return Ok(element.clone());
        }
        let text = |name: String, value: &Value, field: FieldPath| match value {
            Value::String(_) => Ok((name, value.clone())),
            other => {
                let message = format!(
                    "`{name}` is of type {}, but without `goTemplate` a list element can have only strings",
                    other.type_name()
                );
                Err(Problem::invalid(&field, message, "quote it, or set `goTemplate: true`"))
            }
        };
        if element.get("values").is_some_and(|values| values.as_map().is_none()) {
            return Err(Problem::invalid(
                &field.key("values"),
                "`values` is not a map",
                "rename the key, or make it a map",
            ));
        }
        let plain = element.entries().filter(|(key, _)| *key != "values");
        let plain = plain.map(|(key, value)| text(key.to_string(), value, field.key(key)));
        let values = element["values"].entries();
        plain
            .chain(values.map(|(key, value)| text(format!("values.{key}"), value, field.key("values").key(key))))
            .collect()
    }

    fn clusters(&mut self, generator: &Value, field: &FieldPath) -> ParameterSets {
        let selector = checked(&generator["selector"], &field.key("selector"))?;
        let all = self.environment.clusters();
        self.renderer.spend(all.len(), field)?;
        let matching = all.iter().filter(|cluster| selector.matches(&cluster["metadata"]["labels"]));
        let by_name: IndexMap<&str, &Value> = matching.map(|cluster| (cluster["name"].text(), cluster)).collect();
        if !self.environment.knows_clusters() {
            let message = "the clusters of the instance are not known";
            let help =
                "add the cluster Secrets or Cluster objects to the input, or run `argoplan diff` on the instance";
            self.gaps.push(Problem::new(ProblemKind::Undetermined, field, message, help));
        }
        let local = value!({"name": "in-cluster", "server": IN_CLUSTER_SERVER, "project": ""});
        let adds_local = selector.is_empty() && !by_name.values().any(|cluster| cluster["server"] == local["server"]);
        let sets = by_name.into_values().chain(adds_local.then_some(&local)).map(|cluster| {
            let mut params = cluster.clone();
            params.set(&["nameNormalized"], normalize_name(cluster["name"].text()));
            self.with_values(if self.renderer.is_go() { params } else { flatten(&params).into() }, generator, field)
        });
        let sets = sets.collect::<ParameterSets>()?;
        let is_flat = generator["flatList"].as_bool() == Some(true);
        Ok(if is_flat { vec![[("clusters", sets.into())].into_iter().collect()] } else { sets })
    }

    /// Adds a generator's `values`, rendered with its own parameters.
    pub fn with_values(&self, mut params: Value, generator: &Value, field: &FieldPath) -> Result<Value, Problem> {
        let rendered = generator["values"].entries().map(|(key, text)| {
            let text = self
                .renderer
                .text(text.text(), &params)
                .map_err(|error| Problem::from_render_error(error, &field.key("values").key(key)))?;
            Ok((key.clone(), text))
        });
        let values: Map = rendered.collect::<Result<_, Problem>>()?;
        if !self.renderer.is_go() {
            values.into_iter().for_each(|(key, text)| params.set(&[&format!("values.{key}")], text));
        } else if !values.is_empty() {
            params.set(&["values"], values);
        }
        self.renderer.charge(&params, field)?;
        Ok(params)
    }

    /// A child of matrix or merge. The second child of a matrix is first rendered with `outer`.
    fn child(&mut self, parent: &Value, index: usize, outer: &Value, field: &FieldPath) -> ParameterSets {
        let (entry, field) = (&parent["generators"].items()[index], field.key("generators").index(index));
        let [(kind, generator)] = kinds(entry).collect::<Vec<_>>()[..] else {
            return Err(Problem::invalid(
                &field,
                "each item under a matrix or merge generator must have exactly one generator",
                "give each generator its own `-`",
            ));
        };
        let field = field.key(kind);
        let generator =
            if outer.is_empty() { generator.clone() } else { self.renderer.generator(generator, outer, &field)? };
        self.depth += 1;
        let sets = self.run_selected(kind, &generator, &entry["selector"], &field);
        self.depth -= 1;
        sets
    }

    fn matrix(&mut self, generator: &Value, field: &FieldPath) -> ParameterSets {
        if generator["generators"].items().len() != 2 {
            return Err(Problem::invalid(
                field,
                "a matrix generator needs exactly two generators",
                "to combine three, nest a second matrix generator",
            ));
        }
        let mut sets = Vec::new();
        for first in self.child(generator, 0, &Value::Null, field)? {
            for mut second in self.child(generator, 1, &first, field)? {
                if sets.len() == MAX_APPLICATIONS {
                    return Err(Problem::too_many(field));
                }
                if !self.renderer.is_go() {
                    second = combine_texts(&first, &second, field)?;
                } else if !first.is_null() {
                    overlay(&mut second, &first);
                }
                self.renderer.charge(&second, field)?;
                sets.push(second);
            }
        }
        Ok(sets)
    }

    fn merge(&mut self, generator: &Value, field: &FieldPath) -> ParameterSets {
        let children = generator["generators"].items().len();
        if children < 2 || generator["mergeKeys"].is_empty() {
            return Err(Problem::invalid(
                field,
                "a merge generator needs two or more generators, and `mergeKeys`",
                "add what is missing",
            ));
        }
        let mut merged = self.keyed_child(generator, 0, field)?;
        let known_gaps = self.gaps.len();
        for index in 1..children {
            for (key, winner) in self.keyed_child(generator, index, field)? {
                merged.entry(key).and_modify(|params| overlay(params, &winner));
            }
        }
        // An override from a generator with unknown results could change any of the parameter sets.
        Ok(if self.gaps.len() > known_gaps { Vec::new() } else { merged.into_values().collect() })
    }

    fn keyed_child(
        &mut self,
        parent: &Value,
        index: usize,
        field: &FieldPath,
    ) -> Result<IndexMap<String, Value>, Problem> {
        let mut keyed = IndexMap::new();
        for params in self.child(parent, index, &Value::Null, field)? {
            let key = parent["mergeKeys"].strings().map(|key| (key, params[key].clone())).collect::<Value>().to_json();
            if keyed.contains_key(&key) {
                let message = format!("two parameter sets of this generator have the same merge key, {key}");
                let help = "choose `mergeKeys` that tell them apart; with `goTemplate`, only top-level keys work";
                return Err(Problem::invalid(&field.key("generators").index(index), message, help));
            }
            keyed.insert(key, params);
        }
        Ok(keyed)
    }
}

fn checked(selector: &Value, field: &FieldPath) -> Result<Selector, Problem> {
    let selector = Selector::new(selector);
    let help = "write `In` or `NotIn` with `values`, or `Exists` or `DoesNotExist` without";
    match selector.invalid_key() {
        Some(key) => Err(Problem::invalid(field, format!("the selector's requirement on `{key}` is not valid"), help)),
        None => Ok(selector),
    }
}

pub fn are_maps(items: &[Value]) -> bool {
    items.iter().all(|item| item.is_null() || item.as_map().is_some())
}

fn combine_texts(first: &Value, second: &Value, field: &FieldPath) -> Result<Value, Problem> {
    let mut combined = Map::default();
    for (key, value) in first.entries().chain(second.entries()) {
        let text = go_text(value);
        if combined.insert(key.clone(), text.clone()).is_some_and(|earlier| earlier != text) {
            let message = format!("both generators produce `{key}`, with different values");
            return Err(Problem::invalid(
                field,
                message,
                "rename one of the two; for a git generator, set `pathParamPrefix`",
            ));
        }
    }
    Ok(combined.into())
}
