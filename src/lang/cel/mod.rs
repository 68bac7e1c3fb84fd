//! CEL as kube-apiserver compiles, evaluates and costs it.
//! In this module, "the server" is kube-apiserver. [`compile`] an expression once, then run it with one [`Evaluator`]
//! per request. Both recurse, so they need the large stacks that the program's threads have. Every [`Span`] is a byte
//! range in the expression's text.

mod check;
mod compare;
mod dialect;
mod dict;
mod eval;
mod fault;
mod library;
mod node;
mod patch;
mod plan;
mod problems;
mod references;
mod rule;
mod show;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod val;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use self::dialect::Dialect;
pub use self::eval::Evaluator;
pub use self::rule::RuleScope;
use self::types::Type;
use crate::base::value::{Str, Value};
use crate::lang::kube_version::KubeVersion;

pub type Span = Range<usize>;

/// The result type that an expression must have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResultType {
    /// Validations and match conditions.
    #[default]
    Bool,
    /// Message expressions.
    String,
    /// Audit annotations.
    StringOrNull,
    /// Variables.
    Any,
    /// A mutation that gives an `Object{...}`.
    ApplyConfiguration,
    /// A mutation that gives a list of `JSONPatch{...}`.
    JsonPatch,
}

/// What an expression may use. That of a policy always has `object`, `oldObject`, `request` and `namespaceObject`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Environment<'a> {
    pub version: KubeVersion,
    /// The cluster holds the expression already, so it may use the libraries that a new one gets only in the next version.
    pub stored: bool,
    /// Set for a rule of a CRD, which has `self` and `oldSelf`, and no other variable.
    pub rule: Option<RuleScope<'a>>,
    pub params: bool,
    pub authorizer: bool,
    /// `None` leaves `variables` undeclared. A variable's own expression sees those before it.
    pub variables: Option<&'a [Variable]>,
    pub wanted: ResultType,
}

impl Environment<'_> {
    fn dialect(&self) -> Dialect {
        Dialect { version: self.version, stored: self.stored, mutates: self.wanted.is_patch() }
    }
}

/// An entry of a policy's `variables`. It has the type of its program. If two have the same name, the last one is used.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Str,
    /// `None` if it did not compile, which makes it `dyn`.
    pub program: Option<Program>,
}

/// Why the server refuses to save an expression.
#[derive(Clone, Debug)]
#[cfg_attr(not(test), expect(dead_code, reason = "findings show the problems; recorded cases compare the whole text"))]
pub struct CompileError {
    /// The server's text: `compilation failed: ERROR: <input>:1:7: …` with its excerpts, `must evaluate to bool but got
    /// dyn`, or `program instantiation failed: …`.
    pub message: String,
    /// The server puts `Internal error: ` before the message, not `Invalid value: "<expression>": `.
    pub internal: bool,
    /// The individual errors. Never empty.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// The server's words, without position or excerpt.
    pub message: String,
    pub span: Span,
    /// What to write instead, where that is known.
    pub help: Option<String>,
}

/// A checked expression. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Program(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    root: node::Node,
    height: usize,
    /// The type that a policy variable with this expression has.
    type_: Type,
    is_patch: bool,
}

pub fn compile(expression: &str, environment: &Environment) -> Result<Program, CompileError> {
    let mut expr = syntax::parse(expression, environment.dialect())?;
    check::check(&mut expr, expression, environment)?;
    environment.wanted.admit(&expr.type_, &expr.span)?;
    let type_ = expr.type_.of_variable();
    let root = plan::plan(expr, environment)?;
    let is_patch = environment.wanted.is_patch();
    Ok(Program(Arc::new(Compiled { source: expression.into(), height: root.height(), root, type_, is_patch })))
}

impl ResultType {
    fn is_patch(self) -> bool {
        matches!(self, Self::ApplyConfiguration | Self::JsonPatch)
    }

    fn admit(self, found: &Type, span: &Span) -> Result<(), CompileError> {
        let wanted = match self {
            Self::Bool if *found != Type::BOOL => "bool",
            Self::String if *found != Type::STRING => "string",
            Self::StringOrNull if ![Type::STRING, Type::Null].contains(found) => "one of [string null_type]",
            Self::ApplyConfiguration if found.long() != patch::OBJECT => patch::OBJECT,
            Self::JsonPatch if found.long() != "list(JSONPatch)" => "list(JSONPatch)",
            _ => return Ok(()),
        };
        let help = match (self, found) {
            (_, Type::Optional(_)) => Some("take the value out with `.orValue(default)`, then compare or convert it"),
            (Self::Bool, Type::Dyn) => {
                Some("the API server does not know the types of an object's fields; add `== true`")
            }
            (Self::Bool, _) => None,
            (Self::ApplyConfiguration, _) => Some("write it like `Object{spec: Object.spec{replicas: 2}}`"),
            (Self::JsonPatch, _) => Some("write it like `[JSONPatch{op: 'add', path: '/spec/replicas', value: 2}]`"),
            _ => Some("wrap the expression in `string()`"),
        };
        let message = format!("must evaluate to {wanted} but got {}", found.long());
        Err(CompileError::single(message.clone(), &message, span.clone(), help))
    }
}

impl Program {
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The fields, variables and request attributes that the expression reads.
    pub fn references(&self, variables: &[Variable]) -> References {
        references::of(self, variables)
    }
}

#[derive(Clone, Debug, Default)]
pub struct References {
    /// Each selection below `object` or `oldObject` that this expression's own text makes, in source order.
    /// `object.spec.x` gives `spec` and `spec.x`. Paths are followed through loop variables and through variables whose
    /// value is a path.
    pub fields: Vec<FieldUse>,
    /// The names of the variables that the expression uses, directly or through other variables.
    pub variables: Vec<Str>,
    // Whether the expression, or a variable that it uses, mentions each of these.
    pub object: bool,
    /// In a rule of a CRD, `oldSelf`.
    pub old_object: bool,
    pub authorizer: bool,
    pub params: bool,
    pub user_info: bool,
    pub operation: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldUse {
    /// Below `oldObject`, not `object`.
    pub old: bool,
    pub path: Vec<Segment>,
    /// The last segment's text.
    pub span: Span,
    pub access: Access,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    Key(Str),
    /// Any item of a list, or any value of a map under a computed key.
    Any,
}

/// How the last segment of a path is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `a.b` or `a['b']`, which fails if `b` is missing.
    Required,
    /// `a.?b`, `a[?'b']` or a selection after one.
    Optional,
    /// `has(a.b)` or `'b' in a`.
    Presence,
}

/// A request as the expressions see it. An absent part is [`Value::Null`].
#[derive(Clone, Copy, Debug)]
pub struct Bindings<'a> {
    pub object: &'a Value,
    pub old_object: &'a Value,
    pub request: &'a Value,
    pub namespace_object: &'a Value,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub outcome: EvalResult,
    /// What the server deducts from the cost budget: the expression's cost, plus that of each variable it was first to
    /// use.
    pub cost: u64,
    /// The server walks maps in random order, and another order may give another outcome.
    pub order_dependent: bool,
}

#[derive(Clone, Debug)]
pub enum EvalResult {
    /// A bool, a string, null or a patch, as the program's [`ResultType`] says.
    Value(Value),
    Error(RuntimeError),
    /// The result depends on something that only the cluster knows.
    Undetermined(Unknown),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Authorizer,
    Params,
    /// `request.userInfo`, after [`Evaluator::with_unknown`].
    UserInfo,
    /// The labels or annotations of `namespaceObject`, after [`Evaluator::with_unknown`].
    Namespace,
    /// The expression is within the server's cost limit, but exceeds argoplan's limits on memory and time.
    TooLarge,
}

impl fmt::Display for Unknown {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Authorizer => "depends on `authorizer`",
            Self::Params => "depends on `params`",
            Self::UserInfo => "depends on who sends the request",
            Self::Namespace => "depends on the namespace's labels or annotations",
            Self::TooLarge => "is too large to evaluate",
        })
    }
}

#[derive(Clone, Debug)]
pub struct RuntimeError {
    /// What the server puts after `resulted in error: `.
    pub message: String,
    /// What failed: for `no such key`, the selection from its root up to the missing key.
    pub span: Span,
    /// The index of the variable in whose expression `span` lies, if not in the program's own.
    pub variable: Option<usize>,
    /// For `no such key`, the key.
    pub missing_key: Option<Str>,
}

/// The sub-expression that decided a result.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub span: Span,
    /// The index of the variable in whose expression `span` lies, if not in the program's own.
    pub variable: Option<usize>,
    /// The sub-expression, on one line.
    pub text: String,
    /// `false`, `true` or the error's text.
    pub result: String,
    /// Its operands and the loop variables in scope, each as text and value in CEL syntax, shortened. Literals are left
    /// out.
    pub operands: Vec<(String, String)>,
}
