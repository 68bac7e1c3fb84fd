//! What the syncing account needs, and whether the suggested rules mend a failed sync.

use std::cell::RefCell;

use crate::support::*;

const APPLICATION_CONTROLLER: &str = "argocd/argocd-application-controller";

/// Starts a sync as auto-sync would. Auto-sync itself is off, because it does not run when nothing has changed.
fn start_sync(argo: &ArgoCd, application: Value) {
    let place = format!("applications/{}", application["metadata"]["name"].as_str().unwrap());
    let policy = application["spec"]["syncPolicy"].clone();
    let sync = json!({"prune": policy["automated"]["prune"] == true, "syncOptions": policy["syncOptions"]});
    let operation = json!({"initiatedBy": {"username": "test"}, "sync": sync});
    if argo.api.get(&place)["kind"] == "Status" {
        argo.api.create(
            "applications",
            &application.with("spec syncPolicy automated", Value::Null).with("operation", operation),
        );
    } else {
        argo.api.patch(&place, "test", json!({"operation": operation, "status": {"operationState": null}}));
    }
}

/// Waits for a sync or a deletion. An error is what Argo CD said.
fn outcome(argo: &ArgoCd, name: &str) -> Result<(), String> {
    let live = argo.wait_for(&format!("applications/{name}"), |live| match live["metadata"]["deletionTimestamp"] {
        Value::Null => live["kind"] == "Status" || (live["operation"].is_null() && sync_has_ended(live)),
        _ => condition(live, "DeletionError").is_some(),
    });
    let operation = &live["status"]["operationState"];
    match condition(&live, "DeletionError") {
        Some(message) => Err(message.to_owned()),
        None if live["kind"] == "Status" || operation["phase"] == "Succeeded" => Ok(()),
        None => Err(operation.to_string()),
    }
}

#[track_caller]
fn sync_all<'a>(argo: &ArgoCd, url: &str, cases: impl Iterator<Item = &'a SyncCase> + Clone) {
    cases.clone().for_each(|case| start_sync(argo, case.application(url)));
    for case in cases {
        // Argo CD replaces a managed Namespace twice in one sync, and so conflicts with itself the first time.
        if outcome(argo, &case.name).is_err_and(|said| said.contains("the object has been modified")) {
            start_sync(argo, case.application(url));
        }
        assert_eq!(outcome(argo, &case.name), Ok(()), "{}", case.name);
    }
}

/// Waits until the API server's authorizer has seen every role and binding that was written so far.
fn await_rbac(argo: &ArgoCd, marker: &str) {
    let (account, name) = (format!("default/{marker}"), format!("system:serviceaccount:default:{marker}"));
    argo.kubectl_apply(&granted(&account, &account, &[rule("-", "pods", "get")]));
    argo.kubectl_apply(&granted(marker, &account, &[rule("-", "services", "get")]));
    for resource in ["pods", "services"] {
        eventually("the authorizer", || {
            argo.kubectl(&format!("auth can-i get {resource} -n default --as {name}")).code == 0
        });
    }
}

fn namespaces(cases: &[SyncCase]) -> Vec<Value> {
    cases.iter().map(|case| object("v1", "Namespace", &case.name)).collect()
}

#[test]
#[ignore = "needs Argo CD"]
fn each_impersonated_sync_ends_as_predicted_and_the_patches_mend_it() {
    let (argo, cases) = (ArgoCd::start(), SyncCase::all());
    let sandbox = &argo.sandbox;
    let roles = cases.iter().flat_map(|case| case.roles(&case.account())).collect();
    argo.kubectl_apply(
        &[namespaces(&cases), impersonating_each(&cases), roles, vec![earlier_binding(&cases)]].concat(),
    );
    await_rbac(&argo, "first");
    cases.iter().for_each(|case| case.write(sandbox, "repo", true));
    let url = argo.publish("repo");
    sync_all(&argo, &url, cases.iter().filter(|case| case.has("before")));
    argo.api.delete("clusterrolebindings/earlier");
    await_rbac(&argo, "second");

    let offline = Refusals::of(&diff_sync_cases(&Sandbox::new(), &cases, &url));
    cases.iter().for_each(|case| case.write(sandbox, "repo", false));
    let synced = || cases.iter().filter(|case| !case.has("deleted"));
    sandbox.write_json("apps.json", &Vec::from_iter(synced().map(|case| case.application(&url))));
    let live = Refusals::of(&sandbox.json(&format!("diff -f apps.json --repo {url}=repo")));
    cases
        .iter()
        .filter(|case| case.has("deleted"))
        .for_each(|case| argo.api.delete(&format!("applications/{}", case.name)));
    // Argo CD remembers the revision of a branch for a moment.
    let earlier = argo.refresh("update")["status"]["sync"]["revision"].clone();
    argo.publish("repo");
    argo.refresh_until("update", |live| live["status"]["sync"]["revision"] != earlier);
    synced().for_each(|case| start_sync(&argo, case.application(&url)));

    let wrong = RefCell::new(Vec::new());
    for case in &cases {
        let (name, real) = (case.name.as_str(), outcome(&argo, &case.name));
        let expect =
            |holds: bool, what: &str| wrong.borrow_mut().extend((!holds).then(|| format!("{name}, {what}: {real:?}")));
        expect(real.is_err() == (case.real() == "fails"), "as recorded");
        expect(real.is_err() == (offline.verdict(name) == "fails") || case.has("needsCluster"), "from files");
        // A cluster does not show the earlier manifests, so there a failing update may be only a warning.
        let is_told = match live.verdict(name) {
            "fails" => real.is_err(),
            "warns" => real.is_ok() || case.has("before"),
            _ => real.is_ok() || case.has("deleted"),
        };
        expect(is_told, &format!("from the cluster it {}", live.verdict(name)));
    }
    assert_eq!(wrong.take(), [""; 0]);

    let failed = || cases.iter().filter(|case| case.real() == "fails");
    argo.kubectl_apply(&Vec::from_iter(failed().flat_map(|case| offline.mending(&case.name, &case.account()))));
    await_rbac(&argo, "third");
    sync_all(&argo, &url, failed().filter(|case| !case.has("deleted")));
    failed()
        .filter(|case| case.has("deleted"))
        .for_each(|case| _ = argo.refresh_until(&case.name, |live| live["kind"] == "Status"));
}

#[test]
#[ignore = "needs Argo CD"]
fn a_controller_with_few_permissions_syncs_as_predicted() {
    let (argo, mut cases) = (ArgoCd::start(), SyncCase::all());
    let chosen = [
        "apply",
        "apply-all-named",
        "apply-no-get",
        "ssa-no-patch",
        "hook-no-update",
        "role-beyond",
        "role-no-namespace",
    ];
    cases.retain(|case| chosen.contains(&case.name.as_str()));
    let sandbox = &argo.sandbox;
    cases.iter().for_each(|case| case.write(sandbox, "repo", false));
    let url = argo.publish("repo");
    let reading = granted("reader", APPLICATION_CONTROLLER, &[rule("*", "*", "get list watch")]);
    let roles = cases.iter().flat_map(|case| case.roles(APPLICATION_CONTROLLER)).collect();
    let [settings, project] = impersonating_each(&cases).try_into().unwrap();
    argo.kubectl_apply(&[namespaces(&cases), reading, roles, vec![project]].concat());
    argo.api.delete("clusterrolebindings/argocd-application-controller");
    await_rbac(&argo, "first");
    let predict = |applications: &[Value]| {
        Refusals::of(
            &sandbox.write_json("apps.json", applications).json(&format!("diff -f apps.json --repo {url}=repo")),
        )
    };

    let predicted = predict(&Vec::from_iter(cases.iter().map(|case| case.application(&url))));
    cases.iter().for_each(|case| start_sync(&argo, case.application(&url)));
    let failed = Vec::from_iter(cases.iter().filter(|case| outcome(&argo, &case.name).is_err()));
    let names = |cases: &[&SyncCase]| Vec::from_iter(cases.iter().map(|case| case.name.clone()));
    assert_eq!(names(&failed), ["apply-all-named", "ssa-no-patch", "hook-no-update"]);
    assert_eq!(
        names(&Vec::from_iter(cases.iter().filter(|case| predicted.verdict(&case.name) == "fails"))),
        names(&failed)
    );
    argo.kubectl_apply(&Vec::from_iter(
        failed.iter().flat_map(|case| predicted.mending(&case.name, APPLICATION_CONTROLLER)),
    ));
    await_rbac(&argo, "second");
    sync_all(&argo, &url, failed.into_iter());

    // With impersonation on, the controller must be allowed to impersonate, and it runs the server-side diff itself.
    let tenant = granted("shop/deployer", "shop/deployer", &[rule("-", "configmaps", "*")]);
    argo.kubectl_apply(&[vec![object("v1", "Namespace", "shop"), settings], tenant].concat());
    argo.restart("application-controller", "");
    let web = (cases[0].application(&url).with("metadata name", "web").with("spec destination namespace", "shop"))
        .with("metadata annotations", json!({"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}));
    let predicted = predict(std::slice::from_ref(&web));
    assert_eq!(predicted.verdict("web"), "fails");
    start_sync(&argo, web.clone());
    assert!(outcome(&argo, "web").is_err_and(|said| said.contains("cannot impersonate")));
    let (impersonating, patching): (Vec<_>, Vec<_>) =
        (predicted.mending("web", APPLICATION_CONTROLLER).chunks(2).map(<[_]>::to_vec))
            .partition(|pair| pair[0]["rules"][0]["verbs"] == json!(["impersonate"]));
    argo.kubectl_apply(&impersonating.concat());
    await_rbac(&argo, "third");
    start_sync(&argo, web);
    assert_eq!(outcome(&argo, "web"), Ok(()));
    argo.refresh_until("web", |live| {
        condition(live, "ComparisonError").is_some_and(|said| said.contains("cannot patch"))
    });
    argo.kubectl_apply(&patching.concat());
    argo.refresh_until("web", is_synced);

    // The audit of this cluster leaves Kubernetes' own bindings out.
    let audit = sandbox.json("rbac audit --platform argocd");
    let others = audit.list("accounts").into_iter().filter(|account| account["duty"] == "other");
    assert_eq!(Vec::from_iter(others), [Value::Null; 0]);
    assert!(audit.list("platform").iter().any(|account| account["duty"] == "component"));
}
