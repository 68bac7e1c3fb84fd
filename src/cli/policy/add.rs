//! `argoplan policy add`.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};

use super::ask::Asker;
use super::binding::BindingArgs;
use super::files::{Extras, home_for, shown};
use super::impact;
use super::session::{Session, SpecArgs, refusal, unchanged};
use super::source::{Holder, Intent, Place, PlaceArgs, WriteOptions};
use super::starters::{StarterArgs, ask_parameters};
use super::suite::Suite;
use crate::authoring::policy::draft::{Draft, name_in};
use crate::authoring::rewrite::text_of;
use crate::authoring::starters::{self, Settled, Starter};
use crate::base::diagnostic::Finding;
use crate::cli::Context;
use crate::cli::apply::WriteArgs;
use crate::cli::input::is_read_by;
use crate::input::Input;
use crate::kubernetes::policy;
use crate::kubernetes::schema::Schemas;
use crate::lang::names::Syntax;
use crate::model::{Kind, Platform};
use crate::report::{Exit, Report};
use crate::targets::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// The policy's name [default: that of the starter or the manifest]
    name: Option<String>,

    #[command(flatten)]
    starter: StarterArgs,

    #[command(flatten)]
    spec: SpecArgs,

    /// With -f: the file to put the policy in [default: beside the other policies]
    #[arg(long, value_name = "FILE", requires = "files")]
    to: Option<PathBuf>,

    /// With -f: write the starter's test suite next to the policy
    #[arg(long, requires = "files", conflicts_with = "spec")]
    tests: bool,

    /// Don't offer to write the suite
    #[arg(long, conflicts_with = "tests")]
    no_tests: bool,

    #[command(flatten)]
    write: WriteArgs,

    #[command(flatten)]
    bindings: BindingArgs,

    #[command(flatten)]
    place: PlaceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.bindings.check()?;
    let mut starter = args.starter.find()?;
    ensure!(starter.is_none() || args.spec.spec.is_none(), "--starter and --spec both give the policy; pass one");
    let asker = Asker::new(context, args.spec.reads_stdin(), args.write.yes);
    let given = args.spec.read()?;
    let stated = args.name.clone().or_else(|| name_in(&given.as_ref()?.text));

    // The place comes before any question, so that nobody types for a target that cannot be reached.
    let opened = args.place.open(Intent::Add, context).and_then(|place| {
        place.ensure_listed()?;
        stated.as_deref().map_or(Ok(()), |name| checked_name(name, &place).map(drop))?;
        Ok(place)
    });
    // What was piped in is kept, whatever stops the command.
    let stop = |report: Report| {
        let Some(given) = &given else { return Ok(report) };
        let draft = Draft { name: stated.clone().unwrap_or_else(|| "policy".into()), text: given.text.clone() };
        Ok(Session::new(draft, Some(given), &asker).run(false, |_| Ok(report)))
    };
    let place = match opened {
        Ok(place) if place.is_files() && !place.snapshot.findings.is_empty() => {
            return stop(refusal(place.snapshot.findings));
        }
        Ok(place) => place,
        Err(error) => return stop(Report::failure(&error)),
    };

    if starter.is_none() && given.is_none() && !args.spec.edit {
        starter = ask_source(&asker)?;
    }
    let name = match stated.clone().map_or_else(|| ask_name(args, starter, &place, &asker), Ok) {
        Ok(name) => name,
        Err(error) if given.is_none() => return Err(error),
        Err(error) => return stop(Report::failure(&error)),
    };
    let settled = starter.map(|starter| ask_parameters(starter, &args.starter.param, &asker)).transpose()?;
    ensure!(settled.is_some() || !args.tests, "only a starter comes with tests; leave out --tests");
    let draft = match (&settled, &given) {
        (Some(settled), _) => Draft { text: settled.policy(&name), name },
        (None, Some(given)) => Draft::of_text(&name, &given.text),
        (None, None) => Draft::skeleton(&name),
    };

    Ok(Session::new(draft, given.as_ref(), &asker).run(args.write.dry_run, |session| {
        let is_from_scratch = settled.is_none() && given.is_none();
        if is_from_scratch && !session.edit(&[])? {
            return Ok(unchanged(Exit::No));
        }
        // Before the questions about bindings, the policy must be sound. Where none come, one run reports everything.
        let will_ask = is_from_scratch || asker.optional().is_some();
        let report =
            session.until_accepted(&place, |input| Ok(refusal(if will_ask { faults(&input) } else { Vec::new() })))?;
        if report.exit != Exit::Done {
            return Ok(report);
        }
        let name = session.draft.name.clone();
        // Bindings that wait for this policy are kept: adding deletes nothing.
        let written = session.draft.bindings();
        for waiting in place.unit(&name).iter().filter(|old| written.iter().all(|new| new.key() != old.key())) {
            session.draft.append(&text_of(waiting));
        }
        if asker.optional().is_some() && !args.bindings.is_given() && session.draft.bindings().is_empty() {
            impact::forecast(&session.draft, &place)?.inspect(|line| context.console.say(line));
        }
        args.bindings.apply(&mut session.draft, Some((&asker, place.scope().platform)))?;
        let extras = args.extras(&name, settled.as_ref(), &place, &asker)?;
        if args.spec.edit && !session.has_been_edited() {
            session.edit(&[])?;
        }
        let options =
            WriteOptions { write: &args.write, asker: &asker, stdin_is_input: args.spec.reads_stdin(), extras };
        session.store(&place, &options, context)
    }))
}

impl Args {
    fn extras(&self, name: &str, starter: Option<&Settled>, place: &Place, asker: &Asker) -> anyhow::Result<Extras> {
        let Holder::Files(files) = &place.holder else { return Ok(Extras::default()) };
        let home = self.to.clone().unwrap_or_else(|| home_for(name, &self.place.input.files, place.state()));
        ensure!(!home.is_dir(), "{} is a directory; --to takes a file", home.display());
        let mut suite =
            starter.filter(|_| !self.no_tests).map(|starter| Suite::beside(&home, name, starter.suite(name)));
        let is_taken = |suite: &Suite| suite.path.exists() || files.tests.iter().any(|other| other.name() == name);
        if suite.take_if(|suite| is_taken(suite)).is_some() {
            ensure!(!self.tests, "there is a suite `{name}` already; remove it, or leave out --tests");
        }
        let is_wanted = match (&suite, asker.optional()) {
            (Some(suite), Some(prompt)) if !self.tests => {
                prompt.confirm(&format!("Write its tests to {}?", shown(&suite.path)), true)?
            }
            _ => self.tests,
        };
        let unread = (!is_read_by(&home, &self.place.input.files))
            .then(|| format!("This -f does not read {}, so name that file too when you apply.", shown(&home)));
        let (new_suite, remarks) = (suite.filter(|_| is_wanted), Vec::from_iter(unread));
        Ok(Extras { home: Some(home), new_suite, remarks, ..Extras::default() })
    }
}

/// A starter, or `None` for the editor.
fn ask_source(asker: &Asker) -> anyhow::Result<Option<&'static Starter>> {
    let prompt = asker.required("pass --starter NAME (see `argoplan policy starters`) or --spec FILE")?;
    let row = |name: &str, summary: &str| format!("{name:21}  {summary}");
    let mut items: Vec<String> = starters::ALL.iter().map(|starter| row(starter.name, starter.summary)).collect();
    items.push(row("my own spec", "Write it in the editor"));
    Ok(starters::ALL.get(prompt.choice("Start from", &items)?))
}

fn ask_name(args: &Args, starter: Option<&Starter>, place: &Place, asker: &Asker) -> anyhow::Result<String> {
    let default = starter.map(|starter| starter.name);
    let prompt = match (asker.optional(), default) {
        (Some(prompt), _) => prompt,
        (None, Some(default)) => return checked_name(default, place),
        (None, None) if args.place.instance.is_some() => {
            asker.required("give the policy's name as an argument (--name is the instance's)")?
        }
        (None, None) => asker.required("give the policy's name as an argument")?,
    };
    let free = default.filter(|default| checked_name(default, place).is_ok());
    prompt.text("Policy name", free, |name| checked_name(name, place))
}

fn checked_name(name: &str, place: &Place) -> anyhow::Result<String> {
    let has_dot = place.scope().platform == Platform::Akuity && name.contains('.');
    let advice =
        if has_dot { "on Akuity, use only lower-case letters, digits and `-`" } else { Syntax::Subdomain.advice() };
    (Syntax::Subdomain.accepts(name) && !has_dot)
        .then_some(())
        .with_context(|| format!("`{name}` cannot name a policy: {advice}"))?;
    ensure!(
        place.state().find(Kind::Policy, "", name).is_none(),
        "there is a policy `{name}` in {} already; choose another name, or use `argoplan policy edit {name}`",
        place.noun()
    );
    Ok(name.to_owned())
}

/// What Kubernetes refuses, whatever the bindings.
fn faults(input: &Input) -> Vec<Finding> {
    let schemas = Schemas::default();
    input.state.iter().flat_map(|object| [schemas.check(object), policy::validate(object)].concat()).collect()
}
