//! The repository as a whole: its manual, its example pipelines, and what its releases offered.

mod action;
mod architecture;
mod manual;
mod pipelines;
mod released;
