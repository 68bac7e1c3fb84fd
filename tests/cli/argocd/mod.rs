//! What Argo CD would generate and report.

mod appset;
mod recorded_statuses;
mod status;
