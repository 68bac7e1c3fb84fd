//! A simple tokenizer, for the positions that the parser's tree lacks: those of closing brackets and of names.

use crate::lang::cel::Span;
use crate::lang::go::take_while;

pub struct Tokens<'a> {
    source: &'a str,
    spans: Vec<Span>,
    /// For an opening bracket, the index of its closing one.
    closers: Vec<Option<usize>>,
    /// The most brackets that are open at once.
    pub depth: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut tokens = Self { source, spans: Vec::new(), closers: Vec::new(), depth: 0 };
        let (mut start, mut open) = (0, Vec::new());
        while let Some(rest) = source.get(start..).filter(|rest| !rest.is_empty()) {
            let length = token_length(rest);
            if !rest.starts_with("//") && !rest.starts_with(char::is_whitespace) {
                let index = tokens.spans.len();
                if rest.starts_with(['(', '[', '{']) {
                    open.push(index);
                    tokens.depth = tokens.depth.max(open.len());
                } else if rest.starts_with([')', ']', '}'])
                    && let Some(opener) = open.pop()
                {
                    tokens.closers[opener] = Some(index);
                }
                tokens.spans.push(start..start + length);
                tokens.closers.push(None);
            }
            start += length;
        }
        tokens
    }

    /// The index of the first token that ends after `offset`.
    fn index(&self, offset: usize) -> usize {
        self.spans.partition_point(|span| span.end <= offset)
    }

    /// The token that lies `distance` tokens from the one at `offset`.
    pub fn near(&self, offset: usize, distance: isize) -> Span {
        let index = self.index(offset).checked_add_signed(distance);
        index.and_then(|index| self.spans.get(index)).cloned().unwrap_or(offset..offset)
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.source.get(span).unwrap_or_default()
    }

    /// The end of the bracket that closes the one at `offset`.
    pub fn closed(&self, offset: usize) -> usize {
        let closer = self.closers.get(self.index(offset)).copied().flatten();
        closer.map_or(self.source.len(), |closer| self.spans[closer].end)
    }

    /// `span` with the parentheses right around it, and how many pairs those are.
    pub fn enclosed(&self, span: &Span) -> (Span, usize) {
        let (mut span, mut pairs) = (span.clone(), 0);
        loop {
            let (before, after) = (self.near(span.start, -1), self.near(span.end, 0));
            if self.text(before.clone()) != "(" || self.closed(before.start) != after.end {
                return (span, pairs);
            }
            (span, pairs) = (before.start..after.end, pairs + 1);
        }
    }
}

fn token_length(text: &str) -> usize {
    let (word, rest) = take_while(text, |char| char.is_ascii_alphanumeric() || char == '_');
    let prefix = word.to_ascii_lowercase();
    if rest.starts_with(['"', '\'']) && matches!(&*prefix, "" | "r" | "b" | "br") {
        word.len() + string_length(rest, prefix.ends_with('r'))
    } else if text.starts_with("//") {
        text.find('\n').unwrap_or(text.len())
    } else {
        text.ceil_char_boundary(word.len().max(1))
    }
}

fn string_length(text: &str, is_raw: bool) -> usize {
    let bytes = text.as_bytes();
    let is_triple = text.starts_with("'''") || text.starts_with("\"\"\"");
    let quotes = &bytes[..if is_triple { 3 } else { 1 }];
    let mut at = quotes.len();
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty() && (is_triple || rest[0] != b'\n')) {
        if rest.starts_with(quotes) {
            return at + quotes.len();
        }
        at += if rest[0] == b'\\' && !is_raw { 2 } else { 1 };
    }
    at.min(text.len())
}
