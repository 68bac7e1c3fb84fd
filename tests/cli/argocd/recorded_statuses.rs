//! `argoplan status` on objects that a running Argo CD 3.4.3 had failed on. The expectations are model-labelled, from
//! the mistake that was put into each object.

use crate::support::*;

/// The object, its rule, and a part of its message or advice.
const EXPECTED: &str = "
apply-immutable | sync/failed | \"immutable\" is invalid: spec.selector
apply-immutable-ssa | sync/failed | delete the resource
apply-invalid | sync/failed | must be between 1 and 65535
apply-job | sync/failed | spec.template: Invalid value: …: field is immutable
apply-namespace | sync/failed | CreateNamespace=true
apply-no-namespace | sync/failed | spec.destination.namespace
apply-patch-type | sync/failed | ConfigMap existing: cannot convert int64 to string
apply-policy | sync/failed | a ConfigMap needs an owner; ask the platform team
apply-policy-2 | sync/failed | denied-b
apply-policy-update | sync/failed | ask the platform team
apply-secret | sync/failed | Secret existing: cannot convert
apply-too-long | sync/failed | ServerSideApply=true
apply-type | sync/failed | ConfigMap.data of type string
apply-unknown-field | sync/failed | .dataa: field not declared
apply-webhook | sync/failed | webhook \"check.example.com\"
cache-a | sync/failed | cannot list resource \"applicationsets\"
cache-b | sync/failed | respectRBAC
cluster-both | sync/failed | either a `name` or a `server`
cluster-down | sync/failed | connection refused
cluster-down-2 | sync/failed | check that the cluster is up
cluster-name | sync/failed | no clusters with this name: nowhere
cluster-namespaced | sync/failed | namespace \"default\" for ConfigMap \"x\" is not managed
cluster-server | sync/failed | register the cluster
cluster-token | sync/failed | renew the token
crd-operator | project/resource | kind: CustomResourceDefinition
crd-user | sync/missing-kind | Application crd-operator installs the CRD, and is failing
crd-version | sync/missing-kind | `apiVersion: argoproj.io/v1alpha1`
degraded | application/degraded | argocd app get degraded
delete-confirm | sync/deleting | argocd app confirm-deletion delete-confirm
delete-denied | sync/failed | the deletion fails: configmaps \"keep\" is forbidden
delete-finalizer | sync/deleting | resources-finalizer.argocd.argoproj.io
delete-project | sync/failed | create the AppProject again
delete-project | application/invalid | project gone
directory-kustomization | sync/missing-kind | remove `directory`
directory-yaml | sync/failed | \"a.yaml\": yaml: line 5
excluded | sync/condition | resource.exclusions
forb | sync/failed | cannot get resource \"serviceaccounts\"
git-commit | sync/failed | not our ref
git-down | sync/failed | connection refused
git-path | sync/failed | git-path: app path does not exist
git-repo | sync/failed | repository not found (repository git://127.0.0.1:25003/no.git)
git-revision | sync/failed | unable to resolve 'nope'
helm-dependency | sync/failed | Chart.yaml
helm-fail | sync/failed | set replicas
helm-index-down | sync/failed | connection refused
helm-kube-version | sync/failed | chart requires kubeVersion: <1.20
helm-nil | sync/failed | a.yaml:1:13: at <.Values.a.b.c>: nil pointer
helm-parse | sync/failed | function \"nope\" not defined
helm-repo-down | sync/failed | connection refused
helm-required | sync/failed | image.tag is required
helm-schema | sync/failed | missing property 'image'; at '/replicas': got string, want integer
helm-set-bad | sync/failed | error parsing index
helm-values-bad | sync/failed | the inline values: yaml: line 1
helm-values-missing | sync/failed | helm-values-missing/prod.yaml: no such file
helm-yaml | sync/failed | c/templates/a.yaml: yaml: line 2
hook-failed | sync/failed | PreSync hook Job migrate failed: Job has reached
hook-post | sync/failed | PostSync hook Job smoke failed
imp | sync/failed | destinationServiceAccounts
jsonnet-error | sync/failed | Field does not exist: b
jsonnet-syntax | sync/failed | a.jsonnet:1:5-6 Unexpected
kustomize-field | sync/failed | unknown field \"resorces\"
kustomize-missing | sync/failed | failed: kustomize-missing/gone.yaml: no such file
kustomize-nested | sync/failed | 'a.yaml': MalformedYAMLError: yaml: line 2
kustomize-patch | sync/failed | failed: no resource matches strategic merge patch
missing-project | application/invalid | create the AppProject
multi-source | sync/failed | source 2: helm template failed
no-crd | sync/missing-kind | no CRD for Widget of b.example.com
no-crd-skip | sync/missing-kind | no CRD for Widget of b.example.com
orphans | sync/condition | 8 orphaned resources
plugin | sync/failed | plugin with name \"nope\"
prune-confirm | sync/stuck | argocd app confirm-deletion prune-confirm
refused-cluster-kind | project/resource | clusterResourceWhitelist
refused-destination | project/destination | namespace: default
refused-kind | project/resource | namespaceResourceWhitelist
refused-namespace | project/resource-namespace | namespace: kube-system
refused-repo | project/source | - git://127.0.0.1:25003/r.git
removed-api | sync/missing-kind | Kubernetes 1.25 removed PodDisruptionBudget of policy/v1beta1
removed-group | sync/missing-kind | `apiVersion: networking.k8s.io/v1`
removed-kind | sync/missing-kind | no successor
repeated | sync/condition | appeared 2 times
retrying | sync/failed | still retrying
secret-ssa | sync/failed | Secret ssa: .stringData.pin must be of type string
set-cluster | appset/failed | no clusters with this name: nowhere
set-duplicate | appset/failed | duplicate name: set-same
set-function | appset/failed | function \"required\" not defined
set-git | appset/failed | repository not found
set-later-panic | appset/failed | unknown template option `nope`
set-matrix | appset/failed | less than two generators
set-name | appset/failed | \"Bad_a\" is invalid
set-panic | appset/failed | unknown template option `nope`
set-patch | appset/failed | templatePatch is not valid YAML
set-plugin | appset/failed | ConfigMap \"nope\" not found
set-policy | appset/failed | not this Application
set-project | appset/failed | create the AppProject
set-rival | appset/failed | already owned by another ApplicationSet controller set-fine
set-template | appset/failed | no entry for key \"x\"
shared-a | sync/shared-resource | ConfigMap/shared
shared-refused | sync/shared-resource | shared-b
terminated | sync/failed | Operation terminated
trapped | sync/failed | not this Application
typo-core | sync/missing-kind | `kind: ConfigMap`
typo-kind | sync/missing-kind | `kind: Deployment`
window-allow | sync/window | until 2027-06-30 18:00 UTC
window-broken | sync/broken-window | '0 22 * * 7'
window-broken-manual | sync/broken-window | spec.syncWindows[0] of AppProject w-broken
window-deny | sync/window | until 2026-12-31 23:59 UTC
window-manual | sync/window | manualSync: true
window-never | sync/window | counts as always active
wipe | sync/failed | allowEmpty
wrong-group | sync/missing-kind | `apiVersion: apps/v1`
x-dest | sync/outdated-error | argocd app get x-dest --refresh
x-kind | sync/outdated-error | argocd app sync x-kind
x-ns | sync/outdated-error | argocd app sync x-ns
x-proj | sync/outdated-error | argocd app get x-proj --refresh
x-repo | sync/outdated-error | argocd app get x-repo --refresh";

fn dump(keeps: impl Fn(&Value) -> bool) -> Sandbox {
    given(&recorded("conformance/statuses.jsonl").into_iter().filter(keeps).collect::<Vec<_>>())
}

fn named(names: &[&str]) -> Sandbox {
    dump(|object| names.iter().any(|name| object["metadata"]["name"] == *name))
}

fn cause(run: &Run, name: &str) -> Value {
    run.list("applications").into_iter().find(|row| row["name"] == name).unwrap()["cause"].clone()
}

#[test]
fn each_failure_gets_one_finding_with_its_reason() {
    let run = dump(|_| true).json("status -f in.json").exits(1);
    let mut findings = run.list("diagnostics");
    findings.retain(|finding| finding["rule"] != "sync/gave-up" && !finding["object"].is_null());
    for line in EXPECTED.trim().lines() {
        let [name, rule, part] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let position = findings.iter().position(|found| found["object"]["name"] == name && found["rule"] == rule);
        let finding = findings.remove(position.unwrap_or_else(|| panic!("nothing for {line}")));
        let texts = [&finding["message"], &finding["help"], &finding["patch"], &finding["details"][0]];
        assert!(texts.iter().filter_map(|text| text.as_str()).any(|text| text.contains(part)), "{line}\n{finding:#}");
    }
    assert_eq!(findings, Vec::<Value>::new());
    assert_eq!(
        run.messages("sync/no-status"),
        ["cannot tell the sync state of 1 Application without a status: unwatched"]
    );
}

#[test]
fn no_output_has_a_secret_or_the_noise_around_a_reason() {
    let sandbox = dump(|_| true);
    for format in ["text", "json", "github", "markdown"] {
        let text = sandbox.run(&format!("status -f in.json -o {format}")).exits(1).text();
        for noise in
            ["planted", "7654321", "rpc error", "/dev/shm", "/tmp/", "cached source", "--name-template", "exit status"]
        {
            assert!(!text.contains(noise), "{format} has {noise}");
        }
    }
}

#[test]
fn one_fault_is_one_cause_and_unrelated_faults_stay_apart() {
    let run = dump(|_| true).json("status -f in.json");
    for (first, second, is_same) in [
        ("cache-a", "cache-b", true),
        ("cluster-down", "cluster-down-2", true),
        ("apply-policy", "apply-policy-update", true),
        ("crd-user", "crd-operator", true),
        ("helm-nil", "multi-source", true),
        ("helm-nil", "helm-required", false),
        ("cache-a", "cluster-token", false),
        ("apply-invalid", "apply-immutable", false),
    ] {
        assert_eq!(cause(&run, first) == cause(&run, second), is_same, "{first}, {second}");
    }
    assert_eq!(cause(&run, "no-crd"), "the cluster has no CRD for Widget of b.example.com");
}

#[test]
fn warnings_and_windows_that_hold_nothing_back_fail_nothing() {
    let quiet = [
        "healthy",
        "manual",
        "hook-waiting",
        "window-open",
        "w-open",
        "window-kind",
        "w-kind",
        "set-fine",
        "set-fine-a",
    ];
    let run = named(&quiet).run("status -f in.json").exits(0);
    assert_eq!(run.stdout, "0 of 6 Applications failing. 0 of 1 ApplicationSet failing.\n");
    named(&["repeated", "excluded", "orphans"])
        .run("status -f in.json")
        .exits(0)
        .says("0 of 3 Applications failing. 3 warnings.");
}

#[test]
fn a_dump_of_applications_alone_says_what_it_cannot_tell() {
    let run = dump(|object| object["kind"] == "Application").json("status -f in.json").exits(1);
    let blocked = ["allow", "broken", "broken-manual", "deny", "manual", "never"].map(|name| format!("window-{name}"));
    assert_eq!(run.flagged_by("sync/window"), blocked);
    assert_eq!(run.flagged_by("project/source"), ["refused-repo", "x-repo"]);
    let run = run.says("AppProject x1 was not read; if it permits this by now, only a refresh is needed");
    // If a blacklist is the cause, a first entry in the whitelist would refuse every other kind.
    run.says("2 ApplicationSets that the input lacks").never_says("namespaceResourceWhitelist");
}
