//! Renders the strings of an ApplicationSet, as Go templates or by substituting `{{parameters}}`.

use super::go_template::{ARGO_CD, explain_missing_dot};
use super::{ApplicationSet, Problem, patch, tags};
use crate::argocd::view::View;
use crate::base::value::{FieldPath, Map, Str, Value};
use crate::base::wording::closest;
use crate::lang::go::template::{Budget, Engine, GoValue, MAX_TEXT, RenderError};

/// What one node of a tree costs of the budget, besides its text.
const NODE_COST: usize = 32;
/// How deep parameters may nest. A template can put a map inside itself.
const MAX_DEPTH: usize = 500;
const OPTIONS: [&str; 4] = ["missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"];

pub struct Renderer {
    go: Option<Engine>,
    /// The controller panics on an unknown option as soon as it renders any string.
    option_problem: Option<Problem>,
    patch: Option<Str>,
    budget: Budget,
}

/// Why a string of a tree was not rendered, and its path in the tree.
struct Failure<'a> {
    error: RenderError,
    text: &'a str,
    field: FieldPath,
}

impl Renderer {
    pub fn new(set: ApplicationSet, budget: &Budget) -> Self {
        let options = set.go_template_options().strings().filter_map(|option| option.strip_prefix("missingkey="));
        let missing_key = options.last().unwrap_or_default();
        let go = set.go_template().then(|| Engine::new(ARGO_CD, missing_key, budget));
        let option_problem = go.as_ref().and_then(|_| unknown_option(set));
        Self { go, option_problem, patch: set.template_patch().map(Str::from), budget: budget.clone() }
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    pub fn spend(&self, amount: usize, field: &FieldPath) -> Result<(), Problem> {
        self.budget.spend(amount).map_err(|error| Problem::from_render_error(error, field))
    }

    /// Deducts the size of parameters from the budget, as if nothing in them were shared.
    pub fn charge(&self, params: &GoValue, field: &FieldPath) -> Result<(), Problem> {
        self.charge_below(params, 0).map_err(|error| Problem::from_render_error(error, field))
    }

    fn charge_below(&self, value: &GoValue, depth: usize) -> Result<(), RenderError> {
        self.budget.spend(NODE_COST + value.as_str().map_or(0, str::len))?;
        match value {
            _ if depth > MAX_DEPTH => Err(RenderError::TooLarge),
            GoValue::Slice(slice) => slice.items().iter().try_for_each(|item| self.charge_below(item, depth + 1)),
            GoValue::Map(map) => map.entries().values().try_for_each(|item| self.charge_below(item, depth + 1)),
            _ => Ok(()),
        }
    }

    pub fn text(&self, text: &str, params: &GoValue, field: &FieldPath) -> Result<Value, Problem> {
        self.tree(&text.into(), params, field)
    }

    /// Renders every string and every key of a tree separately, and drops the nulls of its maps.
    pub fn tree(&self, tree: &Value, params: &GoValue, field: &FieldPath) -> Result<Value, Problem> {
        if let Some(problem) = &self.option_problem {
            return Err(problem.clone());
        }
        self.walk(tree, params).map_err(|failure| {
            let error = explain_missing_dot(failure.error, Some(params));
            let mut problem = Problem::from_render_error(error, &field.join(&failure.field));
            if let Some(help) = absent_metadata(failure.text, params).filter(|_| problem.depends_on_parameters()) {
                problem.help = help;
            }
            problem
        })
    }

    fn walk<'a>(&self, tree: &'a Value, params: &GoValue) -> Result<Value, Failure<'a>> {
        let at_root = |text, error| Failure { error, text, field: FieldPath::root() };
        let below = |parent: FieldPath, failure: Failure<'a>| Failure { field: parent.join(&failure.field), ..failure };
        self.budget.spend(NODE_COST + tree.text().len()).map_err(|error| at_root("", error))?;
        match tree {
            Value::String(text) => self.string(text, params).map(Value::from).map_err(|error| at_root(text, error)),
            Value::List(items) => {
                let item = |(index, item)| {
                    self.walk(item, params).map_err(|failure| below(FieldPath::root().index(index), failure))
                };
                items.iter().enumerate().map(item).collect()
            }
            Value::Map(map) => {
                let mut rendered = Map::with_capacity_and_hasher(map.len(), Default::default());
                for (key, item) in map.iter().filter(|(_, item)| !item.is_null()) {
                    let entry = self.walk(item, params).and_then(|item| {
                        self.string(key, params).map(|name| (name, item)).map_err(|error| at_root(key, error))
                    });
                    let (key, item) = entry.map_err(|failure| below(FieldPath::root().key(key), failure))?;
                    rendered.insert(key, item);
                }
                Ok(rendered.into())
            }
            // The controller holds a number of `valuesObject` as a float, and writes its shortest digits.
            Value::Int(number) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => {
                let float = *number as f64;
                Ok(float.to_string().parse().map_or(Value::Float(float), Value::Int))
            }
            other => Ok(other.clone()),
        }
    }

    fn string(&self, text: &Str, params: &GoValue) -> Result<Str, RenderError> {
        match &self.go {
            _ if !text.contains("{{") => Ok(text.clone()),
            Some(go) => go.render(text, params, false).map(Str::from),
            None => self.substitute(text, params).map(Str::from),
        }
    }

    /// Renders without `goTemplate`. A tag that does not name a string parameter is not replaced.
    fn substitute(&self, text: &str, params: &GoValue) -> Result<String, RenderError> {
        let has_tag = |line: &str| line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"));
        if !text.split('\n').any(has_tag) {
            return Ok(text.to_owned());
        }
        let (mut rendered, mut copied) = (String::new(), 0);
        for (range, name) in tags::tags(text) {
            let value = params.get(name).filter(|_| !name.is_empty());
            let replacement = value.as_ref().and_then(GoValue::as_str).unwrap_or(&text[range.clone()]);
            if rendered.len() + replacement.len() > MAX_TEXT {
                return Err(RenderError::TooLarge);
            }
            self.budget.spend(2 * replacement.len())?;
            rendered.extend([&text[copied..range.start], replacement]);
            copied = range.end;
        }
        if text[copied..].contains("{{") {
            return Err(RenderError::Invalid("a `{{` is not closed".into()));
        }
        Ok(rendered + &text[copied..])
    }

    /// Renders the second item of a matrix with the parameters of the first generator. Its `values` wait for its own
    /// parameters, unless `renders_values` is set and those of the first are enough.
    pub fn generator(
        &self,
        entry: &Value,
        params: &GoValue,
        renders_values: bool,
        field: &FieldPath,
    ) -> Result<Value, Problem> {
        let mut entry = entry.clone();
        let waiting = take_values(&mut entry, &FieldPath::root());
        let mut rendered = self.tree(&entry, params, field)?;
        for (owner, values) in waiting {
            let early = |text: &str| {
                let rendered = match &self.go {
                    Some(go) => go.render(text, params, true),
                    None => self.substitute(text, params),
                };
                rendered.unwrap_or_else(|_| text.to_owned())
            };
            if let Some(generator) = rendered.at_mut(&owner) {
                generator.set(&["values"], if renders_values { values.map_strings(&early) } else { values });
            }
        }
        Ok(rendered)
    }

    /// The ApplicationSet's `templatePatch`, rendered and parsed.
    pub fn patch(&self, params: &GoValue) -> Result<Option<Value>, Problem> {
        let Some(text) = self.patch.as_deref() else { return Ok(None) };
        let field = FieldPath::from(patch::FIELD);
        let rendered = self.text(text, params, &field)?;
        self.spend(rendered.text().len() * NODE_COST, &field)?;
        let parsed = patch::parse(rendered.text())?;
        // Aliases can make a short text a large tree.
        self.charge_tree(&parsed, &field).map(|()| Some(parsed))
    }

    fn charge_tree(&self, tree: &Value, field: &FieldPath) -> Result<(), Problem> {
        self.spend(NODE_COST + tree.text().len(), field)?;
        let mut children = tree.items().iter().chain(tree.entries().map(|(_, item)| item));
        children.try_for_each(|item| self.charge_tree(item, field))
    }

    /// The problems that a template has whatever its parameters are.
    pub fn check(&self, template: &Value, field: &FieldPath) -> Vec<Problem> {
        let Some(go) = &self.go else { return Vec::new() };
        let mut texts = tags::templated_strings(template, field);
        texts.extend(self.patch.as_deref().map(|text| (patch::FIELD.into(), text)));
        let problem = |(field, text)| {
            Some(Problem::from_render_error(explain_missing_dot(go.compile_error(text)?, None), &field))
        };
        texts.into_iter().filter_map(problem).chain(self.option_problem.clone()).collect()
    }
}

fn unknown_option(set: ApplicationSet) -> Option<Problem> {
    let options = set.go_template_options();
    let (index, option) = options.strings().enumerate().find(|(_, option)| !OPTIONS.contains(option))?;
    let message = format!("the ApplicationSet controller panics on the unknown template option `{option}`");
    let help = format!("write `{}`", closest(option, OPTIONS).unwrap_or(OPTIONS[0]));
    Some(Problem { is_panic: true, ..Problem::invalid(&options.field().index(index), message, &help) })
}

/// Removes the `values` of each generator in an item of `generators`, and returns them with their generator's path.
fn take_values(entry: &mut Value, field: &FieldPath) -> Vec<(FieldPath, Value)> {
    let mut taken = Vec::new();
    for (kind, generator) in entry.map_mut().into_iter().flatten() {
        let field = field.key(kind);
        taken.extend(generator.remove(&["values"]).map(|values| (field.clone(), values)));
        for (index, child) in generator.get_mut(&["generators"]).into_iter().flat_map(Value::items_mut).enumerate() {
            taken.extend(take_values(child, &field.key("generators").index(index)));
        }
    }
    taken
}

/// Help for a text that fails because a cluster lacks the labels or the annotations that it reads.
fn absent_metadata(text: &str, params: &GoValue) -> Option<String> {
    let name = params.get("nameNormalized").and(params.get("name"))?.display();
    match params.get("metadata") {
        None if text.contains(".metadata") => Some(format!(
            "cluster {name} has no Secret, and so no `.metadata`; give the generator a selector, or declare its Secret"
        )),
        Some(metadata) if text.contains(".metadata.annotations") && metadata.get("annotations").is_none() => {
            Some(format!(
                "cluster {name} has no annotations, so `.metadata.annotations` is missing; add one to its Secret, or \
                 read them inside `{{{{ with index .metadata \"annotations\" }}}}`"
            ))
        }
        _ => None,
    }
}
