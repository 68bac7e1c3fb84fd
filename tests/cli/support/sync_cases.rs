//! The recorded syncs of `testdata/conformance/sync-permissions.yaml`, as manifests.

use std::collections::BTreeMap;

use super::*;

/// Reads YAML through the binary, since the tests have no parser of their own.
fn read_yaml(text: &str) -> Value {
    let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
    let manifest =
        format!("apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: p}}\nspec:\n  it:\n{indented}");
    Sandbox::new().run_with_stdin("render -f - -o json", &manifest).list("items").remove(0)["spec"]["it"].take()
}

pub struct SyncCase {
    pub name: String,
    fields: Value,
}

impl SyncCase {
    pub fn all() -> Vec<Self> {
        let text = std::fs::read_to_string(repository("testdata/conformance/sync-permissions.yaml")).unwrap();
        let case = |case: &Value| {
            let name = case["name"].as_str().unwrap().to_owned();
            Self { fields: serde_json::from_str(&case.to_string().replace("CASE", &name)).unwrap(), name }
        };
        read_yaml(&text)["cases"].as_array().unwrap().iter().map(case).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        !self.fields[key].is_null()
    }

    fn list(&self, key: &str) -> &[Value] {
        self.fields[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// `fails`, `warns` or `works`.
    pub fn real(&self) -> &str {
        self.fields["real"].as_str().unwrap()
    }

    pub fn account(&self) -> String {
        format!("{}/deployer", self.name)
    }

    fn destination(&self) -> String {
        format!("{}{}", self.name, if self.has("newNamespace") { "-new" } else { "" })
    }

    /// The case's roles, bound to an account.
    pub fn roles(&self, account: &str) -> Vec<Value> {
        let parse = |text: &Value| {
            let (verbs, target) = text.as_str().unwrap().split_once(": ").unwrap();
            let (target, name) = target.split_once(' ').map_or((target, None), |(target, name)| (target, Some(name)));
            let (resource, group) = target.split_once('.').unwrap_or((target, "-"));
            rule(group, resource, verbs).with("resourceNames", Vec::from_iter(name))
        };
        let paths = [("may", self.account()), ("mayEverywhere", format!("{}-deployer", self.name))];
        let granting =
            |(key, path): (&str, String)| granted(&path, account, &Vec::from_iter(self.list(key).iter().map(parse)));
        paths.into_iter().filter(|(key, _)| self.has(key)).flat_map(granting).collect()
    }

    pub fn application(&self, url: &str) -> Value {
        let mut policy = json!({"syncOptions": self.list("options")});
        if self.has("prune") {
            policy["automated"] = json!({"prune": true});
        }
        if self.has("metadata") {
            policy["managedNamespaceMetadata"] = self.fields["metadata"].clone();
        }
        let finalizers = Vec::from_iter(self.has("cascade").then_some("resources-finalizer.argocd.argoproj.io"));
        (lab_app(&self.name, url, &format!("deploy/{}", self.name)).in_namespace("argocd"))
            .with("metadata finalizers", finalizers)
            .with("spec project", "tenants")
            .with("spec destination namespace", self.destination())
            .with("spec syncPolicy", policy)
    }

    /// Writes what the case deploys `before` or now into the repository in `directory`.
    pub fn write(&self, sandbox: &Sandbox, directory: &str, is_before: bool) {
        let manifests = self.list(if is_before || self.has("deleted") { "before" } else { "deploys" });
        sandbox.write(&format!("{directory}/deploy/{}/all.yaml", self.name), yaml_documents(manifests));
    }
}

fn yaml_documents(manifests: &[Value]) -> String {
    manifests.iter().map(|manifest| format!("---\n{manifest}\n")).collect()
}

/// `argocd-cm` with impersonation on, and a project that syncs each case as its own account.
pub fn impersonating_each(cases: &[SyncCase]) -> Vec<Value> {
    let elsewhere = cases.iter().filter(|case| case.has("newNamespace"));
    let entry = |namespace: &str, account: &str| json!({"server": "*", "namespace": namespace, "defaultServiceAccount": account});
    let entries = elsewhere.map(|case| entry(&case.destination(), &case.account().replace('/', ":")));
    let project = project("tenants")
        .with("spec clusterResourceWhitelist", json!([{"group": "*", "kind": "*"}]))
        .with("spec destinationServiceAccounts", Vec::from_iter(entries.chain([entry("*", "deployer")])));
    let settings = labelled_argocd_cm(json!({"application.sync.impersonation.enabled": "true"}));
    [settings, project].map(|manifest| manifest.in_namespace("argocd")).into()
}

/// Makes the account of each case that has an earlier sync an administrator, for that sync.
pub fn earlier_binding(cases: &[SyncCase]) -> Value {
    let subject = |case: &SyncCase| json!({"kind": "ServiceAccount", "namespace": case.name, "name": "deployer"});
    let subjects = Vec::from_iter(cases.iter().filter(|case| case.has("before")).map(subject));
    role_binding("earlier", "cluster-admin", Value::Null).with("subjects", subjects)
}

/// Writes the repository before and after the change to `old` and `new`, and compares the two offline.
pub fn diff_sync_cases(sandbox: &Sandbox, cases: &[SyncCase], url: &str) -> Run {
    let mut new = impersonating_each(cases);
    new.extend(cases.iter().flat_map(|case| case.roles(&case.account())));
    let mut old = [new.clone(), vec![earlier_binding(cases)]].concat();
    for case in cases {
        case.write(sandbox, "old", true);
        case.write(sandbox, "new", false);
        old.extend(case.has("before").then(|| case.application(url)));
        new.extend((!case.has("deleted")).then(|| case.application(url)));
    }
    sandbox.write_json("old/argocd/all.json", &old).write_json("new/argocd/all.json", &new);
    sandbox.json(&format!("diff --target kube -f new/argocd --against old/argocd --repo {url}=new --prune apps,rbac"))
}

/// The findings of `rbac/forbidden`, by Application.
pub struct Refusals(BTreeMap<String, Vec<Value>>);

impl Refusals {
    pub fn of(run: &Run) -> Self {
        let mut found: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for finding in run.findings("rbac/forbidden") {
            found.entry(finding["object"]["name"].as_str().unwrap().into()).or_default().push(finding);
        }
        Self(found)
    }

    fn about(&self, application: &str) -> &[Value] {
        self.0.get(application).map_or(&[], Vec::as_slice)
    }

    /// In the words of [`SyncCase::real`].
    pub fn verdict(&self, application: &str) -> &'static str {
        match self.about(application) {
            [] => "works",
            findings if findings.iter().any(|finding| finding["severity"] == "error") => "fails",
            _ => "warns",
        }
    }

    /// The rules that the patches for an Application suggest, as roles that are bound to an account.
    pub fn mending(&self, application: &str, account: &str) -> Vec<Value> {
        let patches: String =
            self.about(application).iter().map(|it| format!("{}\n", it["patch"].as_str().unwrap())).collect();
        let blocks = patches.split("# rules of a role that is bound ").skip(1).enumerate();
        let role = |(index, block): (usize, &str)| {
            let (scope, rules) = block.split_once('\n').unwrap();
            let namespace = scope.strip_prefix("in namespace ").map(|name| format!("{name}/")).unwrap_or_default();
            granted(&format!("{namespace}{application}-mended-{index}"), account, read_yaml(rules).as_array().unwrap())
        };
        blocks.flat_map(role).collect()
    }
}
