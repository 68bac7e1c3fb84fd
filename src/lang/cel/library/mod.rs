//! The functions of the server's environment. Each overload states its types, its cost and its body in one place.

mod authorizer;
mod conversions;
pub mod cost;
mod formats;
pub mod list_extensions;
mod lists;
mod messages;
mod network;
mod operators;
mod optionals;
mod patterns;
pub mod printf;
mod quantity;
mod semver;
mod strings;
mod time;
mod urls;

pub use authorizer::{AUTHORIZER, RESOURCE_CHECK};
pub use formats::NamedFormat;
pub use messages::Message;
pub use quantity::SharedQuantity;
pub use semver::Version;

use super::dialect::{Dialect, Since};
use super::fault::{Evaluated, Fault, Work};
use super::types::Shape;
use super::val::{List, Text, Val};
use crate::lang::go::regexp::Pattern;

/// Where overloads of one name are in several libraries, the server tries them in this order.
const LIBRARIES: &[(Since, &[Overload])] = &[
    (Since::ALWAYS, operators::OVERLOADS),
    (Since::ALWAYS, operators::LESS),
    (Since::ALWAYS, operators::LESS_OR_EQUAL),
    (Since::ALWAYS, operators::GREATER),
    (Since::ALWAYS, operators::GREATER_OR_EQUAL),
    (Since::ALWAYS, conversions::OVERLOADS),
    (Since::ALWAYS, time::OVERLOADS),
    (Since::ALWAYS, urls::OVERLOADS),
    (Since::ALWAYS, patterns::OVERLOADS),
    (Since::ALWAYS, lists::OVERLOADS),
    (Since::ALWAYS, lists::IS_SORTED),
    (Since::ALWAYS, lists::MIN),
    (Since::ALWAYS, lists::MAX),
    (Since::ALWAYS, authorizer::OVERLOADS),
    (Since::AUTHORIZER_SELECTORS, authorizer::SELECTORS),
    (Since::ALWAYS, optionals::OVERLOADS),
    (Since::OPTIONAL_LISTS, optionals::OF_LISTS),
    (Since::ALWAYS, quantity::OVERLOADS),
    (Since::ALWAYS, strings::OVERLOADS),
    (Since::NETWORK, network::OVERLOADS),
    (Since::FORMATS, formats::OVERLOADS),
    (Since::SEMVER, semver::OVERLOADS),
    (Since::LIST_EXTENSIONS, list_extensions::OVERLOADS),
];

/// Overloads that behaved differently before a change. Each has the name and the parameters of the one that it replaces.
const EARLIER_FORMS: &[(Since, &[Overload])] = &[
    (Since::LENIENT_OFFSETS, strings::STRICT_OFFSETS),
    (Since::INNER_RANGES, network::ALIGNED_RANGES),
    (Since::EMPTY_LAST_INDEX, strings::STRICT_LAST_INDEX),
];

/// The overload as the dialect's version runs it.
pub fn as_of(overload: &'static Overload, dialect: Dialect) -> &'static Overload {
    let mut earlier = EARLIER_FORMS.iter().filter(|(since, _)| !dialect.has(*since)).flat_map(|(_, forms)| *forms);
    earlier.find(|form| (form.name, form.parameters) == (overload.name, overload.parameters)).unwrap_or(overload)
}

pub fn all(dialect: Dialect) -> impl Iterator<Item = &'static Overload> + Clone {
    let offered = LIBRARIES.iter().filter(move |(since, _)| dialect.has(*since)).map(|(_, overloads)| *overloads);
    offered.chain(dialect.mutates.then_some(strings::JSON_PATCH)).flatten()
}

pub fn overloads(name: &str, dialect: Dialect) -> impl Iterator<Item = &'static Overload> + Clone {
    all(dialect).filter(move |overload| overload.name == name)
}

/// The first versions with a function of this name.
pub fn first_with(name: &str) -> Option<Since> {
    let has_name = |overloads: &[Overload]| overloads.iter().any(|overload| overload.name == name);
    LIBRARIES.iter().find(|(_, overloads)| has_name(overloads)).map(|(since, _)| *since)
}

type Body = for<'a> fn(&Args<'_, 'a>) -> Evaluated<'a>;
/// Computes a call's cost from its arguments and its result. An argument that failed is null.
type Cost = fn(&Args, Option<&Val>) -> u64;

#[derive(Clone, Copy, Debug)]
pub struct Overload {
    pub name: &'static str,
    pub is_method: bool,
    /// The receiver comes first.
    pub parameters: &'static [Shape],
    pub result: Shape,
    pub body: Body,
    pub cost: Cost,
    /// The cost also applies when the checker could not resolve the call to this one overload. Otherwise such a call
    /// costs 1.
    pub cost_by_name: bool,
    /// The cost formula is Kubernetes', not CEL's.
    pub has_kubernetes_cost: bool,
    /// The body takes arguments of any type, and is shared by all overloads of the name.
    pub unguarded: bool,
}

const fn function(name: &'static str, parameters: &'static [Shape], result: Shape, body: Body) -> Overload {
    Overload {
        name,
        is_method: false,
        parameters,
        result,
        body,
        cost: cost::unit,
        cost_by_name: false,
        has_kubernetes_cost: false,
        unguarded: false,
    }
}

const fn method(name: &'static str, parameters: &'static [Shape], result: Shape, body: Body) -> Overload {
    Overload { is_method: true, ..function(name, parameters, result, body) }
}

/// The body of an operator that the evaluator implements itself, because not all arguments are evaluated first.
fn built_in<'a>(_: &Args<'_, 'a>) -> Evaluated<'a> {
    Err(Fault::no_overload())
}

impl Overload {
    const fn costs(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    const fn kubernetes_costs(self, cost: Cost) -> Self {
        Self { cost, has_kubernetes_cost: true, ..self }
    }

    const fn always_costs(self, cost: Cost) -> Self {
        Self { cost_by_name: true, ..self.kubernetes_costs(cost) }
    }

    const fn unguarded(self) -> Self {
        Self { unguarded: true, ..self }
    }

    pub fn admits(&self, values: &[Val]) -> bool {
        self.parameters.len() == values.len()
            && self.parameters.iter().zip(values).all(|(shape, value)| shape.admits(value))
    }
}

/// The error for arguments that no overload of `name` admits.
pub fn no_overload_for(name: &str, values: &[Val]) -> Fault {
    let types: Vec<&str> = values.iter().map(Val::type_name).collect();
    format!("no such overload: {name}({})", types.join(", ")).into()
}

/// The arguments of a call. Asking for one by the wrong type is "no such overload".
pub struct Args<'call, 'a> {
    pub values: &'call [Val<'a>],
    pub work: &'call Work,
    /// The second argument, if that is a constant regular expression.
    pub pattern: Option<&'call Pattern>,
}

/// Defines an accessor of [`Args`] for a variant of [`Val`].
macro_rules! accessor {
    ($name:ident, $variant:ident, $content:ty) => {
        impl<'a> $crate::lang::cel::library::Args<'_, 'a> {
            fn $name(&self, index: usize) -> Result<&$content, $crate::lang::cel::fault::Fault> {
                match self.get(index) {
                    $crate::lang::cel::val::Val::$variant(content) => Ok(content),
                    _ => Err($crate::lang::cel::fault::Fault::no_overload()),
                }
            }
        }
    };
}
use accessor;

accessor!(text, String, Text<'a>);
accessor!(list, List, List<'a>);

impl<'a> Args<'_, 'a> {
    /// The argument at `index`, or null if there is none.
    fn get(&self, index: usize) -> &Val<'a> {
        self.values.get(index).unwrap_or(&Val::Null)
    }

    fn str(&self, index: usize) -> Result<&str, Fault> {
        Ok(self.text(index)?)
    }

    fn int(&self, index: usize) -> Result<i64, Fault> {
        self.optional_int(index)?.ok_or_else(Fault::no_overload)
    }

    fn optional_int(&self, index: usize) -> Result<Option<i64>, Fault> {
        match self.values.get(index) {
            None => Ok(None),
            Some(Val::Int(number)) => Ok(Some(*number)),
            Some(_) => Err(Fault::no_overload()),
        }
    }

    /// A count of results, which is unlimited if it is absent or negative.
    fn limit(&self, index: usize) -> Result<usize, Fault> {
        Ok(self.optional_int(index)?.and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX))
    }

    /// The error for a first argument whose type has no operator or function `name` at all.
    fn unsupported(&self, name: &str) -> Fault {
        match self.get(0) {
            // For these three types, the server's error does not name the function.
            Val::String(_) | Val::Duration(_) | Val::Timestamp(_) => Fault::no_overload(),
            _ => format!("no such overload: {name}").into(),
        }
    }

    /// Builds a string of at most `length` bytes, unless that exceeds the work limit.
    fn build(&self, length: usize, make: impl FnOnce() -> String) -> Evaluated<'a> {
        self.work.spend(length)?;
        Ok(make().into())
    }

    fn collect(&self, items: impl Iterator<Item = Val<'a>>) -> Evaluated<'a> {
        let items: Result<Vec<Val>, Fault> = items.map(|item| self.work.allocate_items(2).map(|()| item)).collect();
        Ok(items?.into())
    }
}

/// The cost of a call. Unlike CEL's own cost formulas, those of Kubernetes do not look inside an optional.
pub fn price(overload: &Overload, args: &Args, result: Option<&Val>) -> u64 {
    let is_optional = |value: &Val| matches!(value, Val::Optional(_));
    if !overload.cost_by_name || !args.values.iter().any(is_optional) {
        return (overload.cost)(args, result);
    }
    let opaque = args.values.iter().map(|value| if is_optional(value) { Val::Optional(None) } else { value.clone() });
    (overload.cost)(&Args { values: &opaque.collect::<Vec<_>>(), ..*args }, result)
}
