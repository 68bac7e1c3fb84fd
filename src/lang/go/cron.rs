//! The schedules that github.com/robfig/cron accepts, for CronJobs and for Argo CD's sync windows.

use super::time::parse_duration;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DESCRIPTORS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// Five fields, or a descriptor such as `@daily` or `@every 1h`.
pub fn is_standard_schedule(schedule: &str) -> bool {
    let rest = if is_zone(schedule) { schedule.split_once(' ').unwrap_or_default().1.trim() } else { schedule };
    DESCRIPTORS.contains(&rest) || rest.strip_prefix("@every ").and_then(parse_duration).is_some() || is_schedule(rest)
}

fn is_zone(word: &str) -> bool {
    word.starts_with("TZ=") || word.starts_with("CRON_TZ=")
}

/// Five fields.
pub fn is_schedule(schedule: &str) -> bool {
    let bounds: [(u32, u32, &[&str]); 5] = [(0, 59, &[]), (0, 23, &[]), (1, 31, &[]), (1, 12, &MONTHS), (0, 6, &DAYS)];
    let fields: Vec<&str> = schedule.split_whitespace().skip_while(|word| is_zone(word)).collect();
    fields.len() == bounds.len()
        && fields.iter().zip(bounds).all(|(field, (least, most, names))| {
            let number = |text: &str| {
                let named = (least..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(text));
                named.map(|(number, _)| number).or(text.parse().ok()).filter(|number| (least..=most).contains(number))
            };
            field.split(',').filter(|range| !range.is_empty()).all(|range| {
                let (range, step) = range.split_once('/').unwrap_or((range, "1"));
                let (from, to) = range.split_once('-').unwrap_or((range, range));
                let is_ordered = number(from).zip(number(to)).is_some_and(|(from, to)| from <= to);
                (is_ordered || matches!(from, "*" | "?")) && step.parse::<u32>().is_ok_and(|step| step > 0)
            })
        })
}
