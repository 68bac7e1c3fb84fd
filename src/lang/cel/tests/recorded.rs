//! Expressions with the answers of kube-apiserver. Those of 1.34.3 must be matched to the letter.

use super::*;
use crate::lang::go;

/// The outcome and the message, in the form of the recorded cases.
fn answer(expression: &str, version: KubeVersion, request: &RecordedRequest) -> (String, String) {
    let program = match compile(expression, &Environment { version, ..VALIDATION }) {
        Ok(program) => program,
        Err(error) if error.internal => return ("compile-error".into(), format!("Internal error: {}", error.message)),
        Err(error) => {
            return ("compile-error".into(), format!("Invalid value: {}: {}", go::quote(expression), error.message));
        }
    };
    let evaluation = request.evaluator(&[]).evaluate(&program);
    let message = match evaluation.outcome {
        _ if evaluation.cost > 10_000_000 => {
            "validation failed due to running out of cost budget, no further validation rules will be run".into()
        }
        EvalResult::Value(value) => return (value.to_json(), String::new()),
        EvalResult::Error(error) => format!("expression '{expression}' resulted in error: {}", error.message),
        EvalResult::Undetermined(unknown) => unknown.to_string(),
    };
    ("runtime-error".into(), message)
}

fn assert_agrees(file: &str) {
    let request = RecordedRequest::recorded();
    let cases = cases(file);
    let disagreement = |case: &Value| {
        let (outcome, message) = answer(case["expression"].text(), VALIDATION.version, &request);
        let (id, wanted, said) = (case["id"].text(), case["outcome"].text(), case["message"].text());
        ((&*outcome, &*message) != (wanted, said))
            .then(|| format!("{id}\n  server: {wanted} {said:.900}\n  ours:   {outcome} {message:.900}"))
    };
    let disagreements: Vec<String> = on_large_stack(|| cases.iter().filter_map(disagreement).collect());
    assert!(!cases.is_empty());
    assert!(
        disagreements.is_empty(),
        "{} of {} differ:\n{}",
        disagreements.len(),
        cases.len(),
        disagreements.join("\n")
    );
}

#[test]
fn the_corpus_agrees() {
    assert_agrees("cel.jsonl");
}

#[test]
fn the_corner_cases_agree() {
    assert_agrees("cel-corners.jsonl");
}

/// The answers for 1.35 are those of 1.34.3 to a policy that it holds already. Kubernetes 1.36 adds nothing.
#[test]
fn each_version_has_its_own_functions() {
    let (request, cases) = (RecordedRequest::recorded(), cases("cel-versions.jsonl"));
    on_large_stack(|| {
        for case in &cases {
            for version in (KubeVersion::OLDEST.minor..=KubeVersion::NEWEST.minor).map(KubeVersion::v1) {
                let recorded = &case["outcomes"][&version.min(KubeVersion::v1(35)).to_string()];
                let expression = case["expression"].text();
                assert_eq!(answer(expression, version, &request).0, recorded.text(), "{version}: {expression}");
            }
        }
    });
    let newest = Dialect { version: KubeVersion::NEWEST, stored: false, mutates: false };
    for name in library::all(newest).map(|overload| overload.name).filter(|name| !name.contains(['_', '@'])) {
        assert!(cases.iter().any(|case| case["expression"].text().contains(&format!("{name}("))), "no case has {name}");
    }
}

#[test]
fn the_help_names_the_first_version_that_accepts_an_expression() {
    for case in cases("cel-versions.jsonl") {
        let mut outcomes = case["outcomes"].entries();
        let Some((first, _)) = outcomes.find(|(_, outcome)| outcome.text() != "compile-error") else { continue };
        let version = KubeVersion::v1(KubeVersion::parse(first).unwrap().minor - 1);
        let expression = case["expression"].text();
        let error = compile(expression, &Environment { version, ..VALIDATION }).err();
        for problem in error.iter().flat_map(|error| &error.problems).filter(|it| it.message.starts_with("undeclared"))
        {
            let help = problem.help.as_deref().unwrap_or_default();
            assert!(
                version < KubeVersion::OLDEST || help.contains(&format!("`--kube-version {first}`")),
                "{expression}: {help}"
            );
        }
    }
}

#[test]
fn a_macro_of_a_later_version_is_one_problem() {
    let error =
        compile("[1].all(i, x, i < x)", &Environment { version: KubeVersion::v1(32), ..VALIDATION }).unwrap_err();
    let messages: Vec<&str> = error.problems.iter().map(|problem| problem.message.as_str()).collect();
    assert_eq!(messages, ["undeclared reference to 'all' (in container '')"]);
}

#[test]
fn each_version_accepts_the_rules_that_its_server_accepts_in_a_new_crd() {
    let cases = cases("cel-rules.jsonl");
    assert!(!cases.is_empty());
    for case in &cases {
        let rule = Some(RuleScope { schema: &case["schema"], is_resource_root: false, optional_old_self: false });
        for (version, accepted) in case["accepted"].entries() {
            let (text, version) = (case["rule"].text(), KubeVersion::parse(version).unwrap());
            let compiled = compile(text, &Environment { version, rule, ..Environment::default() });
            assert_eq!(Some(compiled.is_ok()), accepted.as_bool(), "{version}: {text}");
        }
    }
}

#[test]
fn the_costs_agree() {
    let (request, cases) = (RecordedRequest::recorded(), cases("cel-costs.jsonl"));
    assert!(!cases.is_empty());
    on_large_stack(|| {
        for case in &cases {
            let version = KubeVersion::parse(case["version"].text()).unwrap_or(VALIDATION.version);
            let program = compile(case["expression"].text(), &Environment { version, ..VALIDATION }).unwrap();
            let cost = request.evaluator(&[]).evaluate(&program).cost;
            assert_eq!(cost.to_string(), case["cost"].to_json(), "{}", program.source());
        }
    });
}
