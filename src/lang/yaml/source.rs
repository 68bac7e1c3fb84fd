//! A file's text, and the way from a byte offset to a line and column.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Characters are counted ahead for blocks of this many bytes, so that a column in a huge line is cheap.
const BLOCK: usize = 1024;

pub struct Source {
    pub name: Arc<str>,
    pub path: Option<PathBuf>,
    text: String,
    /// Where bytes that are not text were replaced.
    replacements: Vec<usize>,
    index: OnceLock<Index>,
}

struct Index {
    line_starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

impl Source {
    /// UTF-8, unless a byte order mark says UTF-16.
    pub fn decode(name: &str, path: Option<&Path>, mut bytes: Vec<u8>) -> Self {
        let (mut text, replacements) = match bytes.as_slice() {
            [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, ..] => from_utf8(bytes.split_off(3)),
            _ => from_utf8(bytes),
        };
        // Line ends that were converted twice. kubectl drops one CR before its parser sees them.
        if replacements.is_empty() && text.contains("\r\r\n") {
            text = text.replace("\r\r\n", "\r\n");
        }
        Self { name: name.into(), path: path.map(Path::to_owned), text, replacements, index: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn first_replacement(&self, within: &Range<usize>) -> Option<Range<usize>> {
        let first = *self.replacements.get(self.replacements.partition_point(|offset| *offset < within.start))?;
        within.contains(&first).then(|| first..first + char::REPLACEMENT_CHARACTER.len_utf8())
    }

    /// The line and column of an offset, both counted from 1.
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

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            // A file with no LF at all ends its lines with CR.
            let line_break = if self.text.contains('\n') { '\n' } else { '\r' };
            let later_lines = self.text.match_indices(line_break).map(|(offset, _)| offset + 1);
            let totals = self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            Index {
                line_starts: [0].into_iter().chain(later_lines).collect(),
                characters_before_block: [0].into_iter().chain(totals).collect(),
            }
        })
    }
}

/// The text holds secrets.
impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

fn count_characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|byte| *byte & 0xc0 != 0x80).count()
}

fn from_utf8(bytes: Vec<u8>) -> (String, Vec<usize>) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, Vec::new()),
        Err(error) => with_replacements(
            error
                .as_bytes()
                .utf8_chunks()
                .flat_map(|chunk| chunk.valid().chars().map(Some).chain((!chunk.invalid().is_empty()).then_some(None))),
        ),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, Vec<usize>) {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let characters = char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok);
    with_replacements(characters.chain(odd_byte.iter().map(|_| None)))
}

fn with_replacements(characters: impl Iterator<Item = Option<char>>) -> (String, Vec<usize>) {
    let (mut text, mut replacements) = (String::new(), Vec::new());
    let mut line_is_marked = false;
    for character in characters {
        if character.is_none() && !line_is_marked {
            replacements.push(text.len());
        }
        line_is_marked = character.is_none_or(|character| line_is_marked && character != '\n');
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    (text, replacements)
}
