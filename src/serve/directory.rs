//! The organization, its workspaces and its instances, by name and by id.

use std::collections::BTreeSet;

use anyhow::anyhow;

use super::status::{ApiResult, Status};
use crate::akuity::wire::IdType;
use crate::base::files;
use crate::targets::local::{InstanceRecord, Placement, Store};

pub const DEFAULT_WORKSPACE: &str = "default";
const DEFAULT_ORGANIZATION: &str = "local";
const ID_LENGTH: usize = 16;
/// The limit of a DNS label. It also keeps the store's file names short enough.
const MAX_NAME_LENGTH: usize = 63;

/// The instance that a call is for.
pub struct InstanceRef<'a> {
    pub id: &'a str,
    pub id_type: IdType,
    /// Empty matches any workspace.
    pub workspace_id: &'a str,
}

pub struct Directory {
    pub store: Store,
    organization: Option<String>,
    workspaces: Vec<String>,
}

/// An id that stays the same across restarts.
pub fn derived_id(kind: &str, name: &str) -> String {
    files::checksum(format!("{kind}/{name}").as_bytes())[..ID_LENGTH].to_owned()
}

pub fn instance_id(record: &InstanceRecord) -> String {
    record.placement.id.clone().unwrap_or_else(|| derived_id("instance", &record.name))
}

pub fn workspace_of(record: &InstanceRecord) -> &str {
    record.placement.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE)
}

/// An empty id matches any workspace.
pub fn is_in_workspace(record: &InstanceRecord, id: &str) -> bool {
    id.is_empty() || id == workspace_id(workspace_of(record))
}

pub fn workspace_id(name: &str) -> String {
    derived_id("workspace", name)
}

pub fn organization_id(name: &str) -> String {
    derived_id("organization", name)
}

pub fn name_error(name: &str) -> Option<String> {
    let is_valid = (1..=MAX_NAME_LENGTH).contains(&name.len()) && !name.contains(char::is_control);
    (!is_valid).then(|| format!("an instance's name must be 1 to {MAX_NAME_LENGTH} printable characters"))
}

pub fn new_instance(name: &str, workspace: Option<String>) -> InstanceRecord {
    let id = std::iter::repeat_with(|| fastrand::digit(36)).take(ID_LENGTH).collect();
    InstanceRecord { placement: Placement { id: Some(id), workspace }, ..InstanceRecord::new(name) }
}

impl Directory {
    pub fn new(store: Store, organization: Option<String>, workspaces: Vec<String>) -> Self {
        Self { store, organization, workspaces }
    }

    /// Creates the instances that are missing. It fails at once on a store that cannot be written.
    pub fn create_missing(&self, names: &[String]) -> anyhow::Result<()> {
        let lock = self.store.lock()?;
        for name in names {
            name_error(name).map_or(Ok(()), |fault| Err(anyhow!(fault)))?;
            if self.store.load(name)?.is_none() {
                lock.save(&InstanceRecord { generation: 1, ..new_instance(name, None) })?;
            }
        }
        Ok(())
    }

    pub fn organization_name(&self) -> &str {
        self.organization.as_deref().unwrap_or(DEFAULT_ORGANIZATION)
    }

    /// The organization's id and name.
    pub fn organization(&self, id: &str, id_type: IdType) -> ApiResult<(String, String)> {
        let (found_id, name) = match id_type {
            IdType::Id => (id.to_owned(), self.organization_name()),
            IdType::Name => (organization_id(id), id),
        };
        match &self.organization {
            Some(only) if organization_id(only) != found_id => Err(Status::not_found("organization", id)),
            _ => Ok((found_id, name.to_owned())),
        }
    }

    /// The workspace names, with the default workspace first.
    pub fn workspaces<'a>(&'a self, instances: &'a [InstanceRecord]) -> Vec<&'a str> {
        let mut others: BTreeSet<&str> = self.workspaces.iter().map(String::as_str).collect();
        others.extend(instances.iter().map(workspace_of));
        others.remove(DEFAULT_WORKSPACE);
        [DEFAULT_WORKSPACE].into_iter().chain(others).collect()
    }

    /// The name to store for the workspace with this id. `None` for the default workspace.
    pub fn workspace(&self, id: &str) -> ApiResult<Option<String>> {
        if id.is_empty() || id == workspace_id(DEFAULT_WORKSPACE) {
            return Ok(None);
        }
        let instances = self.listing()?;
        let name = self.workspaces(&instances).into_iter().find(|name| workspace_id(name) == id);
        name.map(|name| Some(name.to_owned())).ok_or_else(|| Status::not_found("workspace", id))
    }

    /// Every instance's name, id and workspace, without its objects.
    pub fn listing(&self) -> ApiResult<Vec<InstanceRecord>> {
        let records = self.store.instances()?.into_iter().filter_map(|name| self.load_header(&name).transpose());
        Ok(records.collect::<anyhow::Result<_>>()?)
    }

    fn load_header(&self, name: &str) -> anyhow::Result<Option<InstanceRecord>> {
        Ok(self.store.placement(name)?.map(|placement| InstanceRecord { placement, ..InstanceRecord::new(name) }))
    }

    /// The instances of a workspace, with their objects.
    pub fn instances(&self, workspace_id: &str) -> ApiResult<Vec<InstanceRecord>> {
        let listed = self.listing()?.into_iter().filter(|listed| is_in_workspace(listed, workspace_id));
        Ok(listed.filter_map(|listed| self.store.load(&listed.name).transpose()).collect::<anyhow::Result<_>>()?)
    }

    pub fn instance(&self, address: &InstanceRef) -> ApiResult<InstanceRecord> {
        self.find(address.id, address.id_type)?
            .filter(|record| is_in_workspace(record, address.workspace_id))
            .ok_or_else(|| Status::not_found("instance", address.id))
    }

    /// Finds an instance in any workspace.
    pub fn find(&self, id: &str, id_type: IdType) -> ApiResult<Option<InstanceRecord>> {
        let names = self.store.instances()?.into_iter().filter(|name| id_type == IdType::Id || name == id);
        // A damaged file may be the requested instance, so its error is returned instead of "not found".
        let mut absence = Ok(None);
        for name in names {
            match self.load_header(&name) {
                Ok(Some(listed)) if id_type == IdType::Name || instance_id(&listed) == id => {
                    return Ok(self.store.load(&name)?);
                }
                Ok(_) => {}
                Err(error) => absence = Err(error.into()),
            }
        }
        absence
    }
}
