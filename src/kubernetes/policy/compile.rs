//! A policy's expressions, compiled once.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::base::value::{FieldPath, Value};
use crate::lang::cel::{self, CompileError, Environment, Program, ResultType, Variable};
use crate::lang::kube_version::KubeVersion;

/// Identifies an expression of a policy by its list and its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExpressionId {
    Condition(usize),
    Variable(usize),
    Validation(usize),
    Message(usize),
    Annotation(usize),
    ApplyConfiguration(usize),
    JsonPatch(usize),
}

impl ExpressionId {
    /// The list, the index and the key that lead to the expression, or to the mutation's map that has it.
    pub fn parts(self) -> (&'static str, usize, &'static str) {
        match self {
            Self::Condition(index) => ("matchConditions", index, "expression"),
            Self::Variable(index) => ("variables", index, "expression"),
            Self::Validation(index) => ("validations", index, "expression"),
            Self::Message(index) => ("validations", index, "messageExpression"),
            Self::Annotation(index) => ("auditAnnotations", index, "valueExpression"),
            Self::ApplyConfiguration(index) => ("mutations", index, "applyConfiguration"),
            Self::JsonPatch(index) => ("mutations", index, "jsonPatch"),
        }
    }

    /// `validations[0]`.
    pub fn label(self) -> String {
        let (list, index, _) = self.parts();
        format!("{list}[{index}]")
    }

    pub fn field(self) -> FieldPath {
        let (list, index, key) = self.parts();
        let field = FieldPath::from("spec").key(list).index(index).key(key);
        if self.is_mutation() { field.key("expression") } else { field }
    }

    pub fn is_mutation(self) -> bool {
        matches!(self, Self::ApplyConfiguration(_) | Self::JsonPatch(_))
    }
}

/// A policy's programs. An expression that is blank or does not compile is `None`.
#[derive(Debug, Default)]
pub struct Compiled {
    pub version: KubeVersion,
    pub conditions: Vec<Option<Program>>,
    pub variables: Vec<Variable>,
    pub validations: Vec<Option<Program>>,
    /// One for each validation.
    pub messages: Vec<Option<Program>>,
    pub annotations: Vec<Option<Program>>,
    pub mutations: Vec<(ExpressionId, Option<Program>)>,
    pub errors: Vec<(ExpressionId, CompileError)>,
    // `request` and `namespaceObject` are built only for a policy that mentions them.
    pub mentions_request: bool,
    pub mentions_namespace: bool,
}

impl Compiled {
    /// Whether every expression that the policy needs has compiled.
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty()
            && [&self.conditions, &self.validations, &self.annotations].into_iter().flatten().all(Option::is_some)
            && self.mutations.iter().all(|(_, program)| program.is_some())
            && self.variables.iter().all(|variable| variable.program.is_some())
    }

    pub fn program(&self, expression_id: ExpressionId) -> Option<&Program> {
        match expression_id {
            ExpressionId::Condition(index) => self.conditions.get(index)?,
            ExpressionId::Variable(index) => &self.variables.get(index)?.program,
            ExpressionId::Validation(index) => self.validations.get(index)?,
            ExpressionId::Message(index) => self.messages.get(index)?,
            ExpressionId::Annotation(index) => self.annotations.get(index)?,
            ExpressionId::ApplyConfiguration(index) | ExpressionId::JsonPatch(index) => &self.mutations.get(index)?.1,
        }
        .as_ref()
    }

    pub fn programs(&self) -> impl Iterator<Item = (ExpressionId, &Program)> {
        let expression_ids = (0..self.conditions.len())
            .map(ExpressionId::Condition)
            .chain((0..self.variables.len()).map(ExpressionId::Variable))
            .chain(
                (0..self.validations.len())
                    .flat_map(|index| [ExpressionId::Validation(index), ExpressionId::Message(index)]),
            )
            .chain((0..self.annotations.len()).map(ExpressionId::Annotation))
            .chain(self.mutations.iter().map(|(expression_id, _)| *expression_id));
        expression_ids.filter_map(|expression_id| Some((expression_id, self.program(expression_id)?)))
    }
}

/// Compiles the expressions of a policy's `spec`. The same expressions are compiled once in a run.
/// A policy that is `stored` already may use the functions that a new one gets only in the next version.
pub fn compile(spec: &Value, version: KubeVersion, stored: bool) -> Arc<Compiled> {
    static POLICIES: LazyLock<Memo<Arc<Compiled>>> = LazyLock::new(Memo::default);
    let parts = ["paramKind", "matchConditions", "variables", "validations", "auditAnnotations", "mutations"];
    let key = parts.iter().map(|part| spec[part].clone()).collect::<Value>().to_json();
    POLICIES.get(format!("{version} {stored} {key}"), || Arc::new(compile_anew(spec, version, stored)))
}

fn compile_anew(spec: &Value, version: KubeVersion, stored: bool) -> Compiled {
    let params = !spec["paramKind"].is_null();
    let mut errors = Vec::new();
    let mut one = |expression_id: ExpressionId, environment: Environment| {
        let (list, index, key) = expression_id.parts();
        let field = &spec[list].items().get(index)?[key];
        let text = if expression_id.is_mutation() { &field["expression"] } else { field }.text();
        if text.trim().is_empty() {
            return None;
        }
        let result = match expression_id {
            ExpressionId::Condition(_) => compile_condition(text, &environment),
            _ => cel::compile(text, &environment),
        };
        // The server trims conditions and annotations when it validates them, but not when it runs them.
        let saves = || {
            matches!(expression_id, ExpressionId::Condition(_) | ExpressionId::Annotation(_))
                && cel::compile(text.trim(), &environment).is_ok()
        };
        result.map_err(|error| errors.extend((!saves()).then_some((expression_id, error)))).ok()
    };

    let plain = Environment { version, stored, params, authorizer: true, ..Environment::default() };
    let mut variables: Vec<Variable> = Vec::new();
    for (index, variable) in spec["variables"].items().iter().enumerate() {
        let program = one(
            ExpressionId::Variable(index),
            Environment { variables: Some(&variables), wanted: ResultType::Any, ..plain },
        );
        variables.push(Variable { name: variable["name"].text().into(), program });
    }

    let composed = Environment { variables: (!variables.is_empty()).then_some(&variables), ..plain };
    let mut each = |expression_id: fn(usize) -> ExpressionId, environment: Environment| {
        (0..spec[expression_id(0).parts().0].items().len())
            .map(|index| one(expression_id(index), environment))
            .collect()
    };
    let conditions = each(ExpressionId::Condition, plain);
    let validations = each(ExpressionId::Validation, composed);
    let messages =
        each(ExpressionId::Message, Environment { authorizer: false, wanted: ResultType::String, ..composed });
    let annotations = each(ExpressionId::Annotation, Environment { wanted: ResultType::StringOrNull, ..composed });
    let mutation = |(index, mutation): (usize, &Value)| {
        let (expression_id, wanted) = match mutation["patchType"].text() {
            "JSONPatch" => (ExpressionId::JsonPatch(index), ResultType::JsonPatch),
            _ => (ExpressionId::ApplyConfiguration(index), ResultType::ApplyConfiguration),
        };
        (expression_id, one(expression_id, Environment { wanted, ..composed }))
    };
    let mutations = spec["mutations"].items().iter().enumerate().map(mutation).collect();
    let mentions = |name: &str| spec.any_string(&|text| text.contains(name));
    let (mentions_request, mentions_namespace) = (mentions("request"), mentions("namespaceObject"));
    Compiled {
        version,
        conditions,
        variables,
        validations,
        messages,
        annotations,
        mutations,
        errors,
        mentions_request,
        mentions_namespace,
    }
}

/// Cached, because most policies of an instance have the same match conditions.
fn compile_condition(text: &str, environment: &Environment) -> Result<Program, CompileError> {
    static CONDITIONS: LazyLock<Memo<Result<Program, CompileError>>> = LazyLock::new(Memo::default);
    let Environment { version, stored, params, .. } = environment;
    CONDITIONS.get(format!("{version} {stored} {params} {text}"), || cel::compile(text, environment))
}

/// A cache for a pure function. It is cleared when full, since `serve` runs for a long time.
struct Memo<T>(Mutex<(HashMap<String, T>, usize)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    const MOST_KEY_BYTES: usize = 8 << 20;

    fn get(&self, key: String, compute: impl FnOnce() -> T) -> T {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(&key) {
            return known.clone();
        }
        let result = compute();
        let (results, key_bytes) = &mut *lock();
        *key_bytes += key.len();
        if *key_bytes > Self::MOST_KEY_BYTES {
            results.clear();
            *key_bytes = key.len();
        }
        results.insert(key, result.clone());
        result
    }
}
