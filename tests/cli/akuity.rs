//! The `akuity` target, held against literal HTTP exchanges, and used through `serve`.

mod drift;
mod failures;
mod mock;
mod promises;
mod reading;
mod script;
mod served;
mod settings;
mod waiting;
mod writing;
