//! Finds a chart's version in a chart repository or a registry, and downloads it.

use std::collections::HashMap;
use std::sync::Arc;

use super::oci::Repository;
use super::{Lifetime, credentials, http, kept, printable};
use crate::base::wording::closest;
use crate::lang::go::semver::{Constraint, Version};
use crate::lang::yaml;
use crate::render::{RepoServer, archive};
use crate::repos::{Blob, Checkout, Obstacle};

/// For each chart, its versions with the URLs of their archives.
pub type Index = HashMap<String, Vec<(String, String)>>;

/// The unpacked chart. `version` may be empty or a range, and a `repository` without a scheme is a registry.
pub fn pull(server: &RepoServer, repository: &str, chart: &str, version: &str) -> Result<Arc<Checkout>, Obstacle> {
    let (version, packaged) = chart_archive(server, repository, chart, version)?;
    let label = format!("{}/{chart}@{version}", printable(repository).trim_end_matches('/'));
    server.downloads.unpacked.get((label.clone(), packaged.digest().hex()), || {
        archive::chart_checkout(&packaged.bytes, &label, &version).map(Arc::new)
    })
}

/// The version that `wanted` picks, and the packaged chart.
pub fn chart_archive(
    server: &RepoServer,
    repository: &str,
    chart: &str,
    wanted: &str,
) -> Result<(String, Arc<Blob>), Obstacle> {
    let (repository, wanted) = (repository.trim_end_matches('/'), if wanted.is_empty() { "*" } else { wanted });
    let address = repository.strip_prefix("oci://").or((!repository.contains("://")).then_some(repository));
    let registry = address.map(|address| Repository::new(server, &format!("{address}/{chart}"))).transpose()?;
    let repository = address.unwrap_or(repository);
    let name = |version: &str| format!("the chart {chart} {version} of {}", printable(repository));
    let absent = |version: &str| Obstacle::failed(format!("{} does not exist", name(version)));
    let listed = |version: &str| {
        let index = index(server, repository)?;
        let Some(versions) = index.get(chart) else {
            let near = closest(chart, index.keys().map(String::as_str));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return Err(Obstacle::failed(format!("{} has no chart {chart}{hint}", printable(repository))));
        };
        let found = choose(version, versions.iter().map(|(version, _)| version.as_str()));
        versions.iter().find(|(version, _)| Some(version.as_str()) == found).cloned().ok_or_else(|| absent(version))
    };
    let resolve = || match &registry {
        Some(registry) => {
            let tags = registry.versions()?;
            choose(wanted, tags.iter().map(String::as_str)).map(Vec::from).ok_or_else(|| absent(wanted))
        }
        None => Ok(listed(wanted)?.0.into_bytes()),
    };
    let version = if is_exact(wanted) {
        wanted.to_owned()
    } else {
        let found = kept(server, &["version", repository, chart, wanted], &name(wanted), Lifetime::Floating, resolve)?;
        String::from_utf8_lossy(&found.bytes).into_owned()
    };
    let fetch = || match &registry {
        Some(registry) => registry.chart(&version)?.ok_or_else(|| absent(&version)),
        None => get(server, repository, &listed(&version)?.1),
    };
    let packaged = kept(server, &["chart", repository, chart, &version], &name(&version), Lifetime::Fixed, fetch)?;
    Ok((version, packaged))
}

/// Helm takes a version with fewer than three numbers as a range.
fn is_exact(version: &str) -> bool {
    Version::parse(version).is_some()
        && version.split(['-', '+']).next().is_some_and(|core| core.split('.').count() == 3)
}

fn choose<'a>(wanted: &str, versions: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    versions.clone().find(|version| *version == wanted).or_else(|| Constraint::parse(wanted)?.highest(versions))
}

fn index(server: &RepoServer, repository: &str) -> Result<Arc<Index>, Obstacle> {
    server.downloads.indexes.get(repository.to_owned(), || {
        let index = yaml::parse(&yaml::decode(get(server, repository, "index.yaml")?)).unwrap_or_default();
        if index["entries"].as_map().is_none() {
            return Err(http::unreachable(&http::parse(repository)?, "its index.yaml is not an index of charts"));
        }
        let charts = index["entries"].entries().map(|(chart, releases)| {
            let releases = releases.items().iter().filter_map(|release| {
                let version = release["version"].as_str().map_or_else(|| release["version"].to_json(), str::to_owned);
                Some((version, release["urls"].strings().next()?.to_owned()))
            });
            (chart.to_string(), releases.collect())
        });
        Ok(Arc::new(charts.collect()))
    })
}

/// `link` is a URL, or a path from the repository.
fn get(server: &RepoServer, repository: &str, link: &str) -> Result<Vec<u8>, Obstacle> {
    let mut base = http::parse(repository)?;
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    if let Some((address, tag)) = link.strip_prefix("oci://").and_then(|reference| reference.rsplit_once(':')) {
        let chart = Repository::new(server, address)?.chart(tag)?;
        return chart.ok_or_else(|| Obstacle::failed(format!("{} does not exist", printable(link))));
    }
    let mut url = http::parse(base.join(link).as_ref().map_or(link, |url| url.as_str()))?;
    if !link.contains("://") && url.query().is_none() {
        url.set_query(base.query());
    }
    let content = http::get(server, &url, &credentials::for_repository(&base, &url), None)?.content()?;
    // A login page must not be kept as the chart.
    if link != "index.yaml" && !archive::is_gzip(&content) {
        return Err(http::unreachable(&url, "the answer is not a packaged chart"));
    }
    Ok(content)
}
