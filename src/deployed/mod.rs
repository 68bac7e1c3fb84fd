//! What an Application deploys.
