//! The Applications that the ApplicationSets of one side generate.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::generator_inputs::GeneratorInputs;
use super::{Side, generators_of_type, live_children};
use crate::argocd::appset::{self, Budget, Problem, Trouble};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::secret::Scrubber;
use crate::base::value::{FieldPath, Str};
use crate::base::wording::some_of;
use crate::model::{Key, Kind, Object};

const NAMES_SHOWN: usize = 10;

pub struct Generated {
    pub set: Object,
    pub application: Object,
}

#[derive(Default)]
pub struct Expansion {
    /// In the order of the sets.
    pub generated: Vec<Generated>,
    /// What went wrong or was left undetermined. `render --expand` prints these, and stops on an error.
    pub findings: Vec<Finding>,
    /// The templates of the sets that cannot be expanded offline. They may still contain `{{parameters}}`.
    pub templates: Vec<Generated>,
    /// The sets whose Applications are all in `generated`.
    pub complete: HashSet<Key>,
    /// The work that further expansions on this side may still do.
    pub(super) budget: Budget,
}

pub(super) fn of_side(side: &Side) -> Expansion {
    let mut expansion = expand_sets(side, side.state.of_kind(Kind::ApplicationSet), &Budget::default());
    // The checkout is newer than this side. A git generator's live Applications tell what the older revision gave.
    if side.repositories.is_stand_in() && side.repositories.has_checkouts() {
        let live = live_children(side.state);
        expansion.generated.retain(|Generated { set, application }| {
            let children = live.get(set.key()).filter(|_| !generators_of_type(set, "git").is_empty());
            children.is_none_or(|children| children.contains_key(application.name()))
        });
    }
    expansion
}

pub(super) fn expand_sets<'a>(side: &Side, sets: impl IntoIterator<Item = &'a Object>, budget: &Budget) -> Expansion {
    let mut all = Expansion { budget: budget.clone(), ..Expansion::default() };
    for set in sets {
        let expansion = appset::expand(set, &GeneratorInputs(side), budget);
        let generated =
            |manifest| Generated { set: set.clone(), application: Object::new(manifest, side.scope(), None) };
        all.complete.extend(expansion.is_complete().then(|| set.key().clone()));
        all.generated.extend(expansion.applications.into_iter().map(generated));
        all.templates.extend(expansion.templates.into_iter().map(generated));
        all.findings.extend(expansion.problems.into_iter().map(|problem| finding(set, problem)));
    }
    all.findings = fold_repeated_notes(std::mem::take(&mut all.findings));
    all
}

/// One note for all the sets that lack the same thing.
fn fold_repeated_notes(findings: Vec<Finding>) -> Vec<Finding> {
    let (notes, mut findings): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|finding| [&rules::appset::UNDETERMINED, &rules::appset::EMPTY].contains(&finding.rule));
    let mut by_message: IndexMap<String, (Finding, IndexSet<Str>)> = IndexMap::new();
    for note in notes {
        let set = note.subject.as_ref().map(|set| set.name.clone());
        by_message.entry(note.message.clone()).or_insert((note, IndexSet::new())).1.extend(set);
    }
    findings.extend(by_message.into_values().map(|(note, sets)| match sets.len() {
        1 => note,
        number => {
            let names = some_of(&sets, NAMES_SHOWN);
            let message = match *note.rule == rules::appset::EMPTY {
                true => format!("{}; that is so in {number} ApplicationSets: {names}", note.message),
                false => format!("{}, which {number} ApplicationSets depend on: {names}", note.message),
            };
            Finding { message, ..note }
        }
    }));
    findings
}

fn finding(set: &Object, Problem { trouble, field, message, help }: Problem) -> Finding {
    // The template engine quotes the text and the values on which it fails.
    let message = Scrubber::new(set.hidden_values()).scrub(&message);
    let finding = |rule| set.finding(rule, &field, &message).help(&help);
    match trouble {
        Trouble::Invalid | Trouble::Failed => finding(&rules::appset::INVALID),
        Trouble::TooLarge => finding(&rules::appset::TOO_LARGE),
        Trouble::Unresolved => finding(&rules::appset::UNRESOLVED),
        Trouble::Suspect => finding(&rules::appset::UNRESOLVED).severity(Severity::Warning),
        Trouble::Empty => finding(&rules::appset::EMPTY),
        Trouble::Duplicate => finding(&rules::appset::DUPLICATE_NAME),
        Trouble::Undetermined => {
            finding(&rules::appset::UNDETERMINED).detail("only what the template fixes was checked")
        }
    }
}

/// Moves a finding about a generated Application to the same field of its set's template.
/// Without an Application's name, the finding is about every Application of the template.
pub fn against_set(set: &Object, application: Option<&str>, finding: Finding) -> Finding {
    let own = finding.field.as_ref().map_or_else(|| "metadata.name".into(), FieldPath::clone);
    // An Application lands in its set's namespace, whatever the template says.
    let field = if own == "metadata.namespace".into() { own } else { FieldPath::from("spec.template").join(&own) };
    let message = match application {
        Some(name) => format!("generated Application {name}: {}", finding.message),
        None => finding.message.clone(),
    };
    Finding { subject: Some(set.subject()), location: set.locate(&field), field: Some(field), message, ..finding }
}
