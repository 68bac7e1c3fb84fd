use super::*;
use crate::base::value::value;
use crate::kubernetes::apis::Unserved;
use crate::kubernetes::problem::ProblemKind;
use crate::model::{ApiRow, Catalog};

fn cases(text: &str) -> impl Iterator<Item = (KubeVersion, Value)> {
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases.map(|case| (KubeVersion::parse(case["kubernetes"].text()).unwrap(), case))
}

fn api_of(version: KubeVersion, manifest: &Value) -> &'static BuiltInType {
    find(version, manifest["apiVersion"].text(), manifest["kind"].text()).unwrap()
}

/// argoplan's answer, in the form that `scripts/record-decoding` gives the server's.
fn answer(version: KubeVersion, case: &Value) -> Value {
    let api = api_of(version, &case["object"]);
    let decode = |manifest| match case.get("old") {
        Some(old) => api.decode_update(manifest, &api.decode(old).value),
        None => api.decode(manifest),
    };
    let Decoded { value, problems } = decode(&case["object"]);
    if problems.iter().any(|problem| problem.kind == ProblemKind::Undecodable) {
        return value!({"undecodable": true});
    }
    if !problems.is_empty() {
        let mut unknown: Vec<String> = problems.iter().map(|problem| problem.path.to_string()).collect();
        unknown.sort();
        return value!({"unknown": unknown});
    }
    let again = decode(&value).value;
    if again != value {
        return value!({"changedByDecodingAgain": format!("{:?}", value.differences(&again))});
    }
    let mut seen = case["as"].as_str().map_or_else(|| value.clone(), |other| api.convert(&value, other).unwrap());
    for generated in ["uid", "creationTimestamp", "resourceVersion", "generation", "managedFields"] {
        seen.remove(&["metadata", generated]);
    }
    value!({"seen": seen})
}

/// The order of keys and the nulls in an autoscaler's JSON annotations are Go's, and mean nothing.
fn with_parsed_annotations(mut answer: Value) -> Value {
    for (_, text) in answer.get_mut(&["seen", "metadata", "annotations"]).and_then(Value::map_mut).into_iter().flatten()
    {
        *text = serde_json::from_str(&text.text().replace(r#","Tolerance":null"#, "")).unwrap_or_else(|_| text.clone());
    }
    answer
}

#[test]
fn manifests_are_decoded_as_the_servers_decoded_them() {
    let mut wrong = Vec::new();
    for (version, case) in cases(include_str!("../../../testdata/conformance/decoding.jsonl")) {
        let [expected, actual] = [case["expect"].clone(), answer(version, &case)].map(with_parsed_annotations);
        for (path, server, own) in expected.differences(&actual) {
            wrong.push(format!(
                "{} on {version}: {path} is {}, not {}",
                case["name"].text(),
                server.to_json(),
                own.to_json()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_version_serves_what_its_server_listed() {
    for (version, case) in cases(include_str!("../../../testdata/conformance/discovery.jsonl")) {
        let catalog = Catalog::built_in(version);
        let rows = catalog.iter().flat_map(|of| of.api_versions.iter().map(move |api| (api, of)));
        let mut rows: Vec<String> =
            rows.map(|(api, of)| format!("{api} {} {} {}", of.kind(), of.plural, of.namespaced)).collect();
        rows.sort();
        assert_eq!(rows, case["served"].strings().collect::<Vec<_>>(), "{version}");
    }
}

#[test]
fn every_kind_of_every_version_has_a_schema_and_decodes() {
    for version in (KubeVersion::OLDEST.minor..=KubeVersion::NEWEST.minor).map(KubeVersion::v1) {
        for row in ApiRow::all().iter().filter(|row| row.definition.is_some() && row.versions.contains(version)) {
            let manifest = value!({"apiVersion": row.api_version(), "kind": row.kind, "metadata": {"name": "a"}});
            let api = api_of(version, &manifest);
            assert!(api.schema().field("metadata").is_some_and(|metadata| metadata.field("labels").is_some()));
            assert_eq!(api.decode(&manifest).problems, []);
        }
    }
}

/// The versions are those of Kubernetes' guide to deprecated APIs, and of its release notes.
#[test]
fn an_unserved_api_says_why() {
    let removed = |minor, successor: Option<&str>| Unserved::Removed {
        since: KubeVersion::v1(minor),
        successor: successor.map(Into::into),
    };
    let flow_control = "flowcontrol.apiserver.k8s.io";
    for (minor, api_version, kind, why) in [
        (34, "extensions/v1beta1", "Ingress", removed(22, Some("networking.k8s.io/v1"))),
        (34, "extensions/v1beta1", "Deployment", removed(16, Some("apps/v1"))),
        (34, "batch/v1beta1", "CronJob", removed(25, Some("batch/v1"))),
        (34, "policy/v1beta1", "PodSecurityPolicy", removed(25, None)),
        (34, "autoscaling/v2beta2", "HorizontalPodAutoscaler", removed(26, Some("autoscaling/v2"))),
        (32, &format!("{flow_control}/v1beta3"), "FlowSchema", removed(32, Some(&format!("{flow_control}/v1")))),
        (33, "resource.k8s.io/v1", "DeviceClass", Unserved::TooNew { since: KubeVersion::v1(34) }),
        (34, "admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", Unserved::OffByDefault),
        (34, "v1", "Deployment", Unserved::OtherVersions(vec!["apps/v1".into()])),
        (34, "serving.knative.dev/v1", "Service", Unserved::Unknown),
    ] {
        assert_eq!(find(KubeVersion::v1(minor), api_version, kind).err(), Some(why), "{api_version} {kind}");
    }
}

#[test]
fn a_problem_names_the_field_and_the_fix_and_never_the_value() {
    let container =
        value!({"Image": "web", "fsGroup": 1, "env": [{"name": "PIN", "value": 4711}], "restartPolicyRules": []});
    let pod = value!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}});
    let problems = api_of(KubeVersion::v1(33), &pod).decode(&pod).problems;
    assert_eq!(
        problems.iter().map(|problem| format!("{}: {}", problem.message, problem.help)).collect::<Vec<_>>(),
        [
            "`spec.containers[0].Image` is not a field of Pod: did you mean `image`?",
            "`spec.containers[0].fsGroup` is not a field of Pod: this field belongs under `spec.securityContext`",
            "`spec.containers[0].env[0].value` must be a string, but is an integer: put the value in quotes",
            "`spec.containers[0].restartPolicyRules` is not a field of Pod: it is new in Kubernetes 1.34; remove it, or check `--kube-version`",
        ]
    );
}

#[test]
fn a_secret_value_that_is_unknown_stays_unknown() {
    let unknown = crate::base::secret::PLACEHOLDER;
    let secret = value!({"apiVersion": "v1", "kind": "Secret", "data": {"a": unknown}, "stringData": {"b": unknown}});
    let Decoded { value, problems } = api_of(KubeVersion::default(), &secret).decode(&secret);
    assert_eq!((&value["data"], problems), (&value!({"a": unknown, "b": unknown}), Vec::new()));
}
