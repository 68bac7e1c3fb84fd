//! `argoplan policy delete`.

use super::ask::Asker;
use super::files::{Extras, shown};
use super::session::refusal;
use super::source::{Holder, Intent, PlaceArgs, WriteOptions};
use crate::authoring::rewrite::path_of;
use crate::base::wording::some_of;
use crate::cli::Context;
use crate::cli::apply::WriteArgs;
use crate::input::Input;
use crate::model::Object;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The policy
    name: Option<String>,

    /// With -f: also delete the suites whose `spec.policies` names only this policy
    #[arg(long, requires = "files")]
    tests: bool,

    /// Don't offer to delete those suites
    #[arg(long, conflicts_with = "tests")]
    no_tests: bool,

    #[command(flatten)]
    write: WriteArgs,

    #[command(flatten)]
    place: PlaceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let asker = Asker::new(context, false, args.write.yes);
    let place = args.place.open(Intent::Change, context)?;
    if place.is_files() && !place.snapshot.findings.is_empty() {
        return Ok(refusal(place.snapshot.findings));
    }
    place.ensure_listed()?;
    let name = match args.name.as_deref() {
        // Bindings can outlive their policy.
        Some(name) if place.state().bindings_of(name).next().is_some() => name,
        stated => place.pick(stated, &asker)?.name(),
    };
    let extras = match &place.holder {
        Holder::Files(files) => args.extras(name, &files.tests, &asker)?,
        Holder::Target(_) => Extras::default(),
    };
    place.store(
        name,
        Input::default(),
        &WriteOptions { write: &args.write, asker: &asker, stdin_is_input: false, extras },
        context,
    )
}

impl Args {
    fn extras(&self, name: &str, suites: &[Object], asker: &Asker) -> anyhow::Result<Extras> {
        let is_own = |suite: &Object| suite.spec()["policies"].strings().eq([name]);
        let mentions = |suite: &&Object| {
            let expected = suite.spec()["cases"].items().iter().map(|case| case["expect"]["policy"].text());
            suite.spec()["policies"].strings().chain(expected).any(|policy| policy == name)
        };
        let file_of = |suite: &Object| path_of(suite).map(shown).unwrap_or_default();
        let own = some_of(suites.iter().filter(|suite| is_own(suite)).map(file_of), usize::MAX);
        let takes_suites = match asker.optional().filter(|_| !self.tests && !self.no_tests && !own.is_empty()) {
            Some(prompt) => prompt.confirm(&format!("Delete its tests in {own} too?"), true)?,
            None => self.tests,
        };
        let (old_suites, staying): (Vec<Object>, _) =
            suites.iter().filter(mentions).cloned().partition(|suite| takes_suites && is_own(suite));
        let remark = |suite: &Object| {
            format!("The suite `{}` in {} still names this policy, and will fail.", suite.name(), file_of(suite))
        };
        Ok(Extras { old_suites, remarks: staying.iter().map(remark).collect(), ..Extras::default() })
    }
}
