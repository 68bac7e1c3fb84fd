//! The `akuity` target and `serve`.
