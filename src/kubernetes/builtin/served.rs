//! Whether a Kubernetes version serves an `apiVersion` and `kind`, and why not.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::BuiltInType;
use super::definitions::Definition;
use crate::base::value::Str;
use crate::kubernetes::apis::Unserved;
use crate::lang::kube_version::KubeVersion;
use crate::model::{ApiRow, Catalog, Kind, PerVersion, split_api_version};

type ByKind = HashMap<&'static str, Vec<(&'static ApiRow, BuiltInType)>, foldhash::fast::RandomState>;

pub fn find(version: KubeVersion, api_version: &str, kind: &str) -> Result<&'static BuiltInType, Unserved> {
    static SERVED: PerVersion<ByKind> = PerVersion::new();
    let of_kind = SERVED.get_or_init(version, served).get(kind).map_or(&[][..], Vec::as_slice);
    let (group, group_version) = split_api_version(api_version);
    let is_asked = |row: &ApiRow| row.group == group && row.version == group_version && row.kind == kind;
    if let Some((_, found)) = of_kind.iter().find(|(row, _)| is_asked(row)) {
        return Ok(found);
    }
    let mut others: Vec<&ApiRow> = of_kind.iter().map(|(row, _)| *row).collect();
    others.sort_by_key(|row| row.group != group);
    let others: Vec<Str> = others.into_iter().map(ApiRow::api_version).collect();
    let mut rows = ApiRow::all().iter().filter(|row| row.group != Kind::Application.group());
    // A CRD's group has a dot, and is not one of Kubernetes' own.
    let is_own_group = !group.contains('.') || rows.clone().any(|row| row.group == group);
    let version = version.nearest_known();
    Err(match rows.find(|row| is_asked(row)).map(|row| (row.versions.first, row.versions.last, row.is_default)) {
        Some((_, Some(last), _)) if last < version => {
            Unserved::Removed { since: KubeVersion::v1(last.minor + 1), successor: others.into_iter().next() }
        }
        Some((Some(since), _, true)) => Unserved::TooNew { since },
        Some((first, ..)) if first.is_none_or(|first| first <= version) => Unserved::OffByDefault,
        _ if is_own_group && !others.is_empty() => Unserved::OtherVersions(others),
        _ => Unserved::Unknown,
    })
}

fn served(version: KubeVersion) -> ByKind {
    let (catalog, mut by_kind) = (Catalog::built_in(version), ByKind::default());
    for row in ApiRow::all().iter().filter(|row| row.versions.contains(version)) {
        let definition = row.definition.and_then(|name| Definition::find(version, name));
        if let Some((definition, resource_type)) = definition.zip(catalog.find(row.group, row.kind).cloned()) {
            let built_in = BuiltInType { resource_type, definition, schema: OnceLock::new() };
            by_kind.entry(row.kind).or_default().push((row, built_in));
        }
    }
    by_kind
}
