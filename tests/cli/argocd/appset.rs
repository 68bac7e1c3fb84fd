//! What ApplicationSets generate, and the checks of it.

use crate::support::projects::*;

fn go(set: Value) -> Value {
    set.with("spec goTemplate", true).with("spec goTemplateOptions", json!(["missingkey=error"]))
}

/// The names that `render --expand` prints, with two clusters and a checkout.
fn expand(set: Value) -> Vec<String> {
    let sandbox = given(&[set, cluster("eu", "prod"), cluster("lab", "dev")]);
    sandbox
        .write("repo/apps/Cart_2/config.yaml", "team: {name: red}")
        .write("repo/apps/web/config.yaml", "team: {name: blue}");
    let items = sandbox.json(&format!("render --expand -f in.json --repo {REPO}=repo")).exits(0).list("items");
    let applications = items.iter().filter(|item| item["kind"] == "Application");
    applications.map(|application| application["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_generator_expands_in_both_dialects() {
    let directories = json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "apps/*"}]}});
    let files = json!({"git": {"repoURL": REPO, "revision": "HEAD", "files": [{"path": "apps/**/config.yaml"}]}});
    let production = json!({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}});
    let matrix = json!({"matrix": {"generators": [directories, production]}});
    let overrides = json!({"list": {"elements": [{"name": "lab", "values": {"size": "xl"}}]}});
    let children = json!([{"clusters": {"values": {"size": "s"}}}, overrides]);
    let merge = json!({"merge": {"mergeKeys": ["name"], "generators": children}});
    for (generator, name, expected) in [
        (list("env", &["a", "b"]), "web-{{.env}}", "web-a web-b"),
        (json!({"clusters": {}}), "{{.name}}", "eu lab in-cluster"),
        (production, "{{.name}}-{{.metadata.labels.env}}", "eu-prod"),
        (directories, "{{.path.basenameNormalized}}", "cart-2 web"),
        (files, "{{.team.name}}-{{.path.filenameNormalized}}", "red-config.yaml blue-config.yaml"),
        (matrix, "{{.path.basenameNormalized}}-{{.name}}", "cart-2-eu web-eu"),
        (merge, "{{.name}}-{{.values.size}}", "eu-s lab-xl in-cluster-s"),
    ] {
        assert_eq!(expand(go(set(name, generator.clone()))).join(" "), expected);
        assert_eq!(expand(set(&name.replace("{{.", "{{"), generator)).join(" "), expected);
    }
}

#[test]
fn go_templates_have_sprig() {
    let name = r#"{{ .env | trimPrefix "x-" | lower | replace "_" "-" | trunc 6 }}-{{ dig "size" "m" . }}"#;
    assert_eq!(expand(go(set(name, list("env", &["x-EU_West"])))), ["eu-wes-m"]);
}

#[test]
fn render_expands_only_when_asked_and_never_prints_a_part() {
    let sandbox = given(&[set("web-{{env}}", list("env", &["a"]))]);
    assert_eq!(sandbox.json("render -f in.json").list("items").len(), 1);
    let generated = sandbox.json("render --expand -f in.json").list("items").remove(1);
    assert_eq!(generated["spec"], app("web")["spec"]);
    assert_eq!(generated["metadata"]["finalizers"], json!(["resources-finalizer.argocd.argoproj.io"]));
    let broken = given(&[go(set("{{ .absent }}", list("env", &["a"])))]).run("render --expand -f in.json");
    assert_eq!(broken.exits(2).says("absent").stdout, "");
}

#[test]
fn generated_applications_meet_the_schema_the_policies_and_the_gates() {
    let rule = json!({"apiGroups": ["argoproj.io"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["applications"]});
    let policy = object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "no-test")
        .with("spec matchConstraints resourceRules", json!([rule]))
        .with("spec validations", json!([{"expression": "object.metadata.name != 'test'"}]));
    let binding = object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "no-test")
        .with("spec", json!({"policyName": "no-test", "validationActions": ["Deny"]}));
    let by_namespace =
        set("a-{{ns}}", list("ns", &["shop", "bank"])).with("spec template spec destination namespace", "{{ns}}");
    for (set, rule, name) in [
        (set("{{env}}", list("env", &["ok", "Not_Valid"])), "appset/invalid-application", "Not_Valid"),
        (set("{{env}}", list("env", &["ok", "test"])), "admission/denied", "test"),
        (by_namespace, "project/destination", "a-bank"),
    ] {
        let run = validate(&[project(), policy.clone(), binding.clone(), set]);
        assert_eq!(found(&run, "error"), [format!("{rule} shops")]);
        let finding = run.findings(rule).remove(0);
        assert!(finding["file"] == "in.json" && finding["message"].as_str().unwrap().contains(name), "{finding}");
    }
}

#[test]
fn unresolved_tags_and_repeated_names_are_errors() {
    let two = || list("cluster", &["a", "b"]);
    let run = validate(&[project(), set("web-{{clsuter}}", two())]).says("did you mean `{{cluster}}`?");
    assert_eq!(found(&run, "error"), ["appset/unresolved shops"]);
    let path = set("{{cluster}}", two()).with("spec template spec source path", "{{ .cluster }}");
    validate(&[project(), path]).exits(1).says("first met in Application a").says("goTemplate: true");

    let rival = set("{{cluster}}", two()).with("metadata name", "others");
    for objects in
        [vec![set("web", two())], vec![set("{{cluster}}", two()), app("a")], vec![set("{{cluster}}", two()), rival]]
    {
        let mut errors = validate(&[objects, vec![project()]].concat()).rules("error");
        errors.dedup();
        assert_eq!(errors, ["appset/duplicate-name"]);
    }
}

#[test]
fn what_cannot_be_expanded_is_undetermined_and_its_fixed_fields_are_checked() {
    let requests = json!({"pullRequest": {"github": {"owner": "acme", "repo": "web"}}});
    let directories = json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "*"}]}});
    for (set, reason) in [
        (set("pr-{{number}}", requests), "pullRequest"),
        (set("{{path}}", directories), "--repo"),
        (set("{{name}}", json!({"clusters": {"selector": {"matchLabels": {"a": "b"}}}})), "clusters"),
        (go(set("{{ .env | randAlpha }}", list("env", &["a"]))), "`randAlpha`"),
    ] {
        let tagged = set
            .clone()
            .with("spec template spec destination namespace", set["spec"]["template"]["metadata"]["name"].clone());
        assert!(
            validate(&[project(), tagged]).exits(0).findings("appset/undetermined")[0].to_string().contains(reason)
        );
        let run = validate(&[project(), set.with("spec template spec source repoURL", CHARTS)]);
        assert_eq!(found(&run, "error"), ["project/source shops"]);
    }
}

#[test]
fn a_runaway_is_refused_and_the_other_sets_are_still_checked() {
    let numbers: Vec<String> = (0..150).map(|number| number.to_string()).collect();
    let numbers: Vec<&str> = numbers.iter().map(String::as_str).collect();
    let matrix = json!({"matrix": {"generators": [list("a", &numbers), list("b", &numbers)]}});
    let long = "x".repeat(2_000);
    let other = set("{{env}}", list("env", &["a"]))
        .with("metadata name", "other")
        .with("spec template spec source repoURL", CHARTS);
    for (runaway, limit) in [
        (set("{{a}}-{{b}}", matrix), "more than 20000 Applications"),
        (go(set("{{ range 999999999 }}{{ end }}", list("a", &["a"]))), "32 MiB of work"),
        (go(set("{{ repeat 999999999 .a }}", list("a", &["a"]))), "1 MiB of text"),
        (set(&"{{a}}".repeat(1_000), list("a", &[&long])), "1 MiB of text"),
    ] {
        let run = validate(&[project(), runaway.with("metadata name", "first"), other.clone()]).says(limit);
        assert_eq!(found(&run, "error"), ["appset/too-large first", "project/source other"]);
    }
}

#[test]
fn what_stops_the_controller_is_an_error() {
    let errors = |set: Value| found(&validate(&[project(), cluster("eu", "prod"), set]), "error");
    let go = |name: &str, generator| set(name, generator).with("spec goTemplate", true);
    let lower_case = json!({"matchExpressions": [{"key": "env", "operator": "in", "values": ["prod"]}]});
    for invalid in [
        set("{{name}}", json!({"clusters": {"selector": lower_case}})),
        go("{{ get .metadata.labels \"env\" }}", json!({"clusters": {}})),
        go("{{ dig \"metadata\" \"labels\" \"env\" \"x\" . }}", json!({"clusters": {}})),
        go("{{path.basename}}", json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "*"}]}})),
    ] {
        assert_eq!(errors(invalid.clone()), ["appset/invalid shops"], "{invalid}");
    }
}

#[test]
fn a_generator_that_gives_nothing_is_noted() {
    let staging = set("{{name}}", json!({"clusters": {"selector": {"matchLabels": {"env": "stagign"}}}}));
    let twin = staging.clone().with("metadata name", "twin");
    let run = validate(&[project(), cluster("eu", "prod"), staging, twin]).exits(0).says("in 2 ApplicationSets");
    assert_eq!(found(&run, "note"), ["appset/empty shops"]);
}
