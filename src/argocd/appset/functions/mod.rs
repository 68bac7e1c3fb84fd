//! The functions of Go templates: the part of Sprig that people use, and Argo CD's own five.

mod data;
mod floats;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::{TemplateError, Value as Go};

use super::limits::{MAX_TEXT, Meter};

/// For each argument of a function that is run through a template of its own.
const BUILTIN_COST: usize = 256;

type Outcome<T = Go> = gotmpl::Result<T>;
type Dict = BTreeMap<Arc<str>, Go>;

/// How many arguments it takes, if that is fixed, and its body.
#[derive(Clone, Copy)]
pub struct Function(Option<usize>, fn(Args) -> Outcome);

/// Go's own functions whose result is never larger than their arguments.
pub fn is_harmless_builtin(name: &str) -> bool {
    ["and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len"].contains(&name)
}

pub fn find(name: &str) -> Option<Function> {
    let is_builtin = ["print", "println", "printf", "html", "js", "urlquery"].contains(&name);
    // Sprig's `mustX` returns the error that `X` panics with, and a template fails on both.
    let plain = name.strip_prefix("must").and_then(|rest| rest.split_at_checked(1));
    let plain = plain.map_or(name.to_owned(), |(first, rest)| first.to_lowercase() + rest);
    is_builtin.then_some(Function(None, builtin)).or_else(|| text::find(&plain)).or_else(|| data::find(&plain))
}

pub fn call(name: &str, Function(count, body): Function, values: &[Go], meter: &Meter, string_maps: &[Go]) -> Outcome {
    match count.filter(|count| *count != values.len()) {
        Some(count) => fail(format!("wrong number of args for {name}: want {count} got {}", values.len())),
        None => body(Args { name, values, meter, string_maps }),
    }
}

/// The last step of every action that prints. No template can name it.
pub const PRINT: &str = "print as Go does";

pub fn printable(values: &[Go]) -> Outcome {
    Ok(values.first().map_or(Go::Nil, floats::spelt))
}

/// Go's `index`, which finds `""` for a key that one of `string_maps` lacks.
pub fn index(values: &[Go], string_maps: &[Go]) -> Outcome {
    let Some((first, keys)) = values.split_first() else { return fail("wrong number of args for index") };
    keys.iter().try_fold(first.clone(), |container, key| {
        let found = container.index(key)?;
        Ok(if matches!(found, Go::Nil) && is_among(&container, string_maps) { string("") } else { found })
    })
}

fn is_among(value: &Go, maps: &[Go]) -> bool {
    maps.iter().any(|map| matches!((map, value), (Go::Map(left), Go::Map(right)) if Arc::ptr_eq(left, right)))
}

/// Runs one of the engine's own functions, once it is clear that the result is small enough.
fn builtin(args: Args) -> Outcome {
    if args.name == "printf" {
        let format = args.text(0)?;
        let widest = format.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u16>().ok()).max();
        let widest = if format.contains('*') { u16::MAX } else { widest.unwrap_or(0) };
        let longest = args.values.iter().skip(1).map(|value| display(value).len()).max().unwrap_or(0);
        let items =
            args.values.iter().map(|value| if value.as_str().is_some() { 1 } else { display(value).len() }).max();
        let each = longest.saturating_add(usize::from(widest).saturating_mul(items.unwrap_or(1)));
        afford(format.matches('%').count().saturating_mul(each) / 16)?;
    }
    args.meter.spend(BUILTIN_COST * args.values.len())?;
    let values = match args.name {
        "printf" => floats::for_printf(args.text(0)?, &args.values[1..])?,
        name => floats::for_print(name, args.values)?,
    };
    let operands: String = (0..args.values.len()).map(|position| format!(" (index . {position})")).collect();
    gotmpl::execute(&format!("{{{{{}{operands}}}}}", args.name), &Go::List(values.into())).map(string)
}

/// The arguments of a call. Go checks their types, and so do these accessors.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    name: &'a str,
    values: &'a [Go],
    meter: &'a Meter,
    /// Go types these as maps of strings, which Sprig's functions on maps do not take.
    string_maps: &'a [Go],
}

impl<'a> Args<'a> {
    fn any(self, position: usize) -> Outcome<&'a Go> {
        self.values.get(position).map_or_else(|| fail(format!("too few arguments for {}", self.name)), Ok)
    }

    fn wrong<T>(self, position: usize, wanted: &str) -> Outcome<T> {
        let got = match self.any(position)? {
            Go::Nil => "a missing value",
            other => other.type_name(),
        };
        fail(format!("{} takes {wanted} as argument {}, and got {got}", self.name, position + 1))
    }

    fn text(self, position: usize) -> Outcome<&'a str> {
        self.any(position)?.as_str().map_or_else(|| self.wrong(position, "a string"), Ok)
    }

    fn int(self, position: usize) -> Outcome<i64> {
        match self.any(position)? {
            Go::Int(number) => Ok(*number),
            _ => self.wrong(position, "an int"),
        }
    }

    fn size(self, position: usize) -> Outcome<usize> {
        usize::try_from(self.int(position)?).or_else(|_| self.wrong(position, "a count"))
    }

    fn flag(self, position: usize) -> Outcome<bool> {
        match self.any(position)? {
            Go::Bool(flag) => Ok(*flag),
            _ => self.wrong(position, "a bool"),
        }
    }

    fn list(self, position: usize) -> Outcome<&'a [Go]> {
        match self.any(position)? {
            Go::List(items) => Ok(items),
            _ => self.wrong(position, "a list"),
        }
    }

    fn refuse_string_map<T>(self) -> Outcome<T> {
        fail(format!("{} takes no map[string]string, such as a cluster's labels; use `index`", self.name))
    }

    /// A missing value is an empty map.
    fn dict(self, position: usize) -> Outcome<&'a Dict> {
        static EMPTY: Dict = Dict::new();
        match self.any(position)? {
            map if is_among(map, self.string_maps) => self.refuse_string_map(),
            Go::Map(map) => Ok(map),
            Go::Nil => Ok(&EMPTY),
            _ => self.wrong(position, "a map"),
        }
    }
}

fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(TemplateError::Exec(message.into()))
}

/// For a use of a known function that argoplan cannot answer for.
fn unsupported<T>(what: String) -> Outcome<T> {
    Err(TemplateError::UndefinedFunction(what))
}

/// Refuses to build a result of this size.
fn afford(size: usize) -> Outcome<()> {
    if size > MAX_TEXT { Err(TemplateError::Write) } else { Ok(()) }
}

fn string(text: impl AsRef<str>) -> Go {
    Go::String(text.as_ref().into())
}

fn list(items: impl IntoIterator<Item = Go>) -> Go {
    Go::List(items.into_iter().collect())
}

/// As Go's `%v` prints it.
pub fn display(value: &Go) -> String {
    value.as_str().map_or_else(|| floats::spelt(value).to_string(), str::to_owned)
}
