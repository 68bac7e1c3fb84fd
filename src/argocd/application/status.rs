//! The typed view of an Application's status.

use crate::argocd::view::{List, Text, view};
use crate::base::value::Value;

view! {
    pub struct Status {
        sync: SyncStatus<'a> = "sync";
        health: Health<'a> = "health";
        conditions: List<'a, Condition<'a>> = "conditions";
        resources: List<'a, ResourceStatus<'a>> = "resources";
        operation: OperationState<'a> = "operationState";
        hydration: Hydration<'a> = "sourceHydrator"."currentOperation";
        reconciled_at: &'a str = "reconciledAt";
        controller_namespace: Option<&'a str> = "controllerNamespace";
    }

    pub struct SyncStatus {
        status, status_field: Option<&'a str> = "status";
        revision: &'a Value = "revision";
        revisions: &'a Value = "revisions";
    }

    pub struct Health {
        status, status_field: Option<&'a str> = "status";
        message: &'a str = "message";
    }

    pub struct Hydration {
        phase: &'a str = "phase";
        message, message_field: &'a str = "message";
    }

    pub struct Condition {
        kind: &'a str = "type";
        message, message_field: &'a str = "message";
    }

    /// A resource that the Application deploys, or has deployed.
    pub struct ResourceStatus {
        group: &'a str = "group";
        version: &'a str = "version";
        kind: &'a str = "kind";
        namespace: &'a str = "namespace";
        name: &'a str = "name";
        health: Health<'a> = "health";
        sync_status: &'a str = "status";
        needs_confirmation: bool = "requiresDeletionConfirmation";
        requires_pruning: bool = "requiresPruning";
    }

    /// The running sync, or the last one.
    pub struct OperationState {
        phase, phase_field: &'a str = "phase";
        message, message_field: &'a str = "message";
        started_at: &'a str = "startedAt";
        finished_at: &'a str = "finishedAt";
        is_automatic: bool = "operation"."initiatedBy"."automated";
        retry_count: Option<i64> = "retryCount";
        result: SyncResult<'a> = "syncResult";
    }

    pub struct SyncResult {
        revision: Text<'a> = "revision";
        revisions: List<'a, Text<'a>> = "revisions";
        source: &'a Value = "source";
        sources: &'a Value = "sources";
        resources: List<'a, ResourceResult<'a>> = "resources";
    }

    pub struct ResourceResult {
        version: &'a str = "version";
        kind: &'a str = "kind";
        namespace: &'a str = "namespace";
        name: &'a str = "name";
        status: &'a str = "status";
        message, message_field: &'a str = "message";
        hook_type: Option<&'a str> = "hookType";
        hook_phase: &'a str = "hookPhase";
    }
}

impl OperationState<'_> {
    pub fn has_failed(self) -> bool {
        matches!(self.phase(), "Failed" | "Error")
    }
}

impl ResourceResult<'_> {
    pub fn has_failed(self) -> bool {
        self.status() == "SyncFailed" || matches!(self.hook_phase(), "Failed" | "Error")
    }
}
