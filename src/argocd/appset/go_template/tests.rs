use std::collections::BTreeSet;

use super::*;
use crate::lang::go::template::{Budget, Engine};

/// Templates with what a running ApplicationSet controller made of them. The first line has the parameters, and the names
/// of the functions that the controller knows. An `output` of `null` is a failure, and one that is absent varies.
const RECORDED: &str = include_str!("../../../../testdata/conformance/templates.jsonl");

/// The first line, and the cases. `ARGOPLAN_TEMPLATE_CASES` names a file to read instead.
fn recorded() -> (Value, Vec<Value>) {
    let text =
        std::env::var("ARGOPLAN_TEMPLATE_CASES").map_or(RECORDED.into(), |path| std::fs::read_to_string(path).unwrap());
    let mut lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (lines.next().unwrap(), lines.collect())
}

/// The parameters of a matrix of a list and a cluster generator.
fn parameters(head: &Value) -> GoValue {
    let (written, params) = (&head["parameters"], GoValue::from_json(&head["parameters"]));
    let metadata = written["metadata"].entries().map(|(key, map)| (key.clone(), GoValue::string_map(map)));
    params.insert("metadata", GoValue::map(metadata));
    params.insert("values", GoValue::string_map(&written["values"]));
    params
}

fn render(text: &str) -> Result<String, RenderError> {
    Engine::new(ARGO_CD, "", &Budget::default()).render(text, &GoValue::from_json(&Value::empty_map()), false)
}

#[test]
fn templates_render_as_in_the_running_controller() {
    let (head, cases) = recorded();
    let disagrees = |case: &Value| {
        let engine = Engine::new(ARGO_CD, case["missingkey"].text(), &Budget::default());
        let rendered = engine.render(case["template"].text(), &parameters(&head), false);
        let agrees = match (&rendered, case.get("output")) {
            (Ok(text), output) => output.and_then(Value::as_str) == Some(text),
            (Err(RenderError::Undetermined { .. }), output) => output.is_none(),
            (Err(RenderError::TooLarge | RenderError::OverBudget), _) => false,
            (Err(_), output) => output.is_some_and(Value::is_null),
        };
        (!agrees).then(|| format!("{}: {rendered:?}", case.to_json()))
    };
    let disagreements: Vec<String> = cases.iter().filter_map(disagrees).collect();
    assert!(disagreements.is_empty(), "{} of {}:\n{}", disagreements.len(), cases.len(), disagreements.join("\n"));
}

#[test]
fn the_functions_are_those_of_the_controller_and_each_is_recorded() {
    let (head, cases) = recorded();
    let names: BTreeSet<&str> = ARGO_CD.function_names().collect();
    assert_eq!(names, head["functions"].strings().collect());
    let succeeding = cases.iter().filter(|case| case.get("output") != Some(&Value::Null));
    let words =
        succeeding.flat_map(|case| case["template"].text().split(|char: char| !char.is_alphanumeric() && char != '_'));
    let used: BTreeSet<&str> = words.collect();
    assert_eq!(
        names.difference(&used).collect::<Vec<_>>(),
        [&"call"],
        "no value is a function, so `call` always fails"
    );
}

#[test]
fn an_unknown_function_comes_with_what_to_write_instead() {
    for (function, expected) in [
        ("lowr", "did you mean `lower`?"),
        ("toYAML", "did you mean `toYaml`?"),
        ("required", "fail"),
        ("include", "template"),
        ("env", "parameter"),
    ] {
        let error = render(&format!("{{{{ if false }}}}{{{{ {function} }}}}{{{{ end }}}}")).unwrap_err();
        let RenderError::UnknownFunction { name, advice } = error else { panic!("{function}") };
        assert_eq!(name, function);
        assert!(advice.as_ref().unwrap().contains(expected), "{advice:?}");
    }
}

#[test]
fn random_templates_never_panic() {
    let rounds = std::env::var("ARGOPLAN_FUZZ_ROUNDS").map_or(5_000, |rounds| rounds.parse().unwrap());
    let (head, cases) = recorded();
    let templates: Vec<Vec<&str>> = cases.iter().map(|case| case["template"].text().split(' ').collect()).collect();
    let odd = "\"é語\" -9223372036854775808 9223372036854775807 1e308 nil {{ }} é ( \"%[9]*.*é\" ' \"\\xff\" -1 0 \"\"";
    let words: Vec<&str> = templates.iter().flatten().copied().collect();
    let odd: Vec<&str> = odd.split(' ').collect();
    let engine = Engine::new(ARGO_CD, "", &Budget::of(usize::MAX));
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..rounds {
        let mut template = templates[random.usize(..templates.len())].clone();
        for _ in 0..random.usize(1..3) {
            let source = if random.bool() { &odd } else { &words };
            let (position, word) = (random.usize(..template.len()), source[random.usize(..source.len())]);
            if random.u8(..4) == 0 { template.insert(position, word) } else { template[position] = word }
        }
        if let Ok(output) = engine.render(&template.join(" "), &parameters(&head), false) {
            assert!(output.len() <= MAX_TEXT);
        }
    }
}
