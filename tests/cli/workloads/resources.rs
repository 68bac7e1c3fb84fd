//! The diff of the resources that Applications deploy.

use super::pull_request::*;
use crate::support::*;

#[test]
fn the_same_change_in_many_applications_is_shown_once() {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..40).map(|number| format!("shop-{number:02}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    sandbox.put("set.yaml", set_of("shops", list_generator("name", &names), &child("{{name}}", "web")));
    sandbox.put("web/web.yaml", deployment("web", "web:v1")).branch().put("web/web.yaml", deployment("web", "web:v2"));
    assert_eq!(workloads(&sandbox.diff("").exits(1)).len(), 40);
    for format in ["text", "markdown"] {
        let run = sandbox.run(&format!("diff --base main -o {format}")).says("the same change in 39 more");
        assert_eq!(run.stdout.matches("image: web:v2").count(), 1);
        assert!(run.stdout.lines().count() < 40, "{}", run.stdout);
    }
}

#[test]
fn secrets_are_masked_wherever_they_appear_and_their_change_still_shows() {
    let sandbox = shop();
    let write = |password: &str| {
        sandbox.put("web/secret.yaml", secret("login", "stringData", json!({"password": password})));
        sandbox.put("web/settings.yaml", config_map("settings", json!({"motd": format!("it is {password} today")})));
    };
    write("old-Xk29fjq8Lm3p");
    sandbox.branch();
    write("new-Qz7wTr5nBv1c");
    let expected = ["update web: update ConfigMap web/settings, update Secret web/login"];
    assert_eq!(workloads(&sandbox.diff("").exits(1)), expected);
    sandbox.run("diff --base main").says("the hidden value of data.password changes").says("data.motd changes");
    let commands = FORMATS.map(|format| format!("diff --base main -o {format}"));
    for command in commands.iter().map(String::as_str).chain(["render --workloads", "render --workloads -o json"]) {
        sandbox.run(command).never_says("Xk29fjq8").never_says("Qz7wTr5n").never_says("bmV3LVF6");
    }
}

#[test]
fn another_spelling_of_the_same_resource_is_no_change() {
    let sandbox = shop();
    sandbox.put("web/secret.yaml", secret("login", "stringData", json!({"password": "x"}))).branch();
    sandbox.shell("rm web/secret.yaml").put("web/other.yaml", secret("login", "data", json!({"password": "eA=="})));
    let metadata = json!({"namespace": "web", "name": "web", "labels": null, "annotations": {}});
    sandbox.put("web/deployment.yaml", deployment("web", "registry.example.com/web:v1").with("metadata", metadata));
    sandbox.diff("").exits(0);
}

#[test]
fn a_new_destination_moves_the_resources() {
    let sandbox = shop();
    sandbox.put("web/role.yaml", role("reader", &[])).branch();
    sandbox.put("apps/web.yaml", child("web", "web").with("spec destination namespace", "shop"));
    assert_eq!(
        workloads(&sandbox.diff("").exits(1))[1],
        "update web: delete Deployment web/web, create Deployment shop/web"
    );
    sandbox.put("apps/web.yaml", child("web", "web").with("spec destination server", "https://eu.example.com"));
    let run = sandbox.diff("").exits(1).says("stays there");
    assert_eq!(workloads(&run)[1], "update web: create Deployment web/web, create ClusterRole /reader");
}

#[test]
fn a_large_change_fits_into_a_comment_with_its_deletes_on_top() {
    let sandbox = shop();
    sandbox.branch().shell("rm apps/db.yaml");
    for number in 0..300 {
        let text = format!("```\n@everyone <script>{number}\n").repeat(30);
        sandbox.put(&format!("web/{number}.yaml"), config_map(&format!("<b>{number}"), json!({"text": text})));
    }
    let page = sandbox
        .run("diff --base main -o markdown")
        .exits(2)
        .says("Cut to fit")
        .never_says("<code>ConfigMap web/<b>")
        .stdout;
    let position = |text: &str| page.find(text).unwrap_or_else(|| panic!("no {text}"));
    assert!(page.len() <= 65_536 && position("Applications deleted") < position("prune/cascade"));
    assert!(position("<b>delete</b>") < position("<b>create</b>"));
}

#[test]
fn render_prints_what_each_application_deploys() {
    let sandbox = shop();
    sandbox
        .branch()
        .run("render --workloads")
        .exits(0)
        .says("---\n# deployed by Application argocd/web\n")
        .says("Rendered 3 of 3");
    let run = sandbox.json("render --workloads").exits(0);
    let web = run.list("workloads").into_iter().find(|one| one["application"]["name"] == "web").unwrap();
    assert_eq!(
        (&web["complete"], &web["items"]),
        (&json!(true), &json!([deployment("web", "registry.example.com/web:v1")]))
    );
    assert_eq!(run.item_names(), ["root"]);
}

#[test]
fn a_config_map_that_kustomize_renames_reads_as_an_update() {
    let sandbox = shop();
    let settings = |hash: &str, level: &str| config_map(&format!("settings-{hash}"), json!({"level": level}));
    sandbox.put("web/settings.yaml", settings("6ct58987ht", "info")).branch();
    sandbox.put("web/settings.yaml", settings("g2hdhfc6tk", "debug"));
    let expected = "update web: delete ConfigMap web/settings-6ct58987ht, create ConfigMap web/settings-g2hdhfc6tk";
    assert_eq!(workloads(&sandbox.diff("").exits(1)), [expected]);
    let run = sandbox.run("diff --base main").says("web: 1 resource changed").says("-  level: info\n+  level: debug");
    run.never_says("Resources deleted").never_says("=== delete");
}

#[test]
fn a_secret_is_masked_as_a_word_as_a_line_of_a_file_and_in_the_spec_of_its_application() {
    let values = ["correcthorsebatterystaple", "Hu7!x9", "Zq81Tk4Bxx72Pq", "Lk93Rw5Cx7Qp2Zr8"];
    let entries = json!({"password": values[0], "pin": values[1], "file": format!("user admin\n{}\n", values[2]), "license": values[3]});
    for place in ["apps/web.yaml", "web.yaml"] {
        let sandbox = shop();
        sandbox
            .shell("rm apps/web.yaml")
            .branch()
            .put("web/secret.yaml", secret("login", "stringData", entries.clone()));
        sandbox.put("web/cm.yaml", config_map("arguments", json!({"line": values.join(" "), "user": "admin"})));
        sandbox.put(place, child("web", "web").with("spec info", json!([{"name": "license", "value": values[3]}])));
        for command in ["diff --base main", "diff --base main -o json", "render --workloads"] {
            values.iter().fold(sandbox.run(command).says("admin"), |run, value| run.never_says(value));
        }
    }
}
