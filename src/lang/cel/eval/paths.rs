//! Variables, selections and indexes. Also `? :`, which the server evaluates in the same way.

use super::{Evaluator, Local, truth, unless_final};
use crate::base::value::{Map, Value};
use crate::lang::cel::compare::lossless_int;
use crate::lang::cel::dict::Dict;
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::node::{Loop, Node, Op, Path, Root, Step};
use crate::lang::cel::show::go_text;
use crate::lang::cel::syntax::tree::{LoopKind, Mode};
use crate::lang::cel::val::Val;
use crate::lang::cel::{Unknown, rule};

pub fn is_key(value: &Val) -> bool {
    matches!(value, Val::String(_) | Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::Bool(_))
}

/// The value of a path after some of its steps.
enum Cursor<'a> {
    Plain(Val<'a>),
    /// After an optional step, where a missing key is not an error.
    Inside(Val<'a>),
    Absent,
}

impl<'a> Cursor<'a> {
    fn start(value: Val<'a>) -> Self {
        match value {
            Val::Optional(None) => Self::Absent,
            Val::Optional(Some(content)) => Self::Inside(through_go(&content)),
            plain => Self::Plain(plain),
        }
    }

    fn finish(self) -> Val<'a> {
        match self {
            Self::Plain(value) => value,
            Self::Inside(value) => Val::optional(Some(value)),
            Self::Absent => Val::Optional(None),
        }
    }
}

/// The server unwraps an optional at the start of a path to a plain Go value, and cannot convert every type back.
fn through_go<'a>(content: &Val<'a>) -> Val<'a> {
    let go_type = match content {
        Val::Optional(inner) => return inner.as_deref().map_or(Val::Null, through_go),
        Val::Type(name) => return name.to_string().into(),
        Val::Url(_) => "*url.URL",
        Val::Quantity(_) => "*resource.Quantity",
        Val::Ip(_) => "netip.Addr",
        Val::Cidr(_) => "netip.Prefix",
        Val::Semver(_) => "semver.Version",
        Val::Unconvertible(_) => "*errors.errorString",
        other => return other.clone(),
    };
    Val::Unconvertible(format!("unsupported conversion to ref.Val: ({go_type}){}", go_text(content)).into())
}

fn missing(container: &Val, key: &Val) -> Fault {
    let text = go_text(key);
    let is_list = matches!(container, Val::List(_));
    let mut fault = Fault::error(format!("{}: {text}", if is_list { "index out of bounds" } else { "no such key" }));
    if let Fault::Error(error) = &mut fault {
        error.missing_key = (!is_list).then(|| text.into());
    }
    fault
}

fn is_map(value: &Value, map: &Map) -> bool {
    value.as_map().is_some_and(|own| std::ptr::eq(own, map))
}

impl<'a> Evaluator<'a> {
    pub(super) fn path(&mut self, path: &'a Path) -> Evaluated<'a> {
        let is_test = path.steps.last().is_some_and(|step| step.mode == Mode::Test);
        let result = unless_final(self.resolve(path).map(|cursor| match cursor {
            Cursor::Inside(_) if is_test => Val::Bool(true),
            Cursor::Absent if is_test => Val::Bool(false),
            cursor => cursor.finish(),
        }))?;
        match (matches!(path.root, Root::Choice(_) | Root::OptionalMap(_)), is_test) {
            (false, false) => self.charge(1)?,
            (true, true) => self.frame.cost = self.frame.cost.saturating_sub(1),
            _ => {}
        }
        result
    }

    /// When a path is a branch of `? :` or an index, its root has no cost.
    fn resolve_node(&mut self, node: &'a Node) -> Result<Cursor<'a>, Fault> {
        match &node.op {
            Op::Path(path) => self.resolve(path).map_err(|fault| fault.at(&node.span)),
            _ => self.eval(node).map(Cursor::start),
        }
    }

    fn resolve(&mut self, path: &'a Path) -> Result<Cursor<'a>, Fault> {
        let mut cursor = match &path.root {
            Root::Object => Cursor::Plain(self.bindings.object.into()),
            Root::OldObject => Cursor::Plain(self.bindings.old_object.into()),
            Root::Request => Cursor::Plain(self.bindings.request.into()),
            Root::Namespace => Cursor::Plain(self.bindings.namespace_object.into()),
            Root::Variables => Cursor::Plain(Val::Variables),
            Root::Params => match self.params {
                Some(params) => Cursor::Plain(params.into()),
                None => return Err(self.unknown(Unknown::Params)),
            },
            Root::Authorizer if self.unavailable.no_authorizer => return Err("no such attribute(s): authorizer".into()),
            Root::Authorizer => return Err(self.unknown(Unknown::Authorizer)),
            Root::Rule { schema, is_old, is_optional } => {
                let value = if *is_old { self.bindings.old_object } else { self.bindings.object };
                match is_optional {
                    true if value.is_null() => Cursor::Absent,
                    true => Cursor::Inside(rule::typed(value, schema)),
                    false => Cursor::Plain(rule::typed(value, schema).unless_unconvertible()?),
                }
            }
            Root::Local(slot) => Cursor::start(self.local(*slot)?),
            Root::Value(node) => Cursor::start(self.eval(node)?),
            Root::Choice(parts) => {
                let [condition, if_true, if_false] = &**parts;
                let branch = if truth(self.eval(condition))? { if_true } else { if_false };
                self.resolve_node(branch)?
            }
            Root::OptionalMap(each) => self.optional_map(each)?,
        };
        for step in &path.steps {
            cursor = match cursor {
                Cursor::Absent => break,
                Cursor::Plain(value) if step.mode != Mode::Optional => self.required(&value, step),
                Cursor::Plain(value) | Cursor::Inside(value) => self.optional(&value, step),
            }
            .map_err(|fault| fault.at(&step.span))?;
        }
        Ok(cursor)
    }

    fn local(&mut self, slot: usize) -> Evaluated<'a> {
        let local = self.locals.get_mut(self.frame.first_local + slot).ok_or_else(Fault::no_overload)?;
        let (value, deferred_cost) = (local.value.clone(), std::mem::take(&mut local.deferred_cost));
        self.charge(deferred_cost)?;
        value
    }

    fn required(&mut self, container: &Val<'a>, step: &'a Step) -> Result<Cursor<'a>, Fault> {
        let found = self.priced(1, |this| {
            let key = this.key(&step.key)?;
            match this.lookup(container, &key)? {
                found if step.mode == Mode::Test => Ok(found.is_some().into()),
                Some(found) => Ok(found),
                None => match (container, key.as_str()) {
                    (Val::Constructed(object), Some(field)) => Ok(object.select(field)),
                    _ => Err(missing(container, &key)),
                },
            }
        });
        found.map(Cursor::Plain)
    }

    fn optional(&mut self, container: &Val<'a>, step: &'a Step) -> Result<Cursor<'a>, Fault> {
        let key = self.key(&step.key)?;
        let Some(found) = self.lookup(container, &key)? else { return Ok(Cursor::Absent) };
        self.charge(1)?;
        Ok(Cursor::Inside(found))
    }

    fn key(&mut self, node: &'a Node) -> Evaluated<'a> {
        if let Some(constant) = node.constant() {
            return Ok(constant.borrowed());
        }
        let key = self.resolve_node(node)?.finish();
        self.work.scan(key.byte_length())?;
        // A value that comes straight from the request still has the Go type that the JSON decoder gave it.
        let is_raw = matches!(node.op, Op::Path(Path { root: Root::Object | Root::OldObject | Root::Request, .. }));
        let go_type = match key {
            _ if is_key(&key) => return Ok(key),
            Val::Null if is_raw => "<nil>",
            Val::List(_) if is_raw => "[]interface {}",
            Val::Map(_) if is_raw => "map[string]interface {}",
            _ => key.go_type(),
        };
        Err(format!("invalid qualifier type: {go_type}").into())
    }

    fn lookup(&mut self, container: &Val<'a>, key: &Val<'a>) -> Result<Option<Val<'a>>, Fault> {
        match (container, key) {
            (Val::Map(Dict::Json(map)), Val::String(name)) => match self.hidden(map, name) {
                Some(unknown) => Err(self.unknown(unknown)),
                None => Ok(crate::base::value::find(map, name).map(Val::from)),
            },
            (Val::Map(map), _) => map.get(key)?.map(Val::unless_unconvertible).transpose(),
            (Val::List(_), Val::String(_) | Val::Bool(_)) => {
                Err(format!("unsupported index type '{}' in list", key.type_name()).into())
            }
            (Val::List(list), _) => match lossless_int(key) {
                Some(index) => {
                    index.try_into().ok().and_then(|index| list.get(index)).map(Val::unless_unconvertible).transpose()
                }
                None => Err(format!("unsupported index value {} in list", go_text(key)).into()),
            },
            (Val::Constructed(object), Val::String(field)) => Ok(object.get(field).cloned()),
            (Val::Variables, _) => self.variable(key.as_str().ok_or_else(Fault::no_overload)?).transpose(),
            (Val::Unconvertible(_), _) => Val::taken(container).map(Some),
            _ => Ok(None),
        }
    }

    fn hidden(&self, map: &Map, key: &str) -> Option<Unknown> {
        let Self { unavailable, bindings, .. } = self;
        match key {
            "userInfo" if unavailable.user_info && is_map(bindings.request, map) => Some(Unknown::UserInfo),
            "labels" | "annotations"
                if unavailable.namespace && is_map(&bindings.namespace_object["metadata"], map) =>
            {
                Some(Unknown::Namespace)
            }
            _ => None,
        }
    }

    /// The server's expansion evaluates the optional twice: to test it, and again if the variable is used.
    fn optional_map(&mut self, each: &'a Loop) -> Result<Cursor<'a>, Fault> {
        let before = self.frame.cost;
        let content = match self.priced(1, |this| this.eval(&each.range))? {
            Val::Optional(content) => content,
            other => return Err(format!("no such overload: hasValue({})", other.type_name()).into()),
        };
        let Some(content) = content else { return self.charge(1).map(|()| Cursor::Absent) };
        self.locals.push(Local { value: Val::taken(&content), deferred_cost: self.frame.cost.saturating_sub(before) });
        let wraps = each.kind == LoopKind::OptMap;
        let result = self.priced(wraps.into(), |this| this.eval(&each.body));
        self.locals.pop();
        Ok(if wraps { Cursor::Inside(through_go(&result?)) } else { Cursor::start(result?) })
    }
}
