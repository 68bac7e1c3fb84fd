//! Go's `net/url`. Unlike the `url` crate it resolves no `..`, keeps default ports, and accepts a bare path.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::{netip, quote, take_digits, take_while};

/// The Go release whose rules for hosts apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoVersion {
    /// What the Kubernetes API server is built with. It accepts the hosts `a:b:1` and `a[::1]`.
    Go1_24,
    /// What Argo CD is built with. It refuses text before a `[`, and a second colon in the host of an HTTP URL.
    Go1_26,
}

/// A URL as Go's `URL.String` prints it, and where its parts are in that text.
#[derive(Clone, Debug, Default)]
pub struct Url {
    text: String,
    scheme: Range<usize>,
    host: Range<usize>,
    path: Range<usize>,
    query: Range<usize>,
}

// The punctuation that each part may contain unescaped, besides `-_.~`.
pub const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
const IN_USER: &str = "$&+,;=";
pub const IN_PATH: &str = "$&+,/:;=@";
pub const IN_FRAGMENT: &str = "$&+,/:;=?@!()*";
/// Go leaves these in a path or a fragment, as long as nothing else in that part has to be escaped.
const TOLERATED: &[u8] = b"!'()*[]%";

impl Url {
    /// `url.ParseRequestURI` on the API server: whether the text is an absolute URL or an absolute path.
    pub fn check_request(text: &str) -> Result<(), String> {
        Self::parse_parts(text, true, GoVersion::Go1_24).map(drop).map_err(parse_error(text))
    }

    /// `url.Parse`.
    pub fn parse(text: &str, version: GoVersion) -> Result<Self, String> {
        let (front, fragment) = text.split_once('#').unwrap_or((text, ""));
        let mut url = Self::parse_parts(front, false, version).map_err(parse_error(front))?;
        if !fragment.is_empty() {
            url.text.push('#');
            url.push_encoded(fragment, IN_FRAGMENT).map_err(parse_error(text))?;
        }
        Ok(url)
    }

    fn parse_parts(text: &str, is_request: bool, version: GoVersion) -> Result<Self, String> {
        match text {
            _ if text.bytes().any(|byte| byte.is_ascii_control()) => {
                return Err("net/url: invalid control character in URL".into());
            }
            "" if is_request => return Err("empty url".into()),
            _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
            _ => {}
        }
        let (front, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        let (scheme, rest) = front.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", front));
        let mut url = Self { text: String::with_capacity(text.len()), scheme: 0..scheme.len(), ..Self::default() };
        if !scheme.is_empty() {
            url.text.extend([scheme, ":"]);
            url.text.make_ascii_lowercase();
        }
        match rest.strip_prefix("//") {
            Some(rest) if !scheme.is_empty() || !is_request && !rest.starts_with('/') => {
                let (authority, path) = take_while(rest, |char| char != '/');
                url.text += if rest.is_empty() { "" } else { "//" };
                url.push_authority(authority, version)?;
                url.path = url.push_encoded(path, IN_PATH)?;
            }
            _ if rest.starts_with('/') || text == "*" => url.path = url.push_encoded(rest, IN_PATH)?,
            // An opaque URL, such as `mailto:a@b`.
            _ if !scheme.is_empty() => url.text += rest,
            _ if is_request => return Err("invalid URI for request".into()),
            _ => url.push_relative_path(rest)?,
        }
        url.query = url.text.len() + query.len().min(1)..url.text.len() + query.len();
        url.text += query;
        Ok(url)
    }

    fn push_authority(&mut self, authority: &str, version: GoVersion) -> Result<(), String> {
        let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        let host = parse_host(host, self.scheme(), version)?;
        if let Some(user) = user {
            if !user.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@")) {
                return Err("net/url: invalid userinfo".into());
            }
            for (index, part) in user.splitn(2, ':').enumerate() {
                self.text.extend((index > 0).then_some(':'));
                self.push_escaped(&unescape(part)?, IN_USER);
            }
            self.text.push('@');
        }
        self.host = self.push_escaped(&host, IN_HOST);
        Ok(())
    }

    fn push_relative_path(&mut self, path: &str) -> Result<(), String> {
        let looks_like_scheme = |path: &str| take_while(path, |char| char != '/').0.contains(':');
        if looks_like_scheme(path) {
            return Err("first path segment in URL cannot contain colon".into());
        }
        self.path = self.push_encoded(path, IN_PATH)?;
        // Encoding the path again can turn `%3A` into a colon.
        if looks_like_scheme(&self.text) {
            self.text.insert_str(0, "./");
            self.path = 2..self.text.len();
        }
        Ok(())
    }

    /// Appends a part as it is written if that is a valid encoding, and otherwise decodes and encodes it again.
    fn push_encoded(&mut self, part: &str, punctuation: &str) -> Result<Range<usize>, String> {
        let bytes = unescape(part)?;
        if !part.bytes().all(|byte| is_plain(byte, punctuation) || TOLERATED.contains(&byte)) {
            return Ok(self.push_escaped(&bytes, punctuation));
        }
        self.text += part;
        Ok(self.text.len() - part.len()..self.text.len())
    }

    fn push_escaped(&mut self, bytes: &[u8], punctuation: &str) -> Range<usize> {
        let start = self.text.len();
        append_escaped(&mut self.text, bytes, punctuation);
        start..self.text.len()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn scheme(&self) -> &str {
        &self.text[self.scheme.clone()]
    }

    /// What follows the scheme if that is not a path, such as `a@b` in `mailto:a@b`.
    pub fn opaque(&self) -> &str {
        let rest = take_while(self.after_scheme(), |char| !"?#".contains(char)).0;
        if self.scheme.is_empty() || rest.starts_with('/') { "" } else { rest }
    }

    fn after_scheme(&self) -> &str {
        &self.text[self.scheme.end + usize::from(!self.scheme.is_empty())..]
    }

    /// The user and the password.
    pub fn escaped_user(&self) -> Option<&str> {
        Some(self.text[..self.host.start].strip_suffix('@')?.split_once("//")?.1)
    }

    pub fn raw_query(&self) -> &str {
        &self.text[self.query.clone()]
    }

    /// The host and port, unescaped.
    pub fn host(&self) -> Cow<'_, str> {
        percent_decode_str(&self.text[self.host.clone()]).decode_utf8_lossy()
    }

    /// The host without its port and without the brackets of an IPv6 address, unescaped.
    pub fn hostname(&self) -> Cow<'_, str> {
        let (name, _) = self.split_port();
        let name = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
        percent_decode_str(name).decode_utf8_lossy()
    }

    pub fn port(&self) -> &str {
        self.split_port().1
    }

    fn split_port(&self) -> (&str, &str) {
        let host = &self.text[self.host.clone()];
        host.rsplit_once(':').filter(|(_, port)| take_digits(port).1.is_empty()).unwrap_or((host, ""))
    }

    pub fn escaped_path(&self) -> &str {
        &self.text[self.path.clone()]
    }

    /// The keys and values of the query. Malformed pairs are skipped.
    pub fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        let decode = |text: &str| Some(String::from_utf8_lossy(&unescape(&text.replace('+', " ")).ok()?).into_owned());
        let pairs = self.raw_query().split('&');
        pairs.filter(|pair| !pair.is_empty() && !pair.contains(';')).filter_map(move |pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Some((decode(key)?, decode(value)?))
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl From<Url> for String {
    fn from(url: Url) -> Self {
        url.text
    }
}

fn append_escaped(text: &mut String, bytes: &[u8], punctuation: &str) {
    for &byte in bytes {
        if is_plain(byte, punctuation) {
            text.push(byte.into());
        } else {
            *text += percent_encode_byte(byte);
        }
    }
}

/// Escapes one part of a URL, which may contain `punctuation` as it is.
pub fn escape(bytes: &[u8], punctuation: &str) -> String {
    let mut text = String::new();
    append_escaped(&mut text, bytes, punctuation);
    text
}

/// `url.QueryEscape`.
pub fn escape_query(bytes: &[u8]) -> String {
    escape(bytes, " ").replace(' ', "+")
}

fn parse_error(text: &str) -> impl Fn(String) -> String {
    move |reason| format!("parse {}: {reason}", quote(text))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn is_plain(byte: u8, punctuation: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || punctuation.as_bytes().contains(&byte)
}

/// The host and port, unescaped.
fn parse_host<'a>(text: &'a str, scheme: &str, version: GoVersion) -> Result<Cow<'a, [u8]>, String> {
    let is_strict = version == GoVersion::Go1_26;
    let Some((before, bracketed)) = text.rsplit_once('[') else {
        let colon = if is_strict && matches!(scheme, "http" | "https") { text.find(':') } else { text.rfind(':') };
        check_port(colon.map_or("", |colon| &text[colon..]))?;
        return unescape_host(text, false);
    };
    if is_strict && !before.is_empty() {
        return Err("invalid IP-literal".into());
    }
    let (name, port) = bracketed.rsplit_once(']').ok_or("missing ']' in host")?;
    check_port(port)?;
    let (address, zone) = name.split_at(name.find("%25").unwrap_or(name.len()));
    let name = [unescape_host(address, false)?, unescape_host(zone, true)?].concat();
    match netip::parse_address(&String::from_utf8_lossy(&name)) {
        Err(error) => Err(format!("invalid host: {error}")),
        Ok((address, _)) if address.is_ipv4() => Err("invalid IP-literal".into()),
        Ok(_) => Ok([b"[", &name[..], b"]", port.as_bytes()].concat().into()),
    }
}

fn check_port(text: &str) -> Result<(), String> {
    let valid = text.is_empty() || text.strip_prefix(':').is_some_and(|digits| take_digits(digits).1.is_empty());
    if valid { Ok(()) } else { Err(format!("invalid port {} after host", quote(text))) }
}

fn unescape_host(text: &str, is_zone: bool) -> Result<Cow<'_, [u8]>, String> {
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'%' {
            let decoded = escaped_byte(text, at)?;
            let allowed = if is_zone { decoded == b' ' || is_plain(decoded, IN_HOST) } else { !decoded.is_ascii() };
            if !allowed && decoded != b'%' {
                return Err(invalid_escape(text, at));
            }
        } else if byte.is_ascii() && !is_plain(byte, IN_HOST) {
            return Err(format!("invalid character {} in host name", quote(&char::from(byte).to_string())));
        }
    }
    Ok(percent_decode_str(text).into())
}

fn unescape(text: &str) -> Result<Cow<'_, [u8]>, String> {
    text.match_indices('%').try_for_each(|(at, _)| escaped_byte(text, at).map(drop))?;
    Ok(percent_decode_str(text).into())
}

/// Decodes the `%XX` that starts at `at`.
fn escaped_byte(text: &str, at: usize) -> Result<u8, String> {
    let digits = text.get(at + 1..at + 3).filter(|digits| !digits.starts_with('+'));
    digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).ok_or_else(|| invalid_escape(text, at))
}

fn invalid_escape(text: &str, at: usize) -> String {
    let bytes = &text.as_bytes()[at..text.len().min(at + 3)];
    let shown = str::from_utf8(bytes).map_or_else(|_| format!("\"{}\"", bytes.escape_ascii()), quote);
    format!("invalid URL escape {shown}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newer_go_refuses_ambiguous_hosts() {
        for (text, hostname) in [("https://a:b:1/", "a:b"), ("https://a[::1]/", "::1")] {
            assert_eq!(Url::parse(text, GoVersion::Go1_24).unwrap().hostname(), hostname);
            assert!(Url::parse(text, GoVersion::Go1_26).is_err(), "{text}");
        }
    }
}
