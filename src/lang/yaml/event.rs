//! The events that both the YAML and the JSON parser produce for `compose`.

use std::ops::Range;

use super::Problem;
use crate::base::value::Str;

pub struct Event {
    pub token: Token,
    /// The byte range in the file, including the anchor and the tag. It is empty for the end of a block collection.
    pub span: Range<usize>,
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub enum Token {
    Scalar(Str, Style),
    Alias(String),
    ListStart,
    MapStart,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    /// Also a JSON string.
    DoubleQuoted,
    /// `|` or `>`.
    Block,
    /// A JSON number, `true`, `false` or `null`.
    JsonLiteral,
}

impl Event {
    pub fn bare(token: Token, span: Range<usize>) -> Self {
        Self { token, span, anchor: None, tag: None }
    }
}

pub trait Events {
    fn next(&mut self) -> Result<Event, Problem>;
}
