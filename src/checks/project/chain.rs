//! The Applications that fail only because another one is refused.

use std::collections::{HashMap, HashSet, VecDeque};

use super::refusals::awaits_parent;
use super::{Site, Survey};
use crate::checks::World;
use crate::deployed::kind_of;
use crate::diagnostic::rules::project as rules;
use crate::diagnostic::{Cause, Finding};
use crate::project::{Endpoint, IN_CLUSTER_SERVER, ResourceKind};
use crate::rbac::Resource;

/// `causes` has, for each Application, the first cause of its own refusal.
pub fn victims(world: &World, mut causes: Vec<Option<Cause>>) -> Vec<Finding> {
    let survey = world.survey();
    let dependents = dependents(survey, world);
    let mut stopped: VecDeque<usize> = (0..causes.len()).filter(|position| causes[*position].is_some()).collect();
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    while let Some(position) = stopped.pop_front() {
        let supplier = survey.sites[position].label();
        for need in dependents.get(&position).into_iter().flatten() {
            let is_cut_off = need.suppliers.iter().all(|other| causes[*other].is_some());
            if !is_cut_off || !reported.insert((need.victim, position)) {
                continue;
            }
            let site = &survey.sites[need.victim];
            let finding = match &need.kind {
                Some(kind) => {
                    let message =
                        format!("it needs the kind {kind}, whose CRD comes with {supplier}, which cannot sync");
                    let symptom = "Argo CD will blame the missing kind: \"failed to discover server resources\"";
                    site.finding(&rules::BLOCKED, "", message).detail(symptom)
                }
                None => site.finding(&rules::BLOCKED, "", format!("it is deployed by {supplier}, which cannot sync")),
            };
            findings.push(
                Finding { cause: causes[position].clone(), ..finding }
                    .help("Applications that only wait for another need no change"),
            );
            if causes[need.victim].is_none() {
                causes[need.victim] = causes[position].clone();
                stopped.push_back(need.victim);
            }
        }
    }
    findings
}

/// What one Application needs of others. Any one of the suppliers will do.
#[derive(Clone)]
struct Need {
    victim: usize,
    /// `None` is the need to be created.
    kind: Option<ResourceKind>,
    suppliers: std::rc::Rc<[usize]>,
}

/// The needs, by supplier.
fn dependents(survey: &Survey, world: &World) -> HashMap<usize, Vec<Need>> {
    let seen = || {
        let sites = survey.sites.iter().enumerate().filter(|(_, site)| !site.contents.objects.is_empty());
        sites.filter_map(|(position, site)| Some((position, site, survey.cluster_of(site)?)))
    };
    let mut suppliers: HashMap<(Endpoint, ResourceKind), Vec<usize>> = HashMap::new();
    for (position, site, cluster) in seen() {
        for crd in site.contents.objects.iter().filter_map(|object| Resource::from_crd(object.value())) {
            let is_served = cluster.server.as_deref() == Some(IN_CLUSTER_SERVER)
                && world.snapshot.namespaced.contains_key(&(crd.group.clone(), crd.kind.clone()));
            if !is_served {
                suppliers
                    .entry((cluster.clone(), ResourceKind::new(&crd.group, &crd.kind)))
                    .or_default()
                    .push(position);
            }
        }
    }
    let mut needs = Vec::new();
    for (victim, site, cluster) in seen() {
        for kind in kinds(site) {
            let from = suppliers.get(&(cluster.clone(), kind.clone())).filter(|from| !from.contains(&victim));
            needs.extend(from.map(|from| Need { victim, kind: Some(kind), suppliers: from[..].into() }));
        }
    }
    let is_new = |site: &Site| awaits_parent(site) && !world.state.contains(site.application.key());
    for (victim, site) in survey.sites.iter().enumerate().filter(|(_, site)| is_new(site)) {
        needs.extend(site.parent.map(|parent| Need { victim, kind: None, suppliers: [parent].into() }));
    }
    let mut dependents: HashMap<usize, Vec<Need>> = HashMap::new();
    for need in needs {
        need.suppliers.iter().for_each(|supplier| dependents.entry(*supplier).or_default().push(need.clone()));
    }
    dependents
}

fn kinds(site: &Site) -> indexmap::IndexSet<ResourceKind> {
    site.contents.objects.iter().map(kind_of).collect()
}
