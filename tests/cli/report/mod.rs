//! Output formats.

mod formats;
mod text;
