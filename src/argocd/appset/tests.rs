use super::*;
use crate::base::value::value;
use crate::lang::yaml;
use crate::model::InstanceScope;

#[derive(Default)]
struct Fixture {
    clusters: Vec<Value>,
    paths: Vec<String>,
    contents: Vec<&'static str>,
    settings: ControllerSettings,
}

impl Fixture {
    fn new() -> Self {
        let cluster = |name: &str, labels: Value| value!({"name": name, "server": format!("https://{}", name.to_lowercase()), "project": "", "metadata": {"labels": labels}});
        let files = [
            (".github/ci/config.json", "{}"),
            ("apps/Cart_v2/config.json", r#"{"team": {"name": "shop", "size": 4}}"#),
            ("apps/old/keep.txt", ""),
            ("apps/web/base/config.json", r#"[{"team": {"name": "a"}}, {"team": {"name": "b"}}]"#),
        ];
        Self {
            clusters: vec![
                cluster("EU_1", value!({"env": "prod"})),
                cluster("lab", value!({"env": "dev", "gpu": "yes"})),
            ],
            paths: files.iter().map(|(path, _)| (*path).to_owned()).collect(),
            contents: files.iter().map(|(_, content)| *content).collect(),
            settings: ControllerSettings::default(),
        }
    }

    /// `spec` is YAML, in flow style if it is one line. The template is named `name`.
    fn expand(&self, spec: &str, name: &str) -> Expansion {
        let mut spec = if spec.contains('\n') {
            yaml::parse(spec).unwrap()
        } else {
            yaml::parse(&format!("- {{{spec}}}")).unwrap().items()[0].clone()
        };
        spec.set(&["template", "metadata", "name"], name);
        spec.set(&["template", "spec", "project"], "p");
        let set = value!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "s"}, "spec": spec});
        expand(&Object::new(set, &InstanceScope::akuity(), None), self, &Budget::of(16 << 20))
    }

    fn names(&self, spec: &str, name: &str) -> Vec<String> {
        let expansion = self.expand(spec, name);
        assert!(expansion.problems.is_empty(), "{:?}", expansion.problems);
        expansion.applications.iter().map(|application| application["metadata"]["name"].text().to_owned()).collect()
    }

    #[track_caller]
    fn fails(&self, spec: &str, name: &str, kind: ProblemKind, words: &str) {
        let problems = self.expand(spec, name).problems;
        let says = |problem: &Problem| problem.message.contains(words) || problem.help.contains(words);
        assert!(problems.iter().any(|problem| problem.kind == kind && says(problem)), "{problems:?}");
    }
}

struct Files(Vec<String>, Vec<String>);

impl RepositoryFiles for Files {
    fn paths(&self) -> &[String] {
        &self.0
    }

    fn text(&self, path: &str) -> Result<String, String> {
        Ok(self.1[self.0.iter().position(|known| known == path).unwrap()].clone())
    }
}

impl GeneratorEnvironment for Fixture {
    fn clusters(&self) -> &[Value] {
        &self.clusters
    }

    fn knows_clusters(&self) -> bool {
        !self.clusters.is_empty()
    }

    fn repository(&self, url: &str, _: &str) -> Result<Arc<dyn RepositoryFiles>, (String, Option<String>)> {
        let files = Files(self.paths.clone(), self.contents.iter().map(|text| text.to_string()).collect());
        if url == "here" { Ok(Arc::new(files)) } else { Err((format!("there is no checkout of {url}"), None)) }
    }

    fn settings(&self) -> ControllerSettings {
        self.settings
    }
}

#[test]
fn lists_give_their_elements() {
    let side = Fixture::new();
    let list =
        "generators: [{list: {elements: [{env: a, values: {size: s}}], elementsYaml: '[{env: b, values.size: m}]'}}]";
    assert_eq!(side.names(list, "{{ env }}-{{values.size}}"), ["a-s", "b-m"]);
    side.fails("generators: [{list: {elements: [{size: 1}]}}]", "x", ProblemKind::Invalid, "only strings");
    let selected = "goTemplate: true, generators: [{list: {elements: [{a: {b: 1}}, {a: {b: 2}}]}, selector: {matchLabels: {a.b: '2'}}}]";
    assert_eq!(side.names(selected, "n{{ .a.b }}"), ["n2"]);
}

#[test]
fn clusters_are_selected_by_label() {
    let side = Fixture::new();
    assert_eq!(side.names("generators: [{clusters: {}}]", "{{nameNormalized}}"), ["eu-1", "lab", "in-cluster"]);
    let prod = "generators: [{clusters: {selector: {matchLabels: {env: prod}}, values: {at: '{{server}}'}}}]";
    assert_eq!(side.names(prod, "{{metadata.labels.env}} {{values.at}}"), ["prod https://eu_1"]);
    let labelled =
        "goTemplate: true, generators: [{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}]";
    assert_eq!(side.names(labelled, "{{ .name }}:{{ index .metadata.labels \"gpu\" }}"), ["EU_1:", "lab:yes"]);
    let flat = "goTemplate: true, generators: [{clusters: {flatList: true}}]";
    assert_eq!(side.names(flat, "{{ range .clusters }}{{ .name }};{{ end }}"), ["EU_1;lab;in-cluster;"]);
}

#[test]
fn unknown_clusters_leave_only_certain_problems() {
    let blind = Fixture::default();
    let expansion = blind.expand("generators: [{clusters: {}}]", "{{metadata.labels.env}}");
    assert_eq!(expansion.problems.iter().map(|problem| problem.kind).collect::<Vec<_>>(), [ProblemKind::Undetermined]);
    assert_eq!((expansion.applications.len(), expansion.templates.len(), expansion.is_complete()), (0, 1, false));
    blind.fails("generators: [{clusters: {}}]", "{{nmae}}", ProblemKind::Unresolved, "`{{name}}`");
    blind.fails("generators: [{pullRequest: {}}]", "{{ .number }}", ProblemKind::Unresolved, "goTemplate");
    blind.fails(
        "goTemplate: true, generators: [{pullRequest: {}}]",
        "{{ if .number }}",
        ProblemKind::Invalid,
        "render",
    );
}

#[test]
fn git_directories_and_files_match_differently() {
    let side = Fixture::new();
    let directories =
        "generators: [{git: {repoURL: here, directories: [{path: apps/old, exclude: true}, {path: '*/*'}]}}]";
    assert_eq!(side.names(directories, "{{path[0]}} {{path.basenameNormalized}}"), ["apps cart-v2", "apps web"]);
    let files = "generators: [{git: {repoURL: here, pathParamPrefix: x, files: [{path: 'apps/*/config.json'}]}}]";
    assert_eq!(
        side.names(files, "{{team.name}} {{x.path}}"),
        ["shop apps/Cart_v2", "a apps/web/base", "b apps/web/base"]
    );
    let nested = format!("goTemplate: true, {files}");
    let name = "{{ .team.size }} {{ index .x.path.segments 1 }} {{ .x.path.filename }}";
    let settings = ControllerSettings { has_new_file_globbing: true, ..Default::default() };
    assert_eq!(Fixture { settings, ..Fixture::new() }.names(&nested, name), ["4 Cart_v2 config.json"]);
    side.fails(
        "generators: [{git: {repoURL: away, files: [{path: a}]}}]",
        "x",
        ProblemKind::Undetermined,
        "--repo away=",
    );
}

#[test]
fn a_matrix_renders_its_second_generator_with_the_first() {
    let side = Fixture::new();
    let matrix = |tag: &str| {
        let clusters = format!(
            "{{clusters: {{selector: {{matchLabels: {{env: '{{{{{tag}stage}}}}'}}}}, values: {{v: '{{{{{tag}name}}}}'}}}}}}"
        );
        format!(
            "generators: [{{matrix: {{generators: [{{list: {{elements: [{{stage: prod}}, {{stage: dev}}]}}}}, {clusters}]}}}}]"
        )
    };
    assert_eq!(side.names(&matrix(""), "{{stage}}-{{values.v}}"), ["prod-EU_1", "dev-lab"]);
    assert_eq!(
        side.names(&format!("goTemplate: true, {}", matrix(".")), "{{.stage}}-{{.values.v}}"),
        ["prod-EU_1", "dev-lab"]
    );
    let clash =
        "generators: [{matrix: {generators: [{list: {elements: [{a: first}]}}, {list: {elements: [{a: second}]}}]}}]";
    side.fails(clash, "{{a}}", ProblemKind::Invalid, "both generators produce `a`");
    assert_eq!(side.names(&format!("goTemplate: true, {clash}"), "{{.a}}"), ["first"]);
    side.fails("generators: [{matrix: {generators: [{clusters: {}}]}}]", "x", ProblemKind::Invalid, "exactly two");
}

#[test]
fn a_merge_overrides_the_first_generator() {
    let side = Fixture::new();
    let merge = |elements: &str| {
        format!(
            "generators: [{{merge: {{mergeKeys: [name], generators: [{{clusters: {{values: {{size: s}}}}}}, {{list: {{elements: {elements}}}}}]}}}}]"
        )
    };
    let overridden = merge("[{name: lab, values.size: xl}, {name: unknown, values.size: m}]");
    assert_eq!(side.names(&overridden, "{{name}}-{{values.size}}"), ["EU_1-s", "lab-xl", "in-cluster-s"]);
    side.fails(&merge("[{name: lab}, {name: lab}]"), "{{name}}", ProblemKind::Invalid, "same merge key");
}

#[test]
fn own_templates_and_patches_apply_but_cannot_change_the_project() {
    let spec = r#"
goTemplate: true
generators:
  - list:
      elements: [{auto: true}]
      template: {metadata: {labels: {own: "yes"}}, spec: {project: "", source: {path: own}}}
template:
  metadata: {labels: {shared: "yes"}, namespace: elsewhere}
  spec: {source: {path: shared, repoURL: url}, info: [{name: a}]}
templatePatch: |
  metadata: {finalizers: [extra]}
  spec:
    project: other
    info: null
    {{- if .auto }}
    syncPolicy: {automated: {}}
    {{- end }}
"#;
    let application = Fixture::new().expand(spec, "web").applications.remove(0);
    assert_eq!(
        application["spec"],
        value!({
            "project": "p",
            "destination": {},
            "source": {"path": "own", "repoURL": "url"},
            "syncPolicy": {"automated": {}},
        })
    );
    assert_eq!(application["metadata"]["labels"], value!({"own": "yes", "shared": "yes"}));
    assert_eq!(application["metadata"]["namespace"].text(), "argocd");
    assert_eq!(application["metadata"]["finalizers"], value!(["extra", "resources-finalizer.argocd.argoproj.io"]));
}

#[test]
fn leftover_tags_and_repeated_names_are_problems() {
    let side = Fixture::new();
    let list = "generators: [{list: {elements: [{cluster: a}, {cluster: b}]}}]";
    side.fails(list, "{{clsuter}}", ProblemKind::Unresolved, "`{{cluster}}`");
    side.fails(list, "same", ProblemKind::Duplicate, "same more than once");
    let go = format!("goTemplate: true, {list}");
    side.fails(&go, "{{.clsuter}}", ProblemKind::Unresolved, "<no value>");
    side.fails(&go, "{{cluster}}", ProblemKind::Invalid, "write `.cluster`");
    side.fails(&format!("goTemplateOptions: [missingkey=error], {go}"), "{{.clsuter}}", ProblemKind::Failed, "clsuter");
    let values = |text| format!("{list}, template: {{spec: {{source: {{helm: {{values: '{text}'}}}}}}}}");
    assert_eq!(side.names(&values("{{ .Release.Name }} {{ $labels.job }} {{pod}}"), "{{cluster}}"), ["a", "b"]);
    side.fails(&values("{{values.size}}"), "{{cluster}}", ProblemKind::UnresolvedInFreeText, "values.size");
}

#[test]
fn runaway_matrices_are_stopped() {
    let list = |key| {
        format!("{{list: {{elements: [{}]}}}}", (0..200).map(|n| format!("{{{key}: '{n}'}},")).collect::<String>())
    };
    let matrix = format!("generators: [{{matrix: {{generators: [{}, {}]}}}}]", list("a"), list("b"));
    Fixture::new().fails(&matrix, "{{a}}-{{b}}", ProblemKind::TooLarge, "more than 20000");
}

#[test]
fn values_see_the_first_generator_of_a_matrix_except_in_argo_cd_3_4() {
    let matrix = "goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{matrix: {generators: [\
        {list: {elements: [{team: red}]}}, {clusters: {values: {team: '{{.team}}', own: '{{.name}}'}}}]}}]";
    let name = "{{.values.team}}-{{.values.own}}";
    Fixture::new().fails(matrix, name, ProblemKind::Failed, "in Argo CD 3.4");
    let settings = ControllerSettings { renders_values_early: true, ..Default::default() };
    assert_eq!(Fixture { settings, ..Fixture::new() }.names(matrix, name), ["red-EU_1", "red-lab", "red-in-cluster"]);
}

#[test]
fn a_second_generator_is_not_blamed_for_the_parameters_of_unknown_clusters() {
    for second in [
        "{git: {repoURL: here, files: [{path: '{{project}}/config.json'}]}}",
        "{clusters: {selector: {matchLabels: {env: '{{metadata.labels.env}}'}}}}",
    ] {
        let matrix = format!("generators: [{{matrix: {{generators: [{{clusters: {{}}}}, {second}]}}}}]");
        let problems = Fixture::default().expand(&matrix, "{{name}}").problems;
        assert!(problems.iter().all(|problem| problem.kind == ProblemKind::Undetermined), "{problems:?}");
        assert!(!problems.is_empty());
    }
}
