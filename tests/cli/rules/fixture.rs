//! Reads a fixture, and runs its commands in a sandbox.

use std::fs;

use super::server;
use crate::support::{Run, Sandbox, binary_directory, repository};

/// A file in Go's txtar format: a header, then sections that each start with a line `-- NAME --`.
pub struct Archive {
    header: String,
    pub sections: Vec<Section>,
}

#[derive(Clone)]
pub struct Section {
    pub name: String,
    pub text: String,
}

impl Archive {
    /// Reads `testdata/rules/NAME.txtar`.
    pub fn read(name: &str) -> Self {
        let text = fs::read_to_string(repository(&format!("testdata/rules/{name}.txtar"))).unwrap();
        let mut archive = Self { header: String::new(), sections: Vec::new() };
        for line in text.split_inclusive('\n') {
            match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                Some(name) => archive.sections.push(Section { name: name.into(), text: String::new() }),
                None => archive.sections.last_mut().map_or(&mut archive.header, |last| &mut last.text).push_str(line),
            }
        }
        archive
    }
}

pub struct Fixture {
    setup: Vec<String>,
    /// The command whose output is the snapshot.
    pub command: String,
    files: Vec<Section>,
    responses: Vec<Section>,
}

impl Fixture {
    pub fn read(rule: &str) -> Self {
        let Archive { header, sections } = Archive::read(rule);
        let mut setup: Vec<String> =
            header.lines().filter_map(|line| line.strip_prefix("$ ")).map(Into::into).collect();
        let command = setup.pop().unwrap_or_else(|| panic!("the fixture of {rule} has no `$ ` line"));
        // A response is named `METHOD PATH`, and a file's name has no space.
        let (responses, files) = sections.into_iter().partition(|section| section.name.contains(' '));
        Self { setup, command, files, responses }
    }

    /// Runs the setup and then the command, with `more_flags` appended, in a new sandbox.
    pub fn run(&self, more_flags: &str) -> Run {
        let sandbox = Sandbox::new().on_path(binary_directory());
        for file in &self.files {
            sandbox.write(&file.name, &file.text);
        }
        let (sandbox, mock) = server::start(sandbox, &self.command, &self.responses);
        let shell = |line: &str| Run::of(sandbox.program("sh").args(["-c", line]));
        for line in &self.setup {
            shell(line).exits(0);
        }
        let run = shell(&format!("{}{more_flags}", self.command));
        mock.stop();
        run
    }
}
