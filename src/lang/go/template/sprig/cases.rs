//! Sprig's functions that change the case of letters.

use crate::lang::go::template::bytes::runes;
use crate::lang::go::template::function::Parameter::Text;
use crate::lang::go::template::function::{Function, fixed};
use crate::lang::go::unicode::{
    is_in_name, is_letter, is_lower, is_punctuation, is_upper, to_lower, to_title, to_upper,
};

pub const FUNCTIONS: &[Function] = &[
    fixed("lower", &[Text], |a| Ok(runes(a.text(0)).map(to_lower).collect::<String>().into())),
    fixed("upper", &[Text], |a| Ok(runes(a.text(0)).map(to_upper).collect::<String>().into())),
    fixed("title", &[Text], |a| Ok(after_each(a.text(0), title).into())),
    fixed("untitle", &[Text], |a| {
        Ok(after_each(a.text(0), |before, char| if before.is_whitespace() { to_lower(char) } else { char }).into())
    }),
    fixed("swapcase", &[Text], |a| Ok(after_each(a.text(0), swap_case).into())),
    fixed("camelcase", &[Text], |a| Ok(camel_case(a.text(0)).into())),
    fixed("kebabcase", &[Text], |a| Ok(join_words(a.text(0), '-').into())),
    fixed("snakecase", &[Text], |a| Ok(join_words(a.text(0), '_').into())),
];

/// Maps each character, given the one before it. The first follows a space.
fn after_each(text: &str, change: fn(char, char) -> char) -> String {
    [' '].into_iter().chain(runes(text)).zip(runes(text)).map(|(before, char)| change(before, char)).collect()
}

fn title(before: char, char: char) -> char {
    let is_in_word = is_in_name(before) || !(before.is_ascii() || before.is_whitespace());
    if is_in_word { char } else { to_title(char) }
}

fn swap_case(before: char, char: char) -> char {
    match is_lower(char) {
        true if before.is_whitespace() => to_title(char),
        true => to_upper(char),
        false if is_letter(char) => to_lower(char),
        false => char,
    }
}

fn is_connector(char: char) -> bool {
    char == '-' || char == '_' || char.is_whitespace()
}

/// One connector before each word is dropped. A word gets a capital, and loses the capitals that follow its own.
fn camel_case(text: &str) -> String {
    let chars: Vec<char> = runes(text).collect();
    let start = chars.iter().position(|char| !is_connector(*char)).unwrap_or(chars.len());
    let mut joined: String = chars[..start].iter().collect();
    // Sprig doubles the last character of a text that has no word.
    joined.extend(chars.last().filter(|_| start == chars.len()));
    let mut is_in_capitals = false;
    for (index, &char) in chars.iter().enumerate().skip(start) {
        if index == start || (is_connector(chars[index - 1]) && !is_connector(char)) {
            if index > start {
                joined.pop();
            }
            is_in_capitals = is_upper(char);
            joined.push(to_upper(char));
        } else {
            is_in_capitals &= is_upper(char);
            joined.push(if is_in_capitals { to_lower(char) } else { char });
        }
    }
    joined
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connector,
    Punctuation,
    Capitalized,
    Lower,
    Number,
    Other,
}

/// A letter, but not a Chinese one.
fn is_alphabetic(char: char) -> bool {
    is_letter(char) && !matches!(char, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}')
}

/// The kind and the length of the word that `chars` starts with. In `HTTPServer`, the first word is `HTTP`.
fn first_word(chars: &[char]) -> Option<(Word, usize)> {
    let (&first, rest) = chars.split_first()?;
    let run = |test: fn(char) -> bool| 1 + rest.iter().take_while(|char| test(**char)).count();
    let is_small = |char| is_alphabetic(char) && !is_upper(char);
    Some(match first {
        _ if is_connector(first) => (Word::Connector, run(is_connector)),
        _ if is_punctuation(first) => (Word::Punctuation, run(is_punctuation)),
        _ if is_upper(first) => match run(is_upper) {
            1 => (Word::Capitalized, run(is_small)),
            length => (Word::Capitalized, length - usize::from(chars.get(length).copied().is_some_and(is_alphabetic))),
        },
        _ if is_alphabetic(first) => (Word::Lower, run(is_small)),
        _ if first.is_numeric() => (Word::Number, run(char::is_numeric)),
        _ => (
            Word::Other,
            run(|char| !(is_connector(char) || is_alphabetic(char) || char.is_numeric() || is_punctuation(char))),
        ),
    })
}

/// A number belongs to the word before it, as in `http2_server`, unless small letters follow it, as in `http_2xx`.
fn join_words(text: &str, joint: char) -> String {
    let chars: Vec<char> = runes(text).collect();
    let (mut rest, mut joined) = (&chars[..], String::new());
    let (mut previous, mut follows_number) = (Word::Connector, false);
    while let Some((kind, length)) = first_word(rest) {
        let (word, after) = rest.split_at(length);
        let is_apart = match (previous, kind) {
            (Word::Connector | Word::Punctuation, _) | (_, Word::Connector | Word::Punctuation) => false,
            (_, Word::Lower | Word::Number) if follows_number => false,
            (_, Word::Number) => first_word(after).is_some_and(|(next, _)| next == Word::Lower),
            _ => true,
        };
        joined.extend(is_apart.then_some(joint));
        joined.extend(word.iter().map(|&char| match kind {
            Word::Connector => joint,
            Word::Capitalized if is_upper(char) => to_lower(char),
            _ => char,
        }));
        follows_number = kind == Word::Number || (follows_number && kind == Word::Lower);
        (previous, rest) = (kind, after);
    }
    joined
}
