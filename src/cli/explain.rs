//! `argoplan explain`.

use super::Context;
use super::console::Format;
use crate::base::rules;
use crate::base::value::Value;
use crate::report::{self, Report};

#[derive(clap::Args)]
pub struct Args {
    /// A rule such as prune/cascade, or a family such as `prune/*` [default: list all rules]
    rule: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let selected = args.rule.as_deref().map_or_else(|| Ok(rules::all().collect()), rules::select)?;
    let mut report = Report::default()
        .with_json("rules", selected.iter().map(|rule| report::rules::to_json(rule)).collect::<Value>());
    if context.console.format == Format::Markdown {
        report.document = Some(report::rules::page(&selected));
    } else if args.rule.is_none() {
        report::rules::overview(&selected, &mut report.text);
    } else {
        for (index, rule) in selected.iter().enumerate() {
            report.text.document(if index == 0 { "" } else { "\n" });
            report::rules::explanation(rule, &mut report.text);
        }
    }
    Ok(report)
}
