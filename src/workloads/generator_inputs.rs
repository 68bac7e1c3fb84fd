//! What the generators of ApplicationSets see of one side: its clusters, checkouts and settings.

use super::Side;
use crate::argocd::appset::GeneratorEnvironment;
use crate::argocd::clusters::{Cluster, Clusters};
use crate::argocd::settings;
use crate::base::value::{Value, value};
use crate::model::Kind;

/// What the `clusters` generator chooses from.
pub(super) struct GeneratorClusters {
    pub parameters: Vec<Value>,
    /// False if the list is empty only because the clusters could not be read.
    pub are_known: bool,
}

impl GeneratorClusters {
    pub fn new(side: &Side) -> Self {
        let clusters = Clusters::new(side.state, side.others, side.scope());
        let had_some = || !Clusters::new(&side.snapshot.state, &[], side.scope()).declared().is_empty();
        let are_known = !clusters.declared().is_empty() || side.shows_clusters() || had_some();
        Self { parameters: clusters.declared().iter().map(cluster_parameters).collect(), are_known }
    }
}

fn cluster_parameters(cluster: &Cluster) -> Value {
    let mut parameters = value!({"name": cluster.name, "server": cluster.server, "project": cluster.project});
    for key in ["labels", "annotations"] {
        let entries = cluster.object.metadata()[key].entries();
        parameters.set(&["metadata", key], entries.map(|(key, text)| (key.clone(), text.clone())).collect::<Value>());
    }
    // Akuity makes a cluster Secret of each Cluster.
    parameters.set(&["metadata", "labels", "argocd.argoproj.io/secret-type"], "cluster");
    parameters
}

/// A wrapper, so that the methods that read files stay out of the reach of checks.
pub(super) struct GeneratorInputs<'a>(pub &'a Side<'a>);

impl GeneratorEnvironment for GeneratorInputs<'_> {
    fn clusters(&self) -> &[Value] {
        &self.0.generator_clusters().parameters
    }

    fn knows_clusters(&self) -> bool {
        self.0.generator_clusters().are_known
    }

    fn files(&self, repository: &str) -> Option<Result<&[String], String>> {
        self.0.repositories.checkouts.local(repository).map(|local| Ok(local.checkout.files()))
    }

    fn read(&self, repository: &str, path: &str) -> Result<String, String> {
        let local = self.0.repositories.checkouts.local(repository).ok_or("there is no checkout")?;
        let blob = local.checkout.read(path).map_err(|obstacle| obstacle.message.clone())?;
        Ok(String::from_utf8_lossy(&blob.bytes).into_owned())
    }

    fn has_new_file_globbing(&self) -> bool {
        let parameters = settings::cmd_params(self.0.state, self.0.scope());
        parameters["applicationsetcontroller.enable.new.git.file.globbing"].text() == "true"
            || instance_setting(self.0, "appsetNewGitFileGlobbingEnabled").as_bool() == Some(true)
    }
}

/// A field of Akuity's `instanceSpec`.
pub(super) fn instance_setting(side: &Side, key: &str) -> Value {
    side.state
        .of_kind(Kind::AkuityInstance)
        .next()
        .map(|instance| instance.spec()["instanceSpec"][key].clone())
        .unwrap_or_default()
}
