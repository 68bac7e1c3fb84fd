//! A function that templates can call, and its arguments.

use gotmpl::{TemplateError, Value as Go};

use super::bridge::{Dict, is_among};
use super::limits::Meter;

pub type CallResult<T = Go> = gotmpl::Result<T>;

#[derive(Clone, Copy)]
pub struct Function {
    /// `None` if the function takes any number of arguments.
    arity: Option<usize>,
    body: fn(Args) -> CallResult,
}

impl Function {
    pub fn fixed(arity: usize, body: fn(Args) -> CallResult) -> Self {
        Self { arity: Some(arity), body }
    }

    pub fn variadic(body: fn(Args) -> CallResult) -> Self {
        Self { arity: None, body }
    }

    pub(super) fn call(self, name: &str, values: &[Go], meter: &Meter, string_maps: &[Go]) -> CallResult {
        match self.arity.filter(|arity| *arity != values.len()) {
            Some(arity) => fail(format!("wrong number of args for {name}: want {arity} got {}", values.len())),
            None => (self.body)(Args { name, values, meter, string_maps }),
        }
    }
}

/// The arguments of a call. Go checks their types, and so do these accessors.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub name: &'a str,
    pub values: &'a [Go],
    pub(super) meter: &'a Meter,
    /// The maps of type `map[string]string`, which Sprig's dictionary functions refuse.
    pub(super) string_maps: &'a [Go],
}

impl<'a> Args<'a> {
    pub fn any(self, position: usize) -> CallResult<&'a Go> {
        self.values.get(position).map_or_else(|| fail(format!("too few arguments for {}", self.name)), Ok)
    }

    fn wrong<T>(self, position: usize, wanted: &str) -> CallResult<T> {
        let got = match self.any(position)? {
            Go::Nil => "a missing value",
            other => other.type_name(),
        };
        fail(format!("{} takes {wanted} as argument {}, and got {got}", self.name, position + 1))
    }

    pub fn text(self, position: usize) -> CallResult<&'a str> {
        self.any(position)?.as_str().map_or_else(|| self.wrong(position, "a string"), Ok)
    }

    pub fn int(self, position: usize) -> CallResult<i64> {
        match self.any(position)? {
            Go::Int(number) => Ok(*number),
            _ => self.wrong(position, "an int"),
        }
    }

    pub fn size(self, position: usize) -> CallResult<usize> {
        usize::try_from(self.int(position)?).or_else(|_| self.wrong(position, "a count"))
    }

    pub fn flag(self, position: usize) -> CallResult<bool> {
        match self.any(position)? {
            Go::Bool(flag) => Ok(*flag),
            _ => self.wrong(position, "a bool"),
        }
    }

    pub fn list(self, position: usize) -> CallResult<&'a [Go]> {
        match self.any(position)? {
            Go::List(items) => Ok(items),
            _ => self.wrong(position, "a list"),
        }
    }

    pub fn refuse_string_map<T>(self) -> CallResult<T> {
        fail(format!("{} does not accept a map[string]string, such as labels or annotations; use `index`", self.name))
    }

    /// A missing value is an empty map.
    pub fn dict(self, position: usize) -> CallResult<&'a Dict> {
        static EMPTY: Dict = Dict::new();
        match self.any(position)? {
            map if is_among(map, self.string_maps) => self.refuse_string_map(),
            Go::Map(map) => Ok(map),
            Go::Nil => Ok(&EMPTY),
            _ => self.wrong(position, "a map"),
        }
    }
}

pub fn fail<T>(message: impl Into<String>) -> CallResult<T> {
    Err(TemplateError::Exec(message.into()))
}

/// For a call of a known function whose result in Go argoplan cannot reproduce.
pub fn unsupported<T>(what: String) -> CallResult<T> {
    Err(TemplateError::UndefinedFunction(what))
}
