//! Reads the format of `printf`. A mistake in it is no error: Go prints a remark such as `%!d(MISSING)` in its place.

use super::{Flags, Printer};
use crate::lang::go::template::GoValue;
use crate::lang::go::template::error::CallResult;
use crate::lang::go::template::limits::{Meter, STEP_COST, check_size};
use crate::lang::go::{take_digits, take_while};

/// The largest width or precision that Go takes from an argument.
const MAX_WIDTH: usize = 1_000_000;

pub fn printf(format: &str, arguments: &[GoValue], meter: &Meter) -> CallResult<String> {
    let mut reader = Reader {
        rest: format,
        arguments,
        next: 0,
        has_indexes: false,
        has_bad_index: false,
        printer: Printer::default(),
    };
    while let Some((text, rest)) = reader.rest.split_once('%') {
        reader.printer.text += text;
        reader.rest = rest;
        // A `[` starts a search through the rest.
        meter.spend(STEP_COST + rest.len() / STEP_COST)?;
        reader.directive(meter)?;
        check_size(reader.printer.text.len())?;
    }
    let mut printer = Printer { text: reader.printer.text + reader.rest, ..Printer::default() };
    if !reader.has_indexes && reader.next < arguments.len() {
        for (index, extra) in arguments[reader.next..].iter().enumerate() {
            printer.text += if index == 0 { "%!(EXTRA " } else { ", " };
            if !matches!(extra, GoValue::Nil) {
                printer.text.extend([extra.type_name(), "="]);
            }
            printer.argument(extra, 'v')?;
        }
        printer.text.push(')');
    }
    Ok(printer.text)
}

struct Reader<'a> {
    rest: &'a str,
    arguments: &'a [GoValue],
    /// The position of the argument that is used next.
    next: usize,
    /// Whether the format has a `[n]`. Unused arguments are then not reported.
    has_indexes: bool,
    has_bad_index: bool,
    printer: Printer,
}

impl Reader<'_> {
    fn directive(&mut self, meter: &Meter) -> CallResult<()> {
        let (signs, rest) = take_while(self.rest, |char| "+-# 0".contains(char));
        let [plus, minus, sharp, space, zero] = ['+', '-', '#', ' ', '0'].map(|sign| signs.contains(sign));
        let mut flags = Flags { plus, minus, sharp, space, zero, ..Flags::default() };
        (self.rest, self.has_bad_index) = (rest, false);
        let follows_index = self.width(&mut flags);
        if !self.precision(&mut flags, follows_index) {
            self.index();
        }
        let Some(verb) = self.rest.chars().next() else {
            self.printer.text += "%!(NOVERB)";
            return Ok(());
        };
        self.rest = &self.rest[verb.len_utf8()..];
        match self.arguments.get(self.next) {
            _ if verb == '%' => self.printer.text.push('%'),
            _ if self.has_bad_index => self.printer.text += &format!("%!{verb}(BADINDEX)"),
            None => self.printer.text += &format!("%!{verb}(MISSING)"),
            Some(argument) => {
                if matches!(verb, 'v' | 'w') {
                    flags = Flags { as_source: sharp, names_fields: plus, sharp: false, plus: false, ..flags };
                }
                // With `[n]`, one argument can be read any number of times.
                meter.read_whole(argument, false)?;
                check_size(flags.width)?;
                self.printer.flags = flags;
                self.printer.argument(argument, verb)?;
                self.next += 1;
            }
        }
        Ok(())
    }

    /// Returns whether the last thing read was an index.
    fn width(&mut self, flags: &mut Flags) -> bool {
        let follows_index = self.index();
        if let Some(rest) = self.rest.strip_prefix('*') {
            self.rest = rest;
            match self.number_from_argument() {
                Some(width) => (flags.width, flags.minus) = (width.unsigned_abs(), flags.minus || width < 0),
                None => self.printer.text += "%!(BADWIDTH)",
            }
            return false;
        }
        let width = self.number();
        self.has_bad_index |= follows_index && width.is_some();
        flags.width = width.unwrap_or(0);
        follows_index
    }

    fn precision(&mut self, flags: &mut Flags, follows_index: bool) -> bool {
        let Some(rest) = self.rest.strip_prefix('.').filter(|rest| !rest.is_empty()) else { return follows_index };
        self.rest = rest;
        self.has_bad_index |= follows_index;
        let follows_index = self.index();
        let Some(rest) = self.rest.strip_prefix('*') else {
            flags.precision = Some(self.number().unwrap_or(0));
            return follows_index;
        };
        self.rest = rest;
        flags.precision = self.number_from_argument().and_then(|number| number.try_into().ok());
        self.printer.text += if flags.precision.is_none() { "%!(BADPREC)" } else { "" };
        false
    }

    /// Go gives up the rest of the format at a number that is far too large.
    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = take_digits(self.rest);
        let number = parse_number(digits);
        self.rest = if number.is_none() && !digits.is_empty() { "" } else { rest };
        number
    }

    fn number_from_argument(&mut self) -> Option<isize> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        let GoValue::Int(number, _) = argument else { return None };
        isize::try_from(*number).ok().filter(|number| number.unsigned_abs() <= MAX_WIDTH)
    }

    /// Reads a `[n]`, and returns whether there was a well-formed one.
    fn index(&mut self) -> bool {
        let Some(rest) = self.rest.strip_prefix('[') else { return false };
        let (digits, rest) = rest.split_once(']').filter(|_| rest.len() > 1).unwrap_or(("", rest));
        let number = parse_number(digits).filter(|_| take_digits(digits).1.is_empty());
        (self.rest, self.has_indexes) = (rest, true);
        match number.filter(|number| (1..=self.arguments.len()).contains(number)) {
            Some(number) => self.next = number - 1,
            None => self.has_bad_index = true,
        }
        number.is_some()
    }
}

fn parse_number(digits: &str) -> Option<usize> {
    digits.parse().ok().filter(|number: &usize| number / 10 <= MAX_WIDTH)
}
