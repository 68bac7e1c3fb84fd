//! A file's character encoding and line ends, so that an edit keeps them.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_byte_order_mark: bool,
    ends_lines_with_crlf: bool,
}

impl Encoding {
    /// `None` if some bytes are not valid text, since saving would change them. The text keeps its line ends.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let (text, charset, false) = UTF_8.decode(bytes) else { return None };
        let has_byte_order_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
        let ends_lines_with_crlf = text.matches("\r\n").count() * 2 > text.matches('\n').count();
        Some((Self { charset, has_byte_order_mark, ends_lines_with_crlf }, text.into_owned()))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = if self.has_byte_order_mark { format!("\u{feff}{text}") } else { text.to_owned() };
        // `encoding_rs` has no encoder for UTF-16.
        match self.charset {
            charset if charset == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            charset if charset == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }

    /// New text, with the line ends that most of the file has.
    pub fn with_line_ends(self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.ends_lines_with_crlf { text.replace('\n', "\r\n") } else { text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_encoding_and_the_line_ends() {
        let files: [(&[u8], &[u8]); 5] = [
            (b"a\n", b"\xc3\xa9\n"),
            (b"a\r\n", b"\xc3\xa9\r\n"),
            (b"\xef\xbb\xbfa\n", b"\xc3\xa9\n"),
            (b"\xff\xfea\0\r\0\n\0", b"\xe9\0\r\0\n\0"),
            (b"\xfe\xff\0a\0\n", b"\0\xe9\0\n"),
        ];
        for (bytes, added) in files {
            let (encoding, text) = Encoding::decode(bytes).unwrap();
            assert_eq!(text.trim_end(), "a");
            assert_eq!(encoding.encode(&(text + &encoding.with_line_ends("é\n"))), [bytes, added].concat());
        }
    }

    #[test]
    fn invalid_text_is_not_edited() {
        for bytes in [&b"a\xff"[..], b"\xff\xfea", b"\xff\xfe\0\xd8a\0"] {
            assert!(Encoding::decode(bytes).is_none(), "{bytes:?}");
        }
    }
}
