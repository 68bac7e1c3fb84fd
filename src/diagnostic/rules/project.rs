//! AppProject gates.

rules! {}
