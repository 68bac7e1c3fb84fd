//! The string formats of OpenAPI, as Go's `strfmt` checks them.

use std::net::Ipv6Addr;

use super::netip::{Prefix, parse_padded};
use super::strfmt::parse_duration;
use super::time::{parse_date, two_digits};
use super::url::Url;
use super::{take_digits, take_while};

/// The test for a format, or `None` if the format allows any text. Dashes in its name do not count.
/// Where a test is not exact, it accepts more than Go does.
pub fn test_for(format: &str) -> Option<fn(&str) -> bool> {
    Some(match format.replace('-', "").as_str() {
        "byte" => is_base64,
        "date" => |text| parse_date(text).is_some(),
        "datetime" => is_date_time,
        "duration" => |text| parse_duration(text).is_some(),
        "uri" => |text| Url::check_request(text).is_ok(),
        "email" => is_email,
        "hostname" => is_hostname,
        "ipv4" => |text| text.contains('.') && parse_padded(text).is_some(),
        "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => |text| Prefix::parse_padded(text).is_some(),
        "mac" => is_mac,
        "uuid" => is_uuid,
        "uuid3" => |text| is_uuid_of(text, b'3'),
        "uuid4" => |text| is_uuid_of(text, b'4'),
        "uuid5" => |text| is_uuid_of(text, b'5'),
        "bsonobjectid" => |text| is_hex(text, 24),
        "hexcolor" => |text| [3, 6].into_iter().any(|length| is_hex(text.strip_prefix('#').unwrap_or(text), length)),
        "rgbcolor" => |text| text.starts_with("rgb(") && text.ends_with(')'),
        "isbn" | "isbn10" | "isbn13" | "creditcard" | "ssn" => {
            |text| text.bytes().filter(u8::is_ascii_digit).count() >= 9
        }
        _ => return None,
    })
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_email(text: &str) -> bool {
    text.trim().rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty())
}

/// A name without dots may have a dash only in second place. The last part of any other name consists of letters.
fn is_hostname(text: &str) -> bool {
    let is_plain = |part: &str| {
        part.chars().all(|char| char.is_ascii_alphanumeric() || !char.is_ascii() || "$+<=>^`|~".contains(char))
    };
    let is_label = |label: &str| {
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.split('-').all(is_plain)
    };
    let has_form = match text.rsplit_once('.') {
        Some((labels, last)) => {
            let is_letter = |char: char| char.is_ascii_alphabetic() || !char.is_ascii();
            labels.split('.').all(is_label) && last.len() >= 2 && last.chars().all(is_letter)
        }
        None => match text.split_once('-') {
            Some((first, rest)) => first.chars().count() == 1 && is_plain(first) && is_plain(rest),
            None => !text.is_empty() && is_plain(text),
        },
    };
    has_form && text.len() <= 255 && text.split('.').all(|part| part.len() <= 63)
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        let groups = text.split(separator);
        [12, 16, 40].contains(&(groups.clone().count() * width)) && groups.into_iter().all(|group| is_hex(group, width))
    })
}

fn is_uuid_of(text: &str, version: u8) -> bool {
    let digit = |index| text.bytes().filter(|byte| *byte != b'-').nth(index).unwrap_or_default();
    is_uuid(text) && digit(12) == version && (version == b'3' || b"89abAB".contains(&digit(16)))
}

/// Each dash may be left out.
pub fn is_uuid(text: &str) -> bool {
    fn group(text: &str, length: usize) -> Option<&str> {
        let (digits, rest) = text.split_at_checked(length)?;
        is_hex(digits, length).then_some(rest)
    }
    let mut later = [4, 4, 4, 12].into_iter();
    let step = |rest, length| group(str::strip_prefix(rest, '-').unwrap_or(rest), length);
    group(text, 8).and_then(|rest| later.try_fold(rest, step)) == Some("")
}

pub fn is_base64(text: &str) -> bool {
    let (_, padding) = take_while(text, |char| char.is_ascii_alphanumeric() || "+/".contains(char));
    !text.is_empty() && text.len().is_multiple_of(4) && matches!(padding, "" | "=" | "==")
}

/// Looser than RFC 3339: any character starts the fraction, any digits are a zone, and a second `t` ends the text.
pub fn is_date_time(text: &str) -> bool {
    check_date_time(&text.to_lowercase()).is_some()
}

fn check_date_time(text: &str) -> Option<()> {
    let mut parts = text.split('t');
    parse_date(parts.next()?)?;
    let (hour, rest) = two_digits(parts.next()?)?;
    let (minute, rest) = two_digits(rest.strip_prefix(':')?)?;
    let (second, rest) = two_digits(rest.strip_prefix(':')?)?;
    let is_offset = |zone: &str| {
        let (_, rest) = two_digits(zone.strip_prefix(['+', '-'])?)?;
        two_digits(rest.strip_prefix(':')?).filter(|(_, rest)| rest.is_empty()).map(drop)
    };
    let is_zone = |zone: &str| zone == "z" || is_offset(zone).is_some();
    let fraction = rest.strip_prefix(|char| char != '\n').map(take_digits);
    let ends_well = is_zone(rest) || fraction.is_some_and(|(digits, zone)| !digits.is_empty() && is_zone(zone));
    (hour <= 23 && minute <= 59 && second <= 59 && ends_well).then_some(())
}
