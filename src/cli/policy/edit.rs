//! `argoplan policy edit`.

use super::ask::Asker;
use super::binding::BindingArgs;
use super::session::{DraftSession, SpecArgs, refusal, unchanged};
use super::source::{Intent, PolicySourceArgs, WriteOptions};
use crate::authoring::policy::binding;
use crate::authoring::policy::draft::{Draft, name_in};
use crate::authoring::policy::files::FileOptions;
use crate::cli::Context;
use crate::cli::apply::WriteArgs;
use crate::report::{Exit, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The policy's name. Unless a flag says what to change, the policy opens in $VISUAL or $EDITOR
    name: Option<String>,

    #[command(flatten)]
    spec: SpecArgs,

    #[command(flatten)]
    write: WriteArgs,

    #[command(flatten)]
    bindings: BindingArgs,

    /// A binding to remove
    #[arg(long, value_name = "NAME", help_heading = "Bindings")]
    remove_binding: Vec<String>,

    #[command(flatten)]
    source: PolicySourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.bindings.check()?;
    let asker = Asker::new(context, args.spec.reads_stdin(), args.write.yes);
    let given = args.spec.read()?;
    let stated = args.name.clone().or_else(|| name_in(&given.as_ref()?.text));
    let text = given.as_ref().map(|given| given.text.clone()).unwrap_or_default();
    let draft = Draft { name: stated.clone().unwrap_or_else(|| "policy".into()), text };

    Ok(DraftSession::new(draft, given.as_ref(), &asker).run(args.write.dry_run, |session| {
        let source = args.source.open(Intent::Change, context)?.for_version(args.spec.kube_version);
        if source.is_files() && !source.snapshot.findings.is_empty() {
            return Ok(refusal(source.snapshot.findings));
        }
        let name = source.pick(stated.as_deref(), &asker)?.name();
        asker.forget();
        let stored = Draft::of_objects(name, &source.manifests_of(name));
        session.draft = given.as_ref().map_or_else(|| stored.clone(), |given| stored.overlaid(&given.text));
        if args.bindings.is_given() {
            args.bindings.apply(&mut session.draft, None)?;
        }
        for binding in &args.remove_binding {
            binding::remove(&mut session.draft, binding)?;
        }
        if args.spec.edit || (given.is_none() && !args.bindings.is_given() && args.remove_binding.is_empty()) {
            session.edit(&[])?;
            if session.draft == stored {
                return Ok(unchanged(Exit::Done));
            }
        }
        let stdin_is_input = args.spec.reads_stdin();
        session.store(
            &source,
            &WriteOptions { write: &args.write, asker: &asker, stdin_is_input, file_options: FileOptions::default() },
            context,
        )
    }))
}
