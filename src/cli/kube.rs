//! The settings of the `kube` target.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use crate::model::Scope;
use crate::target::Target;
use crate::target::kube::{Access, Client};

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

    pub fn client(&self, context: Option<&str>) -> anyhow::Result<Client> {
        Client::new(&self.access(context)?)
    }

    /// kubectl's order. A setting that is there and of no use is an error: the next one may be another cluster.
    fn access(&self, context: Option<&str>) -> anyhow::Result<Access> {
        let in_home = std::env::home_dir().map(|home| home.join(".kube/config")).filter(|file| file.exists());
        let files = match (&self.kubeconfig, std::env::var_os("KUBECONFIG"), in_home) {
            (Some(file), ..) => vec![file.clone()],
            (None, Some(list), _) => {
                ensure!(!list.is_empty(), "KUBECONFIG is empty; set it to a kubeconfig, or unset it");
                let files: Vec<PathBuf> = std::env::split_paths(&list).filter(|file| file.exists()).collect();
                ensure!(!files.is_empty(), "KUBECONFIG names no file that exists: {}", list.display());
                files
            }
            (None, None, Some(file)) => vec![file],
            _ if context.is_none() && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
                return Ok(Access::InCluster);
            }
            _ => bail!("there is no kubeconfig; pass --kubeconfig FILE, or set KUBECONFIG"),
        };
        Ok(Access::Kubeconfig { files, context: context.map(str::to_owned) })
    }
}
