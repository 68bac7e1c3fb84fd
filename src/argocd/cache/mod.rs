//! The application controller's cluster cache: which kinds it watches, and what happens when it may not.

pub mod filter;
pub mod watches;
