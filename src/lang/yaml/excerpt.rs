//! The few lines of a file that a finding shows.

use std::ops::Range;

use super::mask::Masks;
use super::source::Source;
use crate::base::diagnostic::Excerpt;
use crate::base::secret::PLACEHOLDER;

const MAX_LINES: usize = 6;

/// A longer line is clipped around the highlight.
const MAX_WIDTH: usize = 200;

const ELLIPSIS: &str = "…";

/// Shows nothing outside `document`, because the masks cover only that range.
pub fn excerpt(source: &Source, document: &Range<usize>, masks: &Masks, span: &Range<usize>) -> Option<Excerpt> {
    let file = source.text();
    let (first_line, _) = source.position(span.start);
    let (last_line, _) = source.position(span.end);
    let mut writer = Writer { file, span, text: String::new(), start: None, end: 0 };
    for number in first_line..=last_line.min(first_line + MAX_LINES - 1) {
        let whole = source.line(number);
        let line = whole.start.max(document.start)..whole.end.min(document.end).max(whole.start.max(document.start));
        let focus = if line.len() > MAX_WIDTH { span.start.saturating_sub(MAX_WIDTH / 3) } else { 0 };
        let start = file.floor_char_boundary(focus.clamp(line.start, line.end));
        let shown = start..file.floor_char_boundary(line.end.min(start + MAX_WIDTH));
        writer.text += if number > first_line { "\n" } else { "" };
        writer.text += if shown.start > whole.start { ELLIPSIS } else { "" };
        let mut offset = shown.start;
        for mask in masks.within(&shown)? {
            let mask = mask.start.max(shown.start)..mask.end.min(shown.end);
            let indented = mask.end - file[mask.clone()].trim_start().len();
            writer.copy(offset..indented);
            writer.hide(indented..mask.end);
            offset = mask.end;
        }
        writer.copy(offset..shown.end);
        writer.text += if shown.end < whole.end { ELLIPSIS } else { "" };
    }
    let start = writer.start.unwrap_or(writer.text.len());
    Some(Excerpt { first_line, highlight: start..writer.end.max(start), text: writer.text })
}

/// Builds the excerpt's text, and tracks where the highlight falls in it.
struct Writer<'a> {
    file: &'a str,
    span: &'a Range<usize>,
    text: String,
    start: Option<usize>,
    end: usize,
}

impl Writer<'_> {
    fn copy(&mut self, range: Range<usize>) {
        let place = |offset: usize| self.text.len() + offset.clamp(range.start, range.end) - range.start;
        self.follow(&range, place(self.span.start)..place(self.span.end));
        self.text += &self.file[range];
    }

    fn hide(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.follow(&range, self.text.len()..self.text.len() + PLACEHOLDER.len());
            self.text += PLACEHOLDER;
        }
    }

    fn follow(&mut self, range: &Range<usize>, highlight: Range<usize>) {
        if self.span.start < range.end {
            self.start.get_or_insert(highlight.start);
        }
        if range.start < self.span.end {
            self.end = highlight.end;
        }
    }
}
