//! Values as text: as the server puts them in errors, and in CEL's own syntax for explanations.

use super::val::{List, Val};
use crate::base::value::Value;
use crate::lang::go::{number, quote, time};

/// Go's `%v`.
pub fn go_text(value: &Val) -> String {
    Writer { out: String::new(), room: 1 << 20, as_source: false }.finish(value)
}

/// The value as a user would write it, cut after about `room` bytes.
pub fn source_text(value: &Val, room: usize) -> String {
    Writer { out: String::new(), room, as_source: true }.finish(value)
}

struct Writer {
    out: String,
    room: usize,
    as_source: bool,
}

impl Writer {
    fn finish(mut self, value: &Val) -> String {
        self.write(value);
        if self.out.len() > self.room {
            self.out.truncate(self.out.floor_char_boundary(self.room));
            self.out.push('…');
        }
        self.out
    }

    fn write(&mut self, value: &Val) {
        match value {
            _ if self.out.len() > self.room => {}
            Val::List(List::Json(items)) if !self.as_source => self.enclose("[", items.iter(), "]", Self::write_native),
            Val::List(list) => self.enclose("[", list.iter(), "]", |writer, item| writer.write(&item)),
            Val::Map(map) => self.enclose("{", map.iter(), "}", |writer, (key, item)| {
                writer.write(&key);
                writer.out.push_str(": ");
                writer.write(&item);
            }),
            Val::Optional(Some(content)) => {
                let open = if self.as_source { "optional.of(" } else { "optional(" };
                self.enclose(open, [content].into_iter(), ")", |writer, content| writer.write(content));
            }
            _ if self.as_source => self.out.push_str(&source_scalar(value, self.room)),
            _ => self.out.push_str(&go_scalar(value)),
        }
    }

    /// The items of an object's list are plain Go values.
    fn write_native(&mut self, value: &Value) {
        let (open, mut parts): (_, Vec<(&str, &Value)>) = match value {
            Value::Null => return self.out.push_str("<nil>"),
            Value::List(items) => ("[", items.iter().map(|item| ("", item)).collect()),
            Value::Map(map) => ("map[", map.iter().map(|(key, item)| (key.as_str(), item)).collect()),
            scalar => return self.write(&scalar.into()),
        };
        parts.sort_by_key(|(key, _)| *key);
        self.out.push_str(open);
        for (index, (key, item)) in parts.into_iter().enumerate() {
            self.out.extend([if index > 0 { " " } else { "" }, key, if open == "[" { "" } else { ":" }]);
            self.write_native(item);
        }
        self.out.push(']');
    }

    fn enclose<T>(&mut self, open: &str, items: impl Iterator<Item = T>, close: &str, write: impl Fn(&mut Self, T)) {
        self.out.push_str(open);
        for (index, item) in items.enumerate() {
            if self.out.len() > self.room {
                return;
            }
            self.out.push_str(if index > 0 { ", " } else { "" });
            write(self, item);
        }
        self.out.push_str(close);
    }
}

fn go_scalar(value: &Val) -> String {
    match value {
        Val::Null => "0".into(),
        Val::Bool(flag) => flag.to_string(),
        Val::Int(number) => number.to_string(),
        Val::Uint(number) => number.to_string(),
        Val::Double(double) => number::shortest(*double),
        Val::String(text) => text.to_string(),
        Val::Bytes(bytes) => format!("[{}]", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" ")),
        Val::Duration(nanos) => time::duration_text(*nanos),
        Val::Timestamp(time) => time.go_text(),
        Val::Type(name) => (*name).into(),
        Val::Optional(_) => "optional.none()".into(),
        Val::Url(url) => url.to_string(),
        Val::Quantity(quantity) => quantity.get().to_string(),
        Val::Ip(address) => address.to_string(),
        Val::Cidr(prefix) => prefix.to_string(),
        Val::Semver(version) => version.to_string(),
        Val::Format(format) => format.name.into(),
        Val::Unconvertible(message) => message.to_string(),
        Val::List(_) | Val::Map(_) | Val::Constructed(_) | Val::Variables | Val::Empty => value.type_name().into(),
    }
}

fn source_scalar(value: &Val, room: usize) -> String {
    let call = |function: &str| format!("{function}({})", quote(&go_scalar(value)));
    match value {
        Val::Null => "null".into(),
        Val::Uint(number) => format!("{number}u"),
        Val::Double(number) => format!("{number:?}"),
        Val::String(text) => quote(&text[..text.ceil_char_boundary(room)]),
        Val::Bytes(bytes) => format!("b\"{}\"", bytes[..bytes.len().min(room)].escape_ascii()),
        Val::Duration(_) => call("duration"),
        Val::Timestamp(time) => format!("timestamp(\"{time}\")"),
        Val::Url(_) => call("url"),
        Val::Quantity(_) => call("quantity"),
        Val::Ip(_) => call("ip"),
        Val::Cidr(_) => call("cidr"),
        Val::Semver(_) => call("semver"),
        Val::Format(format) => format!("format.{}()", format.name),
        _ => go_scalar(value),
    }
}
