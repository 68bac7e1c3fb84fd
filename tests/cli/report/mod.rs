//! Output formats.

mod ci_formats;
mod text;
