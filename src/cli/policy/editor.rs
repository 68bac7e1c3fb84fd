//! Opens a draft in the user's editor, with a header of instructions and errors.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};

use super::interrupt;
use crate::base::diagnostic::Finding;
use crate::report::text::printable;

/// The prefix of each header line.
const MARK: &str = "#|";

/// Runs `$VISUAL` or `$EDITOR` as a shell command, as Git does.
pub fn open(path: &Path) -> anyhow::Result<()> {
    let given =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let editor = given.unwrap_or_else(|| "vi".into());
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{editor} \"$@\"")).arg("sh").arg(path);
    let terminal = || File::options().read(true).write(true).open("/dev/tty").context("cannot open the terminal");
    if !io::stdin().is_terminal() {
        command.stdin(terminal()?);
    }
    if !io::stdout().is_terminal() {
        command.stdout(terminal()?);
    }
    let status =
        interrupt::shielded(|| command.status()).with_context(|| format!("cannot start the editor `{editor}`"))?;
    ensure!(status.code() != Some(127), "there is no editor `{editor}`; set VISUAL or EDITOR, or pass --spec FILE");
    ensure!(status.success(), "the editor `{editor}` ended with {status}");
    Ok(())
}

/// `label` is the draft's file name in the findings. Their line numbers are shifted by the length of the header.
pub fn with_header(text: &str, findings: &[Finding], label: &str) -> String {
    let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.is_error()).collect();
    let lines = |offset: usize| {
        let mut lines = Vec::new();
        for error in &errors {
            let place = match &error.location {
                Some(location) if *location.file == *label => format!(" in line {}", location.line + offset),
                _ => String::new(),
            };
            let said = format!("error[{}]{place}: {}", error.rule.id, error.message);
            let help = error.help.iter().map(|help| format!("help: {help}"));
            lines.extend(said.lines().map(str::to_owned));
            for more in error.details.iter().cloned().chain(help).chain(error.patch.clone()) {
                lines.extend(more.lines().map(|line| format!("  {line}")));
            }
        }
        lines.push(match errors.len() {
            0 => "Save and quit to continue. To cancel, delete all the text.".to_owned(),
            _ => "Nothing was written. Fix the errors, or quit without changes to stop; your draft is kept.".to_owned(),
        });
        lines
    };
    let header: String = lines(lines(0).len()).iter().map(|line| format!("{MARK} {}\n", printable(line))).collect();
    header + text
}

pub fn without_header(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.split_inclusive('\n').skip_while(|line| line.starts_with(MARK)).collect()
}
