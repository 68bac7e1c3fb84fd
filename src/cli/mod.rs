//! The command line: the only place that knows of arguments, the environment and the terminal.

mod akuity;
mod apply;
mod console;
mod diff;
mod explain;
mod export;
mod input;
mod kube;
mod policy;
mod rbac;
mod render;
mod serve;
mod status;
mod target;
mod test;
mod validate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use self::console::{Console, Format};
use self::target::DefaultTarget;
use crate::base::diagnostic::{Finding, Levels};
use crate::base::parallel::STACK_BYTES;
use crate::base::rules;
use crate::report::{Exit, Report};

/// Keep an Argo CD instance in Git, and learn before the apply what will refuse a change.
#[derive(Parser)]
#[command(name = "argoplan", version, max_term_width = 110)]
#[command(
    after_help = "Exit codes: 0 done; 1 the answer is no (an error, a difference, a failed test); 2 it could not be done."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The output format
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Output",
        display_order = 100
    )]
    output: Format,

    /// Make a rule, or a `family/*`, a note; with RULE:NAME, for one object only
    #[arg(
        long,
        global = true,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "Output",
        display_order = 101
    )]
    allow: Vec<String>,

    /// Make a rule, a `family/*`, or all `warnings` an error
    #[arg(
        long,
        global = true,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "Output",
        display_order = 102
    )]
    deny: Vec<String>,

    /// Report what an `argoplan/allow` annotation would silence
    #[arg(long, global = true, help_heading = "Output", display_order = 103)]
    ignore_annotations: bool,
    /// Print without colour, as NO_COLOR does
    #[arg(long, global = true, help_heading = "Output", display_order = 104)]
    no_color: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run every check on manifests, offline
    Validate(validate::Args),
    /// Print the objects as they are read
    Render(render::Args),
    #[command(flatten)]
    OnTarget(TargetCommand),
    /// Run PolicyTest suites against the policies in the input
    Test(test::Args),
    /// List, show, add, edit and delete admission policies, and see their impact
    Policy(policy::Args),
    /// Show failing Applications, grouped by first cause
    Status(status::Args),
    /// Ask what an identity may do, and audit the accounts that reconcile
    Rbac(rbac::Args),
    /// Run the local store behind Akuity's HTTP API, for testing pipelines
    Serve(serve::Args),
    /// Show a rule's reason and fix, or list all rules
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// diff, apply and export as `akuity argocd` spells them
    #[command(subcommand)]
    Argocd(TargetCommand),
}

#[derive(Subcommand)]
enum TargetCommand {
    /// Show what apply would do, and what would refuse it
    Diff(diff::Args),
    /// Make the instance match the manifests
    Apply(apply::Args),
    /// Print the instance as plain manifests
    Export(export::Args),
}

/// What every command runs with.
struct Context {
    console: Console,
    levels: Levels,
}

impl Context {
    /// Findings at the severities that `--allow` and `--deny` give them.
    fn adjusted(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        self.levels.adjust(&mut findings);
        findings
    }
}

/// The process is about to end, so to free a large instance value by value would be wasted work.
fn skip_drop<T>(objects: T) {
    std::mem::forget(objects);
}

/// Runs argoplan with the arguments of this process.
pub fn run() -> ExitCode {
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| execute(std::env::args_os().collect()));
    let exit = match worker {
        Ok(worker) => worker.join().unwrap_or(Exit::Failed),
        Err(error) => Console::new(Format::Text, false, "").finish(Report::failure(&error.into())),
    };
    ExitCode::from(exit as u8)
}

fn execute(arguments: Vec<OsString>) -> Exit {
    let parsed = Cli::command().try_get_matches_from(&arguments).and_then(|matches| {
        let names = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).map(|(name, _)| name);
        Ok((Cli::from_arg_matches(&matches)?, names.collect::<Vec<_>>().join(" ")))
    });
    let (cli, name) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return usage_error(&error, &arguments),
    };
    let console = Console::new(cli.output, cli.no_color, &name);
    let mut levels = match Levels::new(&cli.allow, &cli.deny) {
        Ok(levels) => levels,
        Err(error) => return console.finish(Report::failure(&error)),
    };
    levels.ignores_annotations = cli.ignore_annotations;
    let context = Context { console, levels };
    let report = cli.command.run(&context).unwrap_or_else(|error| Report::failure(&error));
    context.console.finish(report)
}

impl Command {
    fn run(self, context: &Context) -> anyhow::Result<Report> {
        match (context.console.format, &self) {
            (Format::Junit, Self::Test(_)) => {}
            (Format::Junit, _) => anyhow::bail!("-o junit is for `argoplan test`"),
            _ => {}
        }
        match self {
            Self::Validate(args) => validate::run(&args, context),
            Self::Render(args) => render::run(&args, context),
            Self::OnTarget(command) => command.run(DefaultTarget::Local, context),
            Self::Argocd(command) => command.run(DefaultTarget::Akuity, context),
            Self::Test(args) => test::run(&args, context),
            Self::Policy(args) => policy::run(&args, context),
            Self::Status(args) => status::run(&args, context),
            Self::Rbac(args) => rbac::run(&args, context),
            Self::Serve(args) => serve::run(&args, context),
            Self::Explain(args) => explain::run(&args, context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "argoplan", &mut script);
                let mut report = Report::default();
                report.text.document(String::from_utf8_lossy(&script));
                Ok(report)
            }
        }
    }
}

impl TargetCommand {
    fn run(self, default_target: DefaultTarget, context: &Context) -> anyhow::Result<Report> {
        match self {
            Self::Diff(args) => diff::run(&args, default_target, context),
            Self::Apply(args) => apply::run(&args, default_target, context),
            Self::Export(args) => export::run(&args, default_target, context),
        }
    }
}

/// A script that asked for a format gets its answer in that format, even here.
fn usage_error(error: &clap::Error, arguments: &[OsString]) -> Exit {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let values = words.iter().enumerate().filter_map(|(index, word)| match word.as_ref() {
        "-o" | "--output" => words.get(index + 1).map(AsRef::as_ref),
        _ => ["--output=", "-o=", "-o"].iter().find_map(|prefix| word.strip_prefix(prefix)),
    });
    match values.filter_map(|value| Format::from_str(value, false).ok()).next_back() {
        Some(format) if error.use_stderr() && format != Format::Text => {
            let rendered = error.render().to_string();
            let message = rendered.split("\n\nUsage:").next().unwrap_or_default().trim_start_matches("error: ");
            Console::new(format, false, "")
                .finish(Report::of(vec![Finding::new(&rules::run::USAGE, message.trim())], Exit::Failed))
        }
        _ => {
            // There is nowhere to report a failure to print.
            let _ = error.print();
            if error.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_line_is_consistent() {
        Cli::command().debug_assert();
    }
}
