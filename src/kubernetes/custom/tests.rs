//! Updates of resources that were stored before their CRD became stricter, against an API server's recorded answers.

use super::*;

#[test]
fn an_update_may_keep_what_the_server_ratchets() {
    for line in include_str!("../../../testdata/conformance/crd-ratcheting.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let crd = CustomResourceDefinition::new(&case["context"].items()[0], KubeVersion::default()).unwrap();
        let api = crd.served(case["object"]["apiVersion"].text()).unwrap();
        let problems = api.validate(&api.decode(&case["object"]).value, Some(&api.decode(&case["old"]).value));
        assert_eq!(Some(problems.is_empty()), case["expect"]["allowed"].as_bool(), "{}", case["name"].text());
    }
}
