//! The evaluator: values, errors and cost as on the server.

mod explain;
mod loops;
mod order;
mod paths;
mod variables;

pub use paths::is_key;

use self::order::MapOrder;
use self::variables::Slot;
use super::dict::Entries;
use super::fault::{Evaluated, Fault, Work};
use super::library::list_extensions::panic_on;
use super::library::{self, Args, cost, price};
use super::node::{Call, Constructor, Item, Node, Op};
use super::show::go_text;
use super::val::Val;
use super::{Bindings, EvalResult, Evaluation, Program, Unknown, Variable, patch};
use crate::base::value::{Str, Value};

/// The server's cost limit for one expression.
pub const COST_LIMIT: u64 = 1_000_000;

static NULL: Value = Value::Null;

/// Runs programs over one request. It computes each variable when first used and charges for it once.
/// Making one allocates nothing.
pub struct Evaluator<'a> {
    bindings: Bindings<'a>,
    /// `None` if it is unknown.
    params: Option<&'a Value>,
    variables: &'a [Variable],
    unavailable: Unavailable,
    order: MapOrder,
    /// The most entries of any map that a macro has walked.
    widest_map: usize,
    /// By the index of the variable; filled when the first is used.
    slots: Vec<Slot<'a>>,
    locals: Vec<Local<'a>>,
    frame: Frame,
    /// What variables have cost since the program began.
    variable_cost: u64,
    /// The total length of the variables evaluated so far.
    variable_text: usize,
    work: Work,
}

/// The parts of the request that are not available.
#[derive(Clone, Copy, Default)]
struct Unavailable {
    user_info: bool,
    namespace: bool,
    /// `authorizer` is not unknown, but unbound.
    no_authorizer: bool,
}

/// The state of one expression's evaluation. Each variable is evaluated in a frame of its own.
#[derive(Clone, Copy, Default)]
struct Frame {
    cost: u64,
    /// Where this expression's locals start.
    first_local: usize,
    /// The heights of the variables that are being evaluated, added up.
    height: usize,
    /// The expression used an unknown value, so the cost is only an upper bound.
    used_unknown: Option<Unknown>,
    /// The iteration order of a map has affected the order of a list, or which error was returned.
    met_order: bool,
}

struct Local<'a> {
    value: Evaluated<'a>,
    /// A cost that is charged when the local is first used.
    deferred_cost: u64,
}

/// The value of a literal or a conversion whose parts are constants.
pub fn constant_value(node: &Node) -> Evaluated<'static> {
    let mut evaluator = Evaluator::for_rule(&NULL, None);
    let owned = |_: &mut Evaluator, part: &Node| part.constant().cloned().ok_or_else(Fault::no_overload);
    match &node.op {
        Op::List(items) => evaluator.list(items, owned),
        Op::Map(entries) => evaluator.map(entries, owned),
        Op::Call(call) => {
            let values: Vec<Val> = call.args.iter().filter_map(Node::constant).cloned().collect();
            invoke(call, &Args { values: &values, work: &evaluator.work, pattern: None })
        }
        _ => owned(&mut evaluator, node),
    }
}

fn invoke<'a>(call: &Call, args: &Args<'_, 'a>) -> Evaluated<'a> {
    match call.candidates.iter().find(|candidate| candidate.admits(args.values)) {
        Some(overload) => (overload.body)(args),
        None if call.candidates.is_empty() => (call.overload.body)(args),
        None => Err(library::no_overload_for(call.overload.name, args.values)),
    }
}

#[cold]
fn over_limit() -> Fault {
    Fault::abort("operation cancelled: actual cost limit exceeded")
}

/// The outer error is a fault that ends the evaluation. The inner result may be a fault that the caller can absorb.
fn unless_final(result: Evaluated) -> Result<Evaluated, Fault> {
    match result {
        Err(fault) if fault.is_final() => Err(fault),
        other => Ok(other),
    }
}

fn truth(result: Evaluated) -> Result<bool, Fault> {
    match result? {
        Val::Bool(flag) => Ok(flag),
        _ => Err(Fault::no_overload()),
    }
}

/// Chooses between two faults that `&&` or `||` could not absorb. An unknown wins over an error, because its real value
/// might absorb that error.
fn prevailing_fault(earlier: Option<Fault>, later: Fault) -> Fault {
    match (earlier, later) {
        (Some(Fault::Error(_)), later @ Fault::Unknown(_)) | (None, later) => later,
        (Some(earlier), _) => earlier,
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(bindings: Bindings<'a>, variables: &'a [Variable]) -> Self {
        Self {
            bindings,
            params: None,
            variables,
            unavailable: Unavailable::default(),
            order: MapOrder::AsStored,
            widest_map: 0,
            slots: Vec::new(),
            locals: Vec::new(),
            frame: Frame::default(),
            variable_cost: 0,
            variable_text: 0,
            work: Work::default(),
        }
    }

    /// Binds `self` and `oldSelf`, for the rules of a CRD.
    pub fn for_rule(value: &'a Value, old: Option<&'a Value>) -> Self {
        let old_object = old.unwrap_or(&NULL);
        Self::new(Bindings { object: value, old_object, request: &NULL, namespace_object: &NULL }, &[])
    }

    /// An evaluator of the same request that has computed nothing yet.
    fn restarted(&self) -> Self {
        Self { params: self.params, unavailable: self.unavailable, ..Self::new(self.bindings, self.variables) }
    }

    /// Binds `params`, which is otherwise unknown. It is null for a binding without a `paramRef`.
    pub fn with_params(mut self, params: &'a Value) -> Self {
        self.params = Some(params);
        self
    }

    /// Makes `request.userInfo` unknown, or the labels and annotations of `namespaceObject`.
    pub fn with_unknown(mut self, user_info: bool, namespace: bool) -> Self {
        self.unavailable = Unavailable { user_info, namespace, ..self.unavailable };
        self
    }

    /// Makes `authorizer` an error, as it is in message expressions and audit annotations.
    pub fn without_authorizer(mut self) -> Self {
        self.unavailable.no_authorizer = true;
        self
    }

    /// Stops at the cost limit of one expression. The caller enforces the budget of the whole policy.
    pub fn evaluate(&mut self, program: &'a Program) -> Evaluation {
        let outcome = self.outcome(program);
        let cost = self.frame.cost.saturating_add(self.variable_cost);
        Evaluation { order_dependent: self.frame.met_order && self.depends_on_order(program, &outcome), outcome, cost }
    }

    fn outcome(&mut self, program: &'a Program) -> EvalResult {
        (self.frame, self.variable_cost) = (Frame::default(), 0);
        let result = self.run(program).and_then(|value| match value {
            _ if program.0.is_patch => patch::to_json(&value, &self.work),
            Val::Bool(flag) => Ok(Value::Bool(flag)),
            Val::String(text) => Ok(Value::from(&*text)),
            _ => Ok(Value::Null),
        });
        match result {
            Ok(value) => EvalResult::Value(value),
            Err(Fault::Error(error) | Fault::Abort(error)) => EvalResult::Error(*error),
            Err(Fault::Unknown(unknown)) => EvalResult::Undetermined(unknown),
        }
    }

    /// Evaluates a whole expression in the current frame.
    fn run(&mut self, program: &'a Program) -> Evaluated<'a> {
        match (self.eval(&program.0.root), self.frame.used_unknown) {
            // With the unknown's real value, the evaluation might have ended before the abort.
            (Err(Fault::Abort(_)), Some(unknown)) => Err(Fault::Unknown(unknown)),
            (result, _) => result,
        }
    }

    fn charge(&mut self, cost: u64) -> Result<(), Fault> {
        self.frame.cost = self.frame.cost.saturating_add(cost);
        if self.frame.cost > COST_LIMIT { Err(over_limit()) } else { Ok(()) }
    }

    fn unknown(&mut self, unknown: Unknown) -> Fault {
        self.frame.used_unknown.get_or_insert(unknown);
        Fault::Unknown(unknown)
    }

    fn eval(&mut self, node: &'a Node) -> Evaluated<'a> {
        let result = match &node.op {
            Op::Constant(value) => return Ok(value.borrowed()),
            Op::Path(path) => self.path(path),
            Op::Logic { decisive, operands } => self.logic(*decisive, operands),
            Op::Call(call) => self.call(call),
            Op::InSet { operand, set, .. } => self.in_set(operand, set),
            Op::Fallback { unwraps, operands } => self.fallback(*unwraps, operands),
            Op::List(items) => self.priced(cost::NEW_LIST, |this| this.list(items, Self::eval)),
            Op::Map(entries) => self.priced(cost::NEW_MAP, |this| this.map(entries, Self::eval)),
            Op::Message(message, fields) => self.priced(cost::NEW_MESSAGE, |this| this.message(message, fields)),
            Op::Loop(each) => self.comprehension(each),
        };
        result.map_err(|fault| fault.at(&node.span))
    }

    /// The server charges a step's cost after the step, even if the step failed.
    fn priced(&mut self, cost: u64, step: impl FnOnce(&mut Self) -> Evaluated<'a>) -> Evaluated<'a> {
        let result = unless_final(step(self))?;
        self.charge(cost)?;
        result
    }

    fn logic(&mut self, decisive: bool, operands: &'a [Node; 2]) -> Evaluated<'a> {
        let mut pending = None;
        for operand in operands {
            match truth(self.eval(operand)) {
                Ok(flag) if flag == decisive => return Ok(Val::Bool(decisive)),
                Ok(_) => {}
                Err(fault) if fault.is_final() => return Err(fault),
                Err(fault) => pending = Some(prevailing_fault(pending, fault.at(&operand.span))),
            }
        }
        pending.map_or(Ok(Val::Bool(!decisive)), Err)
    }

    fn in_set(&mut self, operand: &'a Node, set: &'a Entries<'a>) -> Evaluated<'a> {
        let value = self.eval(operand)?;
        self.work.scan(value.as_str().map_or(0, str::len))?;
        Ok(set.exact(&value)?.is_some().into())
    }

    fn fallback(&mut self, unwraps: bool, [first, second]: &'a [Node; 2]) -> Evaluated<'a> {
        match self.eval(first)? {
            Val::Optional(None) => self.eval(second),
            Val::Optional(Some(content)) if unwraps => Val::taken(&content),
            other => Ok(other),
        }
    }

    fn call(&mut self, call: &'a Call) -> Evaluated<'a> {
        match call.args.len() {
            1 => self.call_with(call, &mut [Val::Null]),
            2 => self.call_with(call, &mut [Val::Null, Val::Null]),
            count => self.call_with(call, &mut vec![Val::Null; count]),
        }
    }

    fn call_with(&mut self, call: &'a Call, values: &mut [Val<'a>]) -> Evaluated<'a> {
        let (mut failure, mut bytes) = (None, 0);
        for (index, (argument, slot)) in call.args.iter().zip(&mut *values).enumerate() {
            match self.eval(argument) {
                Ok(value) => {
                    bytes += value.byte_length();
                    *slot = value;
                }
                Err(fault) if fault.is_final() => return Err(fault),
                Err(fault @ Fault::Error(_)) if call.stops_early && index + 1 < call.args.len() => {
                    return Err(failure.unwrap_or(fault));
                }
                Err(fault) => failure = failure.or(Some(fault)),
            }
        }
        let args = Args { values, work: &self.work, pattern: call.pattern.as_deref() };
        let has_failed = failure.is_some();
        let result = failure.map_or_else(|| invoke(call, &args).map_err(|fault| self.work.report(fault)), Err);
        if let (Err(fault), true, "distinct" | "sort", [list]) =
            (&result, call.is_priced, call.overload.name, args.values)
        {
            panic_on(if has_failed { Err(fault) } else { Ok(list) }).map_or(Ok(()), Err)?;
        }
        if let Err(abort @ Fault::Abort(_)) = result {
            return Err(abort);
        }
        let cost = if call.is_priced { price(call.overload, &args, result.as_ref().ok()) } else { 1 };
        self.charge(cost)?;
        self.work.scan(bytes)?;
        result
    }

    /// What an item adds to its literal. `entry` is its key, if it has one.
    fn content(&self, value: Val<'a>, optional: bool, entry: Option<&Val>) -> Result<Option<Val<'a>>, Fault> {
        match value {
            Val::Optional(content) if optional => Ok(content.as_deref().cloned()),
            other if optional => {
                let what = entry.map_or("list element".into(), |key| format!("entry '{}'", go_text(key)));
                let message = format!("cannot initialize optional {what} from non-optional value {}", go_text(&other));
                Err(self.work.report(message.into()))
            }
            other => Ok(Some(other)),
        }
    }

    fn list<'n>(&mut self, items: &'n [Item], eval: impl Fn(&mut Self, &'n Node) -> Evaluated<'a>) -> Evaluated<'a> {
        self.work.allocate_items(items.len())?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            let value = eval(self, &item.value)?;
            values.extend(self.content(value, item.optional, None)?);
        }
        Ok(values.into())
    }

    fn map<'n>(
        &mut self,
        pairs: &'n [(Node, Item)],
        eval: impl Fn(&mut Self, &'n Node) -> Evaluated<'a>,
    ) -> Evaluated<'a> {
        self.work.allocate_items(pairs.len() * 4)?;
        let mut entries = Entries::default();
        for (key, item) in pairs {
            let key = eval(self, key)?;
            self.work.scan(key.byte_length())?;
            let value = eval(self, &item.value)?;
            match self.content(value, item.optional, Some(&key))? {
                Some(value) => entries.insert(key, value)?,
                None => entries.remove(&key)?,
            }
        }
        Ok(entries.into())
    }

    fn message(&mut self, constructor: &'a Constructor, fields: &'a [(Str, Item)]) -> Evaluated<'a> {
        self.work.allocate_items(fields.len())?;
        let mut given = Vec::new();
        for (name, item) in fields {
            let value = self.eval(&item.value)?;
            let value = self.content(value, item.optional, Some(&name.to_string().into()))?;
            given.extend(value.map(|value| (name.as_str(), value)));
        }
        match constructor {
            Constructor::Protobuf(message) => message.build(given),
            Constructor::Patch(name) => patch::construct(name, given),
            Constructor::Unknown(name) => Err(format!("unknown type '{name}'").into()),
        }
    }
}
