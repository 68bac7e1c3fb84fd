//! The final result of the ClusterRole aggregation controller.
//!
//! The controller replaces an aggregating role's rules with those of the roles that it selects, unless they
//! have none. So a role ends up with the rules of every role that it reaches and whose own rules survive.

use std::collections::VecDeque;
use std::sync::OnceLock;

use indexmap::IndexMap;

use super::{RbacSource, Role};
use crate::model::{Kind, Selector};

/// The graph of which role selects which. Roles are identified by their indexes.
#[derive(Debug)]
pub(super) struct Aggregation {
    selected: Vec<Vec<usize>>,
    /// For each role, every role that it reaches, with its predecessor on a shortest path.
    reached: Vec<OnceLock<IndexMap<usize, usize>>>,
}

impl Aggregation {
    pub fn new(roles: &[Role]) -> Self {
        let selected_by = |(own, role): (usize, &Role)| {
            if !role.aggregates() {
                return Vec::new();
            }
            let selectors: Vec<Selector> = role.selectors().iter().map(Selector::new).collect();
            let is_selected = |index: &usize| {
                let other = &roles[*index].entry.object;
                other.kind() == Kind::ClusterRole && selectors.iter().any(|selector| selector.matches(other.labels()))
            };
            (0..roles.len()).filter(|index| *index != own).filter(is_selected).collect()
        };
        let selected = roles.iter().enumerate().map(selected_by).collect();
        Self { selected, reached: roles.iter().map(|_| OnceLock::new()).collect() }
    }

    /// For each role that contributes rules to `role`, the path from `role` to it, both included.
    pub fn chains(&self, roles: &[Role], role: usize) -> Vec<Vec<usize>> {
        let reached = self.reached(role);
        let chain_to = |&source: &usize| {
            let previous = |step: &usize| reached.get(step).copied().filter(|_| *step != role);
            let mut chain: Vec<usize> = std::iter::successors(Some(source), previous).collect();
            chain.reverse();
            chain
        };
        reached.keys().filter(|&&source| self.keeps_own_rules(roles, source)).map(chain_to).collect()
    }

    fn keeps_own_rules(&self, roles: &[Role], role: usize) -> bool {
        if roles[role].rules.is_empty() || self.selected[role].is_empty() {
            return !roles[role].rules.is_empty();
        }
        // The roles of a cycle pass their rules around forever. Whether a role's rules spread before rules from outside
        // replaced them is a matter of timing, which only a cluster can show.
        let is_proven = matches!(roles[role].entry.source, RbacSource::Cluster) && self.is_in_cycle(role);
        let mut feeders = self.reached(role).keys().filter(|&&other| !roles[other].rules.is_empty());
        is_proven || feeders.all(|&other| self.reached(other).contains_key(&role))
    }

    pub fn is_in_cycle(&self, role: usize) -> bool {
        self.reached(role).keys().any(|&other| self.selected[other].contains(&role))
    }

    /// The roles that `role` reaches and that do not reach it in turn.
    pub fn upstream(&self, role: usize) -> impl Iterator<Item = usize> {
        self.reached(role).keys().copied().filter(move |&other| !self.reached(other).contains_key(&role))
    }

    fn reached(&self, role: usize) -> &IndexMap<usize, usize> {
        self.reached[role].get_or_init(|| {
            let mut reached = IndexMap::from([(role, role)]);
            let mut queue = VecDeque::from([role]);
            while let Some(current) = queue.pop_front() {
                for &next in &self.selected[current] {
                    reached.entry(next).or_insert_with(|| {
                        queue.push_back(next);
                        current
                    });
                }
            }
            reached
        })
    }
}
