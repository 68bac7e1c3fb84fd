//! Finds the template in the checkout that Helm names in its output or in an error.

use crate::base::diagnostic::Location;
use crate::base::value::Value;
use crate::lang::yaml::{Origin, Written};
use crate::render::Job;
use crate::repos::{Checkout, PathKind, join};

/// Points a document of Helm's output at the `kind:` line of the template that its `# Source:` comment names.
pub fn trace(job: &Job, origin: Origin, manifest: &Value) -> Origin {
    if job.request.source.chart().is_some() {
        return origin;
    }
    let (checkout, chart, output) = (job.checkout.clone(), job.path.clone(), origin.clone());
    let kind = manifest["kind"].clone();
    origin.traced(move |_| {
        let mut head = output.text().get(output.document_range())?.lines().take(3);
        let named = head.find_map(|line| line.strip_prefix("# Source: "))?;
        let states_kind = |line: &str| line.trim().strip_prefix("kind:").is_some_and(|rest| rest.trim() == kind.text());
        locate(&checkout, &chart, named, |text| Some(text.lines().position(states_kind)? + 1)).map(Written::At)
    })
}

/// `named` starts with the chart's name, as in `web/templates/service.yaml`. `line` picks a line of the template's text.
/// There is no excerpt, because secrets cannot be found reliably in a template.
pub fn locate(checkout: &Checkout, chart: &str, named: &str, line: impl Fn(&str) -> Option<usize>) -> Option<Location> {
    let path = join(chart, named.split_once('/')?.1).filter(|path| checkout.kind(path) == Some(PathKind::File))?;
    let line = line(&String::from_utf8_lossy(&checkout.read(&path).ok()?.bytes)).unwrap_or(1);
    Some(Location { line, column: 1, ..Location::file(checkout.display(&checkout.resolve(&path)?)) })
}
