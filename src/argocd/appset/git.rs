//! The git generator, over a local checkout.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use super::generators::{Generators, ParameterSets, are_maps};
use super::params::{flatten, normalize_name};
use super::{MAX_APPLICATIONS, Problem, ProblemKind};
use crate::base::value::{FieldPath, Value};
use crate::lang::go::glob::{literal_prefix, path_match};
use crate::lang::yaml;

pub fn generate(generators: &Generators, generator: &Value, field: &FieldPath) -> ParameterSets {
    if generator["directories"].is_empty() && generator["files"].is_empty() {
        return Err(Problem::invalid(field, "a git generator needs `directories` or `files`", "add one of the two"));
    }
    let url = generator["repoURL"].text();
    let unseen = |(message, help): (String, Option<String>)| {
        let help = help.unwrap_or_else(|| format!("pass `--repo {url}=DIR` with a checkout"));
        Problem::new(ProblemKind::Undetermined, &field.key("repoURL"), message, help)
    };
    let repository = generators.environment.repository(url, generator["revision"].text()).map_err(unseen)?;
    let items = generator[if generator["directories"].is_empty() { "files" } else { "directories" }].items();
    let files = candidates(repository.paths(), items);
    generators.renderer.spend(files.len() * items.len(), field)?;

    let mut sets = Vec::new();
    let mut add = |content: &Value, directory: &str, file: Option<&str>| {
        if sets.len() == MAX_APPLICATIONS {
            return Err(Problem::too_many(field));
        }
        let prefix = generator["pathParamPrefix"].text();
        let params = parameters(content, directory, file, prefix, generators.renderer.is_go());
        generators.with_values(params, generator, field).map(|params| sets.push(params))
    };
    if !generator["directories"].is_empty() {
        for directory in directories(&files) {
            if is_selected(items.iter().map(|item| (item, path_match(item["path"].text(), directory)))) {
                add(&Value::Null, directory, None)?;
            }
        }
        return Ok(sets);
    }
    let is_new = generators.environment.has_new_file_globbing();
    let patterns: Vec<_> = items.iter().map(|item| (item, FilePattern::new(item, is_new))).collect();
    for path in files {
        if !is_selected(patterns.iter().map(|(item, pattern)| (*item, pattern.matches(path)))) {
            continue;
        }
        let text = repository.text(path).map_err(|reason| unseen((reason, None)))?;
        generators.renderer.spend(text.len(), field)?;
        let help =
            "the file must contain a map or a list of maps; narrow `files` if it is not meant for this generator";
        let unusable =
            |reason: &str| Problem::invalid(&field.key("files"), format!("unable to parse {path}: {reason}"), help);
        let content = yaml::parse(&text).map_err(|error| unusable(&error))?;
        let objects = content.as_list().unwrap_or(std::slice::from_ref(&content));
        if !are_maps(objects) {
            return Err(unusable("it is neither a map nor a list of maps"));
        }
        let (directory, file) = path.rsplit_once('/').unwrap_or((".", path));
        objects.iter().try_for_each(|object| add(object, directory, Some(file)))?;
    }
    Ok(sets)
}

/// The files in a sorted list that start with the literal prefix of one of the patterns. The second generator of a
/// matrix runs once for each result of the first, and must not scan the whole repository each time.
fn candidates<'a>(files: &'a [String], items: &[Value]) -> Vec<&'a str> {
    let range = |item: &Value| {
        let prefix = literal_prefix(item["path"].text().trim_start_matches("./"));
        let start = files.partition_point(|file| file.as_str() < prefix);
        start..start + files[start..].partition_point(|file| file.starts_with(prefix))
    };
    let mut ranges: Vec<_> = items.iter().filter(|item| item["exclude"].as_bool() != Some(true)).map(range).collect();
    ranges.sort_by_key(|range| range.start);
    let (mut found, mut next) = (Vec::new(), 0);
    for range in ranges {
        found.extend(files[range.start.max(next)..range.end.max(next)].iter().map(String::as_str));
        next = next.max(range.end);
    }
    found
}

/// The directories that contain these files, except hidden directories and everything below them.
fn directories<'a>(files: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let all = files.iter().flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
    let visible = all.filter(|directory| !directory.starts_with('.') && !directory.contains("/."));
    visible.collect::<BTreeSet<_>>().into_iter()
}

/// Takes each item and whether its pattern matches. An `exclude` item wins regardless of its position.
fn is_selected<'a>(items: impl Iterator<Item = (&'a Value, bool)>) -> bool {
    let mut matching = items.filter(|(_, matches)| *matches).peekable();
    matching.peek().is_some() && matching.all(|(item, _)| item["exclude"].as_bool() != Some(true))
}

struct FilePattern {
    /// For `git ls-files`, a pattern that names a directory matches every file below it.
    directory: Option<String>,
    glob: Option<GlobMatcher>,
}

impl FilePattern {
    fn new(item: &Value, is_new_globbing: bool) -> Self {
        let path = item["path"].text().trim_start_matches("./");
        let mut pattern = path.to_owned();
        if !is_new_globbing {
            // To `git ls-files`, `**` is just `*`, which crosses `/`, and braces are plain text.
            pattern = pattern.replace('{', "\\{").replace('}', "\\}");
            while pattern.contains("**") {
                pattern = pattern.replace("**", "*");
            }
        }
        let builder = GlobBuilder::new(&pattern).literal_separator(is_new_globbing).backslash_escape(true).build();
        let glob = builder.ok().filter(|_| pattern.len() <= 1024).map(|glob| glob.compile_matcher());
        Self { directory: (!is_new_globbing).then(|| format!("{}/", path.trim_end_matches('/'))), glob }
    }

    fn matches(&self, path: &str) -> bool {
        self.directory.as_ref().is_some_and(|directory| path.starts_with(directory))
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

fn parameters(content: &Value, directory: &str, file: Option<&str>, prefix: &str, is_go: bool) -> Value {
    let base = directory.rsplit('/').next().unwrap_or(directory);
    let names = [("basename", Some(base)), ("filename", file)].into_iter().filter_map(|(key, name)| Some((key, name?)));
    let names = names.flat_map(|(key, name)| {
        [(key.to_owned(), Value::from(name)), (format!("{key}Normalized"), normalize_name(name).into())]
    });
    if is_go {
        let segments = directory.split('/').map(Value::from).collect();
        let path: Value = names.chain([("path".into(), directory.into()), ("segments".into(), segments)]).collect();
        let (key, value) =
            if prefix.is_empty() { ("path", path) } else { (prefix, [("path", path)].into_iter().collect()) };
        let mut params = content.clone();
        params.set(&[key], value);
        return params;
    }
    let path = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
    let mut params = flatten(content);
    params.insert(path.as_str().into(), directory.into());
    params.extend(names.map(|(key, name)| (format!("{path}.{key}").into(), name)));
    params
        .extend(directory.split('/').enumerate().map(|(index, name)| (format!("{path}[{index}]").into(), name.into())));
    params.into()
}
