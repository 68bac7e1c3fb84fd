//! `argoplan policy impact`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::ensure;

use super::ask::Asker;
use super::binding::BindingArgs;
use super::source::{Intent, Place, PlaceArgs, unit_in};
use super::starters::{StarterArgs, ask_parameters};
use crate::authoring::policy::draft::Draft;
use crate::base::diagnostic::{Finding, Severity, has_errors};
use crate::base::rules;
use crate::base::wording::{count, some_of};
use crate::checks::admission::impact::{Standing, impact};
use crate::cli::Context;
use crate::cli::input::RenderingArgs;
use crate::input::Input;
use crate::kubernetes::admission::Engine;
use crate::kubernetes::policy::{self, Matcher, Operation, Resource};
use crate::model::{InstanceScope, Kind, Object, State};
use crate::plan::{Basis, Prune, Snapshot};
use crate::report::policy::impact::Impact;
use crate::report::{Exit, Report};
use crate::targets::Progress;
use crate::workflow;
use crate::workloads::{Repositories, Side};

#[derive(clap::Args)]
#[command(
    after_help = "The policy is the starter, or else it comes from -f, or else from the target. The objects are those \
    of --against, or else of a target that is named, or else of -f."
)]
pub struct Args {
    /// The policy [default: each one]
    #[arg(conflicts_with = "starter")]
    name: Option<String>,

    #[command(flatten)]
    starter: StarterArgs,

    /// Judge these manifests, such as an export, in place of the target's objects
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,

    /// Name every object, not only the first of each group
    #[arg(long)]
    all: bool,

    /// Exit with 1 if anything is refused or undetermined
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    bindings: BindingArgs,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    rendering: RenderingArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.bindings.check()?;
    let asker = Asker::new(context, args.place.input.reads_stdin(), true);
    let starter = args.starter.find()?;
    let needs_place = starter.is_none() || args.against.is_empty();
    let place = needs_place.then(|| args.place.open(Intent::Judge, context)).transpose()?;
    let mut findings = place.as_ref().map(|place| place.snapshot.findings.clone()).unwrap_or_default();
    if has_errors(&findings) {
        return Ok(Report::of(findings, Exit::Failed));
    }
    let snapshot = args.objects(place.as_ref(), context)?;
    // Those of the place are warnings now, and come again if it is also where the objects are.
    findings.retain(|own| snapshot.findings.iter().all(|other| other.message != own.message));
    findings.extend(snapshot.findings.iter().cloned());

    let units: Vec<State> = match (starter, &place) {
        (Some(starter), _) => {
            let text = ask_parameters(starter, &args.starter.param, &asker)?.policy(starter.name);
            vec![args.rebound(Draft { name: starter.name.into(), text }, &snapshot.scope)?]
        }
        (None, Some(place)) => args.units(place, &asker, context)?,
        (None, None) => Vec::new(),
    };
    let (repositories, schemas) = args.rendering.load(&snapshot)?;
    // What a target holds has been saved, perhaps by a newer server.
    if starter.is_some() || place.as_ref().is_some_and(Place::is_files) {
        let faults =
            units.iter().flat_map(State::iter).flat_map(|object| [schemas.check(object), policy::validate(object)]);
        findings.extend(faults.flatten().filter(Finding::is_error));
    }
    if has_errors(&findings) {
        return Ok(Report::of(findings, Exit::Failed));
    }

    let side = Side::render(&snapshot.state, &[], &snapshot, &schemas, repositories.as_stand_in());
    let policies: Vec<&Object> = units.iter().flat_map(|unit| unit.of_kind(Kind::Policy)).collect();
    let gaps = gaps(&policies, &side);
    let judge = |(unit, policy): (&State, &&Object)| Impact {
        policy: policy.name().into(),
        judged: impact(&Engine::new(unit), &side),
    };
    let impacts: Vec<Impact> = units.iter().zip(&policies).map(judge).collect();
    let is_clear = gaps.is_empty()
        && impacts.iter().flat_map(|impact| &impact.judged).all(|judged| judged.standing > Standing::Undetermined);

    findings.extend(gaps);
    let mut report = Report::of(context.adjusted(findings), Exit::No);
    crate::report::policy::impact::write(&impacts, args.all, &snapshot.scope, &mut report);
    if args.exit_code && !is_clear {
        report.exit = Exit::No;
    }
    Ok(report)
}

/// What a new policy would refuse if it checked everything, for one who is about to choose how wide to start.
pub fn forecast(draft: &Draft, place: &Place) -> anyhow::Result<Option<String>> {
    let binding = Object::new(policy::deny_binding(&draft.name), place.scope(), None);
    let unit: State = draft.policy().into_iter().chain([binding]).collect();
    let side = Side::render(place.state(), &[], &place.snapshot, &place.snapshot.schemas, Repositories::default());
    let judged = impact(&Engine::new(&unit), &side);
    let refused: Vec<&str> =
        judged.iter().filter(|one| one.standing == Standing::Refused).map(|one| one.object.name()).collect();
    Ok((!refused.is_empty()).then(|| {
        let (share, names) = (format!("{} of {}", refused.len(), count(judged.len(), "object")), some_of(&refused, 3));
        format!("Unless it starts narrow, it refuses {share} in {}: {names}.", place.noun())
    }))
}

impl Args {
    fn objects(&self, place: Option<&Place>, context: &Context) -> anyhow::Result<Snapshot> {
        let target = &self.place.target;
        let (snapshot, source) = match place {
            Some(place) if self.against.is_empty() && !place.is_files() => return Ok(place.snapshot.clone()),
            Some(place) if self.against.is_empty() => {
                let is_named = target.named()?.is_some() || target.akuity.is_given() || self.place.instance.is_some();
                if is_named || place.state().iter().all(|object| object.kind().is_admission()) {
                    return Ok(self
                        .place
                        .open_target(self.place.instance.as_deref(), Intent::Judge, context)?
                        .snapshot);
                }
                (place.snapshot.clone(), "the input")
            }
            _ => {
                let scope = place.map_or_else(|| target.offline_scope(), |place| Ok(place.scope().clone()))?;
                (
                    workflow::read_base(
                        &self.against,
                        &self.place.input.sources(),
                        &scope,
                        &Input::default(),
                        &Prune::default(),
                    ),
                    "--against",
                )
            }
        };
        context.console.say(&format!("objects: those of {source}"));
        Ok(snapshot)
    }

    /// Each policy with its bindings.
    fn units(&self, place: &Place, asker: &Asker, context: &Context) -> anyhow::Result<Vec<State>> {
        place.ensure_listed()?;
        let policies: Vec<&Object> = match &self.name {
            Some(name) => vec![place.pick(Some(name), asker)?],
            None => place.state().of_kind(Kind::Policy).filter(|one| place.is_files() || is_about_argo(one)).collect(),
        };
        ensure!(
            !policies.is_empty(),
            "there is no policy in {}; name one with -f PATH or --starter NAME",
            place.noun()
        );
        let unit = |name: &str| {
            if self.bindings.is_given() {
                return self.rebound(Draft::of_objects(name, &place.unit(name)), place.scope());
            }
            let mut unit: State = unit_in(place.state(), name).cloned().collect();
            if unit.len() == 1 {
                context.console.say(&format!("policy `{name}` has no binding, so it is judged as if one denied"));
                unit.insert(Object::new(policy::deny_binding(name), place.scope(), None));
            }
            Ok(unit)
        };
        policies.iter().map(|policy| unit(policy.name())).collect()
    }

    /// With the bindings that the flags ask for, to try a rollout step before taking it.
    fn rebound(&self, mut draft: Draft, scope: &InstanceScope) -> anyhow::Result<State> {
        self.bindings.apply(&mut draft, None)?;
        Ok(draft.read(&format!("<policy {}>", draft.name), scope, &State::default()).state)
    }
}

/// A cluster also has policies for its Pods and Nodes.
fn is_about_argo(policy: &Object) -> bool {
    let rules = policy.spec()["matchConstraints"]["resourceRules"].items();
    rules
        .iter()
        .flat_map(|rule| rule["apiGroups"].strings())
        .any(|group| ["*", Kind::Application.group()].contains(&group))
}

/// The objects that a policy would look at, and that could not be seen.
fn gaps(policies: &[&Object], side: &Side) -> Vec<Finding> {
    let matchers: Vec<Matcher> =
        policies.iter().map(|policy| Matcher::new(&policy.spec()["matchConstraints"])).collect();
    let is_matched = |kind: Kind| {
        let covers = |matcher: &Matcher| {
            let mut requests =
                matcher.telling_names().flat_map(|name| Operation::ALL.map(|operation| (operation, name)));
            requests.any(|(operation, name)| matcher.covers(&Resource::of(kind), operation, name))
        };
        matchers.iter().any(covers)
    };
    let mut messages: Vec<String> = (side.snapshot.unread.iter().filter(|unread| is_matched(unread.kind)))
        .map(|unread| {
            format!("some {} could not be read, and are not counted: {}", unread.kind.plural(), unread.reason)
        })
        .collect();
    let others: Vec<&str> = (policies
        .iter()
        .flat_map(|policy| policy.spec()["matchConstraints"]["resourceRules"].items()))
    .flat_map(|rule| rule["resources"].strings())
    .filter(|resource| {
        ![Kind::Application, Kind::ApplicationSet, Kind::AppProject].iter().any(|kind| kind.plural() == *resource)
    })
    .collect();
    if !others.is_empty() {
        let others = BTreeSet::from_iter(others);
        messages.push(format!("of {}, only what configures Argo CD is read and counted", some_of(others, 5)));
    }
    // A server shows what the sets have generated.
    if side.snapshot.basis != Basis::Server && is_matched(Kind::Application) {
        let unexpanded =
            side.expansion().findings.iter().filter_map(|finding| Some(finding.subject.as_ref()?.name.as_str()));
        let names = BTreeSet::from_iter(unexpanded);
        if !names.is_empty() {
            let sets = count(names.len(), "ApplicationSet");
            messages.push(format!("{sets} may generate Applications that are not counted: {}", some_of(names, 5)));
        }
    }
    let help = "judge a target that holds them, with an account that may list them";
    messages
        .into_iter()
        .map(|message| Finding::new(&rules::admission::UNDETERMINED, message).severity(Severity::Warning).help(help))
        .collect()
}
