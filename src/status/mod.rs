//! Why live Applications fail.
