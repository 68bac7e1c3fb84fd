//! The server walks a map in random order. To see whether that matters, evaluate again in a few other orders.

use std::cmp::Ordering;

use super::Evaluator;
use crate::lang::cel::compare::{Order, order};
use crate::lang::cel::dict::Dict;
use crate::lang::cel::fault::{Fault, Work};
use crate::lang::cel::{EvalResult, Program};

const MAX_ROTATIONS: usize = 16;

#[derive(Clone, Copy)]
pub enum MapOrder {
    AsStored,
    Reversed,
    Sorted,
    Rotated(usize),
}

impl MapOrder {
    /// The indexes of the entries in this order; none for the stored one.
    pub fn of(self, map: &Dict, work: &Work) -> Result<Vec<usize>, Fault> {
        let count = map.len();
        match self {
            Self::AsStored => return Ok(Vec::new()),
            _ => work.allocate_items(count)?,
        }
        let mut indexes: Vec<usize> = (0..count).collect();
        match self {
            Self::Rotated(places) => indexes.rotate_left(places % count.max(1)),
            Self::Sorted => {
                let keys: Vec<_> = map.iter().map(|(key, _)| key).collect();
                // Sorting needs a total order, which mixed keys and NaN don't have.
                let sortable = |key| matches!(order(key, key), Order::Is(_)) && key.type_name() == keys[0].type_name();
                if keys.iter().all(sortable) {
                    indexes.sort_by(|left, right| match order(&keys[*left], &keys[*right]) {
                        Order::Is(ordering) => ordering,
                        _ => Ordering::Equal,
                    });
                }
            }
            _ => indexes.reverse(),
        }
        Ok(indexes)
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn depends_on_order(&self, program: &'a Program, outcome: &EvalResult) -> bool {
        // The rotations put each entry first once, and last once.
        let rotations = (1..self.widest_map.min(MAX_ROTATIONS)).map(MapOrder::Rotated);
        let mut work = Work::default();
        [MapOrder::Reversed, MapOrder::Sorted].into_iter().chain(rotations).any(|order| {
            let mut other = Self { order, work: std::mem::take(&mut work), ..self.restarted() };
            let second = other.outcome(program);
            work = other.work;
            match (outcome, second) {
                (EvalResult::Value(first), EvalResult::Value(second)) => *first != second,
                (EvalResult::Error(first), EvalResult::Error(second)) => first.message != second.message,
                (EvalResult::Undetermined(_), _) | (_, EvalResult::Undetermined(_)) => false,
                _ => true,
            }
        })
    }
}
