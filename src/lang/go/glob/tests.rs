use super::*;
use crate::base::value::Value;

/// Random patterns, with the answers of gobwas/glob v0.2.3 and Go 1.26.3. `null` is a crash of the library.
const RECORDED: &str = include_str!("../../../../testdata/conformance/globs.jsonl");

#[test]
fn answers_are_those_of_the_go_libraries() {
    for line in RECORDED.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (pattern, text) = (case["pattern"].text(), case["text"].text());
        assert_eq!(Glob::new(pattern).decide(text), case["plain"].as_bool(), "{line}");
        assert_eq!(Glob::segmented(pattern).decide(text), case["segmented"].as_bool(), "{line}");
        assert_eq!(Some(path_match(pattern, text)), case["path"].as_bool(), "{line}");
    }
}

#[test]
fn many_stars_do_not_take_exponential_time() {
    let pattern = format!("{}*b*", "*a".repeat(30));
    assert_eq!(Glob::new(&pattern).decide(&format!("{}b", "a".repeat(29))), Some(false));
    assert_eq!(Glob::segmented(&format!("b{pattern}")).decide(&format!("{}b", "a".repeat(60))), Some(false));
    assert!(!path_match(&pattern, &"a".repeat(5000)));
}

#[test]
fn past_the_limits_there_is_no_answer() {
    assert_eq!(Glob::new(&"{".repeat(10_000)).decide("a"), None);
    assert_eq!(Glob::new(&"a?".repeat(1_000)).decide("a"), None);
    assert_eq!(Glob::segmented("b*a*a*a*a*").decide(&"a".repeat(100_000)), None);
}

/// `ARGOPLAN_FUZZ_ROUNDS` makes it longer.
#[test]
fn random_patterns_never_panic() {
    let rounds = std::env::var("ARGOPLAN_FUZZ_ROUNDS").map_or(2_000, |rounds| rounds.parse().unwrap());
    let pieces = ["a", "b", "/", "*", "**", "?", "[", "]", "!", "^", "-", "\\", "{", "}", ",", "é", "語", "\0", "[!é]"];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..rounds {
        let mut text =
            |most| (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
        let (pattern, name) = (text(24), text(12));
        let answers = [Glob::new(&pattern).matches(&name), Glob::segmented(&pattern).matches(&name)];
        let by_path = path_match(&pattern, &name);
        if !name.contains('\0') {
            assert!(Glob::new(&escape(&name)).matches(&name) && path_match(&escape(&name), &name), "{name:?}");
        }
        if is_literal(&pattern) && !pattern.contains('\0') {
            assert_eq!((answers, by_path), ([pattern == name; 2], pattern == name), "{pattern:?} on {name:?}");
        }
    }
}
