use super::*;
use crate::base::value::Value;

/// Model-written templates with the output of Go 1.26.3 and Sprig 3.2.3, after a line of parameters. `null` is an error.
const RECORDED: &str = include_str!("../../../../testdata/conformance/templates.jsonl");

/// The parameters, and the cases.
pub fn recorded() -> (Value, Vec<Value>) {
    let mut lines = RECORDED.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (lines.next().unwrap()["parameters"].clone(), lines.collect())
}

fn render(text: &str, data: &Value) -> Result<String, RenderError> {
    let dialect = Dialect { function: |_| None };
    Engine::new(dialect, "", &Budget::default()).render(text, &GoValue::from_json(data), false)
}

#[test]
fn go_templates_render_as_in_go() {
    let (params, cases) = recorded();
    let disagrees = |case: &Value| {
        let rendered = render(case["template"].text(), &params);
        let agrees = match &rendered {
            Ok(text) => case["output"].as_str() == Some(text),
            Err(error) => case["output"].is_null() && matches!(error, RenderError::Invalid(_) | RenderError::Failed(_)),
        };
        (!agrees).then(|| format!("{}: {rendered:?}", case.to_json()))
    };
    let disagreements: Vec<String> = cases.iter().filter_map(disagrees).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn functions_give_their_documented_results() {
    for (text, expected) in [
        ("{{ kebabcase \"myHTTPServer_pool\" }} {{ snakecase \"FirstName\" }}", "my-http-server-pool first_name"),
        ("{{ regexQuoteMeta \"a.b-c\" }} {{ regexFind `[\\w.]+` \"é.a1é\" }}", "a\\.b-c .a1"),
        ("{{ int \"-0x10\" }} {{ int \"010\" }} {{ int \"0\" }} {{ int \"x\" }}", "-16 8 0 0"),
    ] {
        assert_eq!(render(text, &Value::Null).unwrap(), expected);
    }
}

#[test]
fn regular_expressions_have_the_syntax_of_go() {
    for (text, expected) in [
        // To the `regex` crate, `&&` in a class is an intersection.
        (r#"{{ regexMatch "^[a&&b]$" "a" }}"#, "true"),
        (r#"{{ regexFind `\Qa.\E{` "ab{ a.{" }}"#, "a.{"),
        (r#"{{ regexReplaceAll "(?P<team>[a-z]+)-(?:x)((.)|y)*" "shop-x12" "$3 $2 ${team} $1" }}"#, "2 2 shop shop"),
    ] {
        assert_eq!(render(text, &Value::Null).unwrap(), expected);
    }
}

#[test]
fn runaway_templates_are_stopped() {
    for text in [
        "{{ range 1000000000 }}{{ end }}",
        "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}",
        "{{ $s := \"x\" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l }}",
        "{{ $l := list }}{{ range 9999 }}{{ $l = list $l }}{{ end }}",
        "{{ repeat 9223372036854775807 \"xx\" }}",
        "{{ indent 999999999999 \"x\" }}",
        "{{ until -9223372036854775807 }}",
        "{{ $s := repeat 99999 \"x\" }}{{ replace \"x\" $s $s }}",
        "{{ $s := repeat 99999 \"x\" }}{{ regexReplaceAll \"x\" $s $s }}",
        "{{ $s := repeat 999999 \"x\" }}{{ $t := print $s }}{{ range 99999 }}{{ if eq $s $t }}{{ end }}{{ end }}",
        "{{ range $n := 99999 }}{{ regexMatch (print \"a\" $n) \"\" }}{{ end }}",
        "{{ regexFindAll \".*[^A]|A\" (repeat 99999 \"A\") -1 }}",
        "{{ printf (repeat 99999 \"%65000[1]d\") 1 }}",
    ] {
        assert!(matches!(render(text, &Value::empty_map()), Err(RenderError::TooLarge)), "{text}");
    }
    for unbalanced in ["{{ if 1 }}a", "a{{ end }}b", "a{{ else }}b", "{{ range 2 }}{{ with 1 }}{{ end }}"] {
        assert!(matches!(render(unbalanced, &Value::Null), Err(RenderError::Invalid(_))), "{unbalanced}");
    }
    let chain = format!("{{{{ if 0 }}}}{}{{{{ end }}}}", "{{ else if 0 }}".repeat(20_000));
    assert!(matches!(render(&chain, &Value::Null), Err(RenderError::Unsupported(_))));
    let recursive = "{{ define \"a\" }}{{ template \"a\" }}{{ template \"a\" }}{{ end }}{{ template \"a\" }}";
    assert!(matches!(render(recursive, &Value::Null), Err(RenderError::Unsupported(_))));
}
