//! Expands ApplicationSets into Applications.
