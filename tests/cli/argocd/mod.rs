//! What Argo CD would generate and report.

mod appset;
mod appset_recorded;
mod recorded_statuses;
mod status;
