//! A finding about a built object points at the file that it was written in.

use super::*;

fn application(name: &str, rest: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\nspec:\n  project: default\n  \
         destination: {{server: 'https://kubernetes.default.svc', namespace: web}}\n  \
         source: {{repoURL: 'https://git.example.com/other.git', path: web}}\n{rest}"
    )
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_field_is_found_in_its_base_or_in_the_patch_that_sets_it() {
    let kustomization = "namePrefix: prod-\nnamespace: argocd\nresources: [../base]\npatches:\n- path: patch.yaml\n\
        - {path: json.yaml, target: {name: c}}";
    let wrong = "  revisionHistoryLimit: many\n";
    let base = [application("ab", ""), application("a", wrong), application("b", ""), application("c", "")];
    let patch = format!("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: b}}\nspec:\n{wrong}");
    let sandbox = with_files(&[
        (KUSTOMIZATION, kustomization),
        ("base/kustomization.yaml", "nameSuffix: -eu\nresources: [all.yaml]"),
        ("base/all.yaml", &base.join("---\n")),
        ("app/patch.yaml", &patch),
        ("app/json.yaml", "- op: add\n  path: /spec/revisionHistoryLimit\n  value: many"),
    ]);
    sandbox.write_json("in.json", &[app("root").with("spec source", json!({"repoURL": URL, "path": "app"}))]);
    for input in ["-k repo/app".to_owned(), format!("-f in.json --repo {URL}=repo")] {
        let mut errors = sandbox.json(&format!("validate --target kube {input}")).list("diagnostics");
        errors.retain(|finding| finding["message"].as_str().unwrap().contains("revisionHistoryLimit"));
        let mut places: Vec<String> = errors.iter().map(place).collect();
        places.sort();
        assert_eq!(places, ["repo/app/json.yaml:3", "repo/app/patch.yaml:5", "repo/base/all.yaml:18"], "{input}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_generated_object_is_found_in_its_kustomization_whose_literals_stay_hidden() {
    let kustomization = "namespace: argocd\nsecretGenerator:\n- {name: Not_Valid, literals: [a=hunter2]}";
    let sandbox = with_files(&[(KUSTOMIZATION, kustomization)]);
    sandbox.run("validate --target kube -k repo/app").says("repo/app/kustomization.yaml:3").never_says("hunter2");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_failure_names_the_file_and_the_line() {
    let sandbox = with_files(&[
        (KUSTOMIZATION, "resources: [../base]"),
        ("base/kustomization.yaml", "resources:\n- map.yaml\n- gone.yaml"),
        ("base/map.yaml", &format!("{}---\n{}data: a: b\n", map("a"), map("b"))),
    ]);
    assert_eq!(place(&failure(&render(&sandbox, ""))), "repo/base/kustomization.yaml:3");
    sandbox.write("repo/base/gone.yaml", map("c"));
    assert_eq!(place(&failure(&render(&sandbox, ""))), "repo/base/map.yaml:10");
}
