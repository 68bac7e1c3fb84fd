//! Go's `fmt`: prints a value under a verb. The value must have passed `Meter::read_whole`.

mod number;
mod printf;

pub use printf::printf;

use super::error::{CallResult, undetermined, unsupported};
use super::limits::check_size;
use super::value::GoValue;
use super::{bytes, object};
use crate::base::encoding::hex;
use crate::base::value::Str;
use crate::lang::go::quote;

/// What stands between `%` and the verb.
#[derive(Clone, Copy, Default)]
struct Flags {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%#v`
    as_source: bool,
    /// `%+v`
    names_fields: bool,
    width: usize,
    precision: Option<usize>,
}

/// `%v`
pub fn text(value: &GoValue) -> CallResult<Str> {
    if let GoValue::String(text) = value {
        return Ok(text.clone());
    }
    let mut printer = Printer::default();
    printer.argument(value, 'v').map(|()| printer.text.into())
}

pub fn texts<'a>(values: impl IntoIterator<Item = &'a GoValue>) -> CallResult<Vec<Str>> {
    values.into_iter().map(text).collect()
}

/// `fmt.Sprint`, which puts a space between two values unless one is a string.
pub fn print(values: &[GoValue]) -> CallResult<String> {
    let mut printer = Printer::default();
    for (index, value) in values.iter().enumerate() {
        let is_apart = index > 0 && value.as_str().or(values[index - 1].as_str()).is_none();
        printer.text.extend(is_apart.then_some(' '));
        printer.argument(value, 'v')?;
    }
    Ok(printer.text)
}

/// `%q`
pub fn quoted(text: &str) -> String {
    quote_with(text, |_| false)
}

fn quote_with(text: &str, must_escape: fn(char) -> bool) -> String {
    let mut quoted = String::from('"');
    let is_special = |char| bytes::stray_byte(char).is_some() || must_escape(char);
    for part in text.split_inclusive(is_special) {
        let special = part.chars().next_back().filter(|char| is_special(*char));
        let plain = quote(&part[..part.len() - special.map_or(0, char::len_utf8)]);
        quoted += &plain[1..plain.len() - 1];
        quoted.extend(special.map(|char| match (bytes::stray_byte(char), u32::from(char)) {
            (Some(byte), _) => format!("\\x{byte:02x}"),
            (_, code @ ..0x10000) => format!("\\u{code:04x}"),
            (_, code) => format!("\\U{code:08x}"),
        }));
    }
    quoted + "\""
}

#[derive(Default)]
struct Printer {
    text: String,
    flags: Flags,
    /// While a bad verb is reported, Go calls no `String` method.
    is_reporting: bool,
}

impl Printer {
    fn argument(&mut self, value: &GoValue, verb: char) -> CallResult<()> {
        match (value, verb) {
            (GoValue::Nil | GoValue::Missing, 'v' | 'T') => self.pad("<nil>"),
            (GoValue::Nil | GoValue::Missing, _) => self.text += &format!("%!{verb}(<nil>)"),
            (_, 'T') => self.string(value.type_name(), 's'),
            (_, 'p') if ["map", "slice", "ptr"].contains(&value.kind()) => {
                return undetermined("`%p` prints an address in memory", "use `%v`");
            }
            (_, 'p' | 'w') => self.bad_verb(value, verb)?,
            _ => self.value(value, verb)?,
        }
        check_size(self.text.len())
    }

    fn value(&mut self, value: &GoValue, verb: char) -> CallResult<()> {
        let takes_text = "vsqxX".contains(verb);
        if takes_text
            && !self.flags.as_source
            && !self.is_reporting
            && let Some(text) = object::string_method(value)?
        {
            self.string(&text, verb);
            return check_size(self.text.len());
        }
        match value {
            GoValue::Nil | GoValue::Missing if self.flags.as_source => self.text += "interface {}(nil)",
            GoValue::Nil | GoValue::Missing => self.text += "<nil>",
            GoValue::Bool(flag) if "tv".contains(verb) => self.pad(&flag.to_string()),
            GoValue::Int(number, kind) if "vdboOxXcqU".contains(verb) => {
                self.integer(*number, kind.is_unsigned(), verb)
            }
            GoValue::Float(number) if "vbeEfFgGxX".contains(verb) => self.float(*number, verb),
            GoValue::String(text) if takes_text => self.string(text, verb),
            GoValue::Slice(slice) => {
                self.parts(value, slice.is_nil, slice.items().iter().map(|item| (None, item)), verb)?
            }
            GoValue::Map(map) => {
                self.parts(value, map.is_nil, map.entries().iter().map(|(key, item)| (Some(key), item)), verb)?;
            }
            GoValue::Object(object) => match object.exported_fields() {
                Some(fields) if verb == 'v' && !self.flags.as_source && !self.flags.names_fields => {
                    self.text += &format!("{{{}}}", fields.join(" "));
                }
                _ => return unsupported(&format!("the fields of a {} under `%{verb}`", value.type_name())),
            },
            _ => self.bad_verb(value, verb)?,
        }
        check_size(self.text.len())
    }

    fn parts<'a>(
        &mut self,
        whole: &GoValue,
        is_nil: bool,
        parts: impl Iterator<Item = (Option<&'a Str>, &'a GoValue)>,
        verb: char,
    ) -> CallResult<()> {
        let [open, between, close] = match whole {
            _ if self.flags.as_source && is_nil => ["(nil", "", ")"],
            _ if self.flags.as_source => ["{", ", ", "}"],
            GoValue::Map(_) => ["map[", " ", "]"],
            _ => ["[", " ", "]"],
        };
        self.text.extend([if self.flags.as_source { whole.type_name() } else { "" }, open]);
        for (index, (key, item)) in parts.enumerate() {
            self.text += if index > 0 { between } else { "" };
            if let Some(key) = key {
                self.value(&GoValue::String(key.clone()), verb)?;
                self.text.push(':');
            }
            self.value(item, verb)?;
        }
        self.text += close;
        Ok(())
    }

    fn bad_verb(&mut self, value: &GoValue, verb: char) -> CallResult<()> {
        self.text += &format!("%!{verb}({}=", value.type_name());
        self.is_reporting = true;
        self.value(value, 'v')?;
        self.is_reporting = false;
        self.text.push(')');
        Ok(())
    }

    fn string(&mut self, text: &str, verb: char) {
        let Flags { sharp, plus, as_source, precision, .. } = self.flags;
        let end = precision.and_then(|most| text.char_indices().nth(most)).map_or(text.len(), |(end, _)| end);
        let fits_backticks = |char: char| {
            char == '\t'
                || !(char.is_ascii_control() || "`\u{feff}".contains(char) || bytes::stray_byte(char).is_some())
        };
        match (verb, &text[..end]) {
            ('x' | 'X', _) => self.hexadecimal(&bytes::of(text), verb),
            ('q', text) if sharp && text.chars().all(fits_backticks) => self.pad(&format!("`{text}`")),
            ('q', text) if plus => self.pad(&quote_with(text, |char| !char.is_ascii())),
            (_, text) if verb == 'q' || as_source => self.pad(&quoted(text)),
            (_, text) => self.pad(text),
        }
    }

    fn hexadecimal(&mut self, bytes: &[u8], verb: char) {
        let bytes = &bytes[..bytes.len().min(self.flags.precision.unwrap_or(usize::MAX))];
        let groups = bytes.chunks(if self.flags.space { 1 } else { usize::MAX });
        let prefix = if self.flags.sharp { "0x" } else { "" };
        let text = groups.map(|group| prefix.to_owned() + &hex(group)).collect::<Vec<_>>().join(" ");
        self.pad(&if verb == 'X' { text.to_ascii_uppercase() } else { text });
    }

    fn pad(&mut self, text: &str) {
        self.pad_with(text, if self.flags.zero { '0' } else { ' ' });
    }

    fn pad_with(&mut self, text: &str, filler: char) {
        let missing = if self.flags.width == 0 { 0 } else { self.flags.width.saturating_sub(text.chars().count()) };
        let (before, after) = if self.flags.minus { (0, missing) } else { (missing, 0) };
        self.text.extend(std::iter::repeat_n(filler, before));
        self.text += text;
        self.text.extend(std::iter::repeat_n(' ', after));
    }
}
