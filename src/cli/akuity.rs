//! The settings of the `akuity` target.

use crate::target::Target;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Target akuity")]
pub struct AkuityArgs {}

impl AkuityArgs {
    /// Whether any setting is given, even an empty one, by flag or by variable.
    pub fn is_given(&self) -> bool {
        false
    }

    /// Checks the settings. Nothing is sent before the first read.
    pub fn connect(&self, _instance: Option<&str>) -> anyhow::Result<Box<dyn Target>> {
        anyhow::bail!("this build has no akuity target")
    }
}
