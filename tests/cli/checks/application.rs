//! Applications that Argo CD would call invalid.

use crate::support::*;

#[test]
fn what_argo_cd_cannot_place_or_find_is_invalid() {
    let nowhere =
        shop_app("root").with("spec project", "default").with("spec destination", json!({"server": IN_CLUSTER}));
    Sandbox::new()
        .write_json("out.json", &[object("v1", "ConfigMap", "flags")])
        .on("validate --target kube --rendered root=out.json", &[nowhere])
        .exits(1)
        .says("Namespace for flags ConfigMap is missing");
    let sources = |file| {
        let chart = json!({"repoURL": REPO, "path": "chart", "helm": {"valueFiles": [file]}});
        shop_app("web")
            .with("spec source", Value::Null)
            .with("spec sources", json!([chart, {"repoURL": REPO, "ref": "vals"}]))
    };
    validate_kube(&[shop_project(), sources("$vals/v.yaml")]).exits(0);
    validate_kube(&[shop_project(), sources("$values/v.yaml")]).exits(1).says("not one of the available sources");
}
