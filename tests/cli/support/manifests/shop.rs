//! The restrictive AppProject `shop`, and Applications that belong to it.

use super::*;

pub const REPO: &str = "https://git.example.com/acme/deploy.git";
pub const CHARTS: &str = "https://charts.example.com";

/// Permits [`REPO`], and the namespace `shop` of any cluster.
pub fn shop_project() -> Value {
    project("shop")
        .with("spec sourceRepos", json!([REPO]))
        .with("spec destinations", json!([{"server": "*", "namespace": "shop"}]))
}

/// An Application that the project permits. Its directory has its name.
pub fn shop_app(name: &str) -> Value {
    app(name).with("spec project", "shop").with("spec source", json!({"repoURL": REPO, "path": name}))
}

/// An Application from [`CHARTS`], which the project refuses.
pub fn shop_chart(name: &str) -> Value {
    shop_app(name).with("spec source", json!({"repoURL": CHARTS, "chart": name, "targetRevision": "1.0.0"}))
}

/// The ApplicationSet `shops`. Its template is `shop_app("web")` under another name.
pub fn shop_set(template_name: &str, generator: Value) -> Value {
    app_set_of("shops", generator, &shop_app("web").with("metadata name", template_name))
}

/// An app-of-apps in the project `default`, which may deploy to Argo CD's own namespace.
pub fn parent_app(name: &str) -> Value {
    shop_app(name).with("spec project", "default").with("spec destination namespace", "argocd")
}
