//! The tree that is evaluated. It has the same shape as the server's, because the cost depends on the shape.

use super::Span;
use super::dict::Entries;
use super::library::{Message, Overload};
use super::syntax::tree::{LoopKind, Mode};
use super::val::Val;
use crate::base::value::{Str, Value};
use crate::lang::go::regexp::Pattern;

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub span: Span,
}

#[derive(Debug)]
pub enum Op {
    Constant(Val<'static>),
    Path(Path),
    /// `||` if `decisive` is true, else `&&`.
    Logic {
        decisive: bool,
        operands: Box<[Node; 2]>,
    },
    Call(Call),
    /// `x in [...]` over constants, which has no cost.
    InSet {
        operand: Box<Node>,
        set: Box<Entries<'static>>,
        list: Box<Node>,
    },
    /// `orValue` if `unwraps` is true, else `or`.
    Fallback {
        unwraps: bool,
        operands: Box<[Node; 2]>,
    },
    List(Vec<Item>),
    Map(Vec<(Node, Item)>),
    Message(Constructor, Vec<(Str, Item)>),
    Loop(Box<Loop>),
}

/// The type of a literal such as `Object{...}`.
#[derive(Debug)]
pub enum Constructor {
    Protobuf(&'static Message),
    Patch(Str),
    /// A type that cannot be constructed.
    Unknown(Str),
}

#[derive(Debug)]
pub struct Item {
    pub value: Node,
    pub optional: bool,
}

/// A value and the selections and indexes that follow it.
#[derive(Debug)]
pub struct Path {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub enum Root {
    Object,
    OldObject,
    Request,
    Namespace,
    Variables,
    Params,
    Authorizer,
    /// `self` or `oldSelf` in a rule of a CRD.
    Rule {
        schema: Value,
        is_old: bool,
        is_optional: bool,
    },
    /// A macro's variable, counted from the outermost.
    Local(usize),
    Value(Box<Node>),
    /// `condition ? a : b`.
    Choice(Box<[Node; 3]>),
    /// `optMap` or `optFlatMap`.
    OptionalMap(Box<Loop>),
}

#[derive(Debug)]
pub struct Step {
    pub key: Node,
    pub mode: Mode,
    /// The path up to and including this step.
    pub span: Span,
}

#[derive(Debug)]
pub struct Call {
    /// The one overload that the types allow, or the first of several.
    pub overload: &'static Overload,
    /// The overloads to try in turn; none if the arguments go to `overload` unchecked.
    pub candidates: Vec<&'static Overload>,
    /// The overload's cost applies. Otherwise the call costs 1.
    pub is_priced: bool,
    /// An argument that fails keeps the later ones from being evaluated, and the call's own cost from being charged.
    pub stops_early: bool,
    pub pattern: Option<Box<Pattern>>,
    pub args: Vec<Node>,
}

#[derive(Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub range: Node,
    pub variables: Vec<Str>,
    pub filter: Option<Node>,
    pub body: Node,
}

impl Node {
    pub fn constant(&self) -> Option<&Val<'static>> {
        match &self.op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The direct children, in source order.
    pub fn children(&self) -> Vec<&Node> {
        match &self.op {
            Op::Constant(_) => Vec::new(),
            Op::Path(path) => {
                let first = match &path.root {
                    Root::Value(value) => vec![&**value],
                    Root::Choice(parts) => parts.iter().collect(),
                    Root::OptionalMap(each) => each.parts(),
                    _ => Vec::new(),
                };
                first.into_iter().chain(path.steps.iter().map(|step| &step.key)).collect()
            }
            Op::Logic { operands, .. } | Op::Fallback { operands, .. } => operands.iter().collect(),
            Op::Call(call) => call.args.iter().collect(),
            Op::InSet { operand, list, .. } => vec![operand, list],
            Op::List(items) => items.iter().map(|item| &item.value).collect(),
            Op::Map(entries) => entries.iter().flat_map(|(key, item)| [key, &item.value]).collect(),
            Op::Message(_, fields) => fields.iter().map(|(_, item)| &item.value).collect(),
            Op::Loop(each) => each.parts(),
        }
    }

    pub fn height(&self) -> usize {
        self.children().into_iter().map(Self::height).max().unwrap_or(0) + 1
    }
}

impl Loop {
    fn parts(&self) -> Vec<&Node> {
        [&self.range].into_iter().chain(&self.filter).chain([&self.body]).collect()
    }
}
