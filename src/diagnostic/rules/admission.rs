//! What admission policies decide about objects.

rules! {}
