//! What Argo CD would generate and report.

mod appset;
mod status;
