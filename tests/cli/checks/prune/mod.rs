//! Deletes that are refused or warned of, and how a user allows them.

mod allowed_deletes;
mod guards;
