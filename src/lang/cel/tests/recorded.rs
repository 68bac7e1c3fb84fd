//! Expressions with the answers of kube-apiserver 1.34.3, which must be matched to the letter.

use super::*;
use crate::lang::go;

/// The outcome and the message, in the form of the recorded cases.
fn answer(expression: &str, request: &RecordedRequest) -> (String, String) {
    let program = match compile(expression, &VALIDATION) {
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
        let (outcome, message) = answer(case["expression"].text(), &request);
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

#[test]
fn the_costs_agree() {
    let (request, cases) = (RecordedRequest::recorded(), cases("cel-costs.jsonl"));
    assert!(!cases.is_empty());
    on_large_stack(|| {
        for case in &cases {
            let program = compile(case["expression"].text(), &VALIDATION).unwrap();
            let cost = request.evaluator(&[]).evaluate(&program).cost;
            assert_eq!(cost.to_string(), case["cost"].to_json(), "{}", program.source());
        }
    });
}
