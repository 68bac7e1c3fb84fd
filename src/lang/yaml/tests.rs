//! Tests of reading and writing together.

use fastrand::Rng;

use super::*;
use crate::base::diagnostic::Location;
use crate::base::value::{FieldPath, value};

/// Pieces that mean something to YAML, separated by `¦`.
const PIECES: &str = "a¦b¦key¦ ¦  ¦\n¦\n\n¦\n  ¦\r¦\r\n¦\t¦:¦: ¦-¦- ¦?¦? ¦#¦ #¦,¦[¦]¦{¦}¦{{¦&¦&x ¦*¦*x¦!¦!!¦!<¦!!int ¦!!binary ¦|¦>¦|+¦>-¦\
    |2¦'¦\"¦\\¦\\'¦\\u¦\\ud83d¦\\/¦%¦@¦`¦---¦\n---\n¦...¦\n...\n¦<<¦<<: ¦=¦~¦null¦on¦y¦No¦0¦1¦8¦0x¦0b¦0o¦.¦_¦e¦+¦.inf¦2026-01-01¦é¦😀¦\u{85}¦\
    \u{a0}¦\u{2028}¦\u{2029}¦\u{feff}¦\u{fffe}¦\u{7f}¦\0¦\u{1b}¦https://u:p@h¦kind: Secret\n¦token: ";

/// `ARGOPLAN_FUZZ_ROUNDS` makes a longer run.
fn rounds(default: u64) -> u64 {
    std::env::var("ARGOPLAN_FUZZ_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

fn random_text(random: &mut Rng) -> String {
    let pieces: Vec<&str> = PIECES.split('¦').collect();
    let length = if random.u8(..) == 0 { 700 } else { random.usize(..6) };
    (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn random_value(random: &mut Rng, depth: usize) -> Value {
    match random.usize(..if depth == 0 { 7 } else { 11 }) {
        0 => [Value::Null, true.into(), false.into()][random.usize(..3)].clone(),
        1 => (random.i64(..) >> random.u32(..64)).into(),
        2 => Value::Float((random.f64() - 0.5) * 10_f64.powi([-300, -7, 0, 3, 25, 300][random.usize(..6)])),
        3..7 => random_text(random).into(),
        7 | 8 => (0..random.usize(..4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.usize(..4)).map(|_| (random_text(random), random_value(random, depth - 1))).collect(),
    }
}

fn only(text: &str) -> Document {
    let mut documents = read("test.yaml", None, text.into());
    assert_eq!(documents.len(), 1, "{text}");
    documents.remove(0)
}

fn rule_ids(text: &str) -> Vec<&'static str> {
    read("test.yaml", None, text.into()).iter().flat_map(|document| &document.findings).map(|it| it.rule.id).collect()
}

fn highlighted(location: &Location) -> &str {
    let excerpt = location.excerpt.as_ref().unwrap();
    &excerpt.text[excerpt.highlight.clone()]
}

#[test]
fn write_then_read_is_identity() {
    for seed in 0..rounds(3000) {
        let value = Value::from_iter([("root", random_value(&mut Rng::with_seed(seed), 3))]);
        let text = write(&value);
        let document = only(&text);
        assert_eq!(document.value.as_ref(), Some(&value), "seed {seed}: {text:?}");
        assert!(document.findings.is_empty(), "seed {seed}: {text:?}");
    }
}

#[test]
fn output_is_laid_out_as_kubectl_does() {
    let long = "word ".repeat(30) + "end";
    let value = value!({"items": [{"a": 1, "on": "yes"}], "none": {}, "text": "one\ntwo\n", "long": long, "v": "1.10"});
    let expected =
        format!("items:\n- a: 1\n  \"on\": \"yes\"\nnone: {{}}\ntext: |\n  one\n  two\nlong: {long}\nv: \"1.10\"\n");
    assert_eq!(write(&value), expected);
}

#[test]
fn no_mutant_of_a_recorded_case_panics() {
    let cases = concat!(
        include_str!("../../../testdata/conformance/yaml.jsonl"),
        include_str!("../../../testdata/conformance/yaml-edges.jsonl")
    );
    let decode =
        |line| crate::base::secret::decode_base64(serde_json::from_str::<Value>(line).unwrap()["base64"].text());
    let corpus: Vec<Vec<u8>> = cases.lines().filter_map(decode).collect();
    for seed in 0..rounds(3000) {
        let mut random = Rng::with_seed(seed);
        let mut bytes = corpus[random.usize(..corpus.len())].clone();
        for _ in 0..random.usize(1..5) {
            // The end of a case is its interesting part.
            let start = bytes.len() - random.usize(..=bytes.len()).min(random.usize(..=bytes.len()));
            let end = (start + random.usize(..4)).min(bytes.len());
            match random.u8(..20) {
                0 => bytes.truncate(start),
                1 => bytes.insert(start, random.u8(..)),
                2 => bytes = random_text(&mut random).into(),
                _ => drop(bytes.splice(start..end, random_text(&mut random).into_bytes())),
            }
        }
        for document in read("test.yaml", None, bytes) {
            assert!(document.value.is_some() || !document.findings.is_empty(), "seed {seed}");
            let field = FieldPath::from("spec.source.helm.valuesObject.a");
            let inside = document.origin.locate_inside(&field, random.usize(..4)..random.usize(..9));
            let places = document.findings.iter().flat_map(|finding| finding.location.clone());
            for excerpt in places.chain([inside, document.origin.locate(&field)]).flat_map(|place| place.excerpt) {
                assert!(excerpt.text.get(excerpt.highlight).is_some(), "seed {seed}");
            }
        }
    }
}

#[test]
fn bytes_of_a_string_are_found_in_every_style() {
    for (text, line, column, spelt) in [
        ("kind: A\ne: é == needle", 2, 9, "needle"),
        ("kind: A\ne: a &&\n  needle", 3, 3, "needle"),
        ("kind: A\ne: 'it''s needle'", 2, 11, "needle"),
        ("kind: A\ne: \"\\\"\\n\\\n  \\x6eeedle\"", 3, 3, "\\x6eeedle"),
        ("kind: A\ne: >- # needle\n  a &&\n\n    b\n  needle\n", 6, 3, "needle"),
        ("kind: A\r\ne: &x !!str |\r\n  a\r\n   needle\r\n", 4, 4, "needle"),
        ("kind: A\nd: &x a needle\ne: *x", 2, 9, "needle"),
        (r#"{"kind": "A", "e": "\ud83d\ude00\/ needle"}"#, 1, 36, "needle"),
        ("kind: A\ne: !!binary bmVlZGxl", 2, 4, "!!binary bmVlZGxl"),
    ] {
        let document = only(text);
        let start = document.value.unwrap()["e"].text().find("needle").unwrap();
        let place = document.origin.locate_inside(&"e".into(), start..start + "needle".len());
        assert_eq!((place.line, place.column, highlighted(&place)), (line, column, spelt), "{text}");
    }
}

#[test]
fn a_field_is_found_or_else_its_nearest_parent() {
    let text = "---\nkind: A\nbase: &base\n  x: 1\nspec:\n  <<: *base\n  list:\n  - name: a # note\n    more: [1, 2]\n\nlast: 1\n";
    let origin = only(text).origin;
    let item = FieldPath::from("spec.list").index(0);
    let found = |field: &FieldPath| {
        let place = origin.locate(field);
        (place.line, place.column, highlighted(&place).to_owned())
    };
    assert_eq!(found(&item.key("name")), (8, 11, "a".into()));
    assert_eq!(found(&item.key("absent")), (8, 5, "name".into()));
    assert_eq!(found(&"spec.x".into()), (4, 6, "1".into()));
    assert_eq!(found(&"spec.absent.deeper".into()), (5, 1, "spec".into()));
    assert_eq!(&text[origin.value_range(&item).unwrap()], "name: a # note\n    more: [1, 2]");
    assert_eq!(origin.document_range(), 4..text.len());
}

#[test]
fn a_long_line_is_clipped_around_the_place() {
    let text = format!(r#"{{"kind": "A", "a": "{0}", "b": "here", "c": "{0}"}}"#, "é".repeat(5000));
    let place = only(&text).origin.locate(&"b".into());
    assert_eq!((place.column, highlighted(&place)), (5029, "\"here\""));
    assert!(place.excerpt.unwrap().text.len() < 300);
}

#[test]
fn what_kubectl_loses_is_reported_and_nothing_else() {
    for (text, rule) in [
        ("a: 1\na: 2", "yaml/duplicate-key"),
        ("kind: A\nspec: 1\nkind: B\nspec: 2", "yaml/missing-separator"),
        ("a: 1\n...\nb: 2", "yaml/dropped-content"),
        ("a:\n- !kube-system", "yaml/tag-as-value"),
        ("a: [!kube-system, b]", "yaml/syntax"),
        ("a: !has(a) == b", "yaml/ignored-tag"),
        ("a: 1\n<<: {a: 2}", "yaml/merge-overrides"),
        ("on: push", "yaml/changed-key"),
        ("tag: 1.10", "yaml/changed-number"),
        ("account: 012345678901", "yaml/changed-number"),
        ("commit: 1234e56", "yaml/changed-number"),
    ] {
        assert_eq!(rule_ids(text), [rule], "{text}");
    }
    let sound =
        "<<: {a: 1}\na: 2\n8080: [0644, 1.0, 0.50, 1e3, yes, \"!a, b\", a !b, c]\nb: all(x, !x.a, b)\n...\n# end";
    assert_eq!(rule_ids(sound), [""; 0]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let chain: String = (1..200).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1)).collect();
    let doubling: String = (1..60).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for text in [
        format!("a: {}", "[".repeat(100_000)),
        format!("a: {}!x, ", "[".repeat(100_000)),
        format!("{{\"a\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)),
        "- ".repeat(100_000),
        "a: 1\n".repeat(60_000),
        "---\n@\n".repeat(300_000),
        format!("a0: &a0 1\n{chain}"),
        format!("a0: &a0 1\n{doubling}"),
        format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(900)),
    ] {
        assert_eq!(rule_ids(&text), ["yaml/limit"], "{}", &text[..30]);
    }
}

#[test]
fn an_error_of_embedded_text_quotes_none_of_it() {
    assert_eq!(parse("a: 1\nb: *hunter2").unwrap_err(), "line 2, column 4: the alias has no matching anchor");
    assert_eq!(parse("# comment\n---\n- on").unwrap(), value!([true]));
}

#[test]
fn the_search_for_credentials_gives_sound_ranges_for_any_text() {
    const WORDS: &str = "password: ¦token=¦--token ¦name: API_KEY\n¦value: ¦stringData:\n  a: ¦{{ .x }}¦{{ `¦}}¦${A:-¦$x¦\
        Bearer ¦webhookUrl: ¦https://¦q7K2m9x4W1z8c5v3@¦?sig=¦/hooks/¦hooks.slack.com/services/¦ # ¦|\n  ¦\r\n¦-----BEGIN PRIVATE KEY-----";
    let pieces: Vec<&str> = PIECES.split('¦').chain(WORDS.split('¦').cycle().take(100)).collect();
    let mut random = Rng::with_seed(7);
    for _ in 0..rounds(4000) {
        let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for credential in credentials(&Value::from_iter([("values", Value::from(text.as_str()))])) {
            assert!(credential.spans.iter().all(|span| text.get(span.range.clone()).is_some()), "{text:?}");
            assert!(credential.spans.is_sorted_by(|left, right| left.range.end <= right.range.start), "{text:?}");
        }
        crate::base::secret::mask_urls(&text);
    }
}
