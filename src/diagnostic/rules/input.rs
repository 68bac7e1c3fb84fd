//! Reading files: YAML, manifests and their schemas.

rules! {}
