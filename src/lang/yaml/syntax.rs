//! Events from libyaml-safer, corrected where kubectl's older port of libyaml differs from it.

use std::io::{BufReader, Chain, Read};
use std::ops::Range;

use libyaml_safer::{Encoding, EventData, Parser, ScalarStyle, Scanner, SequenceStyle, TokenData};

use super::Problem;
use super::compose::MAX_DEPTH;
use super::event::{Event, Events, Style, Token};
use super::json::quoted_length;
use crate::base::rules;

/// The parser expands its input buffer to four bytes for each character, so the buffer is kept small.
const READ_AHEAD: usize = 8192;

const QUOTE_IT: &str = "put the value in quotes";

pub struct YamlEvents<'a> {
    parser: Parser<BufReader<Chain<&'a [u8], &'a [u8]>>>,
    /// The document as written.
    text: &'a str,
    /// The document as the parser gets it: of the same length, but see [`Repair`].
    repaired: &'a str,
    /// Where the document starts in its file.
    base: usize,
    /// For each open collection, whether it is in brackets.
    is_flow: Vec<bool>,
    /// Set when the parser fails on something that kubectl accepts.
    pub repair: Option<Repair>,
}

/// A change that makes the parser read what kubectl reads. It keeps the length of the text.
pub struct Repair {
    pub range: Range<usize>,
    pub text: String,
}

impl<'a> YamlEvents<'a> {
    pub fn new(text: &'a str, repaired: &'a str, base: usize) -> Self {
        // kubectl adds this newline too. Without it, the parser panics on a block scalar.
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(BufReader::with_capacity(READ_AHEAD.min(text.len() + 4), repaired.as_bytes().chain(ending)));
        Self { parser, text, repaired, base, is_flow: Vec::new(), repair: None }
    }

    /// Reports any content after the first node, which kubectl ignores.
    pub fn leftover(&mut self) -> Option<Problem> {
        let start = loop {
            match self.parser.parse() {
                Ok(event) => match event.data {
                    EventData::StreamEnd => return None,
                    EventData::DocumentStart { .. } | EventData::DocumentEnd { .. } => {}
                    EventData::Scalar { value, .. } if value.is_empty() => {}
                    _ => break event.start_mark.index,
                },
                Err(error) => break error.problem_mark().unwrap_or_default().index,
            }
        };
        let is_idle = |line: &str| line.trim().is_empty() || line.trim_start().starts_with(['#', '%']);
        if self.text[self.clamp(start)..].lines().all(is_idle) {
            return None;
        }
        let start = self.base + self.clamp(start);
        let help =
            "put `---` on a line of its own before each document, indent consistently, and end lines with LF or CRLF";
        Some(Problem::new(
            &rules::yaml::DROPPED_CONTENT,
            start..start,
            "kubectl ignores everything from here to the next `---`",
            help,
        ))
    }

    fn clamp(&self, index: u64) -> usize {
        self.text.floor_char_boundary(index as usize)
    }

    fn refuse(&self, offset: usize, message: impl Into<String>, help: &'static str) -> Problem {
        let end = self.text.ceil_char_boundary(offset + 1);
        Problem::new(&rules::yaml::SYNTAX, self.base + offset..self.base + end, message, help)
    }

    fn scalar(&self, mut value: String, style: ScalarStyle, span: &Range<usize>) -> Result<Token, Problem> {
        let written = &self.text[span.clone()];
        let style = match style {
            ScalarStyle::SingleQuoted => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
            ScalarStyle::Literal | ScalarStyle::Folded => Style::Block,
            _ => Style::Plain,
        };
        if style == Style::Plain && self.is_flow.last() == Some(&true) {
            if value.contains('?') {
                let offset = span.start + written.rfind('?').unwrap_or(0);
                return Err(self.refuse(offset, "kubectl does not accept an unquoted `?` inside brackets", QUOTE_IT));
            }
            if written.ends_with(':') && value.ends_with('_') {
                value.pop();
                value.push(':');
            }
        }
        if style == Style::DoubleQuoted && value.contains('/') {
            let mut slashes = written.match_indices("\\/").map(|(offset, _)| offset);
            if let Some(offset) = slashes.find(|offset| !ends_in_escape(&written[..*offset])) {
                return Err(self.refuse(span.start + offset, "kubectl does not accept the escape `\\/`", "write `/`"));
            }
        }
        Ok(Token::Scalar(value.into(), style))
    }

    fn explain(&mut self, error: &libyaml_safer::Error) -> Problem {
        let Some(mark) = error.problem_mark() else {
            return self.control_character();
        };
        let offset = self.clamp(mark.index);
        let opening = error.context_mark().map_or(offset, |mark| self.clamp(mark.index));
        let rest = &self.repaired[offset..];
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..];
        let line = line.lines().next().unwrap_or_default();
        let (offset, message, help) = match error.problem() {
            "found unknown escape character" => {
                self.repair = rest.starts_with("\\'").then(|| unescape_apostrophes(self.repaired, opening));
                (offset, "unknown escape sequence", "write `\\\\` for a backslash, or use single quotes")
            }
            "found unexpected ':'" => {
                self.repair = Some(Repair { range: offset..offset + 1, text: "_".into() });
                (offset, "unexpected `:`", QUOTE_IT)
            }
            _ if self.text[opening..].starts_with('!') || line.contains(": !") => {
                (opening, "a value that starts with `!` is read as a tag", QUOTE_IT)
            }
            _ if line.trim_start_matches(' ').starts_with('\t') || rest.starts_with('\t') => {
                (offset, "a tab cannot indent YAML", "indent with spaces")
            }
            _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| self.text.contains(&format!("\n{mark} "))) => {
                let marker = self.text.find("<<<<<<< ").unwrap_or(offset);
                (marker, "the file contains merge conflict markers", "resolve the conflict")
            }
            "found unexpected end of stream" | "found unexpected document indicator" => {
                (opening, "this quote is never closed", "add the closing quote")
            }
            "could not find expected ':'" => {
                (opening, "this line is not `key: value`", "add `: ` after the key, or indent the line further")
            }
            problem if line.contains("{{") => (offset, problem, "put a value that starts with `{{` in quotes"),
            "mapping values are not allowed in this context" => (
                offset,
                "a key cannot start here",
                "line the key up with its siblings, or put a value that contains `: ` in quotes",
            ),
            "did not find expected key" | "did not find expected '-' indicator" => (
                offset,
                "this text is not part of the map or list above it",
                "line it up with its siblings, or put the whole value in quotes",
            ),
            "found character that cannot start any token" => {
                (offset, "an unquoted value cannot start with this character", QUOTE_IT)
            }
            "did not find expected alphabetic or numeric character" => {
                (opening, "a value that starts with `*` or `&` is read as an alias or an anchor", QUOTE_IT)
            }
            "did not find expected comment or line break" => {
                (opening, "a value that starts with `>` or `|` is read as a block of text", QUOTE_IT)
            }
            _ if self.text.starts_with('%') || self.text[opening..].starts_with('%') || line.starts_with('%') => {
                (self.text.find('%').unwrap_or(offset), "kubectl does not accept a `%` directive", "remove the line")
            }
            problem => (offset, problem, "check the quotes, brackets and indentation here and just above"),
        };
        self.refuse(offset, message, help)
    }

    /// Finds the control character that the parser refused, since its error has no position.
    fn control_character(&self) -> Problem {
        let is_refused = |character: char| {
            (character.is_control() && !"\t\n\r\u{85}".contains(character)) || "\u{fffe}\u{ffff}".contains(character)
        };
        let (offset, character) = self.text.char_indices().find(|(_, found)| is_refused(*found)).unwrap_or_default();
        let help = match character {
            '\0' => "save the file as UTF-8; UTF-16 needs a byte order mark",
            _ => "remove it, or write it as an escape in double quotes",
        };
        self.refuse(offset, format!("YAML does not allow the character U+{:04X}", character as u32), help)
    }
}

impl Events for YamlEvents<'_> {
    fn next(&mut self) -> Result<Event, Problem> {
        loop {
            let event = self.parser.parse().map_err(|error| self.explain(&error))?;
            let mut span = self.clamp(event.start_mark.index)..self.clamp(event.end_mark.index);
            let (token, anchor, tag) = match event.data {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => continue,
                EventData::StreamEnd | EventData::DocumentEnd { .. } => {
                    (Token::Scalar("".into(), Style::Plain), None, None)
                }
                EventData::Alias { anchor } => (Token::Alias(anchor), None, None),
                EventData::Scalar { anchor, tag, value, style, .. } => {
                    span.end = span.start + self.text.get(span.clone()).map_or(0, |text| text.trim_ascii_end().len());
                    (self.scalar(value, style, &span)?, anchor, tag)
                }
                EventData::SequenceStart { anchor, tag, style, .. } => {
                    self.is_flow.push(style == SequenceStyle::Flow);
                    (Token::ListStart, anchor, tag)
                }
                EventData::MappingStart { anchor, tag, style, .. } => {
                    self.is_flow.push(style == libyaml_safer::MappingStyle::Flow);
                    (Token::MapStart, anchor, tag)
                }
                EventData::SequenceEnd | EventData::MappingEnd => {
                    self.is_flow.pop();
                    (Token::End, None, None)
                }
            };
            return Ok(Event { token, span: self.base + span.start..self.base + span.end, anchor, tag });
        }
    }
}

/// Finds the mistake in `[!kube-system, default]`, on which the parser panics. kubectl reads the comma as part of the
/// tag and drops both. This scans a copy with `@` in place of each such `!`. Inside a scalar, `@` is as harmless as
/// `!`. At the start of a token, `@` causes an error in place of the panic.
pub fn tag_before_comma(text: &str, base: usize) -> Option<Problem> {
    let in_tag = |character: char| character.is_ascii_alphanumeric() || "_-;/?:@&=+$.%!~*'()".contains(character);
    text.find('!')?;
    let mut marks = Vec::new();
    for (comma, _) in text.match_indices(',') {
        let start = text[..comma].trim_end_matches(in_tag).len();
        marks.extend(text[start..comma].match_indices('!').map(|(offset, _)| start + offset));
        let verbatim =
            text[..comma].strip_suffix('>').map(|rest| rest.trim_end_matches(|it| in_tag(it) || ",[]".contains(it)));
        marks.extend(verbatim.and_then(|rest| rest.strip_suffix("!<")).map(str::len));
    }
    marks.first()?;
    let mut probe = [text.as_bytes(), b"\n"].concat();
    marks.iter().for_each(|mark| probe[*mark] = b'@');
    let mut scanner = Scanner::new();
    scanner.set_encoding(Encoding::Utf8);
    scanner.set_input(BufReader::with_capacity(READ_AHEAD, probe.as_slice()));
    let mut depth = 0_usize;
    // The parser gives up long before this depth.
    while depth < 2 * MAX_DEPTH {
        match Scanner::scan(&mut scanner).map(|token| token.data) {
            Ok(TokenData::StreamEnd) => break,
            Ok(TokenData::FlowSequenceStart | TokenData::FlowMappingStart) => depth += 1,
            Ok(TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd) => depth = depth.saturating_sub(1),
            Ok(_) => {}
            Err(error) => {
                let start = error.problem_mark().map(|mark| mark.index as usize).filter(|at| marks.contains(at))?;
                let span = base + start..base + start + text[start..].find(',')?;
                let message = "the value {} starts with `!`, so it is read as a tag and lost";
                return Some(Problem::new(&rules::yaml::SYNTAX, span, message, QUOTE_IT));
            }
        }
    }
    None
}

/// Whether the text ends in a backslash that starts an escape.
fn ends_in_escape(text: &str) -> bool {
    text.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

/// Turns each `\'` of the string that opens at `opening` into `'`, and pads the string with trailing spaces.
fn unescape_apostrophes(text: &str, opening: usize) -> Repair {
    let range = opening..opening + quoted_length(&text[opening..]);
    let mut repaired = String::with_capacity(range.len());
    for character in text[range.clone()].chars() {
        if character == '\'' && ends_in_escape(&repaired) {
            repaired.pop();
        }
        repaired.push(character);
    }
    repaired.push_str(&" ".repeat(range.len() - repaired.len()));
    Repair { range, text: repaired }
}
