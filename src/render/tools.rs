//! The user's `helm` and `kustomize`. They are found on `PATH`, and never named by the input.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use super::RepoServer;
use crate::repos::{Digest, Obstacle, Why, process};

/// A smaller program is a version manager's launcher, which may start another version each time.
const SMALLEST_TOOL: u64 = 8 << 20;

#[derive(Default)]
pub struct Tools {
    helm: OnceLock<Result<Tool, Obstacle>>,
    kustomize: OnceLock<Result<Tool, Obstacle>>,
}

pub struct Tool {
    pub path: PathBuf,
    /// What the tool's `version` command prints. It belongs in every cache key.
    pub version: String,
}

impl RepoServer {
    pub(super) fn helm(&self) -> Result<&Tool, Obstacle> {
        let help = "install Helm 3 or 4 (https://helm.sh/docs/intro/install/), in the version that your Argo CD has";
        self.tools.helm.get_or_init(|| self.find("helm", help)).as_ref().map_err(Clone::clone)
    }

    pub(super) fn kustomize(&self) -> Result<&Tool, Obstacle> {
        let help = "install Kustomize (https://kubectl.docs.kubernetes.io/installation/kustomize/), in the version \
                    that your Argo CD has";
        self.tools.kustomize.get_or_init(|| self.find("kustomize", help)).as_ref().map_err(Clone::clone)
    }

    fn find(&self, name: &str, help: &str) -> Result<Tool, Obstacle> {
        let missing = |reason: &str| Obstacle::unseen(Why::MissingTool, format!("`{name}` {reason}")).help(help);
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let path = find_program(name).ok_or_else(|| missing("is not installed"))?;
        // Starting Helm takes longer than a whole run from the cache.
        let identity = identity(&path, &file);
        if let Some(version) = identity.and_then(|identity| self.cache.get(identity)) {
            return Ok(Tool { path, version: String::from_utf8_lossy(&version).into_owned() });
        }
        let mut tool = Tool { path, version: String::new() };
        let home = tempfile::tempdir().map_err(|error| missing(&format!("has no temporary directory: {error}")))?;
        let output =
            process::run(tool.command(home.path()).current_dir(&home).arg("version"), name, process::TIME_LIMIT)?;
        if !output.succeeded {
            let help =
                "put the program itself on PATH; a version manager's launcher needs variables that it does not get";
            return Err(missing("does not run in an empty environment")
                .details(output.stderr.lines().take(3))
                .help(help));
        }
        tool.version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        identity.into_iter().for_each(|identity| self.cache.put(identity, tool.version.as_bytes()));
        Ok(tool)
    }
}

impl Tool {
    /// The tool with no variable of the user's but `PATH`. `home` is an empty directory, so it finds no plugin either.
    pub fn command(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.env_clear().env("PATH", std::env::join_paths(search_path()).unwrap_or_default());
        command.env("HOME", home).env("TMPDIR", home).env("TZ", "UTC");
        command
    }
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    search_path().map(|directory| directory.join(&file)).find(|path| path.is_file())
}

/// A relative entry of `PATH` would find a program of the pull request's.
fn search_path() -> impl Iterator<Item = PathBuf> {
    let directories: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    directories.into_iter().filter(|directory| directory.is_absolute())
}

/// What changes when the program is replaced. `None` for a launcher.
fn identity(path: &Path, file: &str) -> Option<Digest> {
    let real = path.canonicalize().ok().filter(|real| real.ends_with(file))?;
    let metadata = real.metadata().ok().filter(|metadata| metadata.len() >= SMALLEST_TOOL)?;
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(Digest::of(format!("version of {real:?} {} {modified:?} {:?}", metadata.len(), metadata.created().ok())))
}
