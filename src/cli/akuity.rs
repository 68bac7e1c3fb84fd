//! The settings of the `akuity` target.

use std::env::{self, VarError};

use anyhow::{Context, bail, ensure};

use super::console::{Console, Format};
use crate::base::secret::Sealed;
use crate::targets::akuity::{Akuity, Names, ServerUrl, Settings};
use crate::targets::{Progress, Target};

/// The key has no flags: a command line shows in `ps` and in logs.
const KEY_ID: &str = "AKUITY_API_KEY_ID";
const KEY_SECRET: &str = "AKUITY_API_KEY_SECRET";
const PAUSE_SCALE: &str = "ARGOPLAN_PAUSE_SCALE";

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Target akuity (the API key is in AKUITY_API_KEY_ID and AKUITY_API_KEY_SECRET)")]
pub struct AkuityArgs {
    /// The URL of Akuity's API [default: https://akuity.cloud]
    #[arg(long, env = "AKUITY_SERVER_URL", hide_env_values = true, value_name = "URL")]
    server: Option<String>,

    /// The organization, by name
    #[arg(long, alias = "org-name", env = "AKUITY_ORGANIZATION_NAME", hide_env_values = true, value_name = "NAME")]
    organization_name: Option<String>,

    /// The organization, by id
    #[arg(long, alias = "org-id", env = "AKUITY_ORGANIZATION_ID", hide_env_values = true, value_name = "ID")]
    organization_id: Option<String>,

    /// The instance's workspace, by name or id
    #[arg(long, env = "AKUITY_WORKSPACE", hide_env_values = true, value_name = "NAME")]
    workspace: Option<String>,

    /// Don't verify the server's TLS certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,
}

impl AkuityArgs {
    /// Whether any Akuity setting is given, even an empty one, by flag or by variable.
    pub fn is_given(&self) -> bool {
        self.texts().iter().any(|(_, text)| text.is_some())
            || self.insecure_skip_tls_verify
            || [KEY_ID, KEY_SECRET].iter().any(|name| env::var_os(name).is_some())
    }

    /// Checks the settings. Nothing is sent before the first read.
    pub fn connect(&self, instance: Option<&str>) -> anyhow::Result<Box<dyn Target>> {
        for (name, text) in self.texts() {
            ensure!(text.is_none_or(|text| !text.trim().is_empty()), "{name} is empty; was a variable not set?");
        }
        let server = ServerUrl::parse(self.server.as_deref().unwrap_or(ServerUrl::DEFAULT).trim())?;
        let (key_id, key_secret) =
            api_key()?.with_context(|| format!("the akuity target needs an API key: set {KEY_ID} and {KEY_SECRET}"))?;
        ensure!(
            self.organization_name.is_some() || self.organization_id.is_some(),
            "the akuity target needs an organization: pass --organization-name or --organization-id"
        );
        let instance = instance
            .context("no instance is named: pass its name as an argument, or add its ArgoCD manifest to the input")?;
        // As a segment of a URL path, `.` and `..` would lead to another route.
        for name in [Some(instance), self.organization_name.as_deref(), self.organization_id.as_deref()] {
            ensure!(
                !matches!(name, Some("." | "..")),
                "`.` and `..` are not valid names for an instance or an organization"
            );
        }
        let console = Console::new(Format::Text, false, "");
        let settings = Settings {
            server,
            key_id,
            key_secret,
            skips_tls_verification: self.insecure_skip_tls_verify,
            pause_scale: pause_scale()?,
            notify: Box::new(move |line| console.say(line)),
        };
        let names = Names {
            organization_name: self.organization_name.clone(),
            organization_id: self.organization_id.clone(),
            workspace: self.workspace.clone(),
            instance: instance.to_owned(),
        };
        Ok(Box::new(Akuity::new(settings, names)?))
    }

    fn texts(&self) -> [(&str, Option<&str>); 4] {
        [
            ("--server or AKUITY_SERVER_URL", self.server.as_deref()),
            ("--organization-name or AKUITY_ORGANIZATION_NAME", self.organization_name.as_deref()),
            ("--organization-id or AKUITY_ORGANIZATION_ID", self.organization_id.as_deref()),
            ("--workspace or AKUITY_WORKSPACE", self.workspace.as_deref()),
        ]
    }
}

/// The API key's id and secret. It is an error to set only one of them.
pub fn api_key() -> anyhow::Result<Option<(String, Sealed)>> {
    match (variable(KEY_ID)?, variable(KEY_SECRET)?) {
        (Some(id), Some(secret)) => Ok(Some((id, Sealed::Known(secret.as_bytes().into())))),
        (None, None) => Ok(None),
        (Some(_), None) => bail!("{KEY_ID} is set, but {KEY_SECRET} is not"),
        (None, Some(_)) => bail!("{KEY_SECRET} is set, but {KEY_ID} is not"),
    }
}

fn pause_scale() -> anyhow::Result<f64> {
    let Some(text) = variable(PAUSE_SCALE)? else { return Ok(1.0) };
    let scale = text.parse().ok().filter(|scale| (0.001..=10.0).contains(scale));
    scale.with_context(|| format!("{PAUSE_SCALE} must be a number from 0.001 to 10"))
}

fn variable(name: &str) -> anyhow::Result<Option<String>> {
    match env::var(name) {
        Ok(text) if text.trim().is_empty() => bail!("{name} is empty; was a secret not passed to this job?"),
        Ok(text) => Ok(Some(text.trim().to_owned())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{name} is not valid UTF-8"),
    }
}
