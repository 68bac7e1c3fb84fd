//! The glob dialects of Argo CD.
