//! Argo CD's normal form of a repository URL: a round trip through Go 1.26's `net/url`.
//!
//! Patterns take the same trip, which is why a wildcard works in some parts of a URL and not in others.

use std::fmt::Write;
use std::net::Ipv6Addr;

/// The punctuation that each part of a URL keeps as it is, beside `-_.~`.
const PATH_MARKS: &str = "$&+,/:;=@";
const USER_MARKS: &str = "$&+,;=";
const HOST_MARKS: &str = "!$&'()*+,;=:[]<>\"";
const FRAGMENT_MARKS: &str = "$&+,/:;=?@!()*";
/// Tolerated in a path or a fragment, as long as nothing else there has to be escaped.
const TOLERATED: &str = "!'()*[]%";

/// A URL that Go cannot parse becomes the empty string.
pub fn normalize(url: &str) -> String {
    let mut url: String = match url.trim() {
        url if url.is_ascii() => url.to_ascii_lowercase(),
        // Go maps each character to one character, whatever stands around it.
        url => url.chars().map(|character| character.to_lowercase().next().unwrap_or(character)).collect(),
    };
    if is_scp_form(&url) {
        url = format!("ssh://{}", url.replacen(':', "/", 1));
    }
    let printed = reprint(url.strip_suffix(".git").unwrap_or(&url)).unwrap_or_default();
    printed.strip_prefix("ssh://").map(str::to_owned).unwrap_or(printed)
}

/// `git@host:path`
fn is_scp_form(url: &str) -> bool {
    url.rsplit_once('@').is_some_and(|(user, rest)| !user.contains(['/', ':']) && !rest.is_empty())
}

fn reprint(url: &str) -> Option<String> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    if url.bytes().any(|byte| byte.is_ascii_control()) {
        return None;
    }
    let (url, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
    let mut printed = String::with_capacity(url.len());
    if !scheme.is_empty() {
        printed.extend([scheme, ":"]);
    }
    match rest.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/')) {
        Some(rest) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            if !rest.is_empty() {
                printed += "//";
            }
            print_authority(&mut printed, scheme, authority)?;
            print_tolerant(&mut printed, path, PATH_MARKS)?;
        }
        None if !scheme.is_empty() && !rest.starts_with('/') => printed += rest,
        None if first_segment_has_colon(rest) => return None,
        None => {
            print_tolerant(&mut printed, rest, PATH_MARKS)?;
            if scheme.is_empty() && first_segment_has_colon(&printed) {
                printed.insert_str(0, "./");
            }
        }
    }
    printed += query;
    if !fragment.is_empty() {
        printed.push('#');
        print_tolerant(&mut printed, fragment, FRAGMENT_MARKS)?;
    }
    Some(printed)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn first_segment_has_colon(path: &str) -> bool {
    path.split('/').next().is_some_and(|segment| segment.contains(':'))
}

fn print_authority(printed: &mut String, scheme: &str, authority: &str) -> Option<()> {
    let mut host = authority;
    if let Some((user, rest)) = authority.rsplit_once('@') {
        if !user.bytes().all(|byte| is_kept(byte, "!$&'()*+,;=:%@")) {
            return None;
        }
        for (index, part) in user.splitn(2, ':').enumerate() {
            printed.extend((index > 0).then_some(':'));
            print_escaped(printed, &unescape(part, |_| true)?, USER_MARKS);
        }
        printed.push('@');
        host = rest;
    }
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let decoded = match host.rfind('[') {
        Some(0) => {
            let (address, after) = host[1..].rsplit_once(']')?;
            (after.is_empty() || after.strip_prefix(':').is_some_and(is_port)).then_some(())?;
            [b"[", &ipv6(address)?[..], b"]", after.as_bytes()].concat()
        }
        Some(_) => return None,
        None => {
            let parts = if matches!(scheme, "http" | "https") { host.split_once(':') } else { host.rsplit_once(':') };
            parts.is_none_or(|(_, port)| is_port(port)).then_some(())?;
            unescape_host(host, |byte| !byte.is_ascii())?
        }
    };
    print_escaped(printed, &decoded, HOST_MARKS);
    Some(())
}

/// An address with an optional zone, decoded.
fn ipv6(text: &str) -> Option<Vec<u8>> {
    let (address, zone) = text.split_at(text.find("%25").unwrap_or(text.len()));
    address.parse::<Ipv6Addr>().ok().filter(|_| zone != "%25")?;
    let zone = unescape_host(zone, |byte| byte == b' ' || is_kept(byte, HOST_MARKS))?;
    Some([address.as_bytes(), &zone].concat())
}

fn unescape_host(host: &str, may_be_escaped: impl Fn(u8) -> bool) -> Option<Vec<u8>> {
    host.bytes().all(|byte| !byte.is_ascii() || byte == b'%' || is_kept(byte, HOST_MARKS)).then_some(())?;
    unescape(host, |byte| byte == b'%' || may_be_escaped(byte))
}

/// As it is written, unless one character needs escaping: then all that could be escaped is.
fn print_tolerant(printed: &mut String, text: &str, marks: &str) -> Option<()> {
    let decoded = unescape(text, |_| true)?;
    if text.bytes().all(|byte| is_kept(byte, marks) || TOLERATED.as_bytes().contains(&byte)) {
        *printed += text;
    } else {
        print_escaped(printed, &decoded, marks);
    }
    Some(())
}

fn is_kept(byte: u8, marks: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.as_bytes().contains(&byte)
}

fn print_escaped(printed: &mut String, bytes: &[u8], marks: &str) {
    for &byte in bytes {
        if is_kept(byte, marks) {
            printed.push(byte.into());
        } else {
            // Writing to a `String` cannot fail.
            let _ = write!(printed, "%{byte:02X}");
        }
    }
}

fn unescape(text: &str, may_be_escaped: impl Fn(u8) -> bool) -> Option<Vec<u8>> {
    let mut bytes = text.bytes();
    let mut decoded = Vec::with_capacity(text.len());
    while let Some(byte) = bytes.next() {
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        decoded.push(match byte {
            b'%' => u8::try_from(digit()? * 16 + digit()?).ok().filter(|byte| may_be_escaped(*byte))?,
            _ => byte,
        });
    }
    Some(decoded)
}
