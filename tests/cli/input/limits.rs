//! Input past a limit is refused with the name of the limit, within a cap on memory and time.

use crate::support::*;

fn validate_capped(sandbox: &Sandbox) -> Run {
    Run::of(&mut sandbox.capped_command("validate -f input.yaml -o json"))
}

fn validate_objects(objects: &[Value]) -> Run {
    validate_capped(Sandbox::new().write_json("input.yaml", objects))
}

fn bound_policy(expression: &str) -> [Value; 2] {
    [policy_of("p", expression), binding("p", "p")]
}

#[test]
fn ordinary_input_fits_under_the_cap() {
    let objects: Vec<Value> =
        (0..200).map(|number| app(&format!("app-{number}"))).chain(bound_policy("true")).collect();
    validate_objects(&objects).exits(0);
}

#[test]
fn a_huge_file() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("input.yaml")).unwrap().set_len(8 << 30).unwrap();
    assert_eq!(validate_capped(&sandbox).exits(1).says("128 MiB").rules("error"), ["yaml/limit"]);
}

#[test]
fn endless_standard_input() {
    let mut command = Sandbox::new().capped_command("validate -f - -o json");
    let run = Run::of(command.current_dir("/").stdin(std::fs::File::open("/dev/zero").unwrap()));
    assert_eq!(run.exits(1).rules("error"), ["yaml/limit"]);
}

#[test]
fn deep_nesting_and_alias_bombs() {
    let bomb: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for text in [format!("a: {}", "[".repeat(100_000)), "{\"a\":".repeat(100_000), format!("a0: &a0 x\n{bomb}")] {
        assert_eq!(validate_capped(Sandbox::new().write("input.yaml", text)).exits(1).rules("error"), ["yaml/limit"]);
    }
}

#[test]
fn a_huge_or_deep_expression() {
    for expression in
        [format!("true{}", " && true".repeat(20_000)), format!("{}true{}", "(".repeat(5000), ")".repeat(5000))]
    {
        assert!(!validate_objects(&bound_policy(&expression)).exits(1).findings("cel/compile").is_empty());
    }
}

#[test]
fn a_runaway_expression() {
    let loops = (0..10).fold("true".to_owned(), |body, level| format!("[0,1,2,3,4,5,6,7,8,9].all(v{level}, {body})"));
    let [policy, binding] = bound_policy(&loops);
    let run = validate_objects(&[policy, binding, app("a")]).exits(1).says("cost limit exceeded");
    assert_eq!(run.rules("error"), ["admission/denied"]);
}

#[test]
fn a_set_that_multiplies() {
    let list =
        |key: &str| json!({"list": {"elements": (0..3000).map(|n| json!({key: n.to_string()})).collect::<Vec<_>>()}});
    let set = app_set("s").with("spec generators", json!([{"matrix": {"generators": [list("env"), list("other")]}}]));
    assert!(!validate_objects(&[set]).findings("appset/too-large").is_empty());
}
