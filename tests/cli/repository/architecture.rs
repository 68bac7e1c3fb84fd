//! The source keeps the shape that docs/architecture.md describes.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::support::*;

struct SourceFile {
    /// Relative to `src/`.
    path: String,
    /// Without comments.
    code: String,
}

impl SourceFile {
    fn new(path: &str, text: &str) -> Self {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        Self { path: path.into(), code: lines.collect::<Vec<_>>().join("\n") }
    }

    fn folder(&self) -> &str {
        self.path.split('/').next().unwrap()
    }

    /// The code that goes into the binary.
    fn without_tests(&self) -> &str {
        let is_test = self.path.ends_with("/tests.rs") || self.path.contains("/tests/");
        if is_test { "" } else { self.code.split("#[cfg(test)]\nmod tests {").next().unwrap() }
    }

    /// The paths that lead to a later folder, or whose folder this test cannot tell.
    fn imports_against(&self, order: &[String]) -> Vec<String> {
        let allowed = &order[..=order.iter().position(|folder| folder == self.folder()).unwrap()];
        let depth = self.path.trim_end_matches("/mod.rs").split('/').count();
        let paths = Regex::new(&format!(r"\bcrate::(\w*)|(?m:^(?:pub )?use (?:super::){{{depth},}})")).unwrap();
        let is_allowed =
            |found: &regex::Captures| found.get(1).is_some_and(|to| allowed.iter().any(|one| one == to.as_str()));
        let wrong = paths.captures_iter(&self.code).filter(|found| !is_allowed(found));
        wrong.map(|found| format!("src/{}: {}", self.path, &found[0])).collect()
    }
}

/// Every file below a folder of `src/`.
fn source_files() -> Vec<SourceFile> {
    let root = repository("src");
    let paths = walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        SourceFile::new(path.strip_prefix(&root).unwrap().to_str().unwrap(), &fs::read_to_string(&path).unwrap())
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

/// The first column of the page's table of folders.
fn documented_order() -> Vec<String> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Folders")).unwrap();
    section.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once("/`")?.0.to_owned())).collect()
}

fn names_in(directory: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(repository(directory)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[track_caller]
fn assert_absent(pattern: &str, applies_to: impl Fn(&str) -> bool) {
    let pattern = Regex::new(pattern).unwrap();
    let files = source_files();
    let found = files.iter().filter(|file| applies_to(file.folder())).filter_map(|file| {
        pattern.find(file.without_tests()).map(|found| format!("src/{}: {}", file.path, found.as_str()))
    });
    assert_eq!(found.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_page_lists_every_folder_and_tests_use_the_same_names() {
    let with = |more: &[&str]| -> BTreeSet<String> {
        documented_order().into_iter().chain(more.iter().map(|name| name.to_string())).collect()
    };
    assert_eq!(names_in("src"), with(&["lib.rs", "main.rs"]));
    let allowed = with(&["main.rs", "repository", "rules", "support", "end_to_end"]);
    assert_eq!(names_in("tests/cli").difference(&allowed).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_folder_imports_only_from_those_above_it() {
    let order = documented_order();
    let wrong: Vec<String> = source_files().iter().flat_map(|file| file.imports_against(&order)).collect();
    assert_eq!(wrong, [""; 0], "see the table of folders in docs/architecture.md");
}

#[test]
fn an_import_against_the_order_is_found_however_it_is_written() {
    let order = ["base", "model", "cli"].map(String::from);
    let count = |path, code| SourceFile::new(path, code).imports_against(&order).len();
    assert_eq!(count("model/key.rs", "use crate::base::Value;\nuse crate::model::Kind;\nuse super::Kind;"), 0);
    assert_eq!(count("model/key.rs", "use crate::cli::Args;"), 1);
    assert_eq!(count("model/key.rs", "fn f() { crate::cli::run() }"), 1);
    assert_eq!(count("model/key.rs", "use crate::{base::Value, cli::Args};"), 1);
    assert_eq!(count("model/key.rs", "use super::super::cli::Args;"), 1);
    assert_eq!(count("model/mod.rs", "use super::cli::Args;"), 1);
}

#[test]
fn checks_and_engines_do_no_io() {
    let io = r"\bstd::(fs|env|process)\b|\.(exists|is_file|is_dir|canonicalize|read_dir)\(\)|\bbase::files\b";
    let readers = r"\bcrate::targets\b|\binput::read\b|\ball_gaps\b|\bRepositories::load\b|\bSide::render\b";
    let pure = ["lang", "model", "kubernetes", "argocd", "akuity", "checks"];
    assert_absent(&format!("{io}|{readers}"), |folder| pure.contains(&folder));
}

#[test]
fn only_the_command_line_knows_arguments_and_prompts() {
    assert_absent(r"\b(clap|dialoguer|indicatif)::|\benv::args", |folder| folder != "cli");
    // These two find the user's tools and cache, and the Jsonnet process reports to its parent.
    assert_absent(r"\benv::vars?(_os)?\b|\be?println!", |folder| !["cli", "repos", "render"].contains(&folder));
}
