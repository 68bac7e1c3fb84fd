//! Runs `kustomize build` on a copy of the workspace, unless the cache has the answer.

use super::configs::stream;
use super::inputs::{Inputs, MOUNT};
use super::options::BuildOptions;
use crate::render::{Job, Rendered, Rendering, Workspace, output};
use crate::repos::{Blob, Hasher, Obstacle, process};

pub fn run(
    job: &Job,
    workspace: &mut Workspace,
    inputs: &Inputs,
    options: &BuildOptions,
    assumptions: Vec<String>,
) -> Rendered {
    let server = job.request.server;
    let flags = options.flags(inputs)?;
    flags.iter().for_each(|flag| workspace.note(flag));
    let tool = server.kustomize()?;
    workspace.note(&tool.version);
    let key = workspace.fingerprint();
    server.once(Hasher::default().add(key.0).add(assumptions.join("\n")).finish(), || {
        let build = || {
            let mut copy = workspace.clone();
            inputs.rewritten.iter().for_each(|(path, documents)| copy.write(path, Blob::new(stream(documents))));
            let scratch = copy.create()?;
            let mut command = tool.command(&scratch.home());
            command.current_dir(scratch.path(MOUNT)).arg("build").arg(format!("./{}", job.path)).args(&flags);
            let output = process::run(&mut command, "kustomize build", process::TIME_LIMIT)?;
            if !output.succeeded {
                return Err(Obstacle::failed("`kustomize build` fails"));
            }
            server.cache.put(key, &output.stdout);
            Ok(output.stdout)
        };
        let text = server.cache.get(key).map_or_else(build, Ok)?;
        let objects = output::objects(&format!("<kustomize {}>", job.path), text)?;
        Ok(Rendering { objects, unstable: None, assumptions })
    })
}
