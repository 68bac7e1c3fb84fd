//! IP addresses and ranges. The server still reads IPv4 numbers with leading zeros, as old Go releases did.

use std::net::IpAddr;

use super::field::Field;
use crate::lang::go::netip::{Prefix, parse_padded};

/// Requires an IP address.
pub fn ip(field: &Field) -> Option<IpAddr> {
    let address = parse_padded(field.required().text());
    if address.is_none() {
        field.refuse_value("which is not an IP address", "write an address such as `192.0.2.1` or `2001:db8::1`");
    }
    address.map(|address| address.to_canonical())
}

/// Requires an IP address that other machines can reach.
pub fn routable_ip(field: &Field) {
    let is_link_local = |address| match address {
        IpAddr::V4(address) => address.is_link_local() || address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    if ip(field).is_some_and(|address| address.is_unspecified() || address.is_loopback() || is_link_local(address)) {
        field.refuse_value("which is an unspecified, loopback or link-local address", "use a routable address");
    }
}

/// Requires `text`, which is the field's value or a part of it, to be a range in CIDR notation.
pub fn cidr(field: &Field, text: &str) -> Option<Prefix> {
    let range = Prefix::parse_padded(text);
    if range.is_none() {
        field.required().refuse_value("which is not a CIDR range", "write a range such as `192.0.2.0/24`");
    }
    range
}
