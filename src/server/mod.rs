//! `serve`: the local store behind Akuity's HTTP API.
