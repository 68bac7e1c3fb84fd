//! Argo CD's AppProject gates.
