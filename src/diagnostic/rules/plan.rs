//! Planning, pruning and running.

rules! {}
