//! From files to objects.

mod directories;
mod limits;
mod manifests;
mod secrets;
