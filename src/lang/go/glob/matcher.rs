//! The matchers that gobwas/glob compiles a pattern to.

use super::syntax::Class;

/// In the variants named `Segment`, the last `String` is the separator that the wildcard does not cross.
#[derive(Clone, Debug)]
pub enum Matcher {
    Empty,
    Anything,
    /// A run without the separator.
    Segment(String),
    /// One character. `?` is a class of everything but the separator.
    Class(Class),
    Text(String),
    Starts(String),
    Ends(String),
    Contains(String),
    /// The two texts may overlap.
    StartsAndEnds(String, String),
    StartsSegment(String, String),
    EndsSegment(String, String),
    /// Adjacent wildcards: `least` characters or more, or exactly that many, without the text `except`.
    Run {
        least: usize,
        exact: bool,
        except: String,
    },
    /// Parts of known widths, and their sum.
    Row(Vec<(Matcher, usize)>, usize),
    /// Alternatives, and their width.
    Choice(Vec<Matcher>, Option<usize>),
    Split(Box<Split>),
}

/// The pivot is searched for, then both sides must match what is left. A missing side matches the empty text.
#[derive(Clone, Debug)]
pub struct Split {
    pub left: Option<Matcher>,
    pub pivot: Matcher,
    pub right: Option<Matcher>,
}

impl Matcher {
    /// The number of characters that gobwas/glob assumes for every match, if that is fixed.
    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Empty => Some(0),
            Self::Class(_) => Some(1),
            Self::Text(text) => Some(text.chars().count()),
            Self::Row(_, width) => Some(*width),
            Self::Choice(_, width) => *width,
            Self::Split(split) => Some(side_width(&split.left)? + split.pivot.width()? + side_width(&split.right)?),
            _ => None,
        }
    }
}

pub fn side_width(side: &Option<Matcher>) -> Option<usize> {
    side.as_ref().map_or(Some(0), Matcher::width)
}
