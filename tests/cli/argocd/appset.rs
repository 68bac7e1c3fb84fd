//! The Applications that `render --expand` generates from an ApplicationSet.

use crate::support::*;

/// The names that `render --expand` prints, with two clusters and a checkout.
fn expand(set: Value) -> Vec<String> {
    let sandbox = given(&[set, cluster_secret("eu", "prod"), cluster_secret("lab", "dev")]);
    sandbox
        .write("repo/apps/Cart_2/config.yaml", "team: {name: red}")
        .write("repo/apps/web/config.yaml", "team: {name: blue}");
    let items = sandbox.json(&format!("render --expand -f in.json --repo {REPO}=repo")).exits(0).list("items");
    let applications = items.iter().filter(|item| item["kind"] == "Application");
    applications.map(|application| application["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_generator_expands_in_both_dialects() {
    let directories = directory_generator(REPO, "apps/*");
    let files = json!({"git": {"repoURL": REPO, "revision": "HEAD", "files": [{"path": "apps/**/config.yaml"}]}});
    let production = json!({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}});
    let matrix = json!({"matrix": {"generators": [directories, production]}});
    let overrides = json!({"clusters": {"selector": {"matchLabels": {"env": "dev"}}, "values": {"size": "xl"}}});
    let children = json!([{"clusters": {"values": {"size": "s"}}}, overrides]);
    let merge = json!({"merge": {"mergeKeys": ["name"], "generators": children}});
    for (generator, name, expected) in [
        (list_generator("env", &["a", "b"]), "web-{{.env}}", "web-a web-b"),
        (json!({"clusters": {}}), "{{.name}}", "eu lab in-cluster"),
        (production, "{{.name}}-{{.metadata.labels.env}}", "eu-prod"),
        (directories, "{{.path.basenameNormalized}}", "cart-2 web"),
        (files, "{{.team.name}}-{{.path.filenameNormalized}}", "red-config.yaml blue-config.yaml"),
        (matrix, "{{.path.basenameNormalized}}-{{.name}}", "cart-2-eu web-eu"),
        (merge, "{{.name}}-{{.values.size}}", "eu-s lab-xl in-cluster-s"),
    ] {
        assert_eq!(expand(shop_set(name, generator.clone()).strict_go_template()).join(" "), expected);
        assert_eq!(expand(shop_set(&name.replace("{{.", "{{"), generator)).join(" "), expected);
    }
}

#[test]
fn go_templates_have_sprig() {
    let name = r#"{{ .env | trimPrefix "x-" | lower | replace "_" "-" | trunc 6 }}-{{ dig "size" "m" . }}"#;
    assert_eq!(expand(shop_set(name, list_generator("env", &["x-EU_West"])).strict_go_template()), ["eu-wes-m"]);
}

#[test]
fn render_expands_only_when_asked_and_never_prints_a_part() {
    let sandbox = given(&[shop_set("web-{{env}}", list_generator("env", &["a"]))]);
    assert_eq!(sandbox.json("render -f in.json").list("items").len(), 1);
    let generated = sandbox.json("render --expand -f in.json").list("items").remove(1);
    assert_eq!(generated["spec"], shop_app("web")["spec"]);
    assert_eq!(generated["metadata"]["finalizers"], json!([CASCADE]));
    let broken = given(&[shop_set("{{ .absent }}", list_generator("env", &["a"])).strict_go_template()])
        .run("render --expand -f in.json");
    assert_eq!(broken.exits(2).says("absent").stdout, "");
}
