//! The stored form of an identity's effective permissions.

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;

use super::{Identity, PermissionRow, Permissions, Principal, RuleTarget};
use crate::base::value::{Str, Value, value};
use crate::lang::yaml;

const VERSION_KEY: &str = "rbacBaseline";
const VERSION: i64 = 1;

#[derive(Debug, PartialEq, Eq)]
pub struct Baseline {
    pub identity: Identity,
    pub permissions: Permissions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    user: Str,
    groups: Vec<Str>,
    permissions: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StoredRow {
    #[serde(default)]
    namespace: Str,
    api_group: Option<Str>,
    resource: Option<Str>,
    name: Option<Str>,
    url: Option<Str>,
    verbs: Vec<Str>,
}

impl Baseline {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut document = yaml::parse(text).map_err(|problem| anyhow!(problem))?;
        match document.remove(&[VERSION_KEY]).as_ref().and_then(Value::as_i64) {
            Some(VERSION) => {}
            Some(other) => bail!("the baseline has format version {other}, and this argoplan reads version {VERSION}"),
            None => bail!("the file is not an RBAC baseline: `{VERSION_KEY}: {VERSION}` is missing"),
        }
        let stored: Stored = serde_json::from_value(serde_json::to_value(&document)?)?;
        let mut actions = Vec::new();
        for (index, row) in stored.permissions.into_iter().enumerate() {
            actions.extend(parse_row(row).with_context(|| format!("permissions[{index}]"))?.actions());
        }
        let identity = Identity::impersonated(&stored.user, &stored.groups);
        Ok(Self { identity, permissions: actions.into_iter().collect() })
    }

    /// Whether a file is a baseline, and so may be overwritten by a new one.
    pub fn is_one(text: &str) -> bool {
        text.lines().any(|line| line.starts_with(VERSION_KEY))
    }

    pub fn to_yaml(&self) -> String {
        let rows: Value = self.permissions.reduced().rows().iter().map(PermissionRow::to_value).collect();
        let user = Principal::name(&self.identity.principal);
        let document =
            value!({VERSION_KEY: VERSION, "user": user, "groups": self.identity.groups, "permissions": rows});
        format!("# Effective permissions, checked by `argoplan rbac list --expect`.\n{}", yaml::write(&document))
    }
}

fn parse_row(row: serde_json::Value) -> anyhow::Result<PermissionRow> {
    let row: StoredRow = serde_json::from_value(row)?;
    let target = match (row.api_group, row.resource, row.url) {
        (Some(group), Some(path), None) => RuleTarget::resource(&group, &path, row.name.as_deref()),
        (None, None, Some(url)) => {
            ensure!(row.name.is_none() && row.namespace.is_empty(), "a `url` has neither `name` nor `namespace`");
            RuleTarget::Url(url)
        }
        _ => bail!("give `apiGroup` and `resource`, or else `url`"),
    };
    Ok(PermissionRow { namespace: row.namespace, target, verbs: row.verbs })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../testdata/formats/rbac-baseline-v1.yaml");

    #[test]
    fn the_stored_sample_is_read_and_written_unchanged() {
        let baseline = Baseline::parse(SAMPLE).unwrap();
        assert_eq!(baseline.identity, Identity::account("shop", "deployer"));
        let rows: Vec<String> = baseline.permissions.rows().iter().map(PermissionRow::to_string).collect();
        let expected = [
            "get on URL /metrics cluster-wide",
            "get on configmaps named flags in namespace shop",
            "get, patch on deployments.apps/scale in namespace shop",
        ];
        assert_eq!(rows, expected);
        assert_eq!(baseline.to_yaml(), SAMPLE);
    }

    #[test]
    fn a_newer_or_misspelt_baseline_is_refused() {
        let problem = |text: String| format!("{:#}", Baseline::parse(&text).unwrap_err());
        assert!(problem(SAMPLE.replace("rbacBaseline: 1", "rbacBaseline: 2")).contains("format version 2"));
        assert!(
            problem(SAMPLE.replace("name: flags", "names: flags")).starts_with("permissions[1]: unknown field `names`")
        );
        assert!(problem("kind: Role".into()).contains("not an RBAC baseline"));
    }
}
