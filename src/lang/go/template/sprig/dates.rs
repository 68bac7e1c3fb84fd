//! Sprig's functions for dates and durations.

use super::math::saturating_parse;
use crate::lang::go::template::error::{CallResult, fail, undetermined};
use crate::lang::go::template::function::Parameter::{Any, Struct, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::object::Object;
use crate::lang::go::template::object::time::{TYPE, Time, counted_layout, time};
use crate::lang::go::template::value::{GoValue, IntType};
use crate::lang::go::time::{SECOND, duration_text, parse_duration};

const HTML_DATE: &str = "2006-01-02";

pub const FUNCTIONS: &[Function] = &[
    fixed("now", &[], depends_on_now),
    fixed("ago", &[Any], depends_on_now),
    fixed("date", &[Text, Any], |a| format_date(a, a.text(0), 1, "Local")),
    fixed("dateInZone date_in_zone", &[Text, Any, Text], |a| format_date(a, a.text(0), 1, a.text(2))),
    fixed("htmlDate", &[Any], |a| format_date(a, HTML_DATE, 0, "Local")),
    fixed("htmlDateInZone", &[Any, Text], |a| format_date(a, HTML_DATE, 0, a.text(1))),
    fixed("toDate mustToDate", &[Text, Text], |a| match Time::parse(counted_layout(a, a.text(0))?, a.text(1))? {
        None if a.is_must() => fail(format!("mustToDate got a text that does not fit the layout {:?}", a.text(0))),
        parsed => Ok(parsed.unwrap_or_else(Time::zero).into()),
    }),
    fixed("dateModify date_modify mustDateModify must_date_modify", &[Text, Struct(TYPE)], |a| {
        match parse_duration(a.text(0)) {
            Some(nanos) => Ok(time(a, 1)?.plus(nanos)?.into()),
            None if a.is_must() => fail(format!("{:?} is not a duration", a.text(0))),
            None => Ok(a.values[1].clone()),
        }
    }),
    fixed("unixEpoch", &[Struct(TYPE)], |a| Ok(time(a, 0)?.unix(SECOND)?.to_string().into())),
    fixed("duration", &[Any], |a| Ok(duration_text(int64_or(a, saturating_parse).wrapping_mul(SECOND)).into())),
    fixed("durationRound", &[Any], round_duration),
];

fn depends_on_now<T>(args: Args) -> CallResult<T> {
    undetermined(
        format!("the result of `{}` depends on the current time", args.name),
        "the controller gets another result each time it renders the template; take the date from a parameter",
    )
}

/// Sprig takes anything but a time or an integer for the current time. That includes every number in the parameters.
fn format_date(args: Args, layout: &str, position: usize, zone: &str) -> CallResult {
    let time = match (&args.values[position], args.values[position].as_object()) {
        (_, Some(Object::Time(time))) => time.clone(),
        (GoValue::Int(_, IntType::Int | IntType::Int64), _) => Time::from_unix(args.int(position))?,
        _ => return depends_on_now(args),
    };
    Ok(time.in_zone(zone)?.format(counted_layout(args, layout)?)?.into())
}

/// The first argument if it is an int64, or what `parse` makes of a string. Anything else is 0, even an int.
fn int64_or(args: Args, parse: fn(&str) -> i64) -> i64 {
    match &args.values[0] {
        GoValue::Int(_, IntType::Int64) => args.int(0),
        other => other.as_str().map_or(0, parse),
    }
}

/// The duration in the largest unit that it exceeds.
fn round_duration(args: Args) -> CallResult {
    const DAY: u64 = 86_400;
    if time(args, 0).is_ok() {
        return depends_on_now(args);
    }
    let nanos = int64_or(args, |text| parse_duration(text).unwrap_or(0)).unsigned_abs();
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (3600, "h"), (60, "m"), (1, "s")];
    let unit = units
        .map(|(seconds, name)| (seconds * SECOND.unsigned_abs(), name))
        .into_iter()
        .find(|(unit, _)| nanos > *unit);
    Ok(unit.map_or("0s".into(), |(unit, name)| format!("{}{name}", nanos / unit).into()))
}
