//! Finds the template in the checkout that Helm names in its output or in an error.

use crate::base::diagnostic::Location;
use crate::repos::{Checkout, PathKind, join};

/// `named` starts with the chart's name, as in `web/templates/service.yaml`. `line` picks a line of the template's text.
/// There is no excerpt, because secrets cannot be found reliably in a template.
pub fn locate(checkout: &Checkout, chart: &str, named: &str, line: impl Fn(&str) -> Option<usize>) -> Option<Location> {
    let path = join(chart, named.split_once('/')?.1).filter(|path| checkout.kind(path) == Some(PathKind::File))?;
    let line = line(&String::from_utf8_lossy(&checkout.read(&path).ok()?.bytes)).unwrap_or(1);
    Some(Location { line, column: 1, ..Location::file(checkout.display(&checkout.resolve(&path)?)) })
}
