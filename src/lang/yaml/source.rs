//! A file's text, and the line and column of a byte offset in it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Characters are counted ahead for blocks of this many bytes. Otherwise each column in a huge line, such as compact
/// JSON, would need a scan of that line.
const BLOCK: usize = 1024;

pub struct Source {
    pub name: Arc<str>,
    pub path: Option<PathBuf>,
    text: String,
    /// Whether decoding replaced invalid bytes with U+FFFD.
    has_invalid_bytes: bool,
    index: OnceLock<LineIndex>,
}

struct LineIndex {
    line_starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

impl Source {
    /// UTF-8, unless a byte order mark says UTF-16.
    pub fn decode(name: &str, path: Option<&Path>, bytes: Vec<u8>) -> Self {
        let (text, _, has_invalid_bytes) = encoding_rs::UTF_8.decode(&bytes);
        let mut text = text.into_owned();
        // Line ends that were converted twice. kubectl drops one CR before its parser sees them.
        if !has_invalid_bytes && text.contains("\r\r\n") {
            text = text.replace("\r\r\n", "\r\n");
        }
        Self { name: name.into(), path: path.map(Path::to_owned), text, has_invalid_bytes, index: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first U+FFFD in a part of the text, if the file has invalid bytes.
    pub fn first_replacement(&self, within: &Range<usize>) -> Option<Range<usize>> {
        let part = self.has_invalid_bytes.then(|| &self.text[within.clone()])?;
        let start = within.start + part.find(char::REPLACEMENT_CHARACTER)?;
        Some(start..start + char::REPLACEMENT_CHARACTER.len_utf8())
    }

    /// The line and column of an offset, both counted from 1. Columns count characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = offset.min(self.text.len());
        let line = self.index().line_starts.partition_point(|start| *start <= offset);
        (line, self.characters_before(offset) - self.characters_before(self.line(line).start) + 1)
    }

    /// The bytes of a line, without its line break.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start_of = |index: usize| self.index().line_starts.get(index).copied().unwrap_or(self.text.len());
        let start = start_of(number - 1);
        start..start + self.text[start..start_of(number)].trim_end_matches(['\r', '\n']).len()
    }

    fn characters_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK;
        self.index().characters_before_block[block] + count_characters(&self.text.as_bytes()[block * BLOCK..offset])
    }

    fn index(&self) -> &LineIndex {
        self.index.get_or_init(|| {
            // A file with no LF at all ends its lines with CR.
            let line_break = if self.text.contains('\n') { '\n' } else { '\r' };
            let later_lines = self.text.match_indices(line_break).map(|(offset, _)| offset + 1);
            let totals = self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            LineIndex {
                line_starts: [0].into_iter().chain(later_lines).collect(),
                characters_before_block: [0].into_iter().chain(totals).collect(),
            }
        })
    }
}

/// Prints only the name, because the text may contain secrets.
impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

fn count_characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|byte| *byte & 0xc0 != 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_invalid_position(bytes: &[u8]) -> Option<(usize, usize)> {
        let source = Source::decode("", None, bytes.to_vec());
        source.first_replacement(&(0..source.text().len())).map(|span| source.position(span.start))
    }

    #[test]
    fn invalid_bytes_are_located_in_every_encoding() {
        assert_eq!(first_invalid_position(b"a\n\xc3\xa9\xff"), Some((2, 2)));
        assert_eq!(first_invalid_position(b"\xef\xbb\xbfa\xff"), Some((1, 2)));
        assert_eq!(first_invalid_position(b"\xff\xfea\0\n\0\0\xd8b\0"), Some((2, 1)));
        assert_eq!(first_invalid_position(b"\xfe\xff\0a\0"), Some((1, 2)));
        assert_eq!(first_invalid_position("a\u{fffd}".as_bytes()), None);
    }

    #[test]
    fn a_lone_cr_ends_a_line_only_in_a_file_without_lf() {
        assert_eq!(first_invalid_position(b"a\rb\xff"), Some((2, 2)));
        assert_eq!(first_invalid_position(b"a\rb\xff\n"), Some((1, 4)));
    }
}
