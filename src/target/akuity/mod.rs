//! The Akuity Platform, over its HTTP API.
