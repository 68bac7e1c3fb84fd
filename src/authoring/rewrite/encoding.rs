//! How a file was saved, so that it can be saved the same way.

const MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
pub struct Encoding {
    units: Units,
    has_mark: bool,
    ends_lines_with_crlf: bool,
}

#[derive(Clone, Copy)]
enum Units {
    Utf8,
    Utf16Little,
    Utf16Big,
}

impl Encoding {
    /// `None` if the bytes would not survive. The text keeps its line ends.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let from_utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks::<2>() {
            (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok(),
            _ => None,
        };
        let (units, text) = match bytes {
            [0xff, 0xfe, ..] => (Units::Utf16Little, from_utf16(u16::from_le_bytes)?),
            [0xfe, 0xff, ..] => (Units::Utf16Big, from_utf16(u16::from_be_bytes)?),
            _ => (Units::Utf8, str::from_utf8(bytes).ok()?.to_owned()),
        };
        let ends_lines_with_crlf = text.matches("\r\n").count() * 2 > text.matches('\n').count();
        let encoding = Self { units, has_mark: text.starts_with(MARK), ends_lines_with_crlf };
        Some((encoding, text.strip_prefix(MARK).unwrap_or(&text).to_owned()))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = if self.has_mark { format!("{MARK}{text}") } else { text.to_owned() };
        match self.units {
            Units::Utf8 => text.into_bytes(),
            Units::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// New text, with the line ends that most of the file has.
    pub fn with_line_ends(self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.ends_lines_with_crlf { text.replace('\n', "\r\n") } else { text }
    }
}
