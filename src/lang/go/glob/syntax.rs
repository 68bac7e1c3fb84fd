//! The syntax of gobwas/glob.

use std::iter::Peekable;
use std::str::Chars;

/// The most wildcards, classes and texts in a row.
const MAX_PARTS: usize = 64;
/// The deepest nesting of braces.
const MAX_DEPTH: usize = 8;
const MAX_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, Debug)]
pub enum PatternError {
    Malformed(&'static str),
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Text(String),
    /// `*`
    Star,
    /// `**`
    DoubleStar,
    /// `?`
    One,
    Class(Class),
    /// `{a,b}`
    Choice(Vec<Vec<Part>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Among(String),
    Except(String),
    Range { low: char, high: char, negated: bool },
}

impl Class {
    pub fn contains(&self, character: char) -> bool {
        match self {
            Self::Among(members) => members.contains(character),
            Self::Except(members) => !members.contains(character),
            Self::Range { low, high, negated } => (*low..=*high).contains(&character) != *negated,
        }
    }
}

type Input<'a> = Peekable<Chars<'a>>;

pub fn parse(pattern: &str) -> Result<Vec<Part>, PatternError> {
    if pattern.contains(char::REPLACEMENT_CHARACTER) {
        return Err(PatternError::Malformed("it contains an invalid character"));
    }
    // gobwas/glob treats NUL as the end of the pattern in some places and not in others.
    if pattern.len() > MAX_BYTES || pattern.contains('\0') {
        return Err(PatternError::TooLarge);
    }
    sequence(&mut pattern.chars().peekable(), 0)
}

fn sequence(input: &mut Input, depth: usize) -> Result<Vec<Part>, PatternError> {
    let closers = if depth > 0 { ",}" } else { "" };
    let mut parts = Vec::new();
    while let Some(&next) = input.peek().filter(|next| !closers.contains(**next)) {
        if parts.len() == MAX_PARTS || depth > MAX_DEPTH {
            return Err(PatternError::TooLarge);
        }
        match input.next_if(|_| "*?[{".contains(next)) {
            Some('*') => parts.push(if input.next_if_eq(&'*').is_some() { Part::DoubleStar } else { Part::Star }),
            Some('?') => parts.push(Part::One),
            Some('[') => parts.push(Part::Class(class(input)?)),
            Some(_) => parts.push(choice(input, depth + 1)?),
            None => {
                let text = text(input, |character| "*?[{".contains(character) || closers.contains(character));
                parts.extend((!text.is_empty()).then_some(Part::Text(text)));
            }
        }
    }
    Ok(parts)
}

/// Parses `{a,b}`. gobwas/glob also accepts the end of the pattern in place of `}`.
fn choice(input: &mut Input, depth: usize) -> Result<Part, PatternError> {
    let mut alternatives = vec![sequence(input, depth)?];
    while input.next() == Some(',') {
        alternatives.push(sequence(input, depth)?);
    }
    Ok(Part::Choice(alternatives))
}

fn text(input: &mut Input, ends: impl Fn(char) -> bool) -> String {
    let mut text = String::new();
    while let Some(character) = input.next_if(|character| !ends(*character)) {
        text.extend(if character == '\\' { input.next() } else { Some(character) });
    }
    text
}

fn class(input: &mut Input) -> Result<Class, PatternError> {
    const UNCLOSED: PatternError = PatternError::Malformed("a `[` is not closed");
    let negated = input.next_if_eq(&'!').is_some();
    let class = if input.clone().nth(1) == Some('-') {
        let (low, high) = input.next().zip(input.nth(1)).ok_or(UNCLOSED)?;
        if high < low {
            return Err(PatternError::Malformed("a character range ends before it starts"));
        }
        Class::Range { low, high, negated }
    } else {
        match text(input, |character| character == ']') {
            members if members.is_empty() => return Err(PatternError::Malformed("a character class is empty")),
            members if negated => Class::Except(members),
            members => Class::Among(members),
        }
    };
    match input.next() {
        Some(']') => Ok(class),
        Some(_) => Err(PatternError::Malformed(
            "a character class must be one range, such as `[a-z]`, or one list, such as `[abc]`",
        )),
        None => Err(UNCLOSED),
    }
}
