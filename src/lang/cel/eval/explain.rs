//! Finds the part of an expression that decided its result.

use super::{Evaluator, Frame};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::node::{Loop, Node, Op, Path, Root};
use crate::lang::cel::show::source_text;
use crate::lang::cel::syntax::tree::{LoopKind, Mode};
use crate::lang::cel::val::Val;
use crate::lang::cel::{Explanation, Program, Span};

const MAX_EXPLANATIONS: usize = 8;
const MAX_OPERANDS: usize = 6;
const LONGEST_VALUE: usize = 120;
/// Each level evaluates its part again, so the search has a budget of its own.
const MAX_COST: u64 = 20_000_000;

impl<'a> Evaluator<'a> {
    /// Why `program` is false, true or in error: one entry, or one for each side where all sides decide (a false
    /// `a || b`). This evaluates the program again and is slow.
    pub fn explain(&mut self, program: &'a Program) -> Vec<Explanation> {
        let scope = Scope { program, variable: None, names: Vec::new() };
        let mut search = Search { evaluator: self.restarted(), scope, found: Vec::new(), cost: 0 };
        search.explain(&program.0.root);
        search.found
    }
}

struct Search<'a> {
    evaluator: Evaluator<'a>,
    scope: Scope<'a>,
    found: Vec<Explanation>,
    cost: u64,
}

struct Scope<'a> {
    program: &'a Program,
    variable: Option<usize>,
    /// The names of the evaluator's locals.
    names: Vec<&'a str>,
}

/// Whether two results have the same cause, as far as the search goes.
fn alike(left: &Evaluated, right: &Evaluated) -> bool {
    match (left, right) {
        (Ok(Val::Bool(left)), Ok(Val::Bool(right))) => left == right,
        (Err(left), Err(right)) => left.message() == right.message(),
        _ => false,
    }
}

impl<'a> Search<'a> {
    fn value(&mut self, node: &'a Node) -> Evaluated<'a> {
        if self.cost > MAX_COST {
            return Err(Fault::too_large());
        }
        self.evaluator.frame = Frame::default();
        let result = self.evaluator.eval(node);
        self.cost = self.cost.saturating_add(self.evaluator.frame.cost).saturating_add(1);
        result
    }

    fn explain(&mut self, node: &'a Node) {
        if self.found.len() >= MAX_EXPLANATIONS {
            return;
        }
        let (result, before) = (self.value(node), self.found.len());
        if !result.as_ref().is_err_and(Fault::is_final) {
            self.descend(node, &result);
        }
        if self.found.len() == before {
            self.record(node, &result);
        }
    }

    fn descend(&mut self, node: &'a Node, result: &Evaluated<'a>) {
        match &node.op {
            Op::Logic { decisive, operands } => {
                let needs_all = matches!(result, Ok(Val::Bool(flag)) if flag != decisive);
                self.explain_alike(operands.iter(), result, needs_all);
            }
            Op::Call(call) if call.overload.name == "!_" => call.args.iter().for_each(|operand| self.explain(operand)),
            Op::Loop(each) => self.entry(each, result),
            Op::Path(Path { root: Root::Choice(parts), steps }) if steps.is_empty() => {
                let [condition, if_true, if_false] = &**parts;
                match self.value(condition) {
                    Ok(Val::Bool(flag)) => {
                        let branch = if flag { if_true } else { if_false };
                        self.explain(if branch.constant().is_some() { condition } else { branch });
                    }
                    _ => self.explain(condition),
                }
            }
            Op::Path(path @ Path { root: Root::Variables, .. }) => self.variable(path),
            Op::Path(Path { root: Root::OptionalMap(each), .. }) => self.explain_failing([&each.range], result),
            _ => self.explain_failing(node.children(), result),
        }
    }

    fn explain_alike(&mut self, nodes: impl IntoIterator<Item = &'a Node>, result: &Evaluated<'a>, all: bool) {
        for node in nodes {
            if alike(&self.value(node), result) {
                self.explain(node);
                if !all {
                    return;
                }
            }
        }
    }

    fn explain_failing(&mut self, nodes: impl IntoIterator<Item = &'a Node>, result: &Evaluated<'a>) {
        if result.is_err() {
            self.explain_alike(nodes, result, false);
        }
    }

    /// Explains the first entry that decided the macro's result.
    fn entry(&mut self, each: &'a Loop, result: &Evaluated<'a>) {
        let is_decided_by_one = matches!(
            (each.kind, result),
            (LoopKind::All, Ok(Val::Bool(false))) | (LoopKind::Exists, Ok(Val::Bool(true))) | (_, Err(_))
        );
        self.evaluator.frame = Frame::default();
        let Ok(range) = self.evaluator.range(each) else { return self.explain_failing([&each.range], result) };
        let (before, outer) = (self.found.len(), self.scope.names.len());
        self.scope.names.extend(each.variables.iter().map(|name| name.as_str()));
        for index in (0..range.len()).filter(|_| is_decided_by_one) {
            self.evaluator.bind(each, &range, index);
            self.explain_alike(each.filter.iter().chain([&each.body]), result, false);
            self.evaluator.locals.truncate(outer);
            if self.found.len() > before {
                break;
            }
        }
        self.scope.names.truncate(outer);
    }

    /// Explains a variable that failed, or whose value is the result.
    fn variable(&mut self, path: &'a Path) {
        let Some(step) = path.steps.first() else { return };
        let name = step.key.constant().and_then(Val::as_str).unwrap_or_default();
        let is_cause = match self.evaluator.variable(name) {
            Some(Ok(Val::Bool(_))) => path.steps.len() == 1 && step.mode == Mode::Plain,
            result => result.is_some_and(|result| result.is_err()),
        };
        let index = self.evaluator.variable_index(name).filter(|_| is_cause);
        // Only an earlier variable is followed, so that two variables with the same name cannot form a cycle.
        let index = index.filter(|index| self.scope.variable.is_none_or(|current| *index < current));
        let Some(program) = index.and_then(|index| self.evaluator.variables[index].program.as_ref()) else { return };
        let scope = std::mem::replace(&mut self.scope, Scope { program, variable: index, names: Vec::new() });
        let locals = std::mem::take(&mut self.evaluator.locals);
        self.explain(&program.0.root);
        (self.scope, self.evaluator.locals) = (scope, locals);
    }

    fn text(&self, span: &Span) -> String {
        let text = self.scope.program.source().get(span.clone()).unwrap_or_default();
        text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    fn record(&mut self, node: &'a Node, result: &Evaluated<'a>) {
        let shown =
            |result: &Evaluated| result.as_ref().map_or_else(Fault::message, |value| source_text(value, LONGEST_VALUE));
        let span = match (result, &node.op) {
            (Err(Fault::Error(error)), Op::Path(_)) if error.variable.is_none() => error.span.clone(),
            _ => node.span.clone(),
        };
        let mut operands = Vec::new();
        for operand in operands_of(node).into_iter().take(MAX_OPERANDS) {
            if let value @ Ok(_) = self.value(operand) {
                operands.push((self.text(&operand.span), shown(&value)));
            }
        }
        for (name, local) in self.scope.names.iter().zip(&self.evaluator.locals) {
            if operands.iter().all(|(text, _)| text != name) {
                operands.push((name.to_string(), shown(&local.value)));
            }
        }
        let (text, variable) = (self.text(&span), self.scope.variable);
        self.found.push(Explanation { span, variable, text, result: shown(result), operands });
    }
}

fn operands_of(node: &Node) -> Vec<&Node> {
    let operands = match &node.op {
        Op::Loop(each) => vec![&each.range],
        Op::Path(Path { root: Root::OptionalMap(each), .. }) => vec![&each.range],
        Op::Logic { .. } => Vec::new(),
        _ => node.children(),
    };
    operands.into_iter().filter(|operand| operand.constant().is_none()).collect()
}
