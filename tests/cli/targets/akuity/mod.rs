//! The `akuity` target, held against literal HTTP exchanges, and used through `serve`.

mod apply_safety;
mod drift;
mod failures;
mod reading;
mod script;
mod served;
mod settings;
mod waiting;
mod writing;
