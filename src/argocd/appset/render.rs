//! Renders the strings of an ApplicationSet's template, as Go templates or by substituting `{{parameters}}`.

use super::go_template::{ARGO_CD, explain_missing_dot, typed};
use super::{ApplicationSet, Problem, tags};
use crate::base::value::{FieldPath, Map, Step, Str, Value};
use crate::lang::go::template::{Budget, Engine, MAX_TEXT, RenderError};
use crate::lang::yaml;

/// What one node of a tree costs of the budget, besides its text.
const NODE_COST: usize = 32;

pub struct Renderer {
    go: Option<Engine>,
    patch: Option<Str>,
    budget: Budget,
}

impl Renderer {
    pub fn new(set: ApplicationSet, budget: &Budget) -> Self {
        let options = set.go_template_options().strings().filter_map(|option| option.strip_prefix("missingkey="));
        let missing_key = options.last().unwrap_or_default();
        let go = set.go_template().then(|| Engine::new(ARGO_CD, missing_key, budget));
        Self { go, patch: set.template_patch().map(Str::from), budget: budget.clone() }
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    pub fn spend(&self, amount: usize, field: &FieldPath) -> Result<(), Problem> {
        self.budget.spend(amount).map_err(|error| Problem::from_render_error(error, field))
    }

    /// Deducts a tree's size from the budget, as if nothing in the tree were shared.
    pub fn charge(&self, tree: &Value, field: &FieldPath) -> Result<(), Problem> {
        self.spend(NODE_COST + tree.text().len(), field)?;
        tree.items().iter().chain(tree.entries().map(|(_, item)| item)).try_for_each(|item| self.charge(item, field))
    }

    pub fn text(&self, text: &str, params: &Value) -> Result<Value, RenderError> {
        match &self.go {
            _ if !text.contains("{{") => Ok(text.into()),
            Some(go) => go
                .render(text, &typed(params), false)
                .map(Value::from)
                .map_err(|error| explain_missing_dot(error, Some(&typed(params)))),
            None => self.substitute(text, params).map(Value::from),
        }
    }

    /// Renders without `goTemplate`. A tag that does not name a string parameter is not replaced.
    fn substitute(&self, text: &str, params: &Value) -> Result<String, RenderError> {
        let has_tag = |line: &str| line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"));
        if !text.split('\n').any(has_tag) {
            return Ok(text.to_owned());
        }
        let (mut rendered, mut copied) = (String::new(), 0);
        for (range, name) in tags::tags(text) {
            let replacement = params[name].as_str().filter(|_| !name.is_empty()).unwrap_or(&text[range.clone()]);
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

    /// Renders every string and every key of a tree separately.
    pub fn tree(&self, tree: &Value, params: &Value, field: &FieldPath) -> Result<Value, Problem> {
        let mut steps = Vec::new();
        let rendered = self.walk(tree, params, &mut steps);
        rendered.map_err(|error| Problem::from_render_error(error, &field.join(&steps.into_iter().rev().collect())))
    }

    /// On failure, `steps` is the path to the failing string, in reverse.
    fn walk(&self, tree: &Value, params: &Value, steps: &mut Vec<Step>) -> Result<Value, RenderError> {
        self.budget.spend(NODE_COST + tree.text().len())?;
        match tree {
            Value::String(text) if text.contains("{{") => self.text(text, params),
            Value::List(items) => {
                let item =
                    |(index, item)| self.walk(item, params, steps).inspect_err(|_| steps.push(Step::Index(index)));
                items.iter().enumerate().map(item).collect()
            }
            Value::Map(map) => {
                let mut rendered = Map::with_capacity_and_hasher(map.len(), Default::default());
                for (key, item) in map.iter().filter(|(_, item)| !item.is_null()) {
                    let entry = self.text(key, params).and_then(|key| Ok((key, self.walk(item, params, steps)?)));
                    let (key, item) = entry.inspect_err(|_| steps.push(Step::Key(key.clone())))?;
                    rendered.insert(key.text().into(), item);
                }
                Ok(rendered.into())
            }
            other => Ok(other.clone()),
        }
    }

    /// Renders the second generator of a matrix with the parameters of the first. An entry of `values` that also needs
    /// the second generator's own parameters is left to be rendered later.
    pub fn generator(&self, generator: &Value, params: &Value, field: &FieldPath) -> Result<Value, Problem> {
        let mut generator = generator.clone();
        generator.remove(&["template"]);
        let waiting = self.go.as_ref().and_then(|go| Some((go, generator.remove(&["values"])?)));
        let mut rendered = self.tree(&generator, params, field)?;
        if let Some((go, values)) = waiting {
            for (key, text) in values.entries() {
                let early = go.render(text.text(), &typed(params), true).map_or_else(|_| text.clone(), Value::from);
                rendered.set(&["values", key], early);
            }
        }
        Ok(rendered)
    }

    /// The ApplicationSet's `templatePatch`, rendered and parsed.
    pub fn patch(&self, params: &Value) -> Result<Option<Value>, Problem> {
        let Some(text) = self.patch.as_deref() else { return Ok(None) };
        let field = FieldPath::from("spec.templatePatch");
        self.spend(text.len() * NODE_COST, &field)?;
        let rendered = self.text(text, params).map_err(|error| Problem::from_render_error(error, &field))?;
        let help =
            "`templatePatch` must render to part of an Application in YAML; check the indentation and the quoting";
        match yaml::parse(rendered.text()) {
            Ok(Value::Null) => Ok(None),
            Ok(patch @ Value::Map(_)) => self.charge(&patch, &field).map(|()| Some(patch)),
            Ok(_) => Err(Problem::invalid(&field, "the rendered patch is not a map", help)),
            Err(error) => Err(Problem::invalid(&field, format!("the rendered patch is not YAML: {error}"), help)),
        }
    }

    /// The problems that a template has whatever its parameters are.
    pub fn check(&self, template: &Value, field: &FieldPath) -> Vec<Problem> {
        let Some(go) = &self.go else { return Vec::new() };
        let mut texts = tags::templated_strings(template, field);
        texts.extend(self.patch.as_deref().map(|text| ("spec.templatePatch".into(), text)));
        let problem = |(field, text)| {
            Some(Problem::from_render_error(explain_missing_dot(go.compile_error(text)?, None), &field))
        };
        texts.into_iter().filter_map(problem).collect()
    }
}
