//! The fields of a kustomization, and of a built-in generator's or transformer's config, that name a file.

use crate::base::value::{FieldPath, Str, Value};

/// How Kustomize loads what a field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A file or a directory, or the URL of either.
    Resource,
    /// A directory, or its URL.
    Component,
    /// A file, or its URL.
    File,
    /// A file that may have `KEY=` before it.
    KeyedFile,
    /// A file, or the patch itself.
    Patch,
    /// A generator's, transformer's or validator's config: as a resource, or the text itself.
    Config,
    /// A map that names a Helm chart.
    Chart,
}

type Fields = &'static [(&'static str, Role)];

/// `*` is each item of a list. Charts come first, because another field may name a file of a pulled chart.
const KUSTOMIZATION: Fields = &[
    ("helmCharts.*", Role::Chart),
    ("helmChartInflationGenerator.*", Role::Chart),
    ("helmCharts.*.valuesFile", Role::File),
    ("helmCharts.*.additionalValuesFiles.*", Role::File),
    ("helmChartInflationGenerator.*.values", Role::File),
    ("resources.*", Role::Resource),
    ("bases.*", Role::Resource),
    ("components.*", Role::Component),
    ("crds.*", Role::File),
    ("configurations.*", Role::File),
    ("openapi.path", Role::File),
    ("patches.*.path", Role::File),
    ("patchesJson6902.*.path", Role::File),
    ("patchesStrategicMerge.*", Role::Patch),
    ("replacements.*.path", Role::File),
    ("configMapGenerator.*.files.*", Role::KeyedFile),
    ("configMapGenerator.*.envs.*", Role::File),
    ("configMapGenerator.*.env", Role::File),
    ("secretGenerator.*.files.*", Role::KeyedFile),
    ("secretGenerator.*.envs.*", Role::File),
    ("secretGenerator.*.env", Role::File),
    ("generators.*", Role::Config),
    ("transformers.*", Role::Config),
    ("validators.*", Role::Config),
];

/// The other fields that argoplan reads or edits.
const SETTINGS: &str = "namePrefix nameSuffix namespace commonLabels commonAnnotations labels.*.pairs labels.*.fields \
    labels.*.includeSelectors labels.*.includeTemplates replicas.*.name images.*.name images.*.newName \
    images.*.newTag images.*.digest imageTags.*.name imageTags.*.newName imageTags.*.newTag imageTags.*.digest \
    helmGlobals.chartHome helmGlobals.configHome";

const CHART_SETTINGS: &str = "name version repo releaseName nameTemplate devel chartHome configHome chartName chartVersion \
    chartRepoUrl helmHome additionalValuesFiles valuesFile values";

fn of_builtin(kind: &str) -> Fields {
    match kind {
        "ConfigMapGenerator" | "SecretGenerator" => &[("files.*", Role::KeyedFile), ("envs.*", Role::File)],
        "PatchTransformer" | "PatchJson6902Transformer" => &[("path", Role::File)],
        "PatchStrategicMergeTransformer" => &[("paths.*", Role::Patch)],
        "ReplacementTransformer" => &[("replacements.*.path", Role::File)],
        "ValueAddTransformer" => &[("targetFilePath", Role::File)],
        "HelmChartInflationGenerator" => {
            &[("", Role::Chart), ("valuesFile", Role::File), ("additionalValuesFiles.*", Role::File)]
        }
        _ => &[],
    }
}

/// A document with each field that matters under its usual spelling.
#[derive(Clone, Default)]
pub struct Document {
    pub value: Value,
    pub references: Vec<(FieldPath, Role)>,
    /// A field that is written in two spellings, which Kustomize would merge.
    pub ambiguous: Option<FieldPath>,
}

impl Document {
    pub fn kustomization(value: Value) -> Self {
        let mut document = Self::new(value, KUSTOMIZATION);
        SETTINGS.split(' ').for_each(|pattern| drop(document.find(&FieldPath::root(), pattern)));
        document
    }

    pub fn builtin(value: Value) -> Self {
        let fields = of_builtin(value["kind"].text());
        Self::new(value, fields)
    }

    fn new(value: Value, fields: Fields) -> Self {
        let mut document = Self { value, ..Self::default() };
        for (pattern, role) in fields {
            for field in document.find(&FieldPath::root(), pattern) {
                if *role == Role::Chart {
                    CHART_SETTINGS.split(' ').for_each(|key| drop(document.find(&field, key)));
                }
                document.references.push((field, *role));
            }
        }
        document
    }

    /// The fields below `at` that match a pattern. It corrects their spelling on the way.
    fn find(&mut self, at: &FieldPath, pattern: &str) -> Vec<FieldPath> {
        let Some(value) = self.value.at(at) else { return Vec::new() };
        let (step, rest) = pattern.split_once('.').unwrap_or((pattern, ""));
        match step {
            "" => vec![at.clone()],
            "*" => (0..value.items().len()).flat_map(|index| self.find(&at.index(index), rest)).collect(),
            // `openapi` is a plain map, whose keys are exact.
            _ if pattern == "path" && *at == FieldPath::from("openapi") => {
                value.get(step).map(|_| at.key(step)).into_iter().collect()
            }
            _ => {
                let keys = value.entries().map(|(key, _)| key);
                let spellings: Vec<Str> = keys.filter(|key| is_spelling_of(key, step)).cloned().collect();
                if spellings.is_empty() {
                    return Vec::new();
                }
                if spellings != [step] {
                    self.respell(at, spellings, step);
                }
                self.find(&at.key(step), rest)
            }
        }
    }

    /// Of several spellings, the last in byte order wins.
    fn respell(&mut self, at: &FieldPath, mut spellings: Vec<Str>, name: &str) {
        let Some(map) = self.value.at_mut(at).and_then(Value::map_mut) else { return };
        spellings.sort();
        let mut values: Vec<Value> = spellings.iter().filter_map(|key| map.shift_remove(key)).collect();
        let is_plain = |value: &Value| value.as_str().is_some() || value.strings().count() == value.items().len();
        if values.len() > 1 && !values.iter().all(|value| is_plain(value) && value.as_map().is_none()) {
            self.ambiguous = Some(at.key(name));
        }
        map.insert(name.into(), values.pop().unwrap_or_default());
    }
}

/// Go's JSON decoder ignores case, and also takes the Kelvin sign for `k` and the long s for `s`.
fn is_spelling_of(key: &str, name: &str) -> bool {
    let fold = |letter: char| match letter {
        '\u{212a}' => 'k',
        '\u{17f}' => 's',
        _ => letter.to_ascii_lowercase(),
    };
    key.chars().map(fold).eq(name.chars().map(fold))
}
