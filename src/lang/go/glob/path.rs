//! Go's `path.Match`, which on Linux answers as `filepath.Match` does.

use std::iter::Peekable;
use std::str::Chars;

use super::search::first_char;

enum Token {
    Star,
    /// `?`
    One,
    Literal(char),
    Class {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
}

/// `*` and `?` stop at `/`. A malformed pattern matches nothing.
pub fn path_match(pattern: &str, name: &str) -> bool {
    if super::is_literal(pattern) {
        return pattern == name;
    }
    if pattern == "*" {
        return !name.contains('/');
    }
    tokens(pattern).is_some_and(|tokens| matches(&tokens, name.as_bytes()))
}

/// Whether the pattern is well formed.
pub fn is_path_pattern(pattern: &str) -> bool {
    tokens(pattern).is_some()
}

fn tokens(pattern: &str) -> Option<Vec<Token>> {
    let mut input = pattern.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(character) = input.next() {
        tokens.push(match character {
            '*' => Token::Star,
            '?' => Token::One,
            '[' => class(&mut input)?,
            '\\' => Token::Literal(input.next()?),
            _ => Token::Literal(character),
        });
    }
    Some(tokens)
}

fn class(input: &mut Peekable<Chars>) -> Option<Token> {
    let member = |input: &mut Peekable<Chars>| match input.next()? {
        '-' | ']' => None,
        '\\' => input.next(),
        character => Some(character),
    };
    let negated = input.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || input.next_if_eq(&']').is_none() {
        let low = member(input)?;
        ranges.push((low, if input.next_if_eq(&'-').is_some() { member(input)? } else { low }));
    }
    Some(Token::Class { ranges, negated })
}

/// Go takes the first match of the tokens after a `*`, and does not backtrack.
fn matches(tokens: &[Token], mut name: &[u8]) -> bool {
    let mut chunks = tokens.split(|token| matches!(token, Token::Star)).enumerate().peekable();
    while let Some((index, chunk)) = chunks.next() {
        let is_last = chunks.peek().is_none();
        let most_skipped = if index == 0 { 0 } else { name.iter().take_while(|byte| **byte != b'/').count() };
        let mut rests = (0..=most_skipped).filter_map(|skipped| strip(chunk, &name[skipped..]));
        match rests.find(|rest| rest.is_empty() || !is_last) {
            Some(rest) => name = rest,
            None => return false,
        }
    }
    true
}

fn strip<'a>(chunk: &[Token], name: &'a [u8]) -> Option<&'a [u8]> {
    chunk.iter().try_fold(name, |name, token| {
        let (character, size) = first_char(name);
        let fits = match token {
            Token::Literal(wanted) => character == *wanted && size == wanted.len_utf8(),
            Token::Class { ranges, negated } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&character)) != *negated
            }
            Token::One | Token::Star => character != '/',
        };
        (fits && size > 0).then(|| &name[size..])
    })
}
