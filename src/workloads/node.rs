//! One Application in the tree.

use super::{Manifests, against_set, stated_namespace};
use crate::argocd::application::{Application, Source};
use crate::argocd::appset::{ApplicationSet, is_unresolved};
use crate::base::diagnostic::Finding;
use crate::base::rules::Rule;
use crate::base::value::{FieldPath, Value};
use crate::model::{Object, State};

/// How an Application comes to exist.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// Declared in the input, or live on the target.
    Stated,
    /// Found only among the manifests of its parent Application.
    Child,
    Generated {
        set: Object,
    },
    /// The template of an ApplicationSet that cannot be expanded offline. It may still contain `{{parameters}}`.
    Template {
        set: Object,
    },
}

pub struct ApplicationNode {
    pub application: Object,
    pub provenance: Provenance,
    /// The position in the tree of the Application that deploys this one, or that deploys its set.
    pub parent: Option<usize>,
    pub manifests: Manifests,
}

impl ApplicationNode {
    pub fn view(&self) -> Application<'_> {
        Application::of(&self.application)
    }

    pub fn set(&self) -> Option<&Object> {
        match &self.provenance {
            Provenance::Generated { set } | Provenance::Template { set } => Some(set),
            Provenance::Stated | Provenance::Child => None,
        }
    }

    /// Whether this version of the Application comes from a parent's manifests, and differs from the state's.
    pub fn is_from_parent(&self, state: &State) -> bool {
        let is_stated =
            state.get(self.application.key()).is_some_and(|stated| stated.value() == self.application.value());
        self.parent.is_some() && self.set().is_none() && !is_stated
    }

    /// The name for messages: `web`, or `ApplicationSet addons` for a template.
    pub fn label(&self) -> String {
        match &self.provenance {
            Provenance::Template { set } => format!("ApplicationSet {}", set.name()),
            _ => self.application.name().to_owned(),
        }
    }

    /// As [`Self::label`], but always with the kind: `Application web`.
    pub fn qualified_label(&self) -> String {
        match &self.provenance {
            Provenance::Template { .. } => self.label(),
            _ => format!("Application {}", self.application.name()),
        }
    }

    /// A finding about a field of the Application, reported against its set if it has one.
    pub fn finding(&self, rule: &'static Rule, field: impl Into<FieldPath>, message: impl AsRef<str>) -> Finding {
        let finding = self.application.finding(rule, field, message);
        match &self.provenance {
            Provenance::Generated { set } => against_set(set, Some(self.application.name()), finding),
            Provenance::Template { set } => against_set(set, None, finding),
            Provenance::Stated | Provenance::Child => finding,
        }
    }

    /// Whether a value of the spec is final, with no `{{parameter}}` of a set left in it.
    pub fn is_settled(&self, value: &Value) -> bool {
        self.set().is_none() || !value.any_string(&is_unresolved)
    }

    /// As [`Self::is_settled`], for a string field.
    pub fn is_settled_text(&self, text: Option<&str>) -> bool {
        self.set().is_none() || !text.is_some_and(is_unresolved)
    }

    /// Whether a `templatePatch` that was not rendered may replace this part of the spec.
    pub fn may_be_patched(&self, word: &str) -> bool {
        let Provenance::Template { set } = &self.provenance else { return false };
        ApplicationSet::of(set).template_patch().is_some_and(|patch| patch.contains(word))
    }

    /// The sources whose repository is known, each with its URL. `application` is this one, with or without secrets.
    pub fn known_sources<'a>(&self, application: Application<'a>) -> impl Iterator<Item = (Source<'a>, &'a str)> {
        let sources = application.sources().filter_map(|source| Some((source, source.repo_url()?)));
        sources.filter(|(_, url)| self.is_settled_text(Some(url)) && !self.may_be_patched("repoURL"))
    }

    /// The namespace to which one of its namespaced resources goes: the resource's own, or else the destination's.
    pub fn namespace_of<'a>(&'a self, resource: &'a Object) -> Option<&'a str> {
        Some(stated_namespace(resource)).filter(|own| !own.is_empty()).or_else(|| self.view().destination().namespace())
    }

    /// Whether it is known which cluster the Application names.
    pub fn names_its_cluster(&self) -> bool {
        let destination = self.view().destination();
        self.is_settled_text(destination.name())
            && self.is_settled_text(destination.server())
            && !self.may_be_patched("destination")
    }
}
