//! The matrix and merge generators, which combine the results of others.

use indexmap::IndexMap;

use super::{Generators, ParameterSets, kinds};
use crate::argocd::appset::params::{is_empty, overlay};
use crate::argocd::appset::{MAX_APPLICATIONS, Problem, ProblemKind, decode, is_unresolved};
use crate::base::value::{FieldPath, Step, Value};
use crate::lang::go::template::GoValue;

const COMBINING: [&str; 2] = ["matrix", "merge"];

impl Generators<'_> {
    pub(super) fn matrix(&mut self, generator: &Value, field: &FieldPath) -> ParameterSets {
        if generator["generators"].items().len() != 2 {
            let help = "to combine three, nest a second matrix generator";
            return Err(Problem::invalid(field, "a matrix generator needs exactly two generators", help));
        }
        let mut sets = Vec::new();
        for first in self.child(generator, 0, None, field)? {
            for second in self.child(generator, 1, Some(&first), field)? {
                if sets.len() == MAX_APPLICATIONS {
                    return Err(Problem::too_many(field));
                }
                let combined = if self.renderer.is_go() {
                    overlay(&second, &first).map_err(|path| panic(&path, "first", "second", field)).map(|()| second)
                } else {
                    combine_texts(&first, &second, field)
                }?;
                self.renderer.charge(&combined, field)?;
                sets.push(combined);
            }
        }
        Ok(sets)
    }

    pub(super) fn merge(&mut self, generator: &Value, field: &FieldPath) -> ParameterSets {
        let children = generator["generators"].items().len();
        if children < 2 || generator["mergeKeys"].is_empty() {
            let message = "a merge generator needs two or more generators, and `mergeKeys`";
            return Err(Problem::invalid(field, message, "add what is missing"));
        }
        let merged = self.keyed_child(generator, 0, field)?;
        let known_gaps = self.gaps.len();
        for index in 1..children {
            for (key, winner) in self.keyed_child(generator, index, field)? {
                let Some(base) = merged.get(&key) else { continue };
                if self.renderer.is_go() {
                    let failure = |path: String| panic(&path, "later", "earlier", field).for_these_parameters();
                    overlay(base, &winner).map_err(failure)?;
                } else {
                    winner.entries().into_iter().for_each(|(name, value)| base.insert(name, value));
                }
            }
        }
        // An override from a generator with unknown results could change any of the parameter sets.
        Ok(if self.gaps.len() > known_gaps { Vec::new() } else { merged.into_values().collect() })
    }

    fn keyed_child(
        &mut self,
        parent: &Value,
        index: usize,
        field: &FieldPath,
    ) -> Result<IndexMap<String, GoValue>, Problem> {
        let mut keyed = IndexMap::new();
        for params in self.child(parent, index, None, field)? {
            let keys = parent["mergeKeys"].strings().map(|key| (key, params.get(key).unwrap_or_default().to_json()));
            let key = keys.collect::<Value>().to_json();
            if keyed.contains_key(&key) {
                let message = format!("two parameter sets of this generator have the same merge key, {key}");
                let help = "choose `mergeKeys` that tell them apart; with `goTemplate`, only top-level keys work";
                return Err(Problem::invalid(&field.key("generators").index(index), message, help));
            }
            keyed.insert(key, params);
        }
        Ok(keyed)
    }

    /// A child of matrix or merge. The second child of a matrix is first rendered with `outer`.
    fn child(&mut self, parent: &Value, index: usize, outer: Option<&GoValue>, field: &FieldPath) -> ParameterSets {
        let field = field.key("generators").index(index);
        let (kind, written) = self.only_generator(&parent["generators"].items()[index], &field)?;
        let Some(outer) = outer.filter(|outer| !is_empty(outer)) else {
            return self.run_below(kind, &written, &field);
        };
        let renders_values = self.environment.settings().renders_values_early;
        let mut entry = self.renderer.generator(&written, outer, renders_values, &field)?;
        // The controller renders the selector beside the generator, and then uses it as it was written.
        if let Some(selector) = written.get("selector") {
            entry.set(&["selector"], selector.clone());
        }
        self.run_below(kind, &entry, &field).map_err(|mut problem| {
            let in_values = matches!(problem.field.steps(), [.., Step::Key(key), _] if key == "values");
            if in_values && !renders_values {
                problem.help += "; in Argo CD 3.4, `values` cannot use the parameters of the matrix's first generator";
            }
            if written.any_string(&is_unresolved) { problem.for_these_parameters() } else { problem }
        })
    }

    fn run_below(&mut self, kind: &str, entry: &Value, field: &FieldPath) -> ParameterSets {
        self.depth += 1;
        let sets = self.run(kind, entry, field);
        self.depth -= 1;
        sets
    }

    /// The type of a child's generator, and the child as the controller decodes it.
    fn only_generator(&self, entry: &Value, field: &FieldPath) -> Result<(&'static str, Value), Problem> {
        let is_read = |kind: &&str| self.depth == 0 || !COMBINING.contains(kind);
        let found: Vec<&str> = kinds(entry).map(|(kind, _)| kind).filter(is_read).collect();
        match found[..] {
            [kind] if COMBINING.contains(&kind) => {
                let mut decoded = entry.clone();
                decoded.set(&[kind], decode::nested_generator(kind, &entry[kind], &field.key(kind))?);
                Ok((kind, decoded))
            }
            [kind] => Ok((kind, entry.clone())),
            [] if kinds(entry).next().is_some() => {
                let message = "matrix and merge generators can be nested only one level deep";
                Err(Problem::invalid(field, message, "flatten the generators"))
            }
            _ => {
                let message = "each item under a matrix or merge generator must have exactly one generator";
                Err(Problem::invalid(field, message, "give each generator its own `-`"))
            }
        }
    }
}

/// `path` is a map that only holds strings in the results of the generator `base`.
fn panic(path: &str, winner: &str, base: &str, field: &FieldPath) -> Problem {
    let message = format!(
        "the ApplicationSet controller panics when it merges `{path}` of the {winner} generator into `{path}` of the \
         {base} one, which holds only strings"
    );
    let help = format!("rename `{path}` in the list or the file that sets it, and read both names in the template");
    let kind = if path == "values" { ProblemKind::Invalid } else { ProblemKind::Failed };
    Problem { is_panic: true, ..Problem::new(kind, field, message, help) }
}

fn combine_texts(first: &GoValue, second: &GoValue, field: &FieldPath) -> Result<GoValue, Problem> {
    let combined = GoValue::map::<&str>([]);
    for (key, value) in first.entries().into_iter().chain(second.entries()) {
        let text = if value.as_str().is_some() { value } else { value.display().as_str().into() };
        if combined.get(&key).is_some_and(|earlier| earlier.as_str() != text.as_str()) {
            let message = format!("both generators produce `{key}`, with different values");
            let help = "rename one of the two; for a git generator, set `pathParamPrefix`";
            return Err(Problem::invalid(field, message, help));
        }
        combined.insert(key, text);
    }
    Ok(combined)
}
