//! The settings of the `kube` target.

use std::path::PathBuf;

use crate::model::Scope;
use crate::target::Target;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Target kube")]
pub struct KubeArgs {
    /// The kubeconfig [default: KUBECONFIG, ~/.kube/config, or the pod's own account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Argo CD's namespace [default: argocd]
    #[arg(short, long)]
    namespace: Option<String>,
}

impl KubeArgs {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(Scope::DEFAULT_NAMESPACE)
    }

    /// A flag that makes sense only with `--target kube`, if one is given.
    pub fn given_flag(&self) -> Option<&'static str> {
        self.kubeconfig.is_some().then_some("--kubeconfig")
    }

    pub fn connect(&self, _context: Option<&str>, _instance: Option<&str>) -> anyhow::Result<Box<dyn Target>> {
        anyhow::bail!("this build has no kube target")
    }
}
