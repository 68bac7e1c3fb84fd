//! Sprig's functions for base64, base32 and JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use data_encoding::{BASE32, BASE32_NOPAD};

use crate::base::secret::decode_base64;
use crate::base::value::Value;
use crate::lang::go::template::error::{CallResult, RenderError, fail};
use crate::lang::go::template::function::Parameter::{Any, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::json::{JsonStyle, to_json_text};
use crate::lang::go::template::{GoValue, bytes};

pub const FUNCTIONS: &[Function] = &[
    fixed("b64enc", &[Text], |a| Ok(BASE64_STANDARD.encode(a.bytes(0)).into())),
    fixed("b64dec", &[Text], |a| {
        Ok(decoded("base64", decode_base64(a.text(0)).ok_or_else(|| base64_mistake(&a.bytes(0)))))
    }),
    fixed("b32enc", &[Text], |a| Ok(BASE32.encode(&a.bytes(0)).into())),
    fixed("b32dec", &[Text], |a| {
        Ok(decoded("base32", decode_base32(&bytes::of(&a.text(0).replace(['\r', '\n'], "")))))
    }),
    fixed("toJson mustToJson", &[Any], |a| to_json(a, JsonStyle::Compact)),
    fixed("toPrettyJson mustToPrettyJson", &[Any], |a| to_json(a, JsonStyle::Indented)),
    fixed("toRawJson mustToRawJson", &[Any], |a| to_json(a, JsonStyle::Raw)),
    fixed("fromJson mustFromJson", &[Text], from_json),
];

/// Sprig returns the text of the error as if it were the result.
fn decoded(encoding: &str, result: Result<Vec<u8>, usize>) -> GoValue {
    result
        .map_or_else(|at| format!("illegal {encoding} data at input byte {at}"), |bytes| bytes::to_text(&bytes))
        .into()
}

/// The offset that Go blames for a text that is not base64.
fn base64_mistake(text: &[u8]) -> usize {
    let mut symbols = text.iter().enumerate().filter(|(_, byte)| !b"\r\n".contains(byte));
    let is_digit = |(_, byte): &(usize, &u8)| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let digits = symbols.clone().take_while(is_digit).count();
    match (symbols.nth(digits), digits % 4) {
        (None, left_over) => text.len() - left_over,
        (Some((_, b'=')), 2) => match symbols.next() {
            Some((_, b'=')) => symbols.next().map_or(text.len(), |(at, _)| at),
            other => other.map_or(text.len(), |(at, _)| at - 1),
        },
        (Some((_, b'=')), 3) => symbols.next().map_or(text.len(), |(at, _)| at),
        (Some((at, _)), _) => at,
    }
}

/// The error is the offset that Go blames.
fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let digits = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (left_over, rest) = (digits % 8, &text[digits..]);
    match rest {
        [] if left_over > 0 => return Err(digits - left_over),
        [] => {}
        [b'=', ..] if left_over >= 2 && rest.len() <= 8 => {
            let padding = rest.get(..8 - left_over).ok_or(text.len())?;
            padding.iter().position(|byte| *byte != b'=').map_or(Ok(()), |at| Err(digits + at - 1))?;
        }
        _ => return Err(digits),
    }
    let mut lenient = BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok().and_then(|encoding| encoding.decode(&text[..digits]).ok()).ok_or(digits)
}

fn to_json(args: Args, style: JsonStyle) -> CallResult {
    match to_json_text(&args.values[0], style) {
        Err(RenderError::Failed(_)) if !args.is_must() && style != JsonStyle::Raw => Ok("".into()),
        result => result.map(GoValue::from),
    }
}

fn from_json(args: Args) -> CallResult {
    match serde_json::from_str::<Value>(&bytes::to_valid(args.text(0).into())) {
        Ok(value) => args.parsed(&value),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(RenderError::TooLarge),
        Err(error) if args.is_must() => fail(format!("{}: {error}", args.name)),
        Err(_) => Ok(GoValue::Nil),
    }
}
