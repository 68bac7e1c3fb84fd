//! Go's `time.Time` and `time.Duration` in a template.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::{Object, STRING, layout, time_parser};
use crate::base::value::Str;
use crate::lang::go::template::error::{CallResult, fail, undetermined, unsupported};
use crate::lang::go::template::function::Parameter::{Duration, Int, Struct, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::limits::STEP_COST;
use crate::lang::go::template::value::{GoValue, IntType};
use crate::lang::go::time::{SECOND, duration_in, find_zone};

pub const TYPE: &str = "time.Time";
/// Go's zero time.
const ZERO: DateTime = DateTime::constant(1, 1, 1, 0, 0, 0, 0);

/// The local time zone of the program that renders is not known, so a time may be known only in part.
#[derive(Clone, PartialEq)]
pub struct Time {
    /// What a clock in the time's zone shows.
    pub clock: DateTime,
    /// In seconds. `None` for the local zone.
    pub offset: Option<i32>,
    /// The zone's abbreviation. `None` if it depends on the local zone.
    pub zone: Option<Str>,
}

pub fn depends_on_local_zone<T>() -> CallResult<T> {
    undetermined(
        "a date in the template depends on the controller's time zone",
        "name the zone: give the date an offset, and print it with `dateInZone`",
    )
}

fn in_range<T, E>(result: Result<T, E>) -> CallResult<T> {
    result.or_else(|_| unsupported("a date after the year 9999"))
}

impl Time {
    pub fn utc(clock: DateTime) -> Self {
        Self { clock, offset: Some(0), zone: Some("UTC".into()) }
    }

    pub fn zero() -> Self {
        Self::utc(ZERO)
    }

    pub fn from_unix(seconds: i64) -> CallResult<Self> {
        Ok(Self::utc(Offset::UTC.to_datetime(in_range(Timestamp::from_second(seconds))?)))
    }

    /// `time.ParseInLocation` in the local zone. `None` if the text does not fit the layout.
    pub fn parse(layout: &str, text: &str) -> CallResult<Option<Self>> {
        time_parser::parse(layout, text).transpose()
    }

    pub fn format(&self, layout: &str) -> CallResult<String> {
        layout::format(self, layout)
    }

    pub fn known_offset(&self) -> CallResult<i32> {
        self.offset.map_or_else(depends_on_local_zone, Ok)
    }

    /// Since 1970.
    fn nanos(&self) -> CallResult<i128> {
        let shown = self.clock.duration_since(jiff::civil::date(1970, 1, 1).into());
        Ok(shown.as_nanos() - i128::from(self.known_offset()?) * i128::from(SECOND))
    }

    /// The time since 1970, in a unit of so many nanoseconds.
    pub fn unix(&self, unit: i64) -> CallResult<i64> {
        Ok(self.nanos()?.div_euclid(unit.into()) as i64)
    }

    /// A name that is no zone means UTC.
    pub fn in_zone(&self, name: &str) -> CallResult<Self> {
        if name == "Local" {
            return if self.offset.is_none() { Ok(self.clone()) } else { depends_on_local_zone() };
        }
        let (instant, zone) =
            (in_range(Timestamp::from_nanosecond(self.nanos()?))?, find_zone(name).unwrap_or(TimeZone::UTC));
        let info = zone.to_offset_info(instant);
        let (offset, name) = (info.offset(), info.abbreviation().into());
        Ok(Self { clock: offset.to_datetime(instant), offset: Some(offset.seconds()), zone: Some(name) })
    }

    /// In the local zone, the clock may be changed for the summer in between.
    pub fn plus(&self, nanos: i64) -> CallResult<Self> {
        self.known_offset()?;
        Ok(Self { clock: in_range(self.clock.checked_add(SignedDuration::from_nanos(nanos)))?, ..self.clone() })
    }
}

impl From<Time> for GoValue {
    fn from(time: Time) -> Self {
        Object::Time(time).into()
    }
}

pub fn time(args: Args<'_>, position: usize) -> CallResult<&Time> {
    match args.values[position].as_object() {
        Some(Object::Time(time)) => Ok(time),
        _ => fail(format!("{} needs a time", args.name)),
    }
}

/// A layout is slow to read, so it counts for more than other text.
pub fn counted_layout<'a>(args: Args, layout: &'a str) -> CallResult<&'a str> {
    args.meter.spend(layout.len() * STEP_COST).map(|()| layout)
}

fn clock(args: Args) -> CallResult<DateTime> {
    Ok(time(args, 0)?.clock)
}

/// The receiver minus the argument, in nanoseconds. Two local times are in the order of their clocks.
fn difference(args: Args) -> CallResult<i128> {
    match (time(args, 0)?, time(args, 1)?) {
        (one, other) if one.offset.or(other.offset).is_none() && args.name != "Sub" => {
            Ok(one.clock.duration_since(other.clock).as_nanos())
        }
        (one, other) => Ok(one.nanos()? - other.nanos()?),
    }
}

fn duration(nanos: i128) -> GoValue {
    GoValue::Int(nanos.clamp(i64::MIN.into(), i64::MAX.into()), IntType::Duration)
}

/// As in Go, 31 October plus a month is 1 December.
fn add_date(args: Args) -> CallResult {
    let (time, [years, months, days]) = (time(args, 0)?, [1, 2, 3].map(|position| i128::from(args.int(position))));
    let month = (i128::from(time.clock.year()) + years) * 12 + i128::from(time.clock.month()) - 1 + months;
    let first = jiff::civil::Date::new(in_range(month.div_euclid(12).try_into())?, month.rem_euclid(12) as i8 + 1, 1);
    let days = SignedDuration::from_secs(in_range(((days + i128::from(time.clock.day()) - 1) * 86_400).try_into())?);
    let clock = in_range(in_range(first)?.to_datetime(time.clock.time()).checked_add(days))?;
    Ok(Time { clock, ..time.clone() }.into())
}

/// `Truncate` and `Round`, to a multiple of the duration since the zero time.
fn round(args: Args) -> CallResult {
    let (time, unit) = (time(args, 0)?, args.int(1).max(1));
    let excess = (time.nanos()? - Time::zero().nanos()?).rem_euclid(unit.into()) as i64;
    let goes_up = args.name == "Round" && excess >= unit - excess;
    Ok(time.plus(if goes_up { unit - excess } else { -excess })?.into())
}

fn is_zero(args: Args) -> CallResult {
    let time = time(args, 0)?;
    Ok((time.clock.year() <= 1 && time.nanos()? == Time::zero().nanos()?).into())
}

pub const METHODS: &[Function] = &[
    STRING,
    fixed("Format", &[Text], |a| Ok(time(a, 0)?.format(counted_layout(a, a.text(1))?)?.into())),
    fixed("Year", &[], |a| Ok(GoValue::int(clock(a)?.year()))),
    fixed("Month", &[], |a| Ok(GoValue::Int(clock(a)?.month().into(), IntType::Month))),
    fixed("Day", &[], |a| Ok(GoValue::int(clock(a)?.day()))),
    fixed("Hour", &[], |a| Ok(GoValue::int(clock(a)?.hour()))),
    fixed("Minute", &[], |a| Ok(GoValue::int(clock(a)?.minute()))),
    fixed("Second", &[], |a| Ok(GoValue::int(clock(a)?.second()))),
    fixed("Nanosecond", &[], |a| Ok(GoValue::int(clock(a)?.subsec_nanosecond()))),
    fixed("YearDay", &[], |a| Ok(GoValue::int(clock(a)?.day_of_year()))),
    fixed("Weekday", &[], |a| Ok(GoValue::Int(clock(a)?.weekday().to_sunday_zero_offset().into(), IntType::Weekday))),
    fixed("Unix", &[], |a| time(a, 0)?.unix(SECOND).map(GoValue::int64)),
    fixed("UnixMilli", &[], |a| time(a, 0)?.unix(1_000_000).map(GoValue::int64)),
    fixed("UnixMicro", &[], |a| time(a, 0)?.unix(1_000).map(GoValue::int64)),
    fixed("UnixNano", &[], |a| time(a, 0)?.unix(1).map(GoValue::int64)),
    fixed("UTC Local", &[], |a| Ok(time(a, 0)?.in_zone(a.name)?.into())),
    fixed("IsZero", &[], is_zero),
    fixed("Before", &[Struct(TYPE)], |a| Ok((difference(a)? < 0).into())),
    fixed("After", &[Struct(TYPE)], |a| Ok((difference(a)? > 0).into())),
    fixed("Equal", &[Struct(TYPE)], |a| Ok((difference(a)? == 0).into())),
    fixed("Compare", &[Struct(TYPE)], |a| Ok(GoValue::int(difference(a)?.signum()))),
    fixed("Sub", &[Struct(TYPE)], |a| difference(a).map(duration)),
    fixed("Add", &[Duration], |a| Ok(time(a, 0)?.plus(a.int(1))?.into())),
    fixed("AddDate", &[Int, Int, Int], add_date),
    fixed("Truncate Round", &[Duration], round),
];

pub const DURATION_METHODS: &[Function] = &[
    STRING,
    fixed("Abs", &[], |a| Ok(duration(a.int(0).unsigned_abs().into()))),
    fixed("Hours", &[], |a| Ok(GoValue::Float(duration_in(a.int(0), 3600 * SECOND)))),
    fixed("Minutes", &[], |a| Ok(GoValue::Float(duration_in(a.int(0), 60 * SECOND)))),
    fixed("Seconds", &[], |a| Ok(GoValue::Float(duration_in(a.int(0), SECOND)))),
    fixed("Milliseconds", &[], |a| Ok(GoValue::int64(a.int(0) / 1_000_000))),
    fixed("Microseconds", &[], |a| Ok(GoValue::int64(a.int(0) / 1_000))),
    fixed("Nanoseconds", &[], |a| Ok(GoValue::int64(a.int(0)))),
];
