//! YAML is read as by kubectl 1.34, whose answers are recorded.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::support::*;

/// Each spec by its object's name, with whole numbers in one form.
fn specs(manifests: &[Value]) -> Value {
    fn plain(value: &Value) -> Value {
        match value {
            Value::Number(number) if number.is_f64() => match number.as_f64().unwrap() {
                whole if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
                _ => value.clone(),
            },
            Value::Array(items) => items.iter().map(plain).collect(),
            Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), plain(value))).collect(),
            _ => value.clone(),
        }
    }
    manifests.iter().map(|manifest| (manifest["metadata"]["name"].to_string(), plain(&manifest["spec"]))).collect()
}

fn reads_as_kubectl(cases: &str) {
    for case in recorded(cases) {
        let (id, name) = (&case["id"], case["filename"].as_str().unwrap());
        let sandbox = Sandbox::new();
        sandbox.write(name, BASE64_STANDARD.decode(case["base64"].as_str().unwrap()).unwrap());
        let run = sandbox.json(&format!("validate -f {name}"));
        let errors = run.reading_errors();
        if case["lossy"] == true {
            let is_yaml = |finding: &Value| finding["rule"].as_str().unwrap().starts_with("yaml/");
            assert!(run.list("diagnostics").iter().any(is_yaml), "{id}: the loss is not reported");
        } else {
            assert_eq!(errors.is_empty(), case["accepted"], "{id}: {errors:?}, {}", case["message"]);
        }
        if errors.is_empty() {
            let items = sandbox.json(&format!("render -f {name}")).list("items");
            assert_eq!(specs(&items), specs(case["objects"].as_array().unwrap()), "{id}");
        }
    }
}

#[test]
fn yaml_is_read_as_by_kubectl() {
    reads_as_kubectl("conformance/yaml.jsonl");
}

#[test]
fn yaml_edge_cases_are_read_as_by_kubectl() {
    reads_as_kubectl("conformance/yaml-edges.jsonl");
}
