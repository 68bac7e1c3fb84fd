//! Go's strings are bytes, and `trunc` or `b64dec` can make one that is not UTF-8. So that functions can still work on a
//! `&str`, each stray byte is held as one of the last 128 code points, which Unicode leaves to private use.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::base::value::Str;

/// A stray byte's code point is this plus the byte.
const STRAY: u32 = 0x10_ff00;

pub fn stray_byte(char: char) -> Option<u8> {
    u32::from(char).checked_sub(STRAY).and_then(|byte| u8::try_from(byte).ok()).filter(|byte| !byte.is_ascii())
}

fn has_strays(text: &str) -> bool {
    text.as_bytes().contains(&0xf4)
}

/// The bytes that Go would hold.
pub fn of(text: &str) -> Cow<'_, [u8]> {
    if !has_strays(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for char in text.chars() {
        match stray_byte(char) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(char.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

pub fn to_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY + u32::from(*byte))));
    }
    text
}

/// Stray bytes that have come to stand together may be a character again.
pub fn rejoin(text: &str) -> Str {
    if has_strays(text) { to_text(&of(text)).into() } else { text.into() }
}

/// The characters as a `range` in Go reads them, with U+FFFD for a stray byte.
pub fn runes(text: &str) -> impl Iterator<Item = char> + Clone {
    text.chars().map(|char| if stray_byte(char).is_some() { char::REPLACEMENT_CHARACTER } else { char })
}

/// The text after a trip through JSON.
pub fn to_valid(text: String) -> String {
    if has_strays(&text) { runes(&rejoin(&text)).collect() } else { text }
}

pub fn compare(left: &str, right: &str) -> Ordering {
    of(left).cmp(&of(right))
}
