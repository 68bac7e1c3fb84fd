//! The languages that manifests and policies are written in.

mod cel;
mod yaml;
