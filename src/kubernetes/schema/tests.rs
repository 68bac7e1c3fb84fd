//! Tests against an API server's recorded words, and of the advice.

use super::*;
use crate::model::InstanceScope;

fn application(spec: Value) -> Value {
    let mut manifest = value!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web"},
        "spec": {"project": "default", "destination": {}},
    });
    spec.entries().for_each(|(key, value)| manifest.set(&["spec", key], value.clone()));
    manifest
}

fn advice(schemas: &Schemas, manifest: Value) -> Vec<String> {
    let findings = schemas.check(&Object::new(manifest, &InstanceScope::akuity(), None));
    findings.into_iter().map(|finding| format!("{}: {}", finding.message, finding.help.unwrap())).collect()
}

#[test]
fn refusals_are_in_the_servers_words() {
    let cases = concat!(
        include_str!("../../../testdata/conformance/objects.jsonl"),
        include_str!("../../../testdata/conformance/objects-edges.jsonl")
    );
    // The server lists several causes in random order.
    let causes = |message: &str| {
        let mut words: Vec<String> = message.split([' ', ',', '[', ']']).map(str::to_owned).collect();
        words.sort();
        words
    };
    let mut wrong = Vec::new();
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let ours = Schemas::default().refusal(&case["manifest"]).map(|refusal| refusal.message).unwrap_or_default();
        // For the metadata that only servers write, the verdict is the server's but not every word.
        let is_servers_own = ["ownerReferences", ".uid", "parsing time", "GracePeriod"];
        let is_servers_own = is_servers_own.iter().any(|word| case["message"].text().contains(word));
        if Kind::of(&case["manifest"]).group() == "argoproj.io"
            && !is_servers_own
            && causes(&ours) != causes(case["message"].text())
        {
            wrong.push(format!("{}:\n  {ours}\n  {}", case["id"].text(), case["message"].text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn one_mistake_gets_one_finding_that_says_what_to_do() {
    for (spec, expected) in [
        (
            value!({"source": {"repoUrl": "r"}}),
            "`spec.source.repoUrl` is not a field of Application: did you mean `repoURL`?",
        ),
        (value!({"source": {"repoURL": "r", "branch": "b"}}), "did you mean `targetRevision`?"),
        (value!({"syncPolicy": {"prune": true}}), "this field belongs under `spec.syncPolicy.automated`"),
        (value!({"destination": {"syncOptions": []}}), "this field belongs under `spec.syncPolicy`"),
        (value!({"finalizers": []}), "this field belongs under `metadata`"),
        (value!({"sources": [{"repoURL": "r", "valueFiles": []}]}), "this field belongs under `spec.sources[0].helm`"),
        (
            value!({"source": [{"repoURL": "r"}]}),
            "`spec.source` must be a map, but is a list: write `key: value` lines without `- `",
        ),
        (value!({"project": 1.1}), "`spec.project` must be a string, but is a number: put it in quotes"),
        (value!({"project": null}), "`spec.project` is required: give `spec.project` a value"),
    ] {
        let found = advice(&Schemas::default(), application(spec));
        assert!(found.len() == 1 && found[0].ends_with(expected), "{found:?}");
    }
}

#[test]
fn prepare_drops_nulls_except_in_free_form_values() {
    let mut sent = application(value!({"info": null, "source": {"path": null, "helm": {"valuesObject": {"a": null}}}}));
    sent.set(&["metadata"], value!({"name": "web", "labels": {"a": null}, "annotations": {}, "finalizers": []}));
    let mut seen = application(value!({"source": {"helm": {"valuesObject": {"a": null}}}}));
    seen.set(&["metadata", "labels", "a"], "");
    assert_eq!(Schemas::default().prepare(&sent), seen);
    assert!(std::ptr::eq(Schemas::default().prepare(&seen).as_map().unwrap(), seen.as_map().unwrap()));
}

#[test]
fn a_crd_replaces_the_built_in_schema() {
    let spec = value!({"type": "object", "required": ["mode"], "properties": {
        "project": {"type": "string"},
        "destination": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "mode": {"type": "string", "default": "fast"},
        "replicas": {"type": "integer", "maximum": 3},
    }});
    let crd = value!({"kind": "CustomResourceDefinition", "spec": {
        "group": "argoproj.io", "names": {"kind": "Application"},
        "versions": [{"name": "v1alpha1", "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}],
    }});
    let schemas = Schemas::with_crds(&[crd]).unwrap();
    let newer = application(value!({"replicas": 2, "destination": {"anything": 1}}));
    assert_eq!(advice(&schemas, newer.clone()), [""; 0]);
    assert_eq!(schemas.prepare(&newer)["spec"]["mode"], value!("fast"));
    assert_eq!(advice(&Schemas::default(), newer).len(), 2);
    assert_eq!(advice(&schemas, application(value!({"replicas": 4}))), ["`spec.replicas` exceeds 3: use at most 3"]);
    assert_eq!(advice(&schemas, application(value!({"info": []}))).len(), 1);
}
