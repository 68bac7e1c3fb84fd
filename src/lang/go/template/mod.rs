//! Go's `text/template` with Sprig's functions, and with limits on time and memory.
//!
//! The `gotmpl` crate parses and executes. This module adds the functions and the limits, and corrects `gotmpl` where it
//! differs from Go. A new Sprig function goes in `sprig/`.

mod bridge;
mod builtins;
mod floats;
mod function;
mod limits;
mod sprig;
mod syntax;
#[cfg(test)]
pub mod tests;
mod value;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use gotmpl::{FuncMap, MissingKey, Template, TemplateError, Value as Go};

pub use bridge::{from_go, go_text, string, to_go};
pub use function::{Args, CallResult, Function, fail};
pub use limits::{Budget, MAX_TEXT};
pub use value::{Element, GoValue};

use limits::{Meter, STEP_COST, weigh};

/// What Go prints for a missing key.
pub const NO_VALUE: &str = "<no value>";

/// Why a template was not rendered.
#[derive(Clone, Debug)]
pub enum RenderError {
    /// The template is wrong whatever the data is.
    Invalid(String),
    /// The template fails with this data.
    Failed(String),
    /// The template calls a function that argoplan does not have. Sprig may have it.
    UnknownFunction(String),
    /// The template uses this construct, which argoplan does not evaluate.
    Unsupported(String),
    /// This template exceeds [`MAX_TEXT`], or the limit on the work of one template.
    TooLarge,
    /// All templates together have used up the [`Budget`].
    OverBudget,
}

/// What the program that renders the templates, such as Argo CD, adds to Go and Sprig.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// Looks up one of the program's own functions.
    pub function: fn(&str) -> Option<Function>,
}

type Compiled = Rc<Result<Template, RenderError>>;

/// Renders templates, and parses each text only once.
pub struct Engine {
    dialect: Dialect,
    missing_key_is_error: bool,
    /// Under `missingkey=zero`, the value of a missing key depends on the Go type of its map.
    missing_key_is_zero: bool,
    budget: Budget,
    meter: Arc<Meter>,
    /// The templates by text: first those that tolerate a missing key, then those that fail on one.
    compiled: [RefCell<HashMap<String, Compiled>>; 2],
    /// The maps of the data that are a `map[string]string`.
    string_maps: Arc<Mutex<Vec<Go>>>,
}

impl Engine {
    /// `missing_key` is the value of the option `missingkey`.
    pub fn new(dialect: Dialect, missing_key: &str, budget: &Budget) -> Self {
        Self {
            dialect,
            missing_key_is_error: missing_key == "error",
            missing_key_is_zero: missing_key == "zero",
            budget: budget.clone(),
            meter: Arc::default(),
            compiled: Default::default(),
            string_maps: Arc::default(),
        }
    }

    /// With `is_strict`, a missing key is an error whatever the option `missingkey` says.
    pub fn render(&self, text: &str, data: &GoValue, is_strict: bool) -> Result<String, RenderError> {
        let template = self.template(text, is_strict || self.missing_key_is_error);
        let template = template.as_ref().as_ref().map_err(RenderError::clone)?;
        self.budget.spend(text.len())?;
        let (data, size) = self.convert(data);
        self.meter.start(size.max(text.len()));
        let mut output = Output { text: String::new(), meter: &self.meter };
        let result = template.execute_template_fmt(&mut output, "", &data);
        self.budget.spend(self.meter.used())?;
        let met_missing_key = matches!(result, Err(TemplateError::Exec(_))) || output.text.contains(NO_VALUE);
        if self.missing_key_is_zero
            && !is_strict
            && met_missing_key
            && self.string_maps.lock().is_ok_and(|maps| !maps.is_empty())
        {
            return Err(RenderError::Unsupported("missingkey=zero".into()));
        }
        match result {
            Ok(()) => Ok(output.text),
            Err(TemplateError::Write | TemplateError::RangeIterLimit | TemplateError::RecursionLimit) => {
                Err(RenderError::TooLarge)
            }
            Err(TemplateError::UndefinedFunction(name)) => Err(RenderError::Unsupported(name)),
            Err(TemplateError::Exec(reason)) => Err(RenderError::Failed(reason)),
            Err(error) => Err(RenderError::Failed(error.to_string())),
        }
    }

    /// The error that a template has whatever the data is.
    pub fn compile_error(&self, text: &str) -> Option<RenderError> {
        self.template(text, self.missing_key_is_error).as_ref().as_ref().err().cloned()
    }

    /// The data as `gotmpl`'s values, and its size.
    fn convert(&self, data: &GoValue) -> (Go, usize) {
        fn convert(value: &GoValue, string_maps: &mut Vec<Go>) -> Go {
            let converted = match value {
                GoValue::Slice(slice) => bridge::list(slice.items().iter().map(|item| convert(item, string_maps))),
                GoValue::Map(map) => bridge::dict(
                    map.entries().iter().map(|(key, item)| (key.as_str().into(), convert(item, string_maps))),
                ),
                scalar => to_go(&scalar.to_json()),
            };
            string_maps.extend(value.is_string_map().then(|| converted.clone()));
            converted
        }
        let mut string_maps = Vec::new();
        let go = convert(data, &mut string_maps);
        if let Ok(mut maps) = self.string_maps.lock() {
            *maps = string_maps;
        }
        let size = weigh(&go).unwrap_or(MAX_TEXT);
        (go, size)
    }

    fn template(&self, text: &str, is_strict: bool) -> Compiled {
        let mut compiled = self.compiled[usize::from(is_strict)].borrow_mut();
        if let Some(template) = compiled.get(text) {
            return template.clone();
        }
        compiled.entry(text.to_owned()).or_insert(Rc::new(self.compile(text, is_strict))).clone()
    }

    fn compile(&self, text: &str, is_strict: bool) -> Result<Template, RenderError> {
        self.budget.spend(text.len() * STEP_COST)?;
        let (tree, names) = syntax::parse(text)?;
        let mut table = FuncMap::new();
        table.insert(builtins::PRINT.into(), Arc::new(builtins::printable));
        for name in names.into_iter().filter(|name| !builtins::is_unmetered(name)) {
            let maps = self.string_maps.clone();
            if name == "index" {
                let index = move |args: &[Go]| builtins::index(args, maps.lock().as_deref().map_or(&[], |maps| maps));
                table.insert(name, Arc::new(index));
                continue;
            }
            let function = self.function(&name).ok_or_else(|| RenderError::UnknownFunction(name.clone()))?;
            let (label, meter) = (name.clone(), self.meter.clone());
            let metered = move |args: &[Go]| {
                meter.charge(args)?;
                let result = function.call(&label, args, &meter, maps.lock().as_deref().map_or(&[], |maps| maps))?;
                meter.charge(std::slice::from_ref(&result)).map(|()| result)
            };
            table.insert(name, Arc::new(metered));
        }
        let missing_key = if is_strict { MissingKey::Error } else { MissingKey::default() };
        Ok(Template::new("").funcs(table).missing_key(missing_key).add_parse_tree("", tree))
    }

    fn function(&self, name: &str) -> Option<Function> {
        // Sprig's `mustX` returns the error that `X` panics with, and a template fails on both.
        let plain = name.strip_prefix("must").and_then(|rest| rest.split_at_checked(1));
        let plain = plain.map_or(name.to_owned(), |(first, rest)| first.to_lowercase() + rest);
        builtins::find(name).or_else(|| (self.dialect.function)(&plain)).or_else(|| sprig::find(&plain))
    }
}

/// Collects the rendered text. Each write counts as one step of the template.
struct Output<'a> {
    text: String,
    meter: &'a Meter,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > MAX_TEXT || self.meter.step(text.len()).is_err() {
            return Err(fmt::Error);
        }
        self.text += text;
        Ok(())
    }
}
