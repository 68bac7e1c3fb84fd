//! The syntax tree, with macros recognised. The checker fills in types and what names mean.

use crate::base::value::Str;
use crate::lang::cel::Span;
use crate::lang::cel::library::Overload;
use crate::lang::cel::types::Type;
use crate::lang::cel::val::Val;

#[derive(Debug, Default)]
pub struct Expr {
    pub kind: Kind,
    /// The offset that the server's errors point at: an operator, a dot, an opening bracket.
    pub at: usize,
    pub span: Span,
    pub type_: Type,
}

#[derive(Debug, Default)]
pub enum Kind {
    /// Replaces an expression whose error has been reported.
    #[default]
    Invalid,
    Literal(Val<'static>),
    Name(Str),
    Select(Box<Select>),
    Call(Call),
    List(Vec<Item>),
    Map(Vec<(Expr, Item)>),
    Message(Str, Vec<(Field, Item)>),
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub struct Field {
    pub name: Str,
    pub span: Span,
}

#[derive(Debug)]
pub struct Select {
    pub operand: Expr,
    pub field: Field,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    /// `a.?b`.
    Optional,
    /// `has(a.b)`.
    Test,
}

#[derive(Debug)]
pub struct Call {
    pub function: Field,
    /// For a method, the receiver is the first argument.
    pub is_method: bool,
    pub args: Vec<Expr>,
    /// The overloads that the types allow.
    pub overloads: Vec<&'static Overload>,
}

/// A value in a list, map or message literal. It is optional if `?` comes before it.
#[derive(Debug)]
pub struct Item {
    pub value: Expr,
    pub optional: bool,
}

/// A macro that binds variables.
#[derive(Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// One or two.
    pub variables: Vec<Str>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    List,
    /// `transformMap`.
    Values,
    /// `transformMapEntry`.
    Entries,
    /// Sorting has a cost only if the checker knows the type of the keys.
    SortBy {
        is_priced: bool,
    },
    OptMap,
    OptFlatMap,
}

impl LoopKind {
    pub fn is_over_optional(self) -> bool {
        matches!(self, Self::OptMap | Self::OptFlatMap)
    }
}

impl Expr {
    pub fn children(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Invalid | Kind::Literal(_) | Kind::Name(_) => Vec::new(),
            Kind::Select(select) => vec![&mut select.operand],
            Kind::Call(call) => call.args.iter_mut().collect(),
            Kind::List(items) => items.iter_mut().map(|item| &mut item.value).collect(),
            Kind::Map(entries) => entries.iter_mut().flat_map(|(key, item)| [key, &mut item.value]).collect(),
            Kind::Message(_, fields) => fields.iter_mut().map(|(_, item)| &mut item.value).collect(),
            Kind::Loop(each) => [&mut each.range].into_iter().chain(&mut each.filter).chain([&mut each.body]).collect(),
        }
    }

    /// The expression as a dotted name such as `a.b.c`, if it is one and is short enough to be a declared name.
    pub fn qualified_name(&self) -> Option<String> {
        self.dotted(4)
    }

    fn dotted(&self, most_parts: usize) -> Option<String> {
        match &self.kind {
            Kind::Name(name) => Some(name.to_string()),
            Kind::Select(select) if select.mode == Mode::Plain && most_parts > 1 => {
                Some(select.operand.dotted(most_parts - 1)? + "." + &select.field.name)
            }
            _ => None,
        }
    }
}
