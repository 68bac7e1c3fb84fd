//! Go's layouts of time, which spell out the reference time `Mon Jan 2 15:04:05 MST 2006`.

use super::time::{Time, depends_on_local_zone};
use crate::lang::go::take_while;
use crate::lang::go::template::error::CallResult;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What stands for a part of the time. Each comes before those that it starts with.
const ELEMENTS: &str = "January Jan Monday Mon MST 01 02 03 04 05 06 002 15 1 2006 2 __2 _2 3 4 5 PM pm \
    -070000 -07:00:00 -0700 -07:00 -07 Z070000 Z07:00:00 Z0700 Z07:00 Z07";

#[derive(Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Literal(char),
    Element(&'a str),
    /// Such as `.000` or `,999`.
    Fraction(&'a str),
}

pub fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let is_next = |element: &&str| match (*element, layout.strip_prefix(element)) {
            (_, None) => false,
            ("Jan" | "Mon", Some(rest)) => !rest.starts_with(|char: char| char.is_ascii_lowercase()),
            ("_2", Some(rest)) => !rest.starts_with("006"),
            _ => true,
        };
        let element = || "JM012345_Pp-Z".contains(first).then(|| ELEMENTS.split(' ').find(is_next))?;
        let (piece, length) = match (fraction(layout), element()) {
            (Some(fraction), _) => (Piece::Fraction(fraction), fraction.len()),
            (_, Some(element)) => (Piece::Element(element), element.len()),
            _ => (Piece::Literal(first), first.len_utf8()),
        };
        layout = &layout[length..];
        Some(piece)
    })
}

fn fraction(layout: &str) -> Option<&str> {
    let digits = layout.strip_prefix(['.', ','])?;
    let digit = digits.chars().next().filter(|digit| "09".contains(*digit))?;
    let (digits, rest) = take_while(digits, |char| char == digit);
    (!rest.starts_with(|char: char| char.is_ascii_digit())).then(|| &layout[..=digits.len()])
}

pub fn format(time: &Time, layout: &str) -> CallResult<String> {
    let mut text = String::new();
    for piece in pieces(layout) {
        match piece {
            Piece::Literal(char) => text.push(char),
            Piece::Element(element) => text += &format_element(time, element)?,
            Piece::Fraction(written) => {
                let all = format!("{}{:09}", &written[..1], time.clock.subsec_nanosecond());
                let kept = &all[..written.len().min(all.len())];
                text +=
                    if written.ends_with('9') { kept.trim_end_matches('0').trim_end_matches(['.', ',']) } else { kept };
            }
        }
    }
    Ok(text)
}

fn format_element(time: &Time, element: &str) -> CallResult<String> {
    let clock = time.clock;
    let padded = |number: i16| match element.starts_with('_') {
        true => format!("{number:0$}", element.len()),
        false => format!("{}{:02$}", if number < 0 { "-" } else { "" }, number.abs(), element.len()),
    };
    let (month, weekday) =
        (MONTHS[clock.month() as usize - 1], WEEKDAYS[clock.weekday().to_sunday_zero_offset() as usize]);
    Ok(match element {
        "January" => month.into(),
        "Jan" => month[..3].into(),
        "Monday" => weekday.into(),
        "Mon" => weekday[..3].into(),
        "2006" => padded(clock.year()),
        "06" => padded(clock.year().max(0) % 100),
        "1" | "01" => padded(clock.month().into()),
        "2" | "02" | "_2" => padded(clock.day().into()),
        "002" | "__2" => padded(clock.day_of_year()),
        "15" => padded(clock.hour().into()),
        "3" | "03" => padded(((clock.hour() + 11) % 12 + 1).into()),
        "4" | "04" => padded(clock.minute().into()),
        "5" | "05" => padded(clock.second().into()),
        "PM" | "pm" if clock.hour() >= 12 => element.into(),
        "PM" => "AM".into(),
        "pm" => "am".into(),
        "MST" => time.zone.as_ref().map_or_else(depends_on_local_zone, |zone| Ok(zone.to_string()))?,
        _ => format_offset(time.known_offset()?, element),
    })
}

fn format_offset(offset: i32, element: &str) -> String {
    if offset == 0 && element.starts_with('Z') {
        return "Z".into();
    }
    let size = offset.abs();
    let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
    let joined = parts[..element.replace(':', "").len() / 2].join(if element.contains(':') { ":" } else { "" });
    format!("{}{joined}", if offset < 0 { '-' } else { '+' })
}
