//! Policies that save, and then do harm.

rules! {}
