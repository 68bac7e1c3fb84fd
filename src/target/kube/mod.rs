//! A self-hosted Argo CD, through the Kubernetes API.

mod access;
mod client;
mod discovery;
mod interrupt;
mod list;
mod page;

pub use access::Access;
pub use client::{Client, Failure};
pub use interrupt::Interrupts;
pub use list::{Detail, Listing};
