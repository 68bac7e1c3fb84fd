//! Turns a checked expression into a [`Node`]. It folds exactly the constants that the server folds. That decides what
//! a call costs, and which mistakes stop a policy from being saved.

use super::check::declarations::{NULL_VALUE, runtime_type};
use super::compare::{lossless_int, lossless_uint};
use super::dialect::Since;
use super::dict::Entries;
use super::eval::{constant_value, is_key};
use super::fault::Evaluated;
use super::library::{self, Message};
use super::node::{Call, Constructor, Item, Loop, Node, Op, Path, Root, Step};
use super::syntax::tree::{self, Expr, Kind, Mode};
use super::types::Type;
use super::val::Val;
use super::{CompileError, Environment, Span};
use crate::base::value::Str;
use crate::lang::go::regexp::Pattern;

type Planned<T> = Result<T, CompileError>;

const CONVERSIONS: [&str; 10] =
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"];

pub fn plan(expr: Expr, environment: &Environment) -> Planned<Node> {
    Planner { environment, locals: Vec::new() }.node(expr)
}

struct Planner<'a> {
    environment: &'a Environment<'a>,
    locals: Vec<Str>,
}

fn path(root: Root) -> Op {
    Op::Path(Path { root, steps: Vec::new() })
}

fn boxed<const N: usize>(nodes: Vec<Node>, span: &Span) -> Planned<Box<[Node; N]>> {
    nodes.try_into().map_err(|_| CompileError::instantiation("wrong number of operands", span))
}

impl Planner<'_> {
    fn node(&mut self, expr: Expr) -> Planned<Node> {
        let span = expr.span;
        let op = match expr.kind {
            Kind::Invalid => return Err(CompileError::instantiation("unsupported expression", &span)),
            Kind::Literal(value) => Op::Constant(value),
            Kind::Name(name) => self.name(&name, &expr.type_, &span)?,
            Kind::Select(select) => {
                let key = Node { op: Op::Constant(select.field.name.to_string().into()), span: select.field.span };
                extended(self.node(select.operand)?, key, select.mode, &span)?
            }
            Kind::Call(call) => self.call(call, &span)?,
            Kind::List(items) => Op::List(items.into_iter().map(|item| self.item(item)).collect::<Planned<_>>()?),
            Kind::Map(entries) => {
                let entries = entries.into_iter().map(|(key, item)| Ok((self.node(key)?, self.item(item)?)));
                Op::Map(entries.collect::<Planned<_>>()?)
            }
            Kind::Message(name, fields) => {
                let fields = fields.into_iter().map(|(field, item)| Ok((field.name, self.item(item)?)));
                let name = name.trim_start_matches('.');
                let constructor = match (Message::named(name), &expr.type_) {
                    (Some(message), _) => Constructor::Protobuf(message),
                    (_, Type::Record(_)) => Constructor::Patch(name.into()),
                    _ => Constructor::Unknown(name.into()),
                };
                Op::Message(constructor, fields.collect::<Planned<_>>()?)
            }
            Kind::Loop(each) => self.comprehension(*each)?,
        };
        folded(Node { op, span })
    }

    fn item(&mut self, item: tree::Item) -> Planned<Item> {
        Ok(Item { value: self.node(item.value)?, optional: item.optional })
    }

    fn name(&self, name: &str, type_: &Type, span: &Span) -> Planned<Op> {
        // The server treats any name whose value is a type as the name of a type, even a macro's variable.
        if matches!(type_, Type::Of(_)) {
            let undefined = || CompileError::instantiation(&format!("reference to undefined type: {name}"), span);
            return runtime_type(name).map(|name| Op::Constant(Val::Type(name))).ok_or_else(undefined);
        }
        Ok(path(match (self.locals.iter().rposition(|local| local == name), name) {
            (Some(slot), _) => Root::Local(slot),
            (_, NULL_VALUE) => return Ok(Op::Constant(Val::Int(0))),
            (_, "object") => Root::Object,
            (_, "oldObject") => Root::OldObject,
            (_, "request") => Root::Request,
            (_, "namespaceObject") => Root::Namespace,
            (_, "variables") => Root::Variables,
            (_, "params") => Root::Params,
            _ => self.environment.rule.map_or(Root::Authorizer, |rule| {
                let is_old = name == "oldSelf";
                Root::Rule { schema: rule.full_schema(), is_old, is_optional: is_old && rule.optional_old_self }
            }),
        }))
    }

    fn comprehension(&mut self, each: tree::Loop) -> Planned<Op> {
        let tree::Loop { kind, range, variables, filter, body } = each;
        let range = self.node(range)?;
        let outer = self.locals.len();
        self.locals.extend(variables.iter().cloned());
        let (filter, body) = (filter.map(|filter| self.node(filter)).transpose()?, self.node(body)?);
        self.locals.truncate(outer);
        let each = Box::new(Loop { kind, range, variables, filter, body });
        Ok(if kind.is_over_optional() { path(Root::OptionalMap(each)) } else { Op::Loop(each) })
    }

    fn call(&mut self, call: tree::Call, span: &Span) -> Planned<Op> {
        let name = call.function.name.as_str();
        let args: Vec<Node> = call.args.into_iter().map(|argument| self.node(argument)).collect::<Planned<_>>()?;
        let is_resolved = call.overloads.len() == 1;
        let overload = match (name, call.overloads.first()) {
            ("_&&_" | "_||_", _) => return Ok(Op::Logic { decisive: name == "_||_", operands: boxed(args, span)? }),
            ("or" | "orValue", _) => return Ok(Op::Fallback { unwraps: name != "or", operands: boxed(args, span)? }),
            ("_?_:_", _) => return Ok(path(Root::Choice(boxed(args, span)?))),
            ("_[_]" | "_[?_]", _) => {
                let [operand, key] = *boxed(args, span)?;
                return extended(operand, key, if name == "_[_]" { Mode::Plain } else { Mode::Optional }, span);
            }
            (_, Some(overload)) => *overload,
            (_, None) => return Err(CompileError::instantiation(&format!("no such overload: {name}"), span)),
        };
        if let ("@in", true, Some(Val::List(list))) = (name, is_resolved, args.get(1).and_then(Node::constant)) {
            if list.is_empty() {
                return Ok(Op::Constant(Val::Bool(false)));
            } else if let Some(set) = as_set(list.iter()) {
                let [operand, list] = *boxed(args, span)?;
                return Ok(Op::InSet { operand: operand.into(), set: set.into(), list: list.into() });
            }
        }
        let pattern = match args.get(1).filter(|_| matches!(name, "matches" | "find" | "findAll")) {
            Some(Node { op: Op::Constant(Val::String(text)), span }) => {
                Some(Pattern::parse(text).map_err(|error| CompileError::instantiation(&error, span))?.into())
            }
            _ => None,
        };
        let dialect = self.environment.dialect();
        let mut candidates = match is_resolved {
            _ if overload.unguarded || pattern.is_some() => Vec::new(),
            true => call.overloads,
            false => library::overloads(name, dialect).collect(),
        };
        candidates.iter_mut().for_each(|candidate| *candidate = library::as_of(candidate, dialect));
        let stops_early = args.len() > 2 || name == "format" || pattern.is_some() || candidates.len() > 1;
        let is_strict = self.environment.rule.is_some() || dialect.has(Since::STRICT_COSTS);
        let is_priced = (is_resolved || overload.cost_by_name) && (is_strict || !overload.has_kubernetes_cost);
        Ok(Op::Call(Call { overload, candidates, is_priced, stops_early, pattern, args }))
    }
}

/// `operand` with one more step.
fn extended(operand: Node, key: Node, mode: Mode, span: &Span) -> Planned<Op> {
    if let Some(constant) = key.constant().filter(|constant| !is_key(constant)) {
        return Err(CompileError::instantiation(&format!("invalid qualifier type: {}", constant.go_type()), &key.span));
    }
    let mut path = match operand.op {
        Op::Path(path) => path,
        _ => Path { root: Root::Value(operand.into()), steps: Vec::new() },
    };
    path.steps.push(Step { key, mode, span: span.clone() });
    Ok(Op::Path(path))
}

/// Computes a literal or a conversion whose parts are all constant.
fn folded(node: Node) -> Planned<Node> {
    match precomputed(&node) {
        Some(Ok(value)) => Ok(Node { op: Op::Constant(value), span: node.span }),
        // A literal keeps its error until it is evaluated, or converted.
        Some(Err(fault)) if matches!(node.op, Op::Call(_)) => {
            Err(CompileError::instantiation(&fault.message(), &node.span))
        }
        _ => Ok(node),
    }
}

fn precomputed(node: &Node) -> Option<Evaluated<'static>> {
    let is_foldable = match &node.op {
        Op::List(_) | Op::Map(_) => true,
        Op::Call(call) => CONVERSIONS.contains(&call.overload.name),
        _ => false,
    };
    let mut fault = None;
    for child in is_foldable.then(|| node.children())?.iter().filter(|child| child.constant().is_none()) {
        fault = fault.or(Some(precomputed(child)?.err()?));
    }
    Some(fault.map_or_else(|| constant_value(node), Err))
}

/// The items as keys, each number in all three of its types. `None` unless they are all numbers, strings or bools.
fn as_set(items: impl Iterator<Item = Val<'static>>) -> Option<Entries<'static>> {
    let mut set = Entries::default();
    for item in items {
        let double = match item {
            Val::Int(number) => Some(number as f64),
            Val::Uint(number) => Some(number as f64),
            Val::Double(_) | Val::String(_) | Val::Bool(_) => None,
            _ => return None,
        };
        let forms = [lossless_int(&item).map(Val::Int), lossless_uint(&item).map(Val::Uint), double.map(Val::Double)];
        for key in forms.into_iter().flatten().chain([item]) {
            set.insert(key, Val::Null).ok()?;
        }
    }
    Some(set)
}
