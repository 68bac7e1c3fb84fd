//! What the ApplicationSet controller undoes: every difference from the Application that it generates.

use std::collections::HashMap;

use super::{Reaction, comparable, opposed, remove_ignored};
use crate::argocd::ignored::Ignored;
use crate::base::value::{FieldPath, Value};
use crate::checks::ChangeContext;
use crate::model::{Key, Kind, Object, State};
use crate::plan::{Change, Owner, SET_LABEL, normal, owner};
use crate::workloads::{Generated, SetController};

pub struct Sets<'a> {
    context: &'a ChangeContext<'a>,
    generated: HashMap<&'a Key, &'a Generated>,
}

impl<'a> Sets<'a> {
    pub fn new(context: &'a ChangeContext<'a>) -> Self {
        let generated = context.after.expansions().into_iter().flat_map(|expansion| &expansion.generated);
        Self { context, generated: generated.map(|one| (one.application.key(), one)).collect() }
    }

    pub fn react(&self, change: &Change) -> Option<Reaction> {
        let (side, key) = (&self.context.after, change.key());
        // A set adopts an Application of a name that it generates. One that cannot be expanded has made the live one.
        let (set, wanted, is_expanded) = match self.generated.get(key) {
            Some(Generated { set, application }) => (set, application, true),
            None => {
                let live = change.before.as_ref().filter(|live| live.kind() == Kind::Application)?;
                let Owner::Controller { kind: "ApplicationSet", name } = owner(live, &State::default())? else {
                    return None;
                };
                let set = side.configuration().find(Kind::ApplicationSet, live.namespace(), name);
                (set.filter(|set| !side.is_expanded(set.key()))?, live, false)
            }
        };
        let is_edited = |earlier: &Object| !normal::same_spec(earlier, set, side.platform());
        let mut doubt = (!is_expanded && self.context.snapshot.state.get(set.key()).is_some_and(is_edited))
            .then_some("the set changes too, and argoplan cannot work out what it will generate");
        let controller = SetController::of(set, side);
        let fields = match &change.after {
            None => vec![FieldPath::root()],
            Some(_) if !controller.updates() => Vec::new(),
            Some(after) => {
                let mut sides = [change.before.as_ref(), Some(after), Some(wanted)]
                    .map(|object| object.map(|object| self.compared(object, &controller)).unwrap_or_default());
                // The controller also removes argoplan's own label, and the next plan would then take the object over again.
                let label = ["metadata", "labels", SET_LABEL];
                if self.context.snapshot.set().is_some() && !controller.preserved("labels").any(|key| key == SET_LABEL)
                {
                    sides[1].set(&label, "");
                }
                doubt = remove_ignored(&mut sides, &Ignored::of_set(set, after.name())).or(doubt);
                let mut fields = opposed(&sides);
                if fields.len() > 1 {
                    fields.retain(|field| *field != FieldPath::from("metadata.labels").key(SET_LABEL));
                }
                fields
            }
        };
        Some(Reaction {
            owner: set.to_string(),
            fields,
            when: "at once",
            doubt,
            source: format!("the {} of {set}", if change.after.is_some() { "template" } else { "generators" }),
            exemption: "`ignoreApplicationDifferences`",
        })
    }

    fn compared(&self, application: &Object, controller: &SetController) -> Value {
        let mut form = comparable(application, self.context.after.platform());
        for map in ["labels", "annotations"] {
            controller.preserved(map).for_each(|key| drop(form.remove(&["metadata", map, key])));
            if form["metadata"][map].is_empty() {
                form.remove(&["metadata", map]);
            }
        }
        form
    }
}
