//! The Applications that fail only because another one is refused.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::{IndexMap, IndexSet};

use crate::argocd::clusters::{Endpoint, IN_CLUSTER_SERVER};
use crate::base::diagnostic::{Cause, Finding, Severity};
use crate::base::rules;
use crate::model::GroupKind;
use crate::model::catalog::ResourceType;
use crate::workloads::{ApplicationNode, ApplicationTree, Provenance, Side, kind_of};

/// Something that Applications need of others, by position. Any one of the suppliers will do.
#[derive(Default)]
struct Need {
    /// `None` is the need to be created.
    kind: Option<GroupKind>,
    suppliers: IndexSet<usize>,
    dependents: Vec<usize>,
    /// Whether an earlier sync of a supplier may have met it.
    may_be_met: bool,
}

/// `causes` has, for each Application, the first cause of its own refusal.
pub fn victims(side: &Side, mut causes: Vec<Option<Cause>>) -> Vec<Finding> {
    let nodes = &side.tree().nodes;
    let needs: Vec<Need> = kinds_needed(side.tree(), side).chain(parents_needed(nodes, side)).collect();
    let mut supplied: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, need) in needs.iter().enumerate() {
        need.suppliers.iter().for_each(|supplier| supplied.entry(*supplier).or_default().push(index));
    }
    let mut working: Vec<usize> = needs.iter().map(|need| need.suppliers.len()).collect();
    let mut stopped: VecDeque<usize> = (0..causes.len()).filter(|position| causes[*position].is_some()).collect();
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    while let Some(supplier) = stopped.pop_front() {
        for &index in supplied.get(&supplier).into_iter().flatten() {
            working[index] -= 1;
            if working[index] > 0 {
                continue;
            }
            let need = &needs[index];
            for &victim in need.dependents.iter().filter(|victim| reported.insert((**victim, supplier))) {
                let cause = causes[supplier].clone();
                findings.push(Finding { cause: cause.clone(), ..blocked(&nodes[victim], need, &nodes[supplier]) });
                if causes[victim].is_none() && !need.may_be_met {
                    causes[victim] = cause;
                    stopped.push_back(victim);
                }
            }
        }
    }
    findings
}

fn blocked(victim: &ApplicationNode, need: &Need, supplier: &ApplicationNode) -> Finding {
    let supplier = supplier.label();
    let finding = |message| victim.finding(&rules::project::BLOCKED, "", message);
    let finding = match &need.kind {
        None => finding(format!("it is deployed by {supplier}, which cannot sync")),
        Some(kind) if need.may_be_met => finding(format!(
            "it needs the kind {kind}, which is missing unless {supplier} has installed its CRD before"
        ))
        .severity(Severity::Warning),
        Some(kind) => finding(format!("it needs the kind {kind}, whose CRD comes with {supplier}, which cannot sync"))
            .detail("Argo CD will blame the missing kind: \"failed to discover server resources\""),
    };
    finding.help("Applications that only wait for another need no change")
}

fn kinds_needed(tree: &ApplicationTree, side: &Side) -> impl Iterator<Item = Need> {
    let seen = || {
        let nodes = tree.nodes.iter().enumerate().filter(|(_, node)| !node.manifests.objects.is_empty());
        nodes.filter_map(|(position, node)| Some((position, node, tree.cluster_of(node)?)))
    };
    let discovered = &side.snapshot.namespaced;
    let mut needs: IndexMap<(Endpoint, GroupKind), Need> = IndexMap::new();
    for (position, node, cluster) in seen() {
        let is_discovered = !discovered.is_empty() && cluster.server.as_deref() == Some(IN_CLUSTER_SERVER);
        for crd in node.manifests.objects.iter().filter_map(|object| ResourceType::from_crd(object.value())) {
            if !is_discovered || !discovered.contains_key(&(crd.group.clone(), crd.kind.clone())) {
                let need = needs.entry((cluster.clone(), GroupKind::new(&crd.group, &crd.kind))).or_default();
                need.suppliers.insert(position);
                need.may_be_met |= !is_discovered && side.snapshot.state.contains(node.application.key());
            }
        }
    }
    for (position, node, cluster) in seen() {
        for kind in node.manifests.objects.iter().map(kind_of) {
            let need = needs.get_mut(&(cluster.clone(), kind)).filter(|need| !need.suppliers.contains(&position));
            need.into_iter().for_each(|need| need.dependents.push(position));
        }
    }
    needs.into_iter().map(|((_, kind), need)| Need { kind: Some(kind), ..need })
}

/// For each Application that a parent applies and that does not exist yet, as far as is known.
fn parents_needed(nodes: &[ApplicationNode], side: &Side) -> impl Iterator<Item = Need> {
    let is_new = |node: &ApplicationNode| {
        !matches!(node.provenance, Provenance::Stated) && !side.state.contains(node.application.key())
    };
    nodes.iter().enumerate().filter(move |(_, node)| is_new(node)).filter_map(|(child, node)| {
        Some(Need { suppliers: [node.parent?].into(), dependents: vec![child], ..Need::default() })
    })
}
