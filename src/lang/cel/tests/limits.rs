//! Expressions that are too long, too deep or too hungry end with a reason, and what can't be known isn't guessed.

use super::*;

/// 10,000 characters.
const LONG: &str = "'aaaaaaaaaa'.replace('a', 'aaaaaaaaaa').replace('a', 'aaaaaaaaaa').replace('a', 'aaaaaaaaaa')";
const TOO_LARGE: &str = "is too large to evaluate";
const TOO_COSTLY: &str = "operation cancelled: actual cost limit exceeded";

/// The first problem, the error or the value.
fn result_with(text: &str, definitions: &[(&str, &str)]) -> String {
    on_large_stack(|| {
        let (request, variables) = (RecordedRequest::recorded(), variables(definitions));
        let program = match compile(text, &Environment { variables: Some(&variables), ..VALIDATION }) {
            Ok(program) => program,
            Err(error) => return error.problems[0].message.clone(),
        };
        let evaluation = request.evaluator(&variables).evaluate(&program);
        match evaluation.outcome {
            _ if evaluation.order_dependent => "depends on the order".into(),
            EvalResult::Value(value) => value.to_json(),
            EvalResult::Error(error) => error.message,
            EvalResult::Undetermined(unknown) => unknown.to_string(),
        }
    })
}

fn result(text: &str) -> String {
    result_with(text, &[])
}

/// `body` inside `depth` loops of ten turns.
fn repeated(depth: usize, body: &str) -> String {
    format!("{}{body}{}", "[0,1,2,3,4,5,6,7,8,9].all(i, ".repeat(depth), ")".repeat(depth))
}

#[test]
fn length_and_depth_are_limited() {
    let too_long = format!("'{}' == ''", "é".repeat(99_993));
    assert_eq!(result(&too_long), "expression code point size exceeds limit: size: 100001, limit 100000");
    assert_eq!(result(&"(".repeat(99_000)), "expression recursion limit exceeded: 250");
    assert_eq!(result(&format!("{}true", "true ? true : ".repeat(5_000))), "expression recursion limit exceeded: 250");
    assert_eq!(result(&format!("object{}", ".a".repeat(10_000))), "max recursion depth exceeded");
    assert_eq!(result(&format!("{}true", "!".repeat(50_000))), "true");
    assert_eq!(result(&"#".repeat(50_000)), "Syntax error: token recognition error at: '#'");
}

#[test]
fn types_that_double_are_refused() {
    let text = format!("[1]{}.size() == 1", ".map(x, {x: x})".repeat(60));
    assert_eq!(result(&text), "the types in this expression are too large to check");
}

#[test]
fn a_runaway_stops_at_the_cost_limit() {
    assert_eq!(result(&format!("{} || true", repeated(12, "true"))), TOO_COSTLY);
    assert_eq!(result(&format!("['a']{}.size() == 1", ".map(x, x + x)".repeat(100))), TOO_COSTLY);
}

#[test]
fn what_is_cheap_for_the_server_but_huge_is_undetermined() {
    let tree = format!("[1]{}", ".map(x, dyn([x, x]))".repeat(100));
    for text in [
        format!("[[1]]{}.size() == 1", ".map(x, x + x)".repeat(100)),
        format!("'%s'.format([{tree}]) == ''"),
        format!("[{LONG}.replace('a', 'aaaaa')].all(s, s.replace('a', s) == '') || true"),
        format!("'a'.matches(r'{}')", r"\pL{1000}".repeat(100)),
        repeated(6, "timestamp(0).getHours('Nowhere') == 0 || true"),
        "quantity('1e40').add(1).isInteger()".into(),
    ] {
        assert_eq!(result(&text), TOO_LARGE, "{text:.200}");
    }
}

#[test]
fn a_computed_pattern_is_paid_for_once() {
    assert_eq!(result(&repeated(4, r"'é'.matches(r'^\pL{1,63}' + '$')")), "true");
}

#[test]
fn variables_that_lead_in_a_circle_end() {
    let definitions = [("a", "true"), ("b", "variables.a"), ("a", "variables.b")];
    assert_eq!(result_with("variables.a", &definitions), TOO_LARGE);
}

#[test]
fn a_verdict_that_rests_on_the_order_of_a_map_says_so() {
    let keys = "{'a': 1, 'b': 1, 'c': 1, 'd': 1, 'e': 1, 'f': 1}.map(key, key)";
    assert_eq!(result(&format!("{keys}[0] != 'e'")), "depends on the order");
    assert_eq!(result(&format!("'e' in {keys}")), "true");
}
