//! Go's `net/netip`. Rust's standard library parses the same addresses, but its errors do not say what is wrong.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{quote, take_while};

/// An address, and whether it came with a `%zone`.
pub fn parse_address(text: &str) -> Result<(IpAddr, bool), String> {
    let parsed = match text.chars().find(|char| matches!(char, '.' | ':' | '%')) {
        Some('.') => parse_v4(text).map(|address| (address.into(), false)),
        Some(':') => match text.split_once('%') {
            Some((_, "")) => Err("zone must be a non-empty string".into()),
            Some((address, _)) => parse_v6(address).map(|address| (address.into(), true)),
            None => parse_v6(text).map(|address| (address.into(), false)),
        },
        Some(_) => Err("missing IPv6 address".into()),
        None => Err("unable to parse IP".into()),
    };
    parsed.map_err(|reason| format!("ParseAddr({}): {reason}", quote(text)))
}

/// An IP address whose parts may have leading zeros, which Kubernetes still reads as old Go releases did.
pub fn parse_padded(text: &str) -> Option<IpAddr> {
    let unpadded = text.split_inclusive(['.', ':']).map(|part| {
        let zeros = part.len() - part.trim_start_matches('0').len();
        &part[zeros.min(part.trim_end_matches(['.', ':']).len().saturating_sub(1))..]
    });
    unpadded.collect::<String>().parse().ok()
}

fn complain<T>(reason: &str, rest: &str) -> Result<T, String> {
    Err(if rest.is_empty() { reason.into() } else { format!("{reason} (at {})", quote(rest)) })
}

fn parse_v4(text: &str) -> Result<Ipv4Addr, String> {
    let mut fields: Vec<u8> = Vec::new();
    let mut field: Option<u8> = None;
    for (at, char) in text.char_indices() {
        match (char.to_digit(10), field) {
            (Some(_), Some(0)) => return complain("IPv4 field has octet with leading zero", ""),
            (Some(digit), _) => match u8::try_from(u32::from(field.unwrap_or(0)) * 10 + digit) {
                Ok(value) => field = Some(value),
                Err(_) => return complain("IPv4 field has value >255", ""),
            },
            _ if char != '.' => return complain("unexpected character", &text[at..]),
            _ if field.is_none() || at + 1 == text.len() => {
                return complain("IPv4 field must have at least one digit", &text[at..]);
            }
            _ if fields.len() == 3 => return complain("IPv4 address too long", ""),
            _ => fields.extend(field.take()),
        }
    }
    fields.extend(field);
    <[u8; 4]>::try_from(fields).map(Ipv4Addr::from).or_else(|_| complain("IPv4 address too short", ""))
}

fn parse_v6(text: &str) -> Result<Ipv6Addr, String> {
    let mut bytes: Vec<u8> = Vec::new();
    let mut gap = text.starts_with("::").then_some(0);
    let mut rest = text.strip_prefix("::").unwrap_or(text);
    while bytes.len() < 16 && !rest.is_empty() {
        let (group, after) = take_while(rest, |char| char.is_ascii_hexdigit());
        let value = match u16::from_str_radix(group, 16) {
            _ if group.len() > 4 => return complain("each group must have 4 or less digits", rest),
            Err(_) => return complain("each colon-separated field must have at least one digit", rest),
            Ok(value) => value,
        };
        if after.starts_with('.') {
            if gap.is_none() && bytes.len() != 12 {
                return complain("embedded IPv4 address must replace the final 2 fields of the address", rest);
            } else if bytes.len() > 12 {
                return complain("too many hex fields to fit an embedded IPv4 at the end of the address", rest);
            }
            bytes.extend(parse_v4(rest)?.octets());
            rest = "";
            break;
        }
        bytes.extend(value.to_be_bytes());
        rest = match after.strip_prefix(':') {
            None if after.is_empty() => after,
            None => return complain("unexpected character, want colon", after),
            Some("") => return complain("colon must be followed by more characters", after),
            Some(next) => match next.strip_prefix(':') {
                Some(_) if gap.replace(bytes.len()).is_some() => return complain("multiple :: in address", next),
                beyond => beyond.unwrap_or(next),
            },
        };
    }
    match (gap, 16 - bytes.len()) {
        _ if !rest.is_empty() => return complain("trailing garbage after address", rest),
        (Some(_), 0) => return complain("the :: must expand to at least one field of zeros", ""),
        (Some(at), missing) => drop(bytes.splice(at..at, vec![0; missing])),
        (None, _) => {}
    }
    <[u8; 16]>::try_from(bytes).map(Ipv6Addr::from).or_else(|_| complain("address string too short", ""))
}

pub fn bit_length(address: IpAddr) -> u8 {
    if address.is_ipv4() { 32 } else { 128 }
}

/// An address with a prefix length. The host bits of the address are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prefix {
    pub address: IpAddr,
    pub bits: u8,
}

impl Prefix {
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_parts(text).map_err(|reason| format!("netip.ParsePrefix({}): {reason}", quote(text)))
    }

    /// With an address as [`parse_padded`] reads it.
    pub fn parse_padded(text: &str) -> Option<Self> {
        let (address, bits) = text.split_once('/')?;
        let (address, bits) = (parse_padded(address)?, bits.parse().ok().filter(|_| !bits.starts_with('+'))?);
        (bits <= bit_length(address)).then_some(Self { address, bits })
    }

    fn parse_parts(text: &str) -> Result<Self, String> {
        let (address, length) = text.rsplit_once('/').ok_or("no '/'")?;
        let (address, false) = parse_address(address)? else {
            return Err("IPv6 zones cannot be present in a prefix".into());
        };
        let plain = length.len() == 1 || length.starts_with(|char| matches!(char, '1'..='9'));
        let bits = length.parse::<i64>().ok().filter(|_| plain);
        let bits = bits.ok_or_else(|| format!("bad bits after slash: {}", quote(length)))?;
        let bits = u8::try_from(bits).ok().filter(|bits| *bits <= bit_length(address));
        Ok(Self { address, bits: bits.ok_or("prefix length out of range")? })
    }

    pub fn masked(self) -> Self {
        let dropped = u32::from(bit_length(self.address).saturating_sub(self.bits));
        let address = match self.address {
            IpAddr::V4(address) => Ipv4Addr::from(address.to_bits() & u32::MAX.unbounded_shl(dropped)).into(),
            IpAddr::V6(address) => Ipv6Addr::from(address.to_bits() & u128::MAX.unbounded_shl(dropped)).into(),
        };
        Self { address, ..self }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        self.masked() == Self { address, ..self }.masked()
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.address, self.bits)
    }
}
