//! Sprig's functions that shorten and wrap prose. Like Sprig's, they count bytes.

use crate::lang::go::template::bytes;
use crate::lang::go::template::error::CallResult;
use crate::lang::go::template::function::Parameter::{Int, Text};
use crate::lang::go::template::function::{Function, fixed};
use crate::lang::go::template::limits::check_size;

pub const FUNCTIONS: &[Function] = &[
    fixed("hello", &[], |_| Ok("Hello!".into())),
    fixed("plural", &[Text, Text, Int], |a| Ok(a.values[usize::from(a.int(2) != 1)].clone())),
    fixed("nospace", &[Text], |a| {
        let text = a.bytes(0);
        let kept: String = text.split(is_space).flatten().map(|byte| char::from(*byte)).collect();
        Ok(if text.iter().any(is_space) { kept.into() } else { a.values[0].clone() })
    }),
    fixed("initials", &[Text], |a| {
        Ok(a.bytes(0)
            .split(is_space)
            .filter_map(<[u8]>::first)
            .map(|byte| char::from(*byte))
            .collect::<String>()
            .into())
    }),
    fixed("abbrev", &[Int, Text], |a| Ok(bytes::to_text(&abbreviate(&a.bytes(1), 0, a.int(0))).into())),
    fixed("abbrevboth", &[Int, Int, Text], |a| Ok(bytes::to_text(&abbreviate(&a.bytes(2), a.int(0), a.int(1))).into())),
    fixed("wrap", &[Int, Text], |a| wrap(&a.bytes(1), a.int(0), b"", false)),
    fixed("wrapWith", &[Int, Text, Text], |a| wrap(&a.bytes(2), a.int(0), &a.bytes(1), true)),
];

/// Sprig reads each byte as a character here, which garbles text that is not ASCII.
fn is_space(byte: &u8) -> bool {
    char::from(*byte).is_whitespace()
}

/// At most `width` bytes that include the one at `offset`, with `...` for what is left out.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    const DOTS: &[u8] = b"...";
    let [offset, width] = [offset, width].map(|number| usize::try_from(number).unwrap_or(0));
    if width < if offset > 0 { 7 } else { 4 } || text.len() <= width {
        return text.to_vec();
    }
    let room = width - DOTS.len();
    match offset.min(text.len() - room) {
        ..=4 => [&text[..room], DOTS].concat(),
        start if start + room < text.len() => [DOTS, &text[start..start + room - DOTS.len()], DOTS].concat(),
        start => [DOTS, &text[start..]].concat(),
    }
}

fn wrap(mut text: &[u8], width: i64, line_end: &[u8], breaks_words: bool) -> CallResult {
    let (width, line_end) =
        (usize::try_from(width).unwrap_or(0).max(1), if line_end.is_empty() { b"\n" } else { line_end });
    let mut wrapped = Vec::new();
    while text.len() > width {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let is_blank = |byte: &u8| *byte == b' ';
        let space = text[..=width]
            .iter()
            .rposition(is_blank)
            .or_else(|| (!breaks_words).then(|| text.iter().position(is_blank))?);
        let (line, rest) = match space {
            Some(space) => (&text[..space], &text[space + 1..]),
            None if breaks_words => text.split_at(width),
            None => break,
        };
        wrapped.extend(line.iter().chain(line_end));
        check_size(wrapped.len())?;
        text = rest;
    }
    wrapped.extend(text);
    Ok(bytes::to_text(&wrapped).into())
}
