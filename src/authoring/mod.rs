//! What writes or tests the user's files.

pub mod export;
pub mod policy;
pub mod policy_test;
pub mod rewrite;
pub mod starters;
