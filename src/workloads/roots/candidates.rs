//! The files, kustomizations and charts of a checkout that hold Argo CD's own objects.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Candidates;
use crate::base::diagnostic::Finding;
use crate::base::value::{Value, value};
use crate::base::wording::pattern;
use crate::base::{parallel, rules};
use crate::input::{self, Exclude, KUSTOMIZATION_FILES, Purpose, is_manifest_name};
use crate::lang::yaml;
use crate::model::{Category, InstanceScope, Kind, Object, State};
use crate::render::{RenderSettings, kustomization_files};
use crate::repos::{Checkout, Digest, Entry, Obstacle, Why, join, parent};
use crate::workloads::options::OWN_URL;
use crate::workloads::{Manifests, Repositories};

/// Text that an object of Argo CD's has. Only the files with it are parsed.
static KINDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"kind["']? *: *["']?(Application|AppProject|ArgoCD|Cluster["'\s,]|ConfigManagementPlugin|ValidatingAdmissionPolicy)"#,
    )
});
static OTHERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"argocd\.argoproj\.io/secret-type|name["']? *: *["']?argocd-(cm|cmd-params-cm|rbac-cm)["'\s,}]|ValidatingAdmissionPolicyBinding|PolicyTest"#,
    )
});
static APPLICATIONS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"kind["']? *: *["']?(Application|AppProject)"#));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    File,
    Kustomization,
    Chart,
}

/// Something that a person could apply by hand.
pub struct Candidate {
    pub form: Form,
    /// The file that every source reads if it deploys the candidate: the file itself, the kustomization, or Chart.yaml.
    pub entry: String,
    /// The candidate and its entry as the user would type them.
    pub shown: String,
    pub shown_entry: String,
    /// For a file that a kustomization of other Applications leaves out: that kustomization.
    pub left_out_by: Option<String>,
    pub objects: Vec<Object>,
    pub findings: Vec<Finding>,
    pub problem: Option<Problem>,
    pub inputs: Digest,
}

pub enum Problem {
    Unreadable(Vec<Finding>),
    NotRendered(Obstacle),
}

impl Candidate {
    pub fn applications(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| matches!(object.kind(), Kind::Application | Kind::ApplicationSet))
    }
}

/// By the path of the file or the directory.
pub fn find(repositories: &Repositories, exclude: &Exclude) -> Candidates {
    let Some(checkout) = repositories.own.as_ref().map(|own| &own.checkout) else { return Candidates::new() };
    let is_visible = |path: &str| {
        let mut parts = Path::new(path).ancestors().filter(|part| *part != Path::new(""));
        !parts.any(|part| exclude.leaves_out(Path::new(""), part))
    };
    let files = checkout.below("").filter(|(_, entry)| matches!(entry, Entry::File(_))).map(|(path, _)| path);
    let files: Vec<&str> = files.filter(|path| is_manifest_name(Path::new(path)) && is_visible(path)).collect();
    checkout.prefetch(files.iter().copied());
    // Each file that mentions an object of Argo CD's, and whether that is an Application, a set or a project.
    let carriers: BTreeMap<&str, bool> =
        parallel::flat_map(&files, |path| Vec::from_iter(mention(checkout, path).map(|is_main| (*path, is_main))))
            .into_iter()
            .collect();

    let kustomizations: Vec<&str> =
        files.iter().copied().filter(|path| KUSTOMIZATION_FILES.contains(&file_name(path))).collect();
    let inputs = parallel::map(&kustomizations, |entry| kustomization_files(checkout, parent(entry)));
    let both = || kustomizations.iter().copied().zip(&inputs);
    let used: HashSet<&str> =
        both().flat_map(|(entry, files)| files.iter().map(String::as_str).filter(move |file| *file != entry)).collect();
    let mut found: BTreeMap<&str, (Form, String)> = BTreeMap::new();
    let mut listing_applications = BTreeMap::new();
    for (entry, files) in both() {
        let carried: BTreeSet<bool> = files.iter().filter_map(|file| carriers.get(file.as_str()).copied()).collect();
        listing_applications.extend(carried.contains(&true).then_some((parent(entry), entry)));
        if !carried.is_empty() && !used.contains(entry) && !is_component(checkout, entry) {
            found.insert(parent(entry), (Form::Kustomization, entry.to_owned()));
        }
    }
    for (path, is_main) in
        carriers.iter().filter(|(path, _)| !used.contains(*path) && !KUSTOMIZATION_FILES.contains(&file_name(path)))
    {
        match chart_of(checkout, path) {
            Some((chart, entry)) if *is_main => drop(found.entry(chart).or_insert((Form::Chart, entry))),
            Some(_) => {}
            None => drop(found.insert(path, (Form::File, (*path).to_owned()))),
        }
    }

    let found: Vec<_> = found.into_iter().collect();
    let candidates = repositories.render_all(&found, |(path, (form, entry))| {
        let mut candidate = Candidate {
            form: *form,
            entry: entry.clone(),
            shown: checkout.display(path),
            shown_entry: checkout.display(entry),
            left_out_by: listing_applications
                .get(parent(path))
                .filter(|_| *form == Form::File)
                .map(|entry| (*entry).to_owned()),
            objects: Vec::new(),
            findings: Vec::new(),
            problem: None,
            inputs: Digest::default(),
        };
        if *form == Form::File {
            candidate.read(checkout)
        } else {
            candidate.render(path, repositories)
        }
        ((*path).to_owned(), candidate)
    });
    let matters = |candidate: &Candidate| candidate.problem.is_some() || candidate.objects.iter().any(is_configuration);
    let is_patch = |candidate: &Candidate| {
        let is_below = |entry: &&str| Path::new(&candidate.entry).starts_with(parent(entry));
        candidate.form == Form::File && candidate.objects.iter().any(is_fragment) && kustomizations.iter().any(is_below)
    };
    let mut candidates: Candidates = candidates.into_iter().filter(|(_, one)| matters(one) && !is_patch(one)).collect();
    let fixtures: HashSet<String> = candidates.iter().flat_map(|(path, candidate)| fixtures(path, candidate)).collect();
    candidates.retain(|path, _| !fixtures.contains(path));
    candidates
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn mention(checkout: &Checkout, path: &str) -> Option<bool> {
    let text = yaml::decode(checkout.read(path).ok()?.bytes.clone());
    let has_group = text.contains("argoproj.io") || text.contains("akuity.io");
    ((has_group && KINDS.is_match(&text)) || OTHERS.is_match(&text)).then(|| has_group && APPLICATIONS.is_match(&text))
}

fn is_component(checkout: &Checkout, entry: &str) -> bool {
    let settings = checkout.read(entry).ok().and_then(|blob| yaml::parse(&yaml::decode(blob.bytes.clone())).ok());
    settings.is_some_and(|settings| settings["kind"].text() == "Component")
}

/// The outermost chart that a file is a part of, and its Chart.yaml.
fn chart_of<'a>(checkout: &Checkout, path: &'a str) -> Option<(&'a str, String)> {
    let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    let mut parts = starts.filter(|start| {
        ["templates/", "charts/", "crds/", "values"].iter().any(|part| path[*start..].starts_with(part))
    });
    parts.find_map(|start| {
        let directory = path[..start].trim_end_matches('/');
        Some((directory, join(directory, "Chart.yaml").filter(|entry| checkout.kind(entry).is_some())?))
    })
}

/// A patch that no kustomization uses any more has only the fields that it changes.
fn is_fragment(object: &Object) -> bool {
    let lacks = |spec: &Value| spec.get("project").is_none() && spec.get("destination").is_none();
    match object.kind() {
        Kind::Application => lacks(object.spec()),
        Kind::ApplicationSet => object.spec().get("generators").is_none() || lacks(&object.spec()["template"]["spec"]),
        _ => false,
    }
}

fn is_configuration(object: &Object) -> bool {
    match object.category() {
        Category::ConfigMaps => object.name().starts_with("argocd-"),
        Category::Other => object.kind() == Kind::PolicyTest,
        Category::Rbac | Category::ManagedSecrets => false,
        _ => true,
    }
}

/// The files in test directories that a `PolicyTest` takes its objects from. They are often wrong on purpose.
fn fixtures(path: &str, candidate: &Candidate) -> Vec<String> {
    let tests = candidate.objects.iter().filter(|object| object.kind() == Kind::PolicyTest);
    let named = tests.flat_map(input::fixture_names).filter_map(|name| join(parent(path), name));
    named.filter(|file| parent(file).split('/').any(|part| input::TEST_DIRECTORIES.contains(&part))).collect()
}

impl Candidate {
    fn read(&mut self, checkout: &Checkout) {
        let Ok(blob) = checkout.read(&self.entry) else { return };
        let (text, path) = (yaml::decode(blob.bytes.clone()), checkout.disk_path(&self.entry));
        let scope = InstanceScope::kube(InstanceScope::DEFAULT_NAMESPACE);
        let input = input::read_text(&self.shown, path.as_deref(), &text, &scope, Purpose::Check);
        self.objects = input.state.iter().chain(&input.others).chain(&input.tests).cloned().collect();
        self.findings = input.findings;
        self.findings.retain(|finding| {
            ![&rules::input::UNSUPPORTED_KIND, &rules::input::WRONG_NAMESPACE].contains(&finding.rule)
        });
        self.inputs = blob.digest();
        if self.findings.iter().any(Finding::is_unreadable) {
            // A template for another tool, or settings that only quote a manifest, are no roots.
            let is_meant = text.lines().any(|line| line.trim_start_matches('"').starts_with("kind"));
            let is_template = text.contains("{%")
                || text.lines().any(|line| line.trim_start().starts_with("{{"))
                || (text.contains(": {{") && self.objects.is_empty());
            self.problem = (is_meant && !is_template).then(|| Problem::Unreadable(self.findings.clone()));
            self.objects.clear();
        }
    }

    /// Renders the directory as an Application without options would.
    fn render(&mut self, path: &str, repositories: &Repositories) {
        let scope = InstanceScope::kube(InstanceScope::DEFAULT_NAMESPACE);
        let application = value!({
            "apiVersion": Kind::Application.api_version(),
            "kind": Kind::Application.name(),
            "metadata": {"name": "root"},
            "spec": {
                "source": {"repoURL": OWN_URL, "path": if path.is_empty() { "." } else { path }},
                "destination": {"namespace": scope.namespace},
            },
        });
        let settings = RenderSettings::new(&State::default(), &scope, &repositories.capabilities, true);
        let manifests = Manifests::render_sources(&Object::new(application, &scope, None), repositories, &settings);
        self.objects = manifests.comparable().map(|object| object.in_scope(&scope)).collect();
        self.inputs = manifests.inputs;
        self.problem = manifests.obstacle().map(|obstacle| match self.form {
            Form::Chart if obstacle.is_failure() => {
                let message = format!("the chart does not render with its default values: {}", obstacle.message);
                let help = "pipe `helm template` with your values to `-f -`, or leave the chart out with `--exclude`";
                Problem::NotRendered(Obstacle::unseen(Why::NeedsValues, message).help(help))
            }
            _ => Problem::NotRendered(obstacle.clone()),
        });
    }
}
