//! Go templates, with a bound on time and memory.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Parser, PipeNode, TextNode};
use gotmpl::{FuncMap, MissingKey, Template, TemplateError, Value as Go};

use super::limits::{Budget, MAX_ELSES, MAX_TEXT, Meter, STEP_COST, WORK_PER_RUN, WORK_PER_TEXT, weigh};
use super::tags::NO_VALUE;
use super::{Problem, Trouble, functions};
use crate::base::value::{FieldPath, Value};

const CORRECT: &str = "correct the template; until then the controller changes no Application of this set";

/// What generators give, and no function is called.
const USUAL_PARAMETERS: [&str; 12] = [
    "name",
    "nameNormalized",
    "server",
    "project",
    "metadata",
    "path",
    "url",
    "repository",
    "branch",
    "branch_slug",
    "number",
    "head_sha",
];

/// Why a text was not rendered.
#[derive(Clone, Debug)]
pub enum Stop {
    /// Whatever the parameters are.
    Invalid(String),
    Failed(String),
    /// The name of what argoplan does not evaluate.
    Unsupported(String),
    /// This one text is past its limits.
    TooLarge,
    OverBudget,
}

impl Stop {
    pub fn at(self, field: &FieldPath) -> Problem {
        match self {
            Self::Invalid(reason) => {
                Problem::new(Trouble::Invalid, field, format!("it does not render: {reason}"), CORRECT)
            }
            Self::Failed(reason) => {
                Problem::new(Trouble::Failed, field, format!("it does not render: {reason}"), CORRECT)
            }
            Self::Unsupported(name) => {
                let message = format!("argoplan does not evaluate `{name}` in a template");
                Problem::new(Trouble::Undetermined, field, message, "check the spelling, or write it in another way")
            }
            Self::TooLarge => {
                let (text, work) = (MAX_TEXT >> 20, WORK_PER_TEXT >> 20);
                let message = format!("rendering this passes {text} MiB of text or {work} MiB of work");
                Problem::new(Trouble::TooLarge, field, message, "look for a loop or a `repeat` that runs away")
            }
            Self::OverBudget => {
                let message = format!("expanding the ApplicationSets passes {} MiB of work here", WORK_PER_RUN >> 20);
                Problem::new(
                    Trouble::TooLarge,
                    field,
                    message,
                    "simplify the templates, or check fewer sets in one run",
                )
            }
        }
    }
}

type Compiled = Rc<Result<Template, Stop>>;

/// The templates of one set, each parsed once.
pub struct GoTemplates {
    is_strict: bool,
    /// Under `missingkey=zero`, what a missing key gives depends on the Go type of its map.
    gives_zero: bool,
    budget: Budget,
    meter: Arc<Meter>,
    /// By text, for a lenient and for a strict reading of missing keys.
    compiled: [RefCell<HashMap<String, Compiled>>; 2],
    /// The parameters that were used last, the same as Go data, and its size.
    data: RefCell<(Value, Go, usize)>,
    /// The maps among them that Go types as maps of strings, in which `index` finds `""` for a missing key.
    string_maps: Arc<Mutex<Vec<Go>>>,
}

impl GoTemplates {
    /// `missing_key` is the value of the option `missingkey`.
    pub fn new(missing_key: &str, budget: &Budget) -> Self {
        Self {
            is_strict: missing_key == "error",
            gives_zero: missing_key == "zero",
            budget: budget.clone(),
            meter: Arc::default(),
            compiled: Default::default(),
            data: RefCell::new((Value::Null, Go::Nil, 0)),
            string_maps: Arc::default(),
        }
    }

    pub fn render(&self, text: &str, params: &Value, is_strict: bool) -> Result<String, Stop> {
        let template = self.template(text, is_strict || self.is_strict);
        let template = template.as_ref().as_ref().map_err(|stop| match stop {
            Stop::Unsupported(name) if params.get(name).is_some() => missing_dot(name),
            other => other.clone(),
        })?;
        self.budget.spend(text.len())?;
        let (data, size) = self.data(params);
        self.meter.start(size.max(text.len()));
        let mut output = Output { text: String::new(), meter: &self.meter };
        let outcome = template.execute_template_fmt(&mut output, "", &data);
        self.budget.spend(self.meter.used())?;
        let met_missing_key = matches!(outcome, Err(TemplateError::Exec(_))) || output.text.contains(NO_VALUE);
        if self.gives_zero
            && !is_strict
            && met_missing_key
            && self.string_maps.lock().is_ok_and(|maps| !maps.is_empty())
        {
            return Err(Stop::Unsupported("missingkey=zero".into()));
        }
        match outcome {
            Ok(()) => Ok(output.text),
            Err(TemplateError::Write | TemplateError::RangeIterLimit | TemplateError::RecursionLimit) => {
                Err(Stop::TooLarge)
            }
            Err(TemplateError::UndefinedFunction(name)) => Err(Stop::Unsupported(name)),
            Err(TemplateError::Exec(reason)) => Err(Stop::Failed(reason)),
            Err(error) => Err(Stop::Failed(error.to_string())),
        }
    }

    pub fn syntax_error(&self, text: &str) -> Option<Stop> {
        Some(match self.template(text, self.is_strict).as_ref().as_ref().err()? {
            Stop::Unsupported(name) if USUAL_PARAMETERS.contains(&name.as_str()) => missing_dot(name),
            other => other.clone(),
        })
    }

    fn data(&self, params: &Value) -> (Go, usize) {
        let mut data = self.data.borrow_mut();
        let is_same = matches!((&data.0, params), (Value::Map(left), Value::Map(right)) if Arc::ptr_eq(left, right));
        if !is_same {
            let go = to_go(params);
            let from_cluster = params.get("nameNormalized").is_some();
            let metadata =
                ["labels", "annotations"].map(|key| go.field("metadata")?.field(key).filter(|_| from_cluster));
            let values = go.field("values").filter(|_| from_cluster || params["path"].get("segments").is_some());
            if let Ok(mut maps) = self.string_maps.lock() {
                *maps = metadata.into_iter().chain([values]).flatten().cloned().collect();
            }
            let size = weigh(&go).unwrap_or(MAX_TEXT);
            *data = (params.clone(), go, size);
        }
        (data.1.clone(), data.2)
    }

    fn template(&self, text: &str, is_strict: bool) -> Compiled {
        let mut compiled = self.compiled[usize::from(is_strict)].borrow_mut();
        if let Some(template) = compiled.get(text) {
            return template.clone();
        }
        compiled.entry(text.to_owned()).or_insert(Rc::new(self.compile(text, is_strict))).clone()
    }

    fn compile(&self, text: &str, is_strict: bool) -> Result<Template, Stop> {
        self.budget.spend(text.len() * STEP_COST)?;
        if text.matches("else").count() > MAX_ELSES {
            return Err(Stop::Unsupported(format!("else, more than {MAX_ELSES} times")));
        }
        let mut tree = parse(text)?;
        if !is_balanced(text) {
            return Err(Stop::Invalid("an `{{ end }}` is missing, or there is one too many".into()));
        }
        let mut names = BTreeSet::new();
        prepare(&mut tree, &mut names)?;
        let mut table = FuncMap::new();
        table.insert(functions::PRINT.into(), Arc::new(functions::printable));
        for name in names.into_iter().filter(|name| !functions::is_harmless_builtin(name)) {
            if name == "index" {
                let maps = self.string_maps.clone();
                table.insert(
                    name,
                    Arc::new(move |args: &[Go]| {
                        functions::index(args, maps.lock().as_deref().map_or(&[], |maps| maps))
                    }),
                );
                continue;
            }
            let function = functions::find(&name).ok_or_else(|| Stop::Unsupported(name.clone()))?;
            let (label, meter, maps) = (name.clone(), self.meter.clone(), self.string_maps.clone());
            let metered = move |args: &[Go]| {
                meter.charge(args)?;
                let result =
                    functions::call(&label, function, args, &meter, maps.lock().as_deref().map_or(&[], |maps| maps))?;
                meter.charge(std::slice::from_ref(&result)).map(|()| result)
            };
            table.insert(name, Arc::new(metered));
        }
        let missing_key = if is_strict { MissingKey::Error } else { MissingKey::default() };
        Ok(Template::new("").funcs(table).missing_key(missing_key).add_parse_tree("", tree))
    }
}

fn missing_dot(name: &str) -> Stop {
    Stop::Invalid(format!("function \"{name}\" not defined; with `goTemplate`, write `.{name}`"))
}

fn parse(text: &str) -> Result<ListNode, Stop> {
    match Parser::new(text, "{{", "}}").and_then(Parser::parse) {
        Ok((tree, _)) => Ok(tree),
        Err(TemplateError::Parse { message, .. } | TemplateError::Lex { message, .. }) => Err(Stop::Invalid(message)),
        Err(other) => Err(Stop::Invalid(other.to_string())),
    }
}

/// The parser takes the end of the text for an `end`, and an `end` for the end of the text. Only if the blocks
/// are balanced does an added action come out last on the top level.
fn is_balanced(text: &str) -> bool {
    const MARKER: &str = "endOfTheTemplate";
    let is_marker = |node: &Node| {
        let mut names = BTreeSet::new();
        matches!(node, Node::Action(action) if collect(&action.pipe, &mut names) == 1 && names.contains(MARKER))
    };
    parse(&format!("{text} {{{{{MARKER}}}}}")).is_ok_and(|tree| tree.nodes.last().is_some_and(is_marker))
}

/// Collects the names of functions, and puts empty texts between the steps, so that the output can count them.
fn prepare(list: &mut ListNode, names: &mut BTreeSet<String>) -> Result<(), Stop> {
    let mut steps = 1;
    for node in &mut list.nodes {
        match node {
            // Functions such as `set` and `merge` change their argument, which is how `$_ :=` is used.
            Node::Action(action) if action.pipe.decl.iter().any(|name| name == "$_") => {
                let mut called = BTreeSet::new();
                collect(&action.pipe, &mut called);
                let unknown =
                    called.iter().find(|name| ["set", "unset"].contains(&name.as_str()) || name.contains("erge"));
                unknown.map_or(Ok(()), |name| Err(Stop::Unsupported(format!("$_ := {name}"))))?;
                steps += collect(&action.pipe, names);
            }
            Node::Action(action) => {
                steps += collect(&action.pipe, names);
                let print = vec![Expr::Identifier(action.pos, functions::PRINT.into())];
                let prints = action.pipe.decl.is_empty();
                action.pipe.commands.extend(prints.then_some(CommandNode { pos: action.pos, args: print }));
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                steps += collect(&branch.pipe, names);
                [&mut branch.body]
                    .into_iter()
                    .chain(&mut branch.else_body)
                    .try_for_each(|body| prepare(body, names))?;
            }
            Node::List(inner) => prepare(inner, names)?,
            Node::Template(_) => return Err(Stop::Unsupported("template".into())),
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    let tick = Node::Text(TextNode { pos: list.pos, text: "".into() });
    list.nodes.splice(..0, std::iter::repeat_n(tick, steps));
    Ok(())
}

/// Returns the number of operands.
fn collect(pipe: &PipeNode, names: &mut BTreeSet<String>) -> usize {
    fn operand(expression: &Expr, names: &mut BTreeSet<String>) -> usize {
        match expression {
            Expr::Identifier(_, name) => drop(names.insert(name.to_string())),
            Expr::Pipe(_, pipe) => return collect(pipe, names),
            Expr::Chain(_, inner, _) => return operand(inner, names),
            _ => {}
        }
        1
    }
    pipe.commands.iter().flat_map(|command| &command.args).map(|argument| operand(argument, names)).sum()
}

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

/// Parameters reach a template through JSON, so every number is a float.
pub fn to_go(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(flag) => Go::Bool(*flag),
        Value::Int(number) => Go::Float(*number as f64),
        Value::Float(number) => Go::Float(*number),
        Value::String(text) => Go::String(text.as_str().into()),
        Value::List(items) => Go::List(items.iter().map(to_go).collect()),
        Value::Map(map) => {
            Go::Map(Arc::new(map.iter().map(|(key, item)| (key.as_str().into(), to_go(item))).collect()))
        }
    }
}

pub fn from_go(value: &Go) -> Value {
    match value {
        Go::Bool(flag) => (*flag).into(),
        Go::Int(number) => (*number).into(),
        Go::Float(number) => Value::Float(*number).as_i64().map_or(Value::Float(*number), Value::Int),
        Go::String(text) => (**text).into(),
        Go::List(items) => items.iter().map(from_go).collect(),
        Go::Map(map) => map.iter().map(|(key, item)| (&**key, from_go(item))).collect(),
        _ => Value::Null,
    }
}

/// As Go's `%v` prints it.
pub fn go_text(value: &Value) -> Value {
    if value.as_str().is_some() { value.clone() } else { functions::display(&to_go(value)).into() }
}
