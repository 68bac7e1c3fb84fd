use std::collections::BTreeSet;

use super::*;
use crate::base::value::value;
use crate::kubernetes::schema::{Schema, Schemas};
use crate::model::Kind;

fn assert_fits(go_type: &GoType, schema: &Schema, at: &str) {
    let scalar = match go_type {
        GoType::Any => return,
        GoType::Pointer(target) => return assert_fits(target, schema, at),
        GoType::List(item) => return assert_fits(item, schema.items().expect(at), at),
        GoType::Map(entry) => return assert_fits(entry, schema.values().expect(at), at),
        GoType::Struct(name) => {
            let fields = fields_of(name);
            let in_schema: BTreeSet<&str> = schema.fields().map(|(key, _)| key).collect();
            assert_eq!(fields.keys().copied().collect::<BTreeSet<_>>(), in_schema, "{at}");
            for (key, child) in schema.fields() {
                assert_fits(&fields[key].go_type, child, &format!("{at}.{key}"));
            }
            return;
        }
        GoType::IntOrString => return,
        GoType::String => "string",
        GoType::Bool => "boolean",
        GoType::Int => "integer",
    };
    assert_eq!(schema.value_type().name(), scalar, "{at}");
}

#[test]
fn the_structs_have_the_fields_of_the_schemas() {
    let schemas = Schemas::default();
    for kind in [Kind::Application, Kind::ApplicationSet, Kind::AppProject] {
        assert_fits(&GoType::Struct(kind.name()), schemas.of(kind).unwrap(), kind.name());
    }
}

#[test]
fn zero_values_go_unless_they_are_behind_a_pointer() {
    let spec = value!({
        "project": "p", "destination": {"name": "c", "namespace": ""}, "revisionHistoryLimit": 0, "info": [],
        "ignoreDifferences": [{"group": "", "kind": "Service", "jsonPointers": []}],
        "syncPolicy": {"automated": {"prune": false}, "retry": {"limit": 0, "backoff": {"factor": 0}}},
        "sources": [
            {"repoURL": "r", "helm": {"skipCrds": false, "valuesObject": {"a": "", "b": null, "c": {}}}},
            {"repoURL": "r", "directory": {"recurse": false, "jsonnet": {}}},
            {"repoURL": "r", "kustomize": {"commonLabels": {"a": ""}, "commonAnnotations": {}}},
            {"repoURL": "r", "plugin": {"parameters": [{"string": ""}, {"name": "a", "array": [], "map": {}}]}},
        ],
    });
    let expected = value!({
        "project": "p", "destination": {"name": "c"}, "revisionHistoryLimit": 0,
        "ignoreDifferences": [{"kind": "Service"}],
        "syncPolicy": {"automated": {"prune": false}, "retry": {"backoff": {"factor": 0}}},
        "sources": [
            {"repoURL": "r", "helm": {"valuesObject": {"a": "", "b": null, "c": {}}}},
            {"repoURL": "r", "directory": {}},
            {"repoURL": "r", "kustomize": {"commonLabels": {"a": ""}}},
            {"repoURL": "r", "plugin": {"parameters": [{"name": "", "string": ""}, {"name": "a", "array": [], "map": {}}]}},
        ],
    });
    assert_eq!(round_trip("ApplicationSpec", &spec), expected);
}

#[test]
fn required_fields_appear_and_unknown_ones_go() {
    let spec = value!({"source": {"Path": "a", "pathh": "b"}, "info": "wrong"});
    let expected = value!({"source": {"repoURL": "", "path": "a"}, "info": "wrong", "destination": {}, "project": ""});
    assert_eq!(round_trip("ApplicationSpec", &spec), expected);

    let project = value!({"spec": {"clusterResourceWhitelist": [{"kind": "Namespace"}], "description": ""}});
    let expected = value!({"spec": {"clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]}});
    assert_eq!(round_trip("AppProject", &project), expected);
}

#[test]
fn a_generator_gains_a_template_but_a_nested_matrix_stays_as_written() {
    let template = value!({"metadata": {}, "spec": {"destination": {}, "project": ""}});
    let nested = value!({"matrix": {"generators": [{"clusters": {"flatList": false}}]}});
    let generator = value!({"matrix": {"generators": [{"clusters": {}}, nested]}});
    let clusters = value!({"clusters": {"selector": {}, "template": template}});
    let expected = value!({"matrix": {"generators": [clusters, nested], "template": template}});
    assert_eq!(round_trip("ApplicationSetGenerator", &generator), expected);
}

#[test]
fn the_controller_removes_idle_blocks_from_a_single_source_only() {
    let source = value!({"repoURL": "r", "path": "", "helm": {"skipCrds": false}, "plugin": {},
        "kustomize": {"forceCommonLabels": true}, "directory": {"recurse": false, "include": "*.yaml"}});
    let kept = value!({"repoURL": "r", "path": "", "plugin": {}, "directory": {"recurse": false, "include": "*.yaml"}});
    let spec = value!({"source": source, "syncPolicy": {"syncOptions": []}});
    assert_eq!(normalize_spec(&spec), value!({"source": kept, "project": "default"}));

    let spec = value!({"project": "p", "source": source, "sources": [source], "syncPolicy": {"automated": {}}});
    assert_eq!(normalize_spec(&spec), spec);
}
