//! One entry of `x-kubernetes-validations`, compiled when a resource first reaches it.

use std::sync::OnceLock;

use crate::base::value::{FieldPath, Step, Value};
use crate::lang::cel::{self, Environment, Program, ResultType, RuleScope};
use crate::lang::kube_version::KubeVersion;

#[derive(Clone, Debug)]
pub struct Rule {
    source: Value,
    /// The OpenAPI of the schema that has the rule, which gives `self` its type.
    owner: Value,
    compiled: OnceLock<Result<CompiledRule, cel::Problem>>,
}

#[derive(Clone, Debug)]
pub struct CompiledRule {
    pub condition: Program,
    /// Whether the rule reads `oldSelf`.
    pub is_transition: bool,
}

impl Rule {
    pub fn new(source: &Value, owner: &Value) -> Self {
        Self { source: source.clone(), owner: owner.clone(), compiled: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        self.source["rule"].text()
    }

    pub fn message(&self) -> &str {
        self.source["message"].text()
    }

    /// Whether the rule also runs where there is no old value.
    pub fn has_optional_old_self(&self) -> bool {
        self.source["optionalOldSelf"].as_bool() == Some(true)
    }

    /// The first call decides the version, so one schema serves one Kubernetes version.
    pub fn compiled(&self, is_root: bool, version: KubeVersion) -> Result<&CompiledRule, &cel::Problem> {
        let environment = Environment { version, stored: true, ..Environment::default() };
        self.compiled.get_or_init(|| self.condition(is_root, environment)).as_ref()
    }

    /// As the server compiles the rule when it saves the CRD, without its own version's newest libraries.
    pub fn compiled_as_new(&self, is_root: bool, version: KubeVersion) -> Result<CompiledRule, cel::Problem> {
        self.condition(is_root, Environment { version, ..Environment::default() })
    }

    fn condition(&self, is_root: bool, environment: Environment) -> Result<CompiledRule, cel::Problem> {
        let condition = self.compile(self.text(), is_root, environment)?;
        Ok(CompiledRule { is_transition: condition.references(&[]).old_object, condition })
    }

    pub fn message_expression(&self, is_root: bool, version: KubeVersion) -> Option<Program> {
        let environment = Environment { version, stored: true, wanted: ResultType::String, ..Environment::default() };
        self.compile(self.source["messageExpression"].as_str()?, is_root, environment).ok()
    }

    fn compile(&self, text: &str, is_root: bool, environment: Environment) -> Result<Program, cel::Problem> {
        let scope = RuleScope {
            schema: &self.owner,
            is_resource_root: is_root,
            optional_old_self: self.has_optional_old_self(),
        };
        let environment = Environment { rule: Some(scope), ..environment };
        cel::compile(text, &environment).map_err(|mut error| error.problems.swap_remove(0))
    }

    /// The field that a failure is reported at, below the one that has the rule. It is written `.a['b.c']`.
    pub fn field_path(&self) -> FieldPath {
        let (mut path, mut rest) = (FieldPath::root(), self.source["fieldPath"].text());
        loop {
            let quoted = rest.strip_prefix("['").and_then(|rest| rest.split_once("']"));
            let plain = rest.strip_prefix('.').map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())));
            let Some((key, after)) = quoted.or(plain) else { return path };
            path.push(Step::Key(key.into()));
            rest = after;
        }
    }
}
