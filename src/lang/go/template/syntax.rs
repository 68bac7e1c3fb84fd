//! Parses a template, and prepares its tree for execution.

use std::collections::BTreeSet;

use gotmpl::TemplateError;
use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Parser, PipeNode, TextNode};

use super::{RenderError, builtins};

/// In one template. The parser limits nesting, but recurses without a limit on a chain of `else if`.
const MAX_ELSES: usize = 150;

/// The tree, and the names of the functions that the template calls.
pub fn parse(text: &str) -> Result<(ListNode, BTreeSet<String>), RenderError> {
    if text.matches("else").count() > MAX_ELSES {
        return Err(RenderError::Unsupported(format!("else, more than {MAX_ELSES} times")));
    }
    let mut tree = parse_tree(text)?;
    if !is_balanced(text) {
        return Err(RenderError::Invalid("an `{{ end }}` is missing, or there is one too many".into()));
    }
    let mut names = BTreeSet::new();
    prepare(&mut tree, &mut names)?;
    Ok((tree, names))
}

fn parse_tree(text: &str) -> Result<ListNode, RenderError> {
    match Parser::new(text, "{{", "}}").and_then(Parser::parse) {
        Ok((tree, _)) => Ok(tree),
        Err(TemplateError::Parse { message, .. } | TemplateError::Lex { message, .. }) => {
            Err(RenderError::Invalid(message))
        }
        Err(other) => Err(RenderError::Invalid(other.to_string())),
    }
}

/// `gotmpl` reports neither a missing nor a surplus `{{ end }}`. So this appends a marker action to the text: the blocks
/// are balanced only if the marker is parsed as the last top-level node.
fn is_balanced(text: &str) -> bool {
    const MARKER: &str = "endOfTheTemplate";
    let is_marker = |node: &Node| {
        let mut names = BTreeSet::new();
        matches!(node, Node::Action(action) if collect(&action.pipe, &mut names) == 1 && names.contains(MARKER))
    };
    parse_tree(&format!("{text} {{{{{MARKER}}}}}")).is_ok_and(|tree| tree.nodes.last().is_some_and(is_marker))
}

/// Collects the names of functions. Also adds an empty text node for each step, so that `Output` can count the steps.
fn prepare(list: &mut ListNode, names: &mut BTreeSet<String>) -> Result<(), RenderError> {
    let mut steps = 1;
    for node in &mut list.nodes {
        match node {
            // `$_ :=` calls `set` or `merge` to change a map in place, but `gotmpl`'s values are immutable.
            Node::Action(action) if action.pipe.decl.iter().any(|name| name == "$_") => {
                let mut called = BTreeSet::new();
                collect(&action.pipe, &mut called);
                let unknown =
                    called.iter().find(|name| ["set", "unset"].contains(&name.as_str()) || name.contains("erge"));
                unknown.map_or(Ok(()), |name| Err(RenderError::Unsupported(format!("$_ := {name}"))))?;
                steps += collect(&action.pipe, names);
            }
            Node::Action(action) => {
                steps += collect(&action.pipe, names);
                let print = vec![Expr::Identifier(action.pos, builtins::PRINT.into())];
                let prints = action.pipe.decl.is_empty();
                action.pipe.commands.extend(prints.then_some(CommandNode { pos: action.pos, args: print }));
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                steps += collect(&branch.pipe, names);
                [&mut branch.body]
                    .into_iter()
                    .chain(&mut branch.else_body)
                    .try_for_each(|body| prepare(body, names))?;
            }
            Node::List(inner) => prepare(inner, names)?,
            Node::Template(_) => return Err(RenderError::Unsupported("template".into())),
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    let tick = Node::Text(TextNode { pos: list.pos, text: "".into() });
    list.nodes.splice(..0, std::iter::repeat_n(tick, steps));
    Ok(())
}

/// Adds the functions that a pipeline calls to `names`, and returns the number of its operands.
fn collect(pipe: &PipeNode, names: &mut BTreeSet<String>) -> usize {
    fn operand(expression: &Expr, names: &mut BTreeSet<String>) -> usize {
        match expression {
            Expr::Identifier(_, name) => drop(names.insert(name.to_string())),
            Expr::Pipe(_, pipe) => return collect(pipe, names),
            Expr::Chain(_, inner, _) => return operand(inner, names),
            _ => {}
        }
        1
    }
    pipe.commands.iter().flat_map(|command| &command.args).map(|argument| operand(argument, names)).sum()
}
