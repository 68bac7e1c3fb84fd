//! Applications, ApplicationSets, waves and syncs.

rules! {}
