//! The configs under `generators`, `transformers` and `validators`. A built-in one can name files; any other is a plugin.

use super::fields::Document;
use super::inputs::{Inputs, Replacement, Scope, as_no_path};
use super::parse;
use super::place::{Place, Site};
use crate::base::rules::yaml::{CHANGED_KEY, CHANGED_NUMBER};
use crate::base::value::{FieldPath, Value};
use crate::lang::yaml;
use crate::repos::{Obstacle, Why};

/// The fields of a kustomization that change nothing in a config but its metadata.
const INERT: &str = "apiVersion kind metadata resources bases components namespace namePrefix nameSuffix commonLabels \
    commonAnnotations labels sortOptions buildMetadata";

/// A patch could put any path or URL into a config, and only the build would show it.
pub fn ensure_inert(kustomization: &Document) -> Result<(), Obstacle> {
    let is_inert = |key: &str, value: &Value| {
        INERT.split(' ').any(|inert| inert == key) && value.items().iter().all(|label| label["fields"].is_empty())
    };
    let Some((key, _)) = kustomization.value.entries().find(|(key, value)| !value.is_empty() && !is_inert(key, value))
    else {
        return Ok(());
    };
    let message = format!("`{key}` changes the config of a generator or transformer, so its files cannot be checked");
    Err(Obstacle::unseen(Why::Refused, message)
        .help("write the config out in full, or give the manifests with `--rendered`"))
}

pub fn stream(documents: &[Value]) -> String {
    documents.iter().map(yaml::write).collect::<Vec<_>>().join("---\n")
}

impl Inputs<'_> {
    pub fn config_file(&mut self, file: &Place, scope: Scope) -> Result<(), Obstacle> {
        if !self.seen.insert((file.in_workspace(), Some(scope.root.in_workspace()))) {
            return Ok(());
        }
        let bytes = file.checkout.read(&file.path)?.bytes.clone();
        let site = Site { file: file.clone(), document: 0, field: FieldPath::root() };
        let documents = yaml::read(&file.checkout.display(&file.path), None, bytes);
        if let Some(configs) = self.configs(&documents, scope, &site, false)? {
            self.rewritten.insert(file.in_workspace(), configs);
        }
        Ok(())
    }

    pub fn inline_configs(&mut self, text: &str, scope: Scope, site: &Site) -> Replacement {
        let configs = self.configs(&yaml::read("", None, text.into()), scope, site, true);
        let rewritten = configs.map_err(|obstacle| obstacle.at(None))?.map(|configs| stream(&configs));
        Ok(as_no_path(rewritten.as_deref().unwrap_or(text)).or(rewritten))
    }

    /// The configs as Kustomize should get them, or `None` if it can have the text. That is better, because Kustomize
    /// reads a config as YAML 1.2, where `yes` is a string.
    pub fn configs(
        &mut self,
        documents: &[yaml::Document],
        scope: Scope,
        site: &Site,
        is_inline: bool,
    ) -> Result<Option<Vec<Value>>, Obstacle> {
        let scope = Scope { configs_of: None, ..scope };
        let (mut configs, mut is_changed) = (Vec::new(), false);
        for (index, document) in documents.iter().enumerate() {
            let site = Site { document: if is_inline { site.document } else { index }, ..site.clone() };
            // Two parsers may disagree on what argoplan warns of, such as a repeated key.
            is_changed |=
                document.findings.iter().any(|finding| ![CHANGED_KEY.id, CHANGED_NUMBER.id].contains(&finding.rule.id));
            for config in parse::without_lists(parse::value_of(document, "a generator or transformer")?) {
                if config["kind"].as_str().is_none() {
                    let help = "give it `apiVersion`, `kind` and `metadata.name`";
                    return Err(Obstacle::failed("a generator or transformer has no `kind`").help(help));
                }
                if !["builtin", "/builtin"].contains(&config["apiVersion"].text()) {
                    self.plugins.push((site.clone(), config));
                    continue;
                }
                let followed = self.follow(&Document::builtin(config.clone()), scope, &site, is_inline);
                is_changed |= followed != config;
                configs.push(followed);
            }
        }
        Ok(is_changed.then_some(configs))
    }
}
