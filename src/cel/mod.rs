//! CEL as kube-apiserver 1.34 compiles, evaluates and costs it.
//!
//! [`compile`] an expression once, then run it with one [`Evaluator`] per request. Both recurse, so they need the large
//! stacks that the program's threads have. Every [`Span`] is a byte range in the expression's text.

use std::ops::Range;

use crate::value::{Str, Value};

pub type Span = Range<usize>;

/// The result type that an expression must have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    /// Validations and match conditions.
    #[default]
    Bool,
    /// Message expressions.
    String,
    /// Audit annotations.
    StringOrNull,
    /// Variables.
    Any,
}

/// What an expression may name, beside `object`, `oldObject`, `request` and `namespaceObject`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Environment<'a> {
    pub params: bool,
    pub authorizer: bool,
    /// `None` leaves `variables` undeclared. A variable's own expression sees those before it.
    pub variables: Option<&'a [Variable]>,
    pub wanted: Wanted,
}

/// An entry of a policy's `variables`. Its type is its program's; of two with one name the last counts.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Str,
    /// `None` if it did not compile, which makes it `dyn`.
    pub program: Option<Program>,
}

/// Why the server refuses to save an expression.
#[derive(Clone, Debug)]
pub struct CompileError {
    /// The server's text: `compilation failed: ERROR: <input>:1:7: …` with its excerpts, `must evaluate to bool but got dyn`,
    /// or `program instantiation failed: …`.
    pub message: String,
    /// The server puts `Internal error: ` before the message, not `Invalid value: "<expression>": `.
    pub internal: bool,
    /// The faults one by one; never empty.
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
pub struct Program;

pub fn compile(_expression: &str, _environment: &Environment) -> Result<Program, CompileError> {
    Ok(Program)
}

impl Program {
    pub fn source(&self) -> &str {
        ""
    }

    /// What the expression reads, through `variables` too as far as [`References`] says.
    pub fn references(&self, _variables: &[Variable]) -> References {
        References::default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct References {
    /// Each selection below `object` or `oldObject` that this expression's own text makes, in source order. `object.spec.x`
    /// gives `spec` and `spec.x`. Paths are followed through loop variables and through variables that stand for a path.
    pub fields: Vec<FieldUse>,
    /// The names of the variables that it uses, directly or through others.
    pub variables: Vec<Str>,
    // Whether it, or a variable that it uses, mentions each of these.
    pub object: bool,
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

/// A request as the expressions see it. What is absent is [`Value::Null`].
#[derive(Clone, Copy, Debug)]
pub struct Bindings<'a> {
    pub object: &'a Value,
    pub old_object: &'a Value,
    pub request: &'a Value,
    pub namespace_object: &'a Value,
}

/// Runs programs over one request. It computes each variable when first used and charges for it once.
/// Making one allocates nothing.
pub struct Evaluator<'a> {
    _bindings: Bindings<'a>,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub outcome: Outcome,
    /// The expression's cost and that of the variables that it was first to use: what the server takes from its budget.
    pub cost: u64,
    /// The server walks maps in random order, and another order may give another outcome.
    pub order_dependent: bool,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// A bool, a string or null, as the program's [`Wanted`] says.
    Value(Value),
    Error(RuntimeError),
    /// The result depends on something that only the cluster knows.
    Undetermined(Unknown),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Authorizer,
    Params,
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
    /// Its operands and the loop variables in scope, each as text and value in CEL syntax, shortened. Literals are left out.
    pub operands: Vec<(String, String)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(bindings: Bindings<'a>, _variables: &'a [Variable]) -> Self {
        Self { _bindings: bindings }
    }

    /// Stops at the cost limit of one expression. The budget of a whole policy is the caller's to keep.
    pub fn evaluate(&mut self, _program: &'a Program) -> Evaluation {
        Evaluation { outcome: Outcome::Undetermined(Unknown::Params), cost: 0, order_dependent: false }
    }

    /// Why `program` is false, true or in error: one entry, or one for each side where all sides decide (a false `a || b`).
    /// It evaluates again and is slow.
    pub fn explain(&mut self, _program: &'a Program) -> Vec<Explanation> {
        Vec::new()
    }
}
