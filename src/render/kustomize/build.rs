//! Runs `kustomize build` on a copy of the workspace, unless the cache has the answer.

use std::path::Path;

use super::configs::stream;
use super::failure;
use super::inputs::{Inputs, Place};
use super::options::BuildOptions;
use crate::argocd::view::View;
use crate::input::KustomizeBuild;
use crate::model::Object;
use crate::render::tools::Tool;
use crate::render::{Job, Rendered, Rendering, Workspace, output};
use crate::repos::{Blob, Hasher, Obstacle, Why, process};

/// The first byte of an answer. The rest is the output, or the error.
const SUCCEEDED: u8 = 0;
const FAILED: u8 = 1;

pub struct Build<'a> {
    pub job: &'a Job<'a>,
    /// The source's directory, without links.
    pub root: Place,
    pub inputs: Inputs<'a>,
    pub options: BuildOptions,
    pub assumptions: Vec<String>,
}

impl Build<'_> {
    pub fn render(self, workspace: &mut Workspace) -> Rendered {
        let server = self.job.request.server;
        let flags = self.options.flags(&self.inputs)?;
        flags.iter().for_each(|flag| workspace.note(flag));
        let tool = server.kustomize()?;
        workspace.note(&tool.version);
        let key = workspace.fingerprint();
        // What was assumed is part of the rendering, but not of the tool's answer.
        server.once(Hasher::default().add(key.0).add(self.assumptions.join("\n")).finish(), || {
            let run = || self.run(workspace, tool, &flags).inspect(|answer| server.cache.put(key, answer));
            let objects = self.objects(server.cache.get(key).map_or_else(run, Ok)?)?;
            Ok(Rendering { objects, unstable: None, assumptions: self.assumptions.clone() })
        })
    }

    fn run(&self, workspace: &Workspace, tool: &Tool, flags: &[String]) -> Result<Vec<u8>, Obstacle> {
        let mut copy = workspace.clone();
        self.inputs.rewritten.iter().for_each(|(path, documents)| copy.write(path, Blob::new(stream(documents))));
        let scratch = copy.create()?;
        let mut command = tool.command(&scratch.home());
        command.current_dir(scratch.path("")).arg("build").arg(self.root.in_workspace()).args(flags);
        // Kustomize tries to clone what it cannot load in any other way.
        command.env("GIT_ALLOW_PROTOCOL", "none");
        let output = process::run(&mut command, "kustomize build", process::TIME_LIMIT)?;
        if output.succeeded {
            return Ok([&[SUCCEEDED], &output.stdout[..]].concat());
        }
        let places = scratch.path("").canonicalize().into_iter().chain([scratch.path("")]);
        let places: Vec<String> = places.map(|path| path.join("").to_string_lossy().into_owned()).collect();
        // A fault of this machine must not be kept as the source's own.
        let is_own = |error: &String| {
            !["no space left", "signal: killed", "too many open files"].iter().any(|fault| error.contains(fault))
        };
        let error = failure::error_text(&output.stderr, &places).filter(is_own).ok_or_else(|| {
            Obstacle::unseen(Why::Io, "`kustomize build` crashed or was stopped")
                .help("run `kustomize build` on the source's directory to see why")
        })?;
        Ok([&[FAILED], error.as_bytes()].concat())
    }

    fn objects(&self, mut answer: Vec<u8>) -> Result<Vec<Object>, Obstacle> {
        let text = answer.split_off(answer.len().min(1));
        if answer != [SUCCEEDED] {
            return Err(failure::obstacle(&String::from_utf8_lossy(&text), &self.root, &self.inputs));
        }
        let checkout = self.root.checkout.clone();
        let read = move |path: &Path| {
            let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            checkout.resolve(&path)?;
            Some((checkout.display(&path), checkout.read(&path).ok()?.bytes.clone()))
        };
        let options = self.job.request.source.kustomize().value().clone();
        let build = KustomizeBuild::new(Path::new(&self.root.path), options, Box::new(read));
        let name = format!("<kustomize {}>", self.root.checkout.display(&self.root.path));
        output::traced_objects(&name, text, &|origin, value| build.trace(origin, value))
    }
}
