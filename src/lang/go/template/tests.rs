//! The limits, and what is undetermined. Results are held against the controller in `argocd/appset/go_template`.

use super::*;
use crate::base::value::{Value, value};

fn render_with(text: &str, data: &GoValue) -> Result<String, RenderError> {
    let dialect = Dialect { name: "text", functions: &[], advice: |_| None };
    Engine::new(dialect, "", &Budget::default()).render(text, data, false)
}

fn render(text: &str) -> Result<String, RenderError> {
    render_with(text, &GoValue::from_json(&value!({"map": {"b": 2, "a": 1}})))
}

#[test]
fn runaway_templates_are_stopped() {
    let nested = format!("{{{{ {}1{} }}}}", "(".repeat(50_000), ")".repeat(50_000));
    let deepest = format!(
        "{{{{ define `a` }}}}{{{{ {}1{} }}}}{{{{ template `a` }}}}{{{{ end }}}}{{{{ template `a` }}}}",
        "(not ".repeat(98),
        ")".repeat(98)
    );
    for text in [
        "{{ range 1000000000 }}{{ end }}",
        "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}",
        "{{ $s := \"x\" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l }}",
        "{{ $l := list }}{{ range 9999 }}{{ $l = list $l }}{{ end }}{{ toJson $l }}",
        "{{ repeat 9223372036854775807 \"xx\" }}",
        "{{ indent 999999999999 \"x\" }}",
        "{{ until -9223372036854775807 }}",
        "{{ $s := repeat 99999 \"x\" }}{{ replace \"x\" $s $s }}",
        "{{ $s := repeat 99999 \"x\" }}{{ regexReplaceAll \"x\" $s $s }}",
        "{{ $s := repeat 999999 \"x\" }}{{ $t := print $s }}{{ range 99999 }}{{ if eq $s $t }}{{ end }}{{ end }}",
        "{{ range $n := 99999 }}{{ regexMatch (print \"a\" $n) \"\" }}{{ end }}",
        "{{ regexFindAll \".*[^A]|A\" (repeat 99999 \"A\") -1 }}",
        "{{ printf (repeat 99999 \"%65000[1]d\") 1 }}",
        "{{ printf `%9999999d` 1 }}",
        "{{ seq 9223372036854775806 }}",
        "{{ untilStep -9223372036854775808 9223372036854775807 1 }}",
        "{{ wrapWith 1 (repeat 99999 `x`) (repeat 99999 `x`) }}",
        "{{ $l := until 99999 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}",
        "{{ range $n := 99 }}{{ derivePassword 1 `pin` (print $n) `u` `s` }}{{ end }}",
        "{{ define `a` }}{{ template `a` }}{{ template `a` }}{{ end }}{{ template `a` }}",
        "{{ define `a` }}{{ range 1 }}{{ with 1 }}{{ template `a` }}{{ end }}{{ end }}{{ end }}{{ template `a` }}",
        "{{ set . `self` . }}",
        "{{ set . `self` . | deepCopy | len }}",
        "{{ $a := dict }}{{ $b := dict }}{{ merge (set $a `k` $a) (set $b `k` $b) | len }}",
        &nested,
        &deepest,
        &"{{ if 1 }}".repeat(50_000),
        &"{{ $a := 1 }}".repeat(50_000),
    ] {
        assert!(matches!(render(text), Err(RenderError::TooLarge)), "{text:.200}");
    }
}

#[test]
fn long_templates_and_deep_values_do_not_overflow_the_stack() {
    let chain = format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(20_000));
    assert_eq!(render(&chain).unwrap(), "last");
    assert_eq!(
        render("{{ $v := 0 }}{{ range 20000 }}{{ $v = list (dict `k` $v) }}{{ end }}{{ len $v }}").unwrap(),
        "1"
    );
}

#[test]
fn a_change_to_the_data_outlasts_the_template_even_if_it_makes_a_cycle() {
    let data = GoValue::from_json(&value!({"name": "web"}));
    assert_eq!(render_with("{{ $_ := set . `root` . }}", &data).unwrap(), "");
    assert_eq!(render_with("{{ .root.root.name }}", &data).unwrap(), "web");
    assert_eq!((data.to_json(), data.display()), (Value::Null, "".into()));
}

#[test]
fn only_what_is_evaluated_can_be_undetermined() {
    for (text, expected) in [
        ("{{ if false }}{{ now }}{{ end }}{{ or `a` uuidv4 }}", "a"),
        ("{{ keys .map | sortAlpha }} {{ keys .map | len }} {{ values .map | uniq | has 2.0 }}", "[a b] 2 true"),
        ("{{ toDate `2006-01-02` `2024-02-29` | date `Jan 2` }}", "Feb 29"),
    ] {
        assert_eq!(render(text).unwrap(), expected);
    }
    for text in [
        "{{ keys .map | first }}",
        "{{ list (values .map) }}",
        "{{ range keys .map }}{{ . }}{{ end }}",
        "{{ date `15` 0 }}",
    ] {
        assert!(matches!(render(text), Err(RenderError::Undetermined { .. })), "{text}");
    }
}

#[test]
fn an_error_in_a_text_of_several_lines_names_the_line() {
    for text in ["a\n{{ 1 }}\n{{ upper 1 }}\n", "a\n{{ 1 }}\n{{ $b }}\nc"] {
        assert!(format!("{:?}", render(text)).contains("(line 3 of the template)"), "{text}");
    }
}

#[test]
fn a_failure_says_how_to_mend_the_template() {
    let data = GoValue::map([("values", GoValue::string_map(&value!({"a": "b"}))), ("count", GoValue::Float(3.0))]);
    for (text, advice) in [
        ("{{ values.a }}", "write `.values`"),
        ("{{ hasKey .values `a` }}", "with `index`"),
        ("{{ .values.a-b }}", "with `index MAP"),
        ("{{ eq .count 3 }}", "convert it with `int`"),
        ("{{ trunc .count `web` }}", "convert it with `int`"),
        ("{{ upper .count }}", "convert it with `toString`"),
        ("{{ (semver `1.2.3`).major }}", "did you mean `Major`?"),
    ] {
        let error = format!("{:?}", render_with(text, &data).unwrap_err());
        assert!(error.contains(advice), "{text}: {error}");
    }
}
