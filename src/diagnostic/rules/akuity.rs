//! What Akuity's API can and cannot do.

rules! {}
