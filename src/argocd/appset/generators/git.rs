//! The git generator, over a local checkout.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::file_pattern::FilePattern;
use super::{Generators, ParameterSets, are_maps, parameters_of};
use crate::argocd::appset::params::{flat_parameters, normalize_name};
use crate::argocd::appset::{MAX_APPLICATIONS, Problem, ProblemKind, RepositoryFiles};
use crate::argocd::view::View;
use crate::base::value::{FieldPath, Value};
use crate::lang::go::glob::{literal_prefix, path_match};
use crate::lang::go::template::GoValue;
use crate::lang::yaml;

impl Generators<'_> {
    /// With both `directories` and `files`, the controller reads only the first.
    pub(super) fn git(&self, generator: &Value, field: &FieldPath) -> ParameterSets {
        if self.set.template().value()["spec"]["project"].as_str() == Some("") {
            let message = "a git generator needs the project of the ApplicationSet's own template, which is empty";
            let help = "name a project there, even if the generator's template overrides it";
            return Err(Problem::invalid(&"spec.template.spec.project".into(), message, help));
        }
        match (generator["directories"].items(), generator["files"].items()) {
            ([], []) => {
                Err(Problem::invalid(field, "a git generator needs `directories` or `files`", "add one of the two"))
            }
            ([], items) => self.files(generator, items, field),
            (items, _) => self.directories(generator, items, field),
        }
    }

    fn repository(&self, generator: &Value, field: &FieldPath) -> Result<Arc<dyn RepositoryFiles>, Problem> {
        let found = self.environment.repository(generator["repoURL"].text(), generator["revision"].text());
        found.map_err(|(reason, help)| unseen(generator, field, reason, help))
    }

    fn directories(&self, generator: &Value, items: &[Value], field: &FieldPath) -> ParameterSets {
        let repository = self.repository(generator, field)?;
        let prefixes = items.iter().filter(|item| !excludes(item)).map(|item| literal_prefix(item["path"].text()));
        let files = starting_with(repository.paths(), prefixes);
        self.renderer.spend(files.len() * items.len(), field)?;
        let visible = parents(&files).filter(|directory| !directory.starts_with('.') && !directory.contains("/."));
        let mut sets = Vec::new();
        for directory in visible {
            if is_selected(items.iter().filter(|item| path_match(item["path"].text(), directory))) {
                self.add(&mut sets, self.parameters(generator, &Value::Null, directory, None), generator, field)?;
            }
        }
        Ok(sets)
    }

    fn files(&self, generator: &Value, items: &[Value], field: &FieldPath) -> ParameterSets {
        let is_new = self.environment.settings().has_new_file_globbing;
        let pattern_field = |index| field.key("files").index(index).key("path");
        let pattern =
            |(index, item): (usize, &Value)| FilePattern::new(item["path"].text(), is_new, &pattern_field(index));
        let patterns = items.iter().enumerate().map(pattern).collect::<Result<Vec<_>, _>>()?;
        let repository = self.repository(generator, field)?;
        let files = starting_with(repository.paths(), patterns.iter().map(FilePattern::prefix));
        self.renderer.spend(files.len() * items.len(), field)?;
        for (index, pattern) in patterns.iter().enumerate() {
            pattern.refuse_directories(|| parents(&files), &pattern_field(index))?;
        }
        let mut sets = Vec::new();
        for path in files {
            let matching = items.iter().zip(&patterns).filter(|(_, pattern)| pattern.matches(path));
            if !is_selected(matching.map(|(item, _)| item)) {
                continue;
            }
            let text = repository.text(path).map_err(|reason| unseen(generator, field, reason, None))?;
            self.renderer.spend(text.len(), field)?;
            let help =
                "the file must contain a map or a list of maps; narrow `files` if it is not meant for this generator";
            let unusable =
                |reason: &str| Problem::invalid(&field.key("files"), format!("unable to parse {path}: {reason}"), help);
            let content = yaml::parse_first(&text).map_err(|error| unusable(&error))?;
            let objects = content.as_list().unwrap_or(std::slice::from_ref(&content));
            if !are_maps(objects) {
                return Err(unusable("it is neither a map nor a list of maps"));
            }
            let (directory, file) = path.rsplit_once('/').unwrap_or((".", path));
            for object in objects {
                self.add(&mut sets, self.parameters(generator, object, directory, Some(file)), generator, field)?;
            }
        }
        Ok(sets)
    }

    fn add(
        &self,
        sets: &mut Vec<GoValue>,
        params: GoValue,
        generator: &Value,
        field: &FieldPath,
    ) -> Result<(), Problem> {
        if sets.len() == MAX_APPLICATIONS {
            return Err(Problem::too_many(field));
        }
        self.with_values(params, generator, field).map(|params| sets.push(params))
    }

    fn parameters(&self, generator: &Value, content: &Value, directory: &str, file: Option<&str>) -> GoValue {
        let (prefix, base) = (generator["pathParamPrefix"].text(), directory.rsplit('/').next().unwrap_or(directory));
        let names = [("basename", base)].into_iter().chain(file.map(|file| ("filename", file)));
        let names = names.flat_map(|(key, name)| {
            [(key.to_owned(), GoValue::from(name)), (format!("{key}Normalized"), normalize_name(name).into())]
        });
        let params = parameters_of(content);
        if self.renderer.is_go() {
            let path = GoValue::map(names);
            path.insert("path", directory.into());
            path.insert("segments", GoValue::strings(directory.split('/')));
            match prefix {
                "" => params.insert("path", path),
                _ => params.insert(prefix, GoValue::map([("path", path)])),
            }
            return params;
        }
        let params = flat_parameters(&params);
        let path = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        names.for_each(|(key, name)| params.insert(format!("{path}.{key}"), name));
        for (index, name) in directory.split('/').enumerate() {
            params.insert(format!("{path}[{index}]"), name.into());
        }
        params.insert(path, directory.into());
        params
    }
}

fn unseen(generator: &Value, field: &FieldPath, reason: String, help: Option<String>) -> Problem {
    let help = help.unwrap_or_else(|| format!("pass `--repo {}=DIR` with a checkout", generator["repoURL"].text()));
    Problem::new(ProblemKind::Undetermined, &field.key("repoURL"), reason, help)
}

/// The files in a sorted list that start with one of the prefixes. The second generator of a matrix runs once for each
/// result of the first, and must not scan the whole repository each time.
fn starting_with<'a, 'p>(files: &'a [String], prefixes: impl Iterator<Item = &'p str>) -> Vec<&'a str> {
    let range = |prefix: &str| {
        let start = files.partition_point(|file| file.as_str() < prefix);
        start..start + files[start..].partition_point(|file| file.starts_with(prefix))
    };
    let mut ranges: Vec<_> = prefixes.map(range).collect();
    ranges.sort_by_key(|range| range.start);
    let (mut found, mut next) = (Vec::new(), 0);
    for range in ranges {
        found.extend(files[range.start.max(next)..range.end.max(next)].iter().map(String::as_str));
        next = next.max(range.end);
    }
    found
}

/// The directories that contain these files, at any depth.
fn parents<'a>(files: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let all = files.iter().flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
    all.collect::<BTreeSet<_>>().into_iter()
}

fn excludes(item: &Value) -> bool {
    item["exclude"].as_bool() == Some(true)
}

/// Takes the items whose patterns match. An `exclude` item wins regardless of its position.
fn is_selected<'a>(matching: impl Iterator<Item = &'a Value>) -> bool {
    let mut matching = matching.peekable();
    matching.peek().is_some() && !matching.any(excludes)
}
