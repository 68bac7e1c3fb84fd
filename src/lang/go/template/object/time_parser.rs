//! Reads a time by one of Go's layouts.

use jiff::civil::{Date, DateTime};

use super::layout::{MONTHS, Piece, WEEKDAYS, pieces};
use super::time::{Time, depends_on_local_zone};
use crate::lang::go::template::error::CallResult;
use crate::lang::go::{take_digits, take_while};

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i16>,
    day: Option<i16>,
    day_of_year: Option<i16>,
    hour: i16,
    minute: i16,
    second: i16,
    nanos: i32,
    is_afternoon: Option<bool>,
    offset: Option<i32>,
    is_utc: bool,
    names_zone: bool,
}

/// `None` if the text does not fit the layout.
pub fn parse(layout: &str, text: &str) -> Option<CallResult<Time>> {
    let pieces: Vec<Piece> = pieces(layout).collect();
    let mut reader = Reader { rest: text, ..Reader::default() };
    for (index, piece) in pieces.iter().enumerate() {
        match *piece {
            Piece::Literal(' ') if index > 0 && pieces[index - 1] == *piece => {}
            Piece::Literal(' ') if reader.rest.is_empty() => {}
            Piece::Literal(' ') => reader.rest = reader.rest.strip_prefix(' ')?.trim_start_matches(' '),
            Piece::Literal(char) => reader.rest = reader.rest.strip_prefix(char)?,
            Piece::Fraction(written) if written.ends_with('9') => drop(reader.fraction(None)),
            Piece::Fraction(written) => reader.fraction(Some(written.len() - 1))?,
            Piece::Element(element) => reader.element(element)?,
        }
        // Seconds may have a fraction that the layout does not mention.
        let next = || pieces[index + 1..].iter().find(|piece| !matches!(piece, Piece::Literal(_)));
        if matches!(piece, Piece::Element("5" | "05")) && !matches!(next(), Some(Piece::Fraction(_))) {
            reader.fraction(None);
        }
    }
    let clock = reader.clock().filter(|_| reader.rest.is_empty())?;
    Some(match reader {
        Reader { is_utc: true, .. } => Ok(Time::utc(clock)),
        // Go looks an abbreviation up in the local zone.
        Reader { names_zone: true, offset: None, .. } => depends_on_local_zone(),
        Reader { offset, .. } => Ok(Time { clock, offset, zone: None }),
    })
}

impl Reader<'_> {
    fn element(&mut self, element: &str) -> Option<()> {
        if element.starts_with('_') {
            (1..element.len()).for_each(|_| self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest));
        }
        let least = if element.starts_with('0') { element.len() } else { 1 };
        match element {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, element.len() == 3)? + 1),
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, element.len() == 3)?),
            "2006" => self.year = self.number(4, 4, 9999)?,
            "06" => self.year = self.number(2, 2, 99).map(|year| year + if year >= 69 { 1900 } else { 2000 })?,
            "1" | "01" => self.month = Some(self.number(least, 2, 12).filter(|month| *month > 0)?),
            "2" | "02" | "_2" => self.day = Some(self.number(least, 2, 99)?),
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3, 366)?),
            "15" => self.hour = self.number(1, 2, 23)?,
            "3" | "03" => self.hour = self.number(least, 2, 12)?,
            "4" | "04" => self.minute = self.number(least, 2, 59)?,
            "5" | "05" => self.second = self.number(least, 2, 59)?,
            "PM" | "pm" => {
                let (word, rest) = self.rest.split_at_checked(2)?;
                let morning = if element == "PM" { "AM" } else { "am" };
                (self.is_afternoon, self.rest) =
                    (Some([morning, element].iter().position(|known| *known == word)? == 1), rest);
            }
            "MST" => self.zone_name()?,
            _ if element.starts_with('Z') && self.rest.starts_with('Z') => {
                (self.is_utc, self.rest) = (true, &self.rest[1..])
            }
            _ => self.offset = Some(self.offset(element)?),
        }
        Some(())
    }

    fn number(&mut self, least_digits: usize, most_digits: usize, largest: i16) -> Option<i16> {
        let length = self.rest.bytes().take(most_digits).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok().filter(|number| length >= least_digits && *number <= largest)
    }

    fn name(&mut self, names: &[&str], is_short: bool) -> Option<i16> {
        names.iter().zip(0..).find_map(|(name, index)| {
            let name = if is_short { &name[..3] } else { name };
            self.rest = self.rest.split_at_checked(name.len()).filter(|(word, _)| word.eq_ignore_ascii_case(name))?.1;
            Some(index)
        })
    }

    fn fraction(&mut self, length: Option<usize>) -> Option<()> {
        let after_point = self.rest.strip_prefix(['.', ','])?;
        let digits = take_digits(after_point).0;
        let digits = digits.get(..length.unwrap_or(digits.len())).filter(|digits| !digits.is_empty())?;
        (self.nanos, self.rest) = (format!("{digits:0<9.9}").parse().ok()?, &after_point[digits.len()..]);
        Some(())
    }

    fn offset(&mut self, element: &str) -> Option<i32> {
        let sign = if self.rest.starts_with('-') { -1 } else { 1 };
        self.rest = self.rest.strip_prefix(['+', '-'])?;
        let mut seconds = 0;
        for (unit, largest) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(element.replace(':', "").len() / 2) {
            if unit < 3600 && element.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            seconds += unit * i32::from(self.number(2, 2, largest)?);
        }
        Some(sign * seconds)
    }

    fn zone_name(&mut self) -> Option<()> {
        if let Some(rest) = self.rest.strip_prefix("UTC") {
            (self.is_utc, self.rest) = (true, rest);
            return Some(());
        }
        let hours = |text: &str| {
            let digits = take_digits(text.strip_prefix(['+', '-'])?).0;
            digits.parse::<u8>().ok().filter(|hours| *hours <= 23).map(|_| digits.len() + 1)
        };
        let length = match take_while(self.rest, |char| char.is_ascii_uppercase()).0 {
            _ if self.rest.len() < 3 => return None,
            _ if ["ChST", "MeST"].iter().any(|name| self.rest.starts_with(name)) => 4,
            name if name.starts_with("GMT") => 3 + hours(&self.rest[3..]).unwrap_or(0),
            "" => hours(self.rest)?,
            name if name.len() == 3 || name == "WITA" || (matches!(name.len(), 4 | 5) && name.ends_with('T')) => {
                name.len()
            }
            _ => return None,
        };
        (self.names_zone, self.rest) = (true, &self.rest[length..]);
        Some(())
    }

    fn clock(&self) -> Option<DateTime> {
        let date = match self.day_of_year {
            None => Date::new(self.year, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8).ok()?,
            Some(day) => Date::new(self.year, 1, 1).ok()?.with().day_of_year(day).build().ok()?,
        };
        let agrees = |given: Option<i16>, found: i8| given.is_none_or(|given| given == i16::from(found));
        let hour = match (self.is_afternoon, self.hour) {
            (Some(true), ..12) => self.hour + 12,
            (Some(false), 12) => 0,
            _ => self.hour,
        };
        let time = jiff::civil::Time::new(hour as i8, self.minute as i8, self.second as i8, self.nanos).ok()?;
        (agrees(self.month, date.month()) && agrees(self.day, date.day())).then(|| date.to_datetime(time))
    }
}
