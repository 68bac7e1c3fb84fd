//! Kubernetes' IP and CIDR libraries.

use std::net::IpAddr;

use super::{Args, Overload, accessor, cost, function, method};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, names};
use crate::lang::cel::val::Val;
use crate::lang::go::netip::{Prefix, parse_address};
use crate::lang::go::quote;

const IP: Shape = Opaque(names::IP);
const CIDR: Shape = Opaque(names::CIDR);

accessor!(ip, Ip, IpAddr);
accessor!(cidr, Cidr, Prefix);

pub const OVERLOADS: &[Overload] =
    &[
        function("ip", &[STRING], IP, |args| Ok(Val::Ip(parse_ip(args.str(0)?)?))).always_costs(cost::scan),
        function("isIP", &[STRING], BOOL, |args| Ok(parse_ip(args.str(0)?).is_ok().into())).always_costs(cost::scan),
        function("ip.isCanonical", &[STRING], BOOL, |args| {
            Ok((parse_ip(args.str(0)?)?.to_string() == args.str(0)?).into())
        })
        .always_costs(cost::scan_twice),
        method("family", &[IP], INT, |args| Ok(Val::Int(if args.ip(0)?.is_ipv4() { 4 } else { 6 }))),
        method("isUnspecified", &[IP], BOOL, |args| Ok(args.ip(0)?.is_unspecified().into())),
        method("isLoopback", &[IP], BOOL, |args| Ok(args.ip(0)?.is_loopback().into())),
        method("isLinkLocalMulticast", &[IP], BOOL, |args| Ok(is_link_local_multicast(args.ip(0)?).into())),
        method("isLinkLocalUnicast", &[IP], BOOL, |args| Ok(is_link_local_unicast(args.ip(0)?).into())),
        method("isGlobalUnicast", &[IP], BOOL, |args| Ok(is_global_unicast(args.ip(0)?).into())),
        function("cidr", &[STRING], CIDR, |args| Ok(Val::Cidr(parse_cidr(args.str(0)?)?))).always_costs(cost::scan),
        function("isCIDR", &[STRING], BOOL, |args| Ok(parse_cidr(args.str(0)?).is_ok().into()))
            .always_costs(cost::scan),
        method("ip", &[CIDR], IP, |args| Ok(Val::Ip(args.cidr(0)?.address))),
        method("masked", &[CIDR], CIDR, |args| Ok(Val::Cidr(args.cidr(0)?.masked()))),
        method("prefixLength", &[CIDR], INT, |args| Ok(Val::Int(args.cidr(0)?.bits.into()))),
        method("containsIP", &[CIDR, IP], BOOL, contains_ip).always_costs(cost::scan_twice),
        method("containsIP", &[CIDR, STRING], BOOL, contains_ip)
            .kubernetes_costs(|args, result| cost::scan_twice(args, result) + parsing_cost(args)),
        CONTAINS_CIDR,
        CONTAINS_CIDR_TEXT,
    ];

const CONTAINS_CIDR: Overload =
    method("containsCIDR", &[CIDR, CIDR], BOOL, contains_cidr).always_costs(containment_cost);
const CONTAINS_CIDR_TEXT: Overload = method("containsCIDR", &[CIDR, STRING], BOOL, contains_cidr)
    .kubernetes_costs(|args, result| containment_cost(args, result) + parsing_cost(args));

pub const ALIGNED_RANGES: &[Overload] =
    &[Overload { body: begins_with_cidr, ..CONTAINS_CIDR }, Overload { body: begins_with_cidr, ..CONTAINS_CIDR_TEXT }];

fn parsing_cost(args: &Args) -> u64 {
    cost::reading(cost::size(args.get(1)))
}

fn containment_cost(args: &Args, result: Option<&Val>) -> u64 {
    cost::scan_twice(args, result) + cost::scan(args, result) + 1
}

fn refuse_mapped(address: IpAddr, text: &str) -> Result<(), String> {
    match address {
        IpAddr::V6(address) if address.to_ipv4_mapped().is_some() => {
            Err(format!("IPv4-mapped IPv6 address {} is not allowed", quote(text)))
        }
        _ => Ok(()),
    }
}

fn parse_ip(text: &str) -> Result<IpAddr, String> {
    match parse_address(text) {
        Err(error) => Err(format!("IP Address {} parse error during conversion from string: {error}", quote(text))),
        Ok((_, true)) => Err(format!("IP address {} with zone value is not allowed", quote(text))),
        Ok((address, false)) => refuse_mapped(address, text).and(Ok(address)),
    }
}

fn parse_cidr(text: &str) -> Result<Prefix, String> {
    let failure = |error: String| format!("network address parse error during conversion from string: {error}");
    let parsed = Prefix::parse(text).map_err(failure);
    parsed.and_then(|prefix| refuse_mapped(prefix.address, text).and(Ok(prefix))).map_err(failure)
}

fn is_link_local_multicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_global_unicast(address: &IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
    let is_local = address.is_loopback() || is_link_local_unicast(address);
    !(is_broadcast || is_local || address.is_unspecified() || address.is_multicast())
}

fn contains_ip<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let address = match args.get(1).as_str() {
        // The server drops the reason here.
        Some(text) => parse_ip(text).map_err(|_| Fault::no_overload())?,
        None => *args.ip(1)?,
    };
    Ok(args.cidr(0)?.contains(address).into())
}

fn inner_range(args: &Args) -> Result<Prefix, Fault> {
    match args.get(1).as_str() {
        Some(text) => Ok(parse_cidr(text)?),
        None => args.cidr(1).copied(),
    }
}

fn begins_with_cidr<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let (inner, outer) = (inner_range(args)?, args.cidr(0)?);
    Ok((outer.bits <= inner.bits && outer.masked().address == inner.address).into())
}

fn contains_cidr<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let (inner, outer) = (inner_range(args)?, args.cidr(0)?);
    Ok((outer.bits <= inner.bits && outer.contains(inner.address)).into())
}
