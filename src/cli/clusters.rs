//! The arguments about the clusters that Applications deploy to.

use anyhow::{Context as _, ensure};

use super::Context;
use super::input::RenderingArgs;
use super::target::TargetArgs;
use crate::lang::go::glob::Glob;
use crate::targets::Progress;
use crate::targets::kube::DryRunner;
use crate::workloads::ClusterOptions;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Destination clusters")]
pub struct ClusterArgs {
    /// Namespaces that the clusters have, though no Application creates them. `*` matches any text
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    known_namespace: Vec<String>,

    /// Kinds that the clusters serve, though no Application deploys their CRD: an API group such as cert-manager.io,
    /// or KIND.GROUP. `*` matches any text
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    known_kind: Vec<String>,

    /// Send the changed resources of a destination (its name or server) to a kubeconfig context as dry runs, so that
    /// webhooks and quotas answer too. Nothing is written
    #[arg(long, value_name = "DESTINATION=CONTEXT", value_parser = destination_and_context)]
    dry_run_on: Vec<(String, String)>,
}

impl ClusterArgs {
    /// Connects to the clusters of `--dry-run-on`.
    pub fn load(
        &self,
        rendering: &RenderingArgs,
        target: &TargetArgs,
        context: &Context,
    ) -> anyhow::Result<ClusterOptions> {
        let mut options = ClusterOptions::default();
        options.known_namespaces = self.known_namespace.iter().map(|pattern| Glob::new(pattern)).collect();
        options.known_kinds = self.known_kind.iter().map(|pattern| Glob::new(pattern)).collect();
        options.is_version_chosen = rendering.has_kube_version();
        options.is_platform_assumed = target.named()?.is_none();
        for (index, (destination, name)) in self.dry_run_on.iter().enumerate() {
            let is_repeated = self.dry_run_on[..index].iter().any(|(earlier, _)| earlier == destination);
            ensure!(!is_repeated, "--dry-run-on names {destination} twice; give it one context");
            let client = target.kube.client(Some(name)).context("--dry-run-on cannot be used")?;
            context.console.say(&format!("dry runs: {destination} goes to {}", client.describe()));
            options.connect(destination, DryRunner::connect(client)?);
        }
        Ok(options)
    }
}

fn destination_and_context(argument: &str) -> Result<(String, String), String> {
    let parts =
        argument.split_once('=').filter(|(destination, context)| !destination.is_empty() && !context.is_empty());
    let (destination, context) =
        parts.ok_or("expected a destination, then =, then a context, as in in-cluster=prod")?;
    Ok((destination.to_owned(), context.to_owned()))
}
