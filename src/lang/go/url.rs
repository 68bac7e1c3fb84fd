//! URLs as `net/url` reads them. Unlike the `url` crate it normalises nothing, and a bare path is a URL.

use std::fmt::{self, Write};

use percent_encoding::percent_decode_str;

use super::{netip, quote, take_digits, take_while};

#[derive(Clone, Debug, Default)]
pub struct Url {
    pub scheme: String,
    /// What follows the scheme if that isn't a path, as in `mailto:a@b`.
    opaque: String,
    /// Escaped.
    user: Option<String>,
    has_authority: bool,
    /// With the port.
    pub host: String,
    /// Escaped.
    pub path: String,
    query: Option<String>,
    /// Escaped.
    fragment: String,
}

// The punctuation that each part may hold unescaped, beside `-_.~`.
const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
const IN_USER: &str = "$&+,;=";
const IN_PATH: &str = "$&+,/:;=@";
const IN_FRAGMENT: &str = "$&+,/:;=?@!()*";

fn is_plain(byte: u8, punctuation: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || punctuation.as_bytes().contains(&byte)
}

fn escape(bytes: &[u8], punctuation: &str) -> String {
    let piece = |&byte: &u8| if is_plain(byte, punctuation) { char::from(byte).into() } else { format!("%{byte:02X}") };
    bytes.iter().map(piece).collect()
}

fn invalid_escape(text: &str, at: usize) -> String {
    let bytes = &text.as_bytes()[at..text.len().min(at + 3)];
    let shown = str::from_utf8(bytes).map_or_else(|_| format!("\"{}\"", bytes.escape_ascii()), quote);
    format!("invalid URL escape {shown}")
}

/// The byte that the `%` at `at` stands for.
fn escaped_byte(text: &str, at: usize) -> Result<u8, String> {
    let digits = text.get(at + 1..at + 3).filter(|digits| !digits.starts_with('+'));
    digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).ok_or_else(|| invalid_escape(text, at))
}

fn unescape(text: &str) -> Result<Vec<u8>, String> {
    text.match_indices('%').try_for_each(|(at, _)| escaped_byte(text, at).map(drop))?;
    Ok(percent_decode_str(text).collect())
}

/// The text as it is if that is a valid encoding, else encoded afresh.
fn encoded(text: &str, punctuation: &str) -> Result<String, String> {
    let bytes = unescape(text)?;
    let valid = text.bytes().all(|byte| is_plain(byte, punctuation) || b"!$&'()*+,;=:@[]%".contains(&byte));
    Ok(if valid { text.into() } else { escape(&bytes, punctuation) })
}

fn unescape_host(text: &str, is_zone: bool) -> Result<String, String> {
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'%' {
            let meant = escaped_byte(text, at)?;
            let allowed = if is_zone { meant == b' ' || is_plain(meant, IN_HOST) } else { !meant.is_ascii() };
            if !allowed && meant != b'%' {
                return Err(invalid_escape(text, at));
            }
        } else if byte.is_ascii() && !is_plain(byte, IN_HOST) {
            return Err(format!("invalid character {} in host name", quote(&char::from(byte).to_string())));
        }
    }
    Ok(percent_decode_str(text).decode_utf8_lossy().into())
}

fn check_port(text: &str) -> Result<(), String> {
    let valid = text.is_empty() || text.strip_prefix(':').is_some_and(|digits| take_digits(digits).1.is_empty());
    if valid { Ok(()) } else { Err(format!("invalid port {} after host", quote(text))) }
}

fn parse_host(text: &str) -> Result<String, String> {
    let Some((_, bracketed)) = text.rsplit_once('[') else {
        check_port(text.rfind(':').map_or("", |colon| &text[colon..]))?;
        return unescape_host(text, false);
    };
    let (name, port) = bracketed.rsplit_once(']').ok_or("missing ']' in host")?;
    check_port(port)?;
    let (address, zone) = name.split_at(name.find("%25").unwrap_or(name.len()));
    let name = unescape_host(address, false)? + &unescape_host(zone, true)?;
    match netip::parse_address(&name) {
        Err(error) => Err(format!("invalid host: {error}")),
        Ok((address, _)) if address.is_ipv4() => Err("invalid IP-literal".into()),
        Ok(_) => Ok(format!("[{name}]{port}")),
    }
}

fn parse_user(text: &str) -> Result<String, String> {
    if !text.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@")) {
        return Err("net/url: invalid userinfo".into());
    }
    let parts: Result<Vec<_>, String> = text.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, IN_USER))).collect();
    Ok(parts?.join(":"))
}

fn failure(text: &str) -> impl Fn(String) -> String {
    move |reason| format!("parse {}: {reason}", quote(text))
}

impl Url {
    /// `url.ParseRequestURI`: whether it is an absolute URL or an absolute path.
    pub fn check_request(text: &str) -> Result<(), String> {
        Self::parse_parts(text, true).map(drop).map_err(failure(text))
    }

    /// `url.Parse`, for text that has passed [`Self::check_request`].
    pub fn parse(text: &str) -> Result<Self, String> {
        let (front, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Self::parse_parts(front, false).map_err(failure(front))?;
        Ok(Self { fragment: encoded(fragment, IN_FRAGMENT).map_err(failure(text))?, ..url })
    }

    fn parse_parts(text: &str, is_request: bool) -> Result<Self, String> {
        match text {
            _ if text.contains(|char: char| char.is_ascii_control()) => {
                return Err("net/url: invalid control character in URL".into());
            }
            "" => return Err("empty url".into()),
            "*" => return Ok(Self { path: text.into(), ..Self::default() }),
            _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
            _ => {}
        }
        let (word, after) = take_while(text, |char| char.is_ascii_alphanumeric() || "+-.".contains(char));
        let (scheme, rest) = match after.strip_prefix(':') {
            Some(rest) if word.starts_with(|char: char| char.is_ascii_alphabetic()) => (word, rest),
            _ => ("", text),
        };
        let (mut rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.into())));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), query, ..Self::default() };
        if !rest.starts_with('/') {
            url.opaque = rest.into();
            return if scheme.is_empty() { Err("invalid URI for request".into()) } else { Ok(url) };
        }
        if let Some(beyond) = rest.strip_prefix("//")
            && (!scheme.is_empty() || !is_request && !beyond.starts_with('/'))
        {
            let authority;
            (authority, rest) = take_while(beyond, |char| char != '/');
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            url.has_authority = true;
            url.host = parse_host(host)?;
            url.user = user.map(parse_user).transpose()?;
        }
        url.path = encoded(rest, IN_PATH)?;
        Ok(url)
    }

    /// About the length of its text.
    pub fn size(&self) -> usize {
        let parts = [&self.scheme, &self.opaque, &self.host, &self.path, &self.fragment];
        parts.into_iter().chain(&self.user).chain(&self.query).map(String::len).sum()
    }

    pub fn hostname_and_port(&self) -> (&str, &str) {
        let split = self.host.rsplit_once(':').filter(|(_, port)| take_digits(port).1.is_empty());
        let (name, port) = split.unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// The query's pairs, less those that are malformed.
    pub fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        let decode = |text: &str| Some(String::from_utf8_lossy(&unescape(&text.replace('+', " ")).ok()?).into_owned());
        let pairs = self.query.iter().flat_map(|query| query.split('&'));
        pairs.filter(|pair| !pair.is_empty() && !pair.contains(';')).filter_map(move |pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Some((decode(key)?, decode(value)?))
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.scheme.is_empty() {
            write!(out, "{}:{}", self.scheme, self.opaque)?;
        }
        let named = !self.host.is_empty() || self.user.is_some();
        if named || self.has_authority && !self.scheme.is_empty() && !self.path.is_empty() {
            out.write_str("//")?;
        }
        if let Some(user) = &self.user {
            write!(out, "{user}@")?;
        }
        write!(out, "{}{}", escape(self.host.as_bytes(), IN_HOST), self.path)?;
        if let Some(query) = &self.query {
            write!(out, "?{query}")?;
        }
        if !self.fragment.is_empty() {
            out.write_char('#')?;
        }
        out.write_str(&self.fragment)
    }
}
