//! `examples/allowlist`.

use crate::support::*;

const SOURCES: &str = "--repo https://git.example.com/observability/charts.git=charts \
                       --repo https://git.example.com/acme/platform.git=repo --known-namespace monitoring,shop-*";

fn example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("examples/allowlist/."));
    sandbox
}

#[test]
#[ignore = "needs helm and kustomize"]
fn one_validate_finds_every_refusal_and_its_patches_fix_them() {
    let sandbox = example();
    let run = sandbox.json(&format!("validate -f argocd {SOURCES}")).exits(1);
    let mut errors = run.found("error");
    errors.dedup();
    let first =
        ["project/source metrics", "project/source logs", "project/blocked alerts", "project/blocked storefront"];
    assert_eq!(errors, [&first[..], &["project/resource metrics", "project/resource-namespace metrics"]].concat());
    assert_eq!(run.rules("warning"), ["project/no-effect", "wave/not-awaited"]);

    let read = |file| sandbox.json(&format!("render -f {file}")).list("items").remove(0);
    let mut project = patched_project(read("argocd/project.yaml"), &run);
    sandbox.write_json("patched.json", std::slice::from_ref(&project));
    sandbox.run(&format!("validate -f patched.json -f argocd/applications.yaml {SOURCES}")).exits(0);
    project["spec"].as_object_mut().unwrap().remove("namespaceResourceBlacklist");
    assert_eq!(read("fixed/project.yaml"), project);
}

#[test]
fn status_finds_the_same_cause_afterwards() {
    let run = example().json("status -f live.yaml").exits(1);
    let first =
        ["project/source metrics", "project/source logs", "sync/missing-kind alerts", "sync/missing-kind storefront"];
    assert_eq!(run.found("error"), [&first[..], &["sync/gave-up alerts", "sync/gave-up storefront"]].concat());
}
