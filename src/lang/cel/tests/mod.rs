//! Tests of the engine as a whole.

mod limits;
mod mutated;
mod recorded;

use super::*;
use crate::base::value::value;

/// Runs `test` with the stack that the program's own threads have.
fn on_large_stack<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(crate::base::parallel::STACK_BYTES).spawn_scoped(scope, test);
        thread.unwrap().join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn testdata(name: &str) -> String {
    std::fs::read_to_string(format!("{}/testdata/conformance/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn cases(name: &str) -> Vec<Value> {
    testdata(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A policy's variables, from their names and expressions.
fn variables(definitions: &[(&str, &str)]) -> Vec<Variable> {
    let mut defined = Vec::new();
    for (name, text) in definitions {
        let environment = Environment { variables: Some(&defined), wanted: ResultType::Any, ..VALIDATION };
        let program = Some(compile(text, &environment).unwrap());
        defined.push(Variable { name: (*name).into(), program });
    }
    defined
}

const VALIDATION: Environment = Environment {
    version: KubeVersion::v1(34),
    stored: false,
    rule: None,
    params: false,
    authorizer: true,
    variables: None,
    wanted: ResultType::Bool,
};

const NEWEST: Environment = Environment { version: KubeVersion::NEWEST, ..VALIDATION };

/// The request that the recorded cases were evaluated over, as the server shows it to a policy.
struct RecordedRequest {
    object: Value,
    attributes: Value,
    namespace: Value,
}

impl RecordedRequest {
    fn recorded() -> Self {
        let mut object: Value = serde_json::from_str(&testdata("cel-object.json")).unwrap();
        object.set(&["metadata", "generation"], 1);
        object.set(&["metadata", "uid"], "7f3a1c52-9e0b-4d68-8a21-5c4e6b7d9f10");
        object.set(&["metadata", "creationTimestamp"], "2026-06-01T12:00:00Z");
        object.set(&["metadata", "managedFields"], value!([{"manager": "cel-0", "operation": "Update"}]));
        let kind = value!({"group": "argoproj.io", "version": "v1alpha1", "kind": "Application"});
        let resource = value!({"group": "argoproj.io", "version": "v1alpha1", "resource": "applications"});
        let attributes = value!({
            "uid": "", "object": null, "oldObject": null,
            "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
            "name": "payments-web", "namespace": "argocd", "operation": "CREATE", "dryRun": true,
            "userInfo": {"username": "alice", "groups": ["platform-team", "system:authenticated"]},
            "options": {"apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions", "dryRun": ["All"]},
        });
        let namespace = value!({
            "metadata": {"name": "argocd", "labels": {"kubernetes.io/metadata.name": "argocd"}},
            "spec": {"finalizers": ["kubernetes"]},
            "status": {"phase": "Active"},
        });
        Self { object, attributes, namespace }
    }

    fn evaluator<'a>(&'a self, variables: &'a [Variable]) -> Evaluator<'a> {
        static NULL: Value = Value::Null;
        let (object, request, namespace_object) = (&self.object, &self.attributes, &self.namespace);
        Evaluator::new(Bindings { object, old_object: &NULL, request, namespace_object }, variables)
    }
}
