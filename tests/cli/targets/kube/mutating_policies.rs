//! Mutating policies and parameters on a cluster. The lab serves mutating policies in `v1beta1`.

use crate::support::*;

impl Cluster {
    /// The pair, limited to this namespace and marked for the cleanup.
    fn own(&self, pair: PolicyPair) -> Vec<Value> {
        let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": self.api.namespace}});
        let pair = pair.bound("matchResources", json!({"namespaceSelector": selector}));
        pair.and(&[]).into_iter().map(|manifest| self.mark(manifest)).collect()
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_mutating_policy_is_applied_before_the_objects_that_need_it_and_is_exported_and_pruned() {
    let cluster = Cluster::new();
    let (guard, mutation) =
        (cluster.own(PolicyPair::need_team()), cluster.own(PolicyPair::add_team("CREATE UPDATE", "'shop'")));
    cluster.converge("--wait", &guard);
    cluster.on("diff", &[app("a")]).exits(2).says("admission/denied");

    cluster.converge("", &[mutation.clone(), vec![app("a")]].concat());
    assert_eq!(cluster.api.get("applications/a")["metadata"]["labels"]["team"], "shop");
    cluster.converge("", &[app("b")]);
    cluster.run("policy list").exits(0).says("Mutate");
    cluster.run("export --dir out").exits(0);
    assert!(cluster.sandbox.read("out/mutating-policies/add-team.yaml").contains("MutatingAdmissionPolicyBinding"));
    cluster.run("diff -f out --prune all").exits(0);

    let run = cluster.on("apply --wait --prune admission-policies", &guard).exits(0);
    assert_eq!(run.changes().len(), mutation.len());
    assert!(!cluster.api.admits(&app("c")));
}

#[test]
#[ignore = "needs a cluster"]
fn a_version_that_is_not_served_is_an_error_that_names_the_served_one() {
    let cluster = Cluster::new();
    let pair = cluster.own(PolicyPair::add_team("CREATE", "'shop'"));
    let alpha = pair.into_iter().map(|manifest| manifest.with("apiVersion", "admissionregistration.k8s.io/v1alpha1"));
    cluster
        .on("apply", &alpha.collect::<Vec<_>>())
        .exits(2)
        .says("only in admissionregistration.k8s.io/v1beta1")
        .says("use an `apiVersion` that the cluster serves");
}

#[test]
#[ignore = "needs a cluster"]
fn parameters_are_read_from_the_cluster() {
    let cluster = Cluster::new();
    let pair = PolicyPair::new("names", "CREATE", "object.metadata.name != params.data.taken");
    let policy = cluster.own(pair.with_params("ConfigMap", "Deny"));
    let with = |name| cluster.on("diff", &[policy.clone(), vec![app(name)]].concat());
    with("a").exits(1).says("admission/undetermined");
    cluster.api.create("configmaps", &config_map("params", json!({"taken": "a"})));
    with("a").exits(2).says("admission/denied");
    with("b").exits(1).never_says("admission/");
}
