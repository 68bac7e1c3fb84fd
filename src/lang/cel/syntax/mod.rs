//! Parses text into an [`Expr`] with the `cel` crate, and translates that crate's errors into the server's.

mod lower;
pub mod macros;
mod tokens;
pub mod tree;

use ::cel::parser::{ParseError, Parser};

use self::tokens::Tokens;
use self::tree::Expr;
use super::CompileError;
use super::dialect::Dialect;
use super::problems::Problems;

const MAX_CHARACTERS: usize = 100_000;
const MAX_DEPTH: usize = 250;
/// The server's words when brackets nest too deeply, and when operators or selections do.
const TOO_NESTED: &str = "expression recursion limit exceeded: 250";
const TOO_CHAINED: &str = "max recursion depth exceeded";

fn parser() -> Parser {
    // An empty environment has no macros, so they stay plain calls.
    ::cel::Env::default().parser().max_recursion_depth(MAX_DEPTH as u16)
}

pub fn parse(source: &str, dialect: Dialect) -> Result<Expr, CompileError> {
    let size = source.chars().count();
    if size > MAX_CHARACTERS {
        let problem = format!("expression code point size exceeds limit: size: {size}, limit {MAX_CHARACTERS}");
        return Err(CompileError::limit(&problem, source));
    }
    let tokens = Tokens::new(source);
    if tokens.depth >= MAX_DEPTH {
        return Err(CompileError::limit(TOO_NESTED, source));
    }
    let mut problems = Problems::default();
    let expr = match parser().parse_with_source_info(source) {
        Ok((parsed, positions)) => {
            let lowered = lower::lower(parsed, &positions, &tokens, dialect, &mut problems);
            lowered.map_err(|limit| CompileError::limit(limit, source))?
        }
        Err(failure) => {
            for error in &failure.errors {
                report(error, source, &tokens, &mut problems).map_err(|limit| CompileError::limit(limit, source))?;
            }
            Expr::default()
        }
    };
    problems.into_result(source).and(Ok(expr))
}

fn report(error: &ParseError, source: &str, tokens: &Tokens, problems: &mut Problems) -> Result<(), &'static str> {
    // Finding an offset needs a scan, and every character may be an error. So errors that are not listed get none.
    let mut at = if problems.is_full() { source.len() } else { offset(source, error.pos) };
    let message = match error.msg.as_str() {
        text if text.starts_with("Recursion limit") => return Err(TOO_CHAINED),
        text if text == "UNKNOWN" || text.contains("Recursion limit of") && !text.contains('\'') => {
            return Err(TOO_NESTED);
        }
        // These errors only follow from the parser's recovery from an earlier error.
        text if text.starts_with("No `") || text.starts_with("Incomplete") => return Ok(()),
        text if text.starts_with("invalid string literal") => "invalid unicode code point".into(),
        text if text.starts_with("invalid bytes literal") => "unable to unescape string".into(),
        text @ "unsupported syntax: '`'" => {
            at = source[at..].find('`').map_or(at, |distance| at + distance);
            text.into()
        }
        text @ ("invalid int literal" | "invalid double literal") => {
            // The server points at the sign, unless that is a subtraction.
            let (sign, before) = (tokens.near(at, -1), tokens.text(tokens.near(at, -2)));
            let is_negated_twice = before == "-";
            let subtracts =
                before != "in" && before.ends_with(|end: char| end.is_alphanumeric() || "_)]}'\"".contains(end));
            if tokens.text(sign.clone()) == "-" && !subtracts && !is_negated_twice {
                at = sign.start;
            }
            text.into()
        }
        text => reworded(text),
    };
    let span = tokens.near(at, 0);
    let span = if span.start == at { span } else { at..source.ceil_char_boundary(at + 1) };
    problems.advise(at, &span, &*message, || advice(&message, tokens.text(span.clone())).map(Into::into));
    if message.starts_with("reserved identifier") && macros::is_variable_position(tokens, at) {
        problems.add(at, &span, macros::not_a_name(tokens.text(tokens.near(at, -2))));
    }
    Ok(())
}

/// The parser counts lines and characters from 1.
fn offset(source: &str, (line, column): (isize, isize)) -> usize {
    let [line, column] = [line, column].map(|number| usize::try_from(number - 1).unwrap_or(0));
    let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
    source[start..].char_indices().nth(column).map_or(source.len(), |(distance, _)| start + distance)
}

fn reworded(message: &str) -> String {
    let keyword = message.strip_prefix("Syntax error: no viable alternative at input '.");
    match keyword.and_then(|rest| rest.strip_suffix('\'')) {
        Some(word @ ("true" | "false" | "null")) => {
            format!("Syntax error: mismatched input '{word}' expecting IDENTIFIER")
        }
        _ => without_operators(message).unwrap_or_else(|| message.into()),
    }
}

/// After a complete operand, the server's parser names only what would end it, and not each operator that could follow.
fn without_operators(message: &str) -> Option<String> {
    const OPERATORS: &str = "'==' '!=' 'in' '<' '<=' '>=' '>' '&&' '||' '[' '.' '-' '?' '+' '*' '/' '%'";
    let (front, set) =
        message.strip_suffix('}')?.rsplit_once(" expecting {").filter(|(_, set)| set.contains("'=='"))?;
    let rest: Vec<&str> = set.split(", ").filter(|token| !OPERATORS.split(' ').any(|known| known == *token)).collect();
    Some(match rest[..] {
        [only] => format!("{front} expecting {only}"),
        _ => format!("{front} expecting {{{}}}", rest.join(", ")),
    })
}

fn advice(message: &str, token: &str) -> Option<&'static str> {
    Some(match token {
        "=" => "compare with `==`",
        "and" | "AND" | "&" => "write `&&`",
        "or" | "OR" | "|" => "write `||`",
        "not" => "write `!`, as in `!(x in list)`",
        "#" => "a comment starts with `//`",
        "`" => "write `['name']` to select a key that isn't a plain name",
        "“" | "”" | "‘" | "’" => "use straight quotes",
        _ if message.starts_with("reserved identifier") => "CEL reserves this word; choose another name",
        _ if message.contains("token recognition") && token.contains('\\') => {
            "double the backslash, or use a raw string: r'a\\.b'"
        }
        _ => return None,
    })
}
