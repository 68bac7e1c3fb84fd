//! Project gates, ApplicationSets, waves and `status`.
