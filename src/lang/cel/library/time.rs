//! The parts of timestamps and durations.

use super::{Args, Body, Overload, accessor, method};
use crate::lang::cel::fault::Evaluated;
use crate::lang::cel::types::shapes::*;
use crate::lang::go::time::{Civil, SECOND, Timestamp, duration_in};

accessor!(timestamp, Timestamp, Timestamp);
accessor!(duration, Duration, i64);

const YEAR: Body = |args| part(args, |civil| civil.year);
const MONTH: Body = |args| part(args, |civil| i64::from(civil.clock.month()) - 1);
const DAY_OF_YEAR: Body = |args| part(args, |civil| i64::from(civil.clock.day_of_year()) - 1);
const DAY_OF_MONTH: Body = |args| part(args, |civil| i64::from(civil.clock.day()) - 1);
const DATE: Body = |args| part(args, |civil| civil.clock.day().into());
const DAY_OF_WEEK: Body = |args| part(args, |civil| civil.clock.weekday().to_sunday_zero_offset().into());
const HOURS: Body = |args| part(args, |civil| civil.clock.hour().into());
const MINUTES: Body = |args| part(args, |civil| civil.clock.minute().into());
const SECONDS: Body = |args| part(args, |civil| civil.clock.second().into());
const MILLISECONDS: Body = |args| part(args, |_| 0).and(Ok(i64::from(args.timestamp(0)?.nanos / 1_000_000).into()));

pub const OVERLOADS: &[Overload] = &[
    method("getFullYear", &[TIMESTAMP], INT, YEAR),
    method("getFullYear", &[TIMESTAMP, STRING], INT, YEAR),
    method("getMonth", &[TIMESTAMP], INT, MONTH),
    method("getMonth", &[TIMESTAMP, STRING], INT, MONTH),
    method("getDayOfYear", &[TIMESTAMP], INT, DAY_OF_YEAR),
    method("getDayOfYear", &[TIMESTAMP, STRING], INT, DAY_OF_YEAR),
    method("getDayOfMonth", &[TIMESTAMP], INT, DAY_OF_MONTH),
    method("getDayOfMonth", &[TIMESTAMP, STRING], INT, DAY_OF_MONTH),
    method("getDate", &[TIMESTAMP], INT, DATE),
    method("getDate", &[TIMESTAMP, STRING], INT, DATE),
    method("getDayOfWeek", &[TIMESTAMP], INT, DAY_OF_WEEK),
    method("getDayOfWeek", &[TIMESTAMP, STRING], INT, DAY_OF_WEEK),
    method("getHours", &[TIMESTAMP], INT, HOURS),
    method("getHours", &[TIMESTAMP, STRING], INT, HOURS),
    method("getHours", &[DURATION], INT, |args| total(args, 3600 * SECOND)),
    method("getMinutes", &[TIMESTAMP], INT, MINUTES),
    method("getMinutes", &[TIMESTAMP, STRING], INT, MINUTES),
    method("getMinutes", &[DURATION], INT, |args| total(args, 60 * SECOND)),
    method("getSeconds", &[TIMESTAMP], INT, SECONDS),
    method("getSeconds", &[TIMESTAMP, STRING], INT, SECONDS),
    method("getSeconds", &[DURATION], INT, |args| total(args, SECOND)),
    method("getMilliseconds", &[TIMESTAMP], INT, MILLISECONDS),
    method("getMilliseconds", &[TIMESTAMP, STRING], INT, MILLISECONDS),
    method("getMilliseconds", &[DURATION], INT, |args| Ok((args.duration(0)? / 1_000_000).into())),
];

/// In the zone of the second argument, or else in UTC.
fn part<'a>(args: &Args<'_, 'a>, pick: fn(Civil) -> i64) -> Evaluated<'a> {
    let time = args.timestamp(0)?;
    let offset = time.offset_in(args.get(1).as_str().unwrap_or_default());
    // Choosing the error text needs a pass over all time zones.
    args.work.spend(if offset.is_err() { 20_000 } else { 0 })?;
    Ok(pick(time.civil(offset?)).into())
}

fn total<'a>(args: &Args<'_, 'a>, unit: i64) -> Evaluated<'a> {
    Ok((duration_in(*args.duration(0)?, unit) as i64).into())
}
