//! Sprig's functions for base64, checksums and JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gotmpl::Value as Go;
use ring::digest;

use crate::base::encoding::{escape_html_in_json, hex};
use crate::base::secret::decode_base64;
use crate::base::value::Value;
use crate::lang::go::template::bridge::{from_go, string, to_go};
use crate::lang::go::template::function::{Function, fail, unsupported};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "b64enc" => Function::fixed(1, |a| Ok(string(BASE64_STANDARD.encode(a.text(0)?)))),
        "b64dec" => Function::fixed(1, |a| match decode_base64(a.text(0)?).map(String::from_utf8) {
            Some(Ok(text)) => Ok(string(text)),
            _ => unsupported("b64dec of a value that is not base64-encoded text".into()),
        }),
        "sha1sum" => Function::fixed(1, |a| Ok(hash(&digest::SHA1_FOR_LEGACY_USE_ONLY, a.text(0)?))),
        "sha256sum" => Function::fixed(1, |a| Ok(hash(&digest::SHA256, a.text(0)?))),
        "sha512sum" => Function::fixed(1, |a| Ok(hash(&digest::SHA512, a.text(0)?))),
        "adler32sum" => Function::fixed(1, |a| {
            let step = |(low, high): (u32, u32), byte: u8| {
                ((low + u32::from(byte)) % 65521, (high + low + u32::from(byte)) % 65521)
            };
            let (low, high) = a.text(0)?.bytes().fold((1, 0), step);
            Ok(string((high << 16 | low).to_string()))
        }),
        "toRawJson" => Function::fixed(1, |a| Ok(string(from_go(a.any(0)?).to_json()))),
        "toJson" => Function::fixed(1, |a| Ok(string(escape_html_in_json(&from_go(a.any(0)?).to_json())))),
        "toPrettyJson" => Function::fixed(1, |a| {
            Ok(string(escape_html_in_json(&serde_json::to_string_pretty(&from_go(a.any(0)?)).unwrap_or_default())))
        }),
        "fromJson" => Function::fixed(1, |a| match serde_json::from_str::<Value>(a.text(0)?) {
            Err(error) if a.name.starts_with("must") => fail(format!("fromJson: {error}")),
            parsed => Ok(to_go(&parsed.unwrap_or_default())),
        }),
        _ => return None,
    })
}

fn hash(algorithm: &'static digest::Algorithm, text: &str) -> Go {
    string(hex(digest::digest(algorithm, text.as_bytes())))
}
