//! From files to objects.

mod damage;
mod discover;
mod file;
mod fixture;
mod gaps;
mod git;
mod holding;
mod kustomize;
mod shape;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Finding, Location, has_errors};
use crate::base::parallel;
use crate::base::rules;
use crate::lang::yaml;
use crate::model::{InstanceScope, Kind, Object, State};
use damage::Damage;
use file::{Content, File};

pub use discover::is_manifest_name;
pub use gaps::{Gap, Lost};
pub use kustomize::KUSTOMIZATION_FILES;

/// Where to read manifests from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Files, directories, or `-`.
    pub paths: Vec<PathBuf>,
    /// Directories to build with kustomize.
    pub kustomize: Vec<PathBuf>,
    /// Globs to leave out of directories.
    pub exclude: Vec<String>,
}

/// What the objects are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `validate`, `render`, `test` and the like: nothing is written.
    Check,
    /// `diff` and `apply`: what would be left out or misread is an error.
    Change,
    /// Context for the checks, such as what an Application deploys. Any kind is welcome.
    Context,
}

#[derive(Debug, Default)]
pub struct Input {
    /// The objects that the target can hold.
    pub state: State,
    /// Everything else but tests, in reading order.
    pub others: Vec<Object>,
    /// `PolicyTest` documents, in reading order.
    pub tests: Vec<Object>,
    pub findings: Vec<Finding>,
    /// How many files were read.
    pub files: usize,
    /// The side files that were skipped.
    pub skipped: Vec<PathBuf>,
    /// The arguments of `-f` and `-k` that gave no manifest.
    pub empty_sources: Vec<String>,
    /// The objects that were skipped because a test names their file.
    pub fixtures: Vec<Object>,
    /// Only these objects are under review, so what is wrong with the rest of the instance goes unsaid.
    pub is_excerpt: bool,
    /// What the gaps are found from; see [`Self::all_gaps`].
    gaps: Vec<Gap>,
    sources: Sources,
    chart_templates: Vec<PathBuf>,
    linked_directories: Vec<PathBuf>,
    has_excluded: bool,
}

/// Never fails: what cannot be read is a finding.
pub fn read(sources: &Sources, scope: &InstanceScope, purpose: Purpose) -> Input {
    let found = discover::discover(sources);
    let mut files = parallel::map(&found.entries, |entry| File::read(entry.clone(), scope, purpose));
    let empty_sources = empty_sources(sources, &files);
    let (named_by_tests, fixtures) = fixture::set_aside(&mut files);
    let submodules = found.empty_directories.iter().filter(|(_, identity)| git::is_submodule(identity));
    let mut input = Input {
        findings: found.findings,
        skipped: found.skipped.clone(),
        empty_sources,
        fixtures,
        gaps: submodules.map(|(path, _)| Gap::submodule(path)).collect(),
        sources: sources.clone(),
        chart_templates: found.skipped,
        linked_directories: found.linked_directories,
        has_excluded: found.has_excluded,
        ..Input::default()
    };
    input.findings.extend(input.gaps.iter().map(Gap::warning));
    input.gaps.extend(found.dead_links.iter().map(|path| Gap::dead_link(path)));
    input.findings.extend(kustomize::context(&mut files, &found.roots, scope, purpose));
    let mut repeatable = Vec::new();
    for file in files {
        match file.content {
            Content::Manifests { objects, findings } => {
                input.files += 1;
                // An empty `List` is what a kubectl that fails prints.
                if objects.is_empty() && findings.is_empty() && file.entry.is_in_directory() {
                    input.gaps.push(Gap::empty(&file.entry.path));
                }
                input.findings.extend(findings);
                // The old and the new object of a test have the same name.
                let may_repeat = purpose == Purpose::Check && named_by_tests.contains(&file.entry.identity);
                for object in objects {
                    if may_repeat {
                        repeatable.push(object);
                    } else {
                        input.add(object, scope, purpose);
                    }
                }
            }
            Content::Damaged(damage) => {
                let gap = Gap::damaged(&file.entry.path, damage);
                input.findings.extend((damage == Damage::ErrorMessage).then(|| gap.warning()));
                input.gaps.push(gap);
                input.skipped.push(file.entry.path);
            }
            Content::Kustomization(..) | Content::Side => input.skipped.push(file.entry.path),
        }
    }
    for object in repeatable {
        if !input.state.contains(object.key()) {
            input.add(object, scope, purpose);
        }
    }
    input.skipped.sort();
    if purpose != Purpose::Context {
        let empty = |name: &String| {
            Finding::new(&rules::input::EMPTY, format!("{name} holds no manifest"))
                .at(Location::file(name.as_str()))
                .help("check the path and `--exclude`; a directory is searched for .yaml, .yml and .json files")
        };
        input.findings.extend(input.empty_sources.iter().map(empty));
    }
    input
}

/// A source that cannot be read has a finding of its own.
fn empty_sources(sources: &Sources, files: &[File]) -> Vec<String> {
    let has_content = |file: &&File| matches!(&file.content, Content::Manifests { objects, findings } if !objects.is_empty() || has_errors(findings));
    let filled: BTreeSet<&Path> = files.iter().filter(has_content).map(|file| file.entry.identity.as_path()).collect();
    let is_empty = |source: &&PathBuf| {
        let identity = source.canonicalize().unwrap_or_else(|_| source.into());
        // Paths sort by component, so what lies below a directory comes right after it.
        let holds_some = filled.range(identity.as_path()..).next().is_some_and(|file| file.starts_with(&identity));
        // Its files may all be links to elsewhere, and another source may have reached them first.
        let links_to_some = || {
            let alone = Sources { paths: vec![source.into()], kustomize: Vec::new(), exclude: sources.exclude.clone() };
            discover::discover(&alone).entries.iter().any(|entry| filled.contains(entry.identity.as_path()))
        };
        (source.exists() || source.as_os_str() == "-") && !holds_some && !links_to_some()
    };
    sources.paths.iter().chain(&sources.kustomize).filter(is_empty).map(|path| discover::display_name(path)).collect()
}

/// The same for text that is not on disk yet. `name` is what findings call it.
pub fn read_text(name: &str, path: Option<&Path>, text: &str, scope: &InstanceScope, purpose: Purpose) -> Input {
    let (objects, findings) = file::manifests(yaml::read(name, path, text.into()), scope, purpose);
    let mut input = Input { findings, files: 1, ..Input::default() };
    objects.into_iter().for_each(|object| input.add(object, scope, purpose));
    input
}

impl Input {
    /// Whether a finding about the state of the instance is to be reported for this input.
    pub fn is_concerned_by(&self, finding: &Finding) -> bool {
        !self.is_excerpt || self.state.iter().any(|object| finding.subject == Some(object.subject()))
    }

    pub fn is_empty(&self) -> bool {
        self.state.is_empty() && self.others.is_empty() && self.tests.is_empty()
    }

    fn add(&mut self, object: Object, scope: &InstanceScope, purpose: Purpose) {
        let is_checked = purpose != Purpose::Context;
        if object.kind() == Kind::PolicyTest {
            self.tests.push(object);
        } else if !scope.holds(&object) {
            self.findings.extend(is_checked.then(|| holding::not_held(&object, scope, purpose)));
            self.others.push(object);
        } else if let Some(earlier) = self.state.insert(object.clone()).filter(|_| is_checked) {
            let place = earlier.locate(&"metadata.name".into());
            let finding = object.finding(&rules::input::DUPLICATE, "", format!("{object} is declared twice"));
            let finding = finding.details(place.map(|place| format!("it is also declared at {place}")));
            self.findings.push(finding.help("rename or remove one; for overlays, name one of them with `-k`"));
        }
    }
}
