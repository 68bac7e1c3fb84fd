//! Go's regular expressions, checked as Go checks them and rewritten in the `regex` crate's syntax.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::Hir;

use super::{take_digits, take_while, unicode};

/// A valid pattern. It is compiled on first use, because most runs never reach most patterns.
#[derive(Debug)]
pub struct Pattern {
    translated: String,
    /// An estimate of the number of instructions in the compiled pattern.
    pub size: usize,
    /// An estimate of the compiled pattern's memory, in bytes.
    pub footprint: usize,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// For matching and finding. The translation captures no groups, which makes it smaller and faster.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        Self::translate(pattern, false)
    }

    /// For replacing, where `$1` and `${name}` refer to groups.
    pub fn parse_with_captures(pattern: &str) -> Result<Self, String> {
        Self::translate(pattern, true)
    }

    fn translate(pattern: &str, keeps_captures: bool) -> Result<Self, String> {
        let parser =
            Parser { whole: pattern, rest: pattern, flags: Flags::default(), keeps_captures, open: Vec::new() };
        match parser.parse() {
            Ok(Piece { text, size, footprint, .. }) => {
                Ok(Self { translated: text, size, footprint, compiled: OnceLock::new() })
            }
            Err((reason, text)) => Err(format!("error parsing regexp: {reason}: `{text}`")),
        }
    }

    /// `None` if the compiled pattern exceeds the limits on size or nesting.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| self.builder().size_limit(64 << 20).build().ok()).as_ref()
    }

    /// Compiles the pattern anew. `None` if that takes more than `bytes` of memory.
    pub fn compile_within(&self, bytes: usize) -> Option<Regex> {
        self.builder().size_limit(bytes).dfa_size_limit(bytes).build().ok()
    }

    pub fn syntax_tree(&self) -> Option<Hir> {
        regex_syntax::parse(&self.translated).ok()
    }

    fn builder(&self) -> RegexBuilder {
        let mut builder = RegexBuilder::new(&self.translated);
        builder.nest_limit(4000);
        builder
    }
}

/// Go's error text, and the part of the pattern that the error quotes.
type Failure<'a> = (&'static str, &'a str);

const BAD_RANGE: &str = "invalid character class range";
const BAD_COUNT: &str = "invalid repeat count";
const MAX_REPEATS: usize = 1000;
const MAX_HEIGHT: usize = 1000;
const MAX_SIZE: usize = (128 << 20) / 40;
pub const NO_CHARACTER: &str = r"[^\x00-\x{10FFFF}]";

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_takes_newline: bool,
    lazy: bool,
}

/// A translated part that a repetition can follow.
struct Piece {
    text: String,
    size: usize,
    footprint: usize,
    height: usize,
    /// The largest product of nested repeat counts.
    repeats: usize,
}

impl Piece {
    fn atom(text: impl Into<String>) -> Self {
        let text: String = text.into();
        // A class is compiled to the UTF-8 sequences of its members.
        let sequences = 200 * text.matches(r"\p{").count() + if text.contains(['.', '^']) { 10 } else { 1 };
        Self { footprint: 100 * sequences + 10 * text.len(), text, size: 1, height: 1, repeats: 1 }
    }

    fn joined(mut pieces: Vec<Self>, separator: &str) -> Self {
        if pieces.len() == 1 {
            return pieces.remove(0);
        }
        let texts: Vec<&str> = pieces.iter().map(|piece| &*piece.text).collect();
        Self {
            text: format!("(?:{})", texts.join(separator)),
            size: pieces.iter().fold(0, |sum, piece| sum.saturating_add(piece.size)),
            footprint: pieces.iter().fold(0, |sum, piece| sum.saturating_add(piece.footprint)),
            height: pieces.iter().map(|piece| piece.height).max().unwrap_or(0) + 1,
            repeats: pieces.iter().map(|piece| piece.repeats).max().unwrap_or(1),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Capture<'a> {
    #[default]
    None,
    Numbered,
    Named(&'a str),
}

#[derive(Default)]
struct Group<'a> {
    outer_flags: Flags,
    capture: Capture<'a>,
    alternatives: Vec<Piece>,
    sequence: Vec<Piece>,
}

impl Group<'_> {
    fn end_alternative(&mut self) {
        self.alternatives.push(Piece::joined(std::mem::take(&mut self.sequence), ""));
    }

    fn finish(mut self, keeps_captures: bool) -> Piece {
        self.end_alternative();
        let piece = Piece::joined(self.alternatives, "|");
        let text = match self.capture {
            Capture::Numbered if keeps_captures => format!("({})", piece.text),
            Capture::Named(name) if keeps_captures => format!("(?P<{name}>{})", piece.text),
            _ => piece.text,
        };
        Piece { text, height: piece.height + usize::from(self.capture != Capture::None), ..piece }
    }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    flags: Flags,
    keeps_captures: bool,
    /// The groups around the current one.
    open: Vec<Group<'a>>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let char = self.rest.chars().next()?;
        self.rest = &self.rest[char.len_utf8()..];
        Some(char)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What has been read since `self.rest` was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn parse(mut self) -> Result<Piece, Failure<'a>> {
        let mut group = Group::default();
        let mut last_repeat = None;
        while !self.rest.is_empty() {
            let start = self.rest;
            if let Some(counts) = self.repetition()? {
                let lazy = self.eat("?") != self.flags.lazy;
                if let Some(earlier) = last_repeat.replace(start) {
                    return Err(("invalid nested repetition operator", self.since(earlier)));
                }
                let piece =
                    group.sequence.pop().ok_or(("missing argument to repetition operator", self.since(start)))?;
                group.sequence.push(repeated(piece, counts, lazy).ok_or((BAD_COUNT, self.since(start)))?);
            } else {
                last_repeat = None;
                self.element(&mut group)?;
            }
            group.sequence.last().map_or(Ok(()), |piece| self.within_limits(piece))?;
        }
        let piece = group.finish(self.keeps_captures);
        self.within_limits(&piece)?;
        if self.open.is_empty() { Ok(piece) } else { Err(("missing closing )", self.whole)) }
    }

    fn within_limits(&self, piece: &Piece) -> Result<(), Failure<'a>> {
        match piece {
            _ if piece.size > MAX_SIZE => Err(("expression too large", self.whole)),
            _ if piece.height > MAX_HEIGHT => Err(("expression nests too deeply", self.whole)),
            _ => Ok(()),
        }
    }

    /// The least and most counts of a repetition operator, if one comes next. A malformed `{` is a literal.
    fn repetition(&mut self) -> Result<Option<(usize, Option<usize>)>, Failure<'a>> {
        for (operator, counts) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(operator) {
                return Ok(Some(counts));
            }
        }
        let start = self.rest;
        let Some((least, most, rest)) = counted(start) else { return Ok(None) };
        self.rest = rest;
        if least > MAX_REPEATS || most.is_some_and(|most| most > MAX_REPEATS || most < least) {
            return Err((BAD_COUNT, self.since(start)));
        }
        Ok(Some((least, most)))
    }

    fn element(&mut self, group: &mut Group<'a>) -> Result<(), Failure<'a>> {
        let start = self.rest;
        let Flags { multi_line, dot_takes_newline, .. } = self.flags;
        let piece = match self.next().unwrap_or_default() {
            '(' => {
                let outer_flags = self.flags;
                if let Some(capture) = self.group_head(start)? {
                    self.open.push(std::mem::replace(group, Group { outer_flags, capture, ..Group::default() }));
                }
                return Ok(());
            }
            ')' => {
                let inner = std::mem::replace(group, self.open.pop().ok_or(("unexpected )", self.whole))?);
                self.flags = inner.outer_flags;
                inner.finish(self.keeps_captures)
            }
            '|' => {
                group.end_alternative();
                return Ok(());
            }
            '^' => Piece::atom(if multi_line { "(?m:^)" } else { r"\A" }),
            '$' => Piece::atom(if multi_line { "(?m:$)" } else { r"\z" }),
            '.' => Piece::atom(if dot_takes_newline { "(?s:.)" } else { "." }),
            '[' => self.class(start).map(|class| self.cased(class))?,
            '\\' if self.eat("A") => Piece::atom(r"\A"),
            '\\' if self.eat("z") => Piece::atom(r"\z"),
            '\\' if self.eat("b") => Piece::atom(r"(?-u:\b)"),
            '\\' if self.eat("B") => Piece::atom(r"(?-u:\B)"),
            '\\' if self.eat("Q") => {
                let literal;
                (literal, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                group.sequence.extend(literal.chars().map(|char| self.literal(char.into())));
                return Ok(());
            }
            '\\' => {
                self.rest = start;
                match self.escaped_class()? {
                    Some(class) => self.cased(class),
                    None => self.character(start).map(|code| self.literal(code))?,
                }
            }
            char => self.literal(char.into()),
        };
        group.sequence.push(piece);
        Ok(())
    }

    fn cased(&self, text: String) -> Piece {
        Piece::atom(if self.flags.ignore_case { format!("(?i:{text})") } else { text })
    }

    fn literal(&self, code: u32) -> Piece {
        self.cased(match char::from_u32(code) {
            Some(char) if char.is_ascii_alphanumeric() => char.into(),
            Some(_) => format!(r"\x{{{code:x}}}"),
            None => NO_CHARACTER.into(),
        })
    }

    /// Reads what follows `(`. `None` for `(?flags)`, which opens no group.
    fn group_head(&mut self, start: &'a str) -> Result<Option<Capture<'a>>, Failure<'a>> {
        if !self.eat("?") {
            return Ok(Some(Capture::Numbered));
        }
        if !matches!(self.rest, "P<" | "<") && (self.eat("P<") || self.eat("<")) {
            let name;
            (name, self.rest) = self.rest.split_once('>').ok_or(("invalid named capture", start))?;
            let valid = !name.is_empty() && name.chars().all(|char| char == '_' || char.is_ascii_alphanumeric());
            return if valid {
                Ok(Some(Capture::Named(name)))
            } else {
                Err(("invalid named capture", self.since(start)))
            };
        }
        let mut on = true;
        loop {
            let after_minus = self.since(start).ends_with('-');
            match self.next() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_takes_newline = on,
                Some('U') => self.flags.lazy = on,
                Some('-') if on => on = false,
                Some(end @ (':' | ')')) if !after_minus => return Ok((end == ':').then_some(Capture::None)),
                _ => return Err(("invalid or unsupported Perl syntax", self.since(start))),
            }
        }
    }

    fn class(&mut self, start: &'a str) -> Result<String, Failure<'a>> {
        let mut text = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut first = true;
        while std::mem::take(&mut first) || !self.eat("]") {
            if let Some(class) = self.posix_class()?.map_or_else(|| self.escaped_class(), |class| Ok(Some(class)))? {
                text.push_str(&class);
                continue;
            }
            let range = self.rest;
            let low = self.character(start)?;
            let is_range = self.rest.len() >= 2 && !self.rest.starts_with("-]") && self.eat("-");
            let high = if is_range { self.character(start)? } else { low };
            if high < low {
                return Err((BAD_RANGE, self.since(range)));
            }
            // Surrogates are not characters, so no string contains one.
            let low = if char::from_u32(low).is_none() { 0xe000 } else { low };
            let high = if char::from_u32(high).is_none() { 0xd7ff } else { high };
            text.push_str(&if low <= high { format!(r"\x{{{low:x}}}-\x{{{high:x}}}") } else { NO_CHARACTER.into() });
        }
        Ok(text + "]")
    }

    /// `[:alpha:]`.
    fn posix_class(&mut self) -> Result<Option<String>, Failure<'a>> {
        const NAMES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        let start = self.rest;
        let Some((name, rest)) = start.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) else {
            return Ok(None);
        };
        self.rest = rest;
        let known = NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name));
        if known { Ok(Some(format!("[[:{name}:]]"))) } else { Err((BAD_RANGE, self.since(start))) }
    }

    /// `\d`, `\s` and `\w`, which match only ASCII in Go, or a Unicode class such as `\p{Greek}`.
    fn escaped_class(&mut self) -> Result<Option<String>, Failure<'a>> {
        let start = self.rest;
        let Some(letter) = start.strip_prefix('\\').and_then(|rest| rest.chars().next()) else { return Ok(None) };
        if !"dswpDSWP".contains(letter) {
            return Ok(None);
        }
        self.rest = &start[2..];
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r\x20".into(),
            'w' => "0-9A-Za-z_".into(),
            _ => {
                let mut name = self.rest;
                if self.eat("{") {
                    (name, self.rest) = self.rest.split_once('}').ok_or((BAD_RANGE, start))?;
                } else {
                    self.next();
                    name = self.since(name);
                }
                negated ^= name.starts_with('^');
                unicode::class(name.strip_prefix('^').unwrap_or(name)).ok_or((BAD_RANGE, self.since(start)))?
            }
        };
        Ok(Some(format!("[{}{members}]", if negated { "^" } else { "" })))
    }

    /// One code point, plain or escaped. `class` is what to quote if the pattern ends first.
    fn character(&mut self, class: &'a str) -> Result<u32, Failure<'a>> {
        let start = self.rest;
        match self.next().ok_or(("missing closing ]", class))? {
            '\\' if self.rest.is_empty() => Err(("trailing backslash at end of expression", "")),
            '\\' => self.escape().ok_or_else(|| ("invalid escape sequence", self.since(start))),
            char => Ok(char.into()),
        }
    }

    fn escape(&mut self) -> Option<u32> {
        let is_octal = |char: char| char.is_digit(8);
        let start = self.rest;
        Some(match self.next()? {
            // A single digit would be a back reference.
            digit if digit == '0' || is_octal(digit) && self.rest.starts_with(is_octal) => {
                let length = take_while(start, is_octal).0.len().min(3);
                self.rest = &start[length..];
                u32::from_str_radix(&start[..length], 8).ok()?
            }
            'x' if self.eat("{") => {
                let mut code = self.next()?.to_digit(16)?;
                while !self.eat("}") {
                    code = Some(code * 16 + self.next()?.to_digit(16)?).filter(|code| *code <= 0x10_ffff)?;
                }
                code
            }
            'x' => {
                let (high, low) = (self.next()?, self.next()?);
                high.to_digit(16)? * 16 + low.to_digit(16)?
            }
            'a' => 0x07,
            'f' => 0x0c,
            'n' => 0x0a,
            'r' => 0x0d,
            't' => 0x09,
            'v' => 0x0b,
            char if char.is_ascii() && !char.is_ascii_alphanumeric() => char.into(),
            _ => return None,
        })
    }
}

/// `{2}`, `{2,}` or `{2,5}`, and the text after it.
fn counted(text: &str) -> Option<(usize, Option<usize>, &str)> {
    fn count(text: &str) -> Option<(usize, &str)> {
        let (digits, rest) = take_digits(text);
        let valid = digits == "0" || !digits.is_empty() && !digits.starts_with('0');
        valid.then(|| (digits.parse().unwrap_or(usize::MAX), rest))
    }
    let (least, rest) = count(text.strip_prefix('{')?)?;
    let (most, rest) = match rest.strip_prefix(',') {
        None => (Some(least), rest),
        Some(rest) if rest.starts_with('}') => (None, rest),
        Some(rest) => count(rest).map(|(most, rest)| (Some(most), rest))?,
    };
    Some((least, most, rest.strip_prefix('}')?))
}

/// `None` if nested counts multiply to more than Go allows.
fn repeated(piece: Piece, (least, most): (usize, Option<usize>), lazy: bool) -> Option<Piece> {
    let copies = most.unwrap_or(least.max(1));
    let most = most.map(|most| most.to_string()).unwrap_or_default();
    Some(Piece {
        text: format!("(?:{}{{{least},{most}}}{})", piece.text, if lazy { "?" } else { "" }),
        size: piece.size.saturating_mul(copies).saturating_add(copies.saturating_sub(least)),
        footprint: piece.footprint.saturating_mul(copies.max(1)),
        height: piece.height + 1,
        repeats: Some((piece.repeats * copies).max(1)).filter(|repeats| *repeats <= MAX_REPEATS)?,
    })
}
