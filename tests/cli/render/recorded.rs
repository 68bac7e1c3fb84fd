//! Every case of `testdata/conformance/renders*.jsonl`, against what a real Argo CD rendered.

use std::fs;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::server::Server;
use crate::support::{Sandbox, recorded, repository};

#[test]
#[ignore = "needs helm and kustomize"]
fn each_recorded_source_renders_as_in_argo_cd() {
    let names = fs::read_dir(repository("testdata/conformance")).unwrap();
    let names = names.map(|file| file.unwrap().file_name().into_string().unwrap());
    let files = names.filter(|name| name.starts_with("renders") && name.ends_with(".jsonl"));
    let cases: Vec<Value> = files.flat_map(|name| recorded(&format!("conformance/{name}"))).collect();
    let differ = |case: &Value| disagreement(case).map(|how| format!("{}: {how}", case["name"]));
    let wrong: Vec<String> = cases.par_iter().filter_map(differ).collect();
    assert!(cases.len() > 100 && wrong.is_empty(), "of {} cases:\n{}", cases.len(), wrong.join("\n"));
}

fn disagreement(case: &Value) -> Option<String> {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    let case: Value = serde_json::from_str(&case.to_string().replace("http://CHARTS", &server.url)).unwrap();
    let mut line = "render --workloads --fetch --target kube".to_owned();
    for (index, (url, files)) in entries(&case["repos"]).enumerate() {
        fs::create_dir(sandbox.path(&format!("repo-{index}"))).unwrap();
        for (path, text) in entries(files) {
            sandbox.write(&format!("repo-{index}/{path}"), text.as_str().unwrap());
        }
        for (path, target) in entries(&case["symlinks"][url]) {
            let link = sandbox.path(&format!("repo-{index}/{path}"));
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(target.as_str().unwrap(), link).unwrap();
        }
        sandbox.shell(&format!("cd repo-{index}; git init -q -b main; git add -Af; git commit -qm case --allow-empty"));
        line += &format!(" --repo {url}=repo-{index}");
    }
    for (url, charts) in entries(&case["charts"]) {
        server.charts(&url[server.url.len()..], charts.as_array().unwrap());
    }
    let objects = case["objects"].as_array().into_iter().flatten();
    let run = sandbox.on(&line, &objects.chain([&case["application"]]).cloned().collect::<Vec<_>>());
    let agrees = match case["expect"]["manifests"].as_array() {
        None => {
            let families = ["render/", "application/", "schema/"];
            run.rules("error").iter().any(|rule| families.iter().any(|family| rule.starts_with(family)))
        }
        Some(expected) => run.list("workloads").iter().any(|workload| {
            workload["application"]["name"] == case["application"]["metadata"]["name"]
                && workload["complete"] == true
                && comparable(workload["items"].as_array().unwrap()) == comparable(expected)
        }),
    };
    (!agrees).then(|| format!("expected {}, got {}", case["expect"], run.json()))
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// In any order. Empty labels and annotations count as absent, because the recorder removed tracking marks.
fn comparable(manifests: &[Value]) -> Vec<String> {
    let text = |manifest: &Value| {
        let mut manifest = with_one_kind_of_number(manifest);
        if let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata
                .retain(|key, value| !["labels", "annotations"].contains(&key.as_str()) || entries(value).count() > 0);
        }
        manifest.sort_all_objects();
        manifest.to_string()
    };
    let mut texts: Vec<String> = manifests.iter().map(text).collect();
    texts.sort();
    texts
}

fn with_one_kind_of_number(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(with_one_kind_of_number).collect(),
        Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), with_one_kind_of_number(item))).collect(),
        other => other.clone(),
    }
}
