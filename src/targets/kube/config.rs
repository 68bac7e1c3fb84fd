//! Loads the connection settings from a kubeconfig. The `kube` crate's errors quote the file or a
//! credential plugin's output, and both contain credentials, so those errors are reworded here.

use std::error::Error;
use std::path::{Path, PathBuf};

use ::kube::client::AuthError;
use ::kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};
use anyhow::{Context, anyhow, bail, ensure};
use url::Url;

use crate::base::network::is_loopback;
use crate::base::secret::mask_urls;
use crate::base::wording::{closest, some_of};

/// Where the address and the credentials come from.
pub enum ConfigSource {
    /// Merged as kubectl merges them: the first file to set something wins.
    Kubeconfig { files: Vec<PathBuf>, context: Option<String> },
    /// The ServiceAccount of the pod that argoplan runs in.
    InCluster,
}

impl ConfigSource {
    /// The settings, and their source for messages, such as `context prod`.
    pub(super) async fn load(&self) -> anyhow::Result<(Config, String)> {
        let Self::Kubeconfig { files, context } = self else {
            let config =
                Config::incluster().map_err(|error| anyhow!("cannot use the pod's ServiceAccount: {error}"))?;
            return Ok((config, "the pod's ServiceAccount".into()));
        };
        let mut kubeconfig = Kubeconfig::default();
        for file in files {
            kubeconfig = kubeconfig.merge(read(file)?).with_context(|| format!("cannot use {}", file.display()))?;
        }
        let context = choose_context(&kubeconfig, context.as_deref())?;
        let options = KubeConfigOptions { context: Some(context.clone()), ..KubeConfigOptions::default() };
        let names_proxy = names_proxy(&kubeconfig, &context);
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        let mut config =
            config.map_err(|error| anyhow!("cannot use context `{context}`: {}", of_kubeconfig(&error)))?;
        // As in kubectl, `HTTPS_PROXY` does not apply to loopback, and the kubeconfig's `proxy-url` does.
        if !names_proxy && Url::parse(&config.cluster_url.to_string()).is_ok_and(|url| is_loopback(&url)) {
            config.proxy_url = None;
        }
        Ok((config, format!("context {context}")))
    }
}

fn names_proxy(kubeconfig: &Kubeconfig, context: &str) -> bool {
    let proxy = || {
        let context = kubeconfig.contexts.iter().find(|named| named.name == context)?.context.as_ref()?;
        kubeconfig.clusters.iter().find(|named| named.name == context.cluster)?.cluster.as_ref()?.proxy_url.as_ref()
    };
    proxy().is_some_and(|url| !url.is_empty())
}

fn read(file: &Path) -> anyhow::Result<Kubeconfig> {
    Kubeconfig::read_from(file)
        .map_err(|error| anyhow!("cannot read the kubeconfig {}: {}", file.display(), of_kubeconfig(&error)))
}

fn choose_context(kubeconfig: &Kubeconfig, wanted: Option<&str>) -> anyhow::Result<String> {
    let names = || kubeconfig.contexts.iter().map(|context| context.name.as_str());
    ensure!(names().next().is_some(), "the kubeconfig has no contexts");
    let Some(name) = wanted.or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty()) else {
        bail!("the kubeconfig has no current context; pass --target kube:CONTEXT with one of {}", some_of(names(), 10));
    };
    match closest(name, names()) {
        _ if names().any(|known| known == name) => Ok(name.to_owned()),
        Some(known) => bail!("the kubeconfig has no context `{name}`; did you mean `{known}`?"),
        None => bail!("the kubeconfig has no context `{name}`; it has {}", some_of(names(), 10)),
    }
}

fn of_kubeconfig(error: &KubeconfigError) -> String {
    match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        KubeconfigError::Parse(cause) => {
            let place = cause.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
            format!("the file is malformed{place}")
        }
        KubeconfigError::ParseCertificates(_) => "the certificate authority is not in PEM format".into(),
        _ => error.to_string(),
    }
}

/// Why a connection could not be made or used.
pub(super) fn explain(error: &(dyn Error + 'static)) -> String {
    let chain = || std::iter::successors(Some(error), |error| Error::source(*error));
    let text = match chain().find_map(|error| error.downcast_ref::<AuthError>()) {
        Some(AuthError::AuthExecRun { cmd, out }) => {
            format!("the credential plugin `{cmd}` failed ({}); run it yourself to see why", out.status)
        }
        Some(AuthError::AuthExecStart(cause)) => format!("the credential plugin cannot be started: {cause}"),
        Some(
            AuthError::AuthExecParse(_) | AuthError::ParseTokenKey(_) | AuthError::MalformedTokenExpirationDate(_),
        ) => "the credential plugin did not print an ExecCredential".into(),
        Some(AuthError::AuthExec(_)) => "the auth provider returned no token; use an exec plugin".into(),
        Some(other) => other.to_string(),
        None => match error.downcast_ref::<::kube::Error>() {
            Some(::kube::Error::RustlsTls(_)) => "the certificates or the key cannot be used".into(),
            _ => chain().last().map(ToString::to_string).unwrap_or_default(),
        },
    };
    mask_urls(&text).into_owned()
}
