//! The errors of an evaluation, and the limit on its work.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use super::val::Val;
use super::{RuntimeError, Span, Unknown};
use crate::lang::go::regexp::Pattern;

pub type Evaluated<'a> = Result<Val<'a>, Fault>;

#[derive(Clone, Debug)]
pub enum Fault {
    /// An error that `&&`, `||` and the macros built on them can absorb.
    Error(Box<RuntimeError>),
    /// An error that ends the whole expression: the cost limit, or a panic in the server.
    Abort(Box<RuntimeError>),
    Unknown(Unknown),
}

fn unplaced(message: String) -> Box<RuntimeError> {
    Box::new(RuntimeError { message, span: 0..0, variable: None, missing_key: None })
}

impl Fault {
    pub fn error(message: impl Into<String>) -> Self {
        Self::Error(unplaced(message.into()))
    }

    pub fn abort(message: impl Into<String>) -> Self {
        Self::Abort(unplaced(message.into()))
    }

    pub fn no_overload() -> Self {
        Self::error("no such overload")
    }

    pub fn too_large() -> Self {
        Self::Unknown(Unknown::TooLarge)
    }

    /// Whether nothing more may be evaluated.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Abort(_) | Self::Unknown(Unknown::TooLarge))
    }

    /// Sets the error's span, unless a sub-expression has set it already.
    pub fn at(mut self, span: &Span) -> Self {
        if let Self::Error(error) | Self::Abort(error) = &mut self
            && error.span.is_empty()
        {
            error.span = span.clone();
        }
        self
    }

    pub fn message(&self) -> String {
        match self {
            Self::Error(error) | Self::Abort(error) => error.message.clone(),
            Self::Unknown(unknown) => unknown.to_string(),
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::error(message)
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        Self::error(message)
    }
}

/// Limits time and memory where the server's cost model does not. In that model, doubling a list costs only 1.
/// A unit is about one byte allocated, or a few nanoseconds.
#[derive(Debug, Default)]
pub struct Work {
    spent: Cell<usize>,
    /// The regular expressions whose compilation has already been counted as work.
    pub patterns: RefCell<BTreeMap<String, Arc<Pattern>>>,
}

impl Work {
    const LIMIT: usize = 200_000_000;

    pub fn spend(&self, units: usize) -> Result<(), Fault> {
        self.spent.set(self.spent.get().saturating_add(units));
        if self.spent.get() > Self::LIMIT { Err(Fault::too_large()) } else { Ok(()) }
    }

    pub fn allocate_items(&self, count: usize) -> Result<(), Fault> {
        self.spend(count.saturating_mul(size_of::<Val>()))
    }

    /// Counts the work of building an error, which may quote a large value.
    pub fn report(&self, fault: Fault) -> Fault {
        match &fault {
            Fault::Error(error) => self.spend(error.message.len() * 8).err().unwrap_or(fault),
            _ => fault,
        }
    }

    /// Counts the work of visiting one value of a tree.
    pub fn visit(&self) -> Result<(), Fault> {
        self.spend(8)
    }

    pub fn scan(&self, bytes: usize) -> Result<(), Fault> {
        self.spend(bytes / 4)
    }
}
