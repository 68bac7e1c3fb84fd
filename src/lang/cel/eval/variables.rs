//! A policy's `variables`: each is an evaluation of its own, made when first needed.

use super::{Evaluator, Frame, over_limit};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::go::quote;

/// The cost budget of a whole policy. The server discards any result that exceeds it.
const MAX_COST: u64 = 10_000_000;
/// These two limit the stack: the first during evaluation, the second for values that variables nest in one another.
const MAX_HEIGHT: usize = 2_000;
const MAX_TEXT: usize = 200_000;

#[derive(Clone)]
pub enum Slot<'a> {
    Unused,
    /// Being evaluated. Two variables with the same name can form a cycle that reaches this state.
    Running,
    Done {
        result: Evaluated<'a>,
        met_order: bool,
    },
}

/// The server reads `__x__` in a name as an escape, and then finds no such variable.
fn looks_escaped(name: &str) -> bool {
    name.match_indices("__").any(|(at, _)| {
        let rest = name[at..].trim_start_matches('_');
        rest.trim_start_matches(|char| char != '_').starts_with("__")
    })
}

impl<'a> Evaluator<'a> {
    /// If two variables have the same name, the last one is used.
    pub(super) fn variable_index(&self, name: &str) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name == name).filter(|_| !looks_escaped(name))
    }

    pub(super) fn variable(&mut self, name: &str) -> Option<Evaluated<'a>> {
        let index = self.variable_index(name)?;
        self.slots.resize(self.variables.len(), Slot::Unused);
        if matches!(self.slots[index], Slot::Unused) {
            self.slots[index] = Slot::Running;
            self.slots[index] = self.compute(index);
        }
        Some(match &self.slots[index] {
            Slot::Done { result, met_order } => {
                self.frame.met_order |= met_order;
                match result.clone() {
                    Err(Fault::Unknown(unknown)) => Err(self.unknown(unknown)),
                    _ if self.variable_cost > MAX_COST => Err(over_limit()),
                    known => known,
                }
            }
            _ => Err(Fault::too_large()),
        })
    }

    fn compute(&mut self, index: usize) -> Slot<'a> {
        let variable = &self.variables[index];
        let failure = |what: &str| format!("composited variable {} fails to {what}", quote(&variable.name));
        let Some(program) = &variable.program else {
            return Slot::Done { result: Err(failure("compile").into()), met_order: false };
        };
        let height = self.frame.height + program.0.height;
        self.variable_text += program.source().len();
        if height > MAX_HEIGHT || self.variable_text > MAX_TEXT {
            return Slot::Done { result: Err(Fault::too_large()), met_order: false };
        }
        let own = Frame { first_local: self.locals.len(), height, ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, own);
        let result = self.run(program);
        let own = std::mem::replace(&mut self.frame, outer);
        self.variable_cost = self.variable_cost.saturating_add(own.cost);
        let result = result.map_err(|fault| match fault {
            Fault::Error(mut error) | Fault::Abort(mut error) => {
                error.message = format!("{}: {}", failure("evaluate"), error.message);
                error.variable.get_or_insert(index);
                Fault::Error(error)
            }
            unknown => unknown,
        });
        Slot::Done { result, met_order: own.met_order }
    }
}
