//! The server's formulas for the cost of a call. They use floats, so that they round as the server's do.

use super::Args;
use crate::lang::cel::compare::is_kubernetes_type;
use crate::lang::cel::fault::Work;
use crate::lang::cel::val::Val;
use crate::lang::go::netip::bit_length;

pub const NEW_LIST: u64 = 10;
pub const NEW_MAP: u64 = 30;
pub const NEW_MESSAGE: u64 = 40;
const PER_CHARACTER: f64 = 0.1;
const PER_PATTERN_CHARACTER: f64 = 0.25;

pub fn size(value: &Val) -> u64 {
    (match value {
        Val::String(text) if text.is_ascii() => text.len(),
        Val::String(text) => text.chars().count(),
        Val::Bytes(bytes) => bytes.len(),
        Val::List(list) => list.len(),
        Val::Map(map) => map.len(),
        Val::Ip(address) => usize::from(bit_length(*address) / 8),
        Val::Cidr(prefix) => usize::from(prefix.bits.div_ceil(8)),
        Val::Optional(Some(content)) => return size(content),
        _ => 1,
    }) as u64
}

/// Rounds up. On baseline x86-64, `f64::ceil` is a function call, which is slower.
fn round_up(cost: f64) -> u64 {
    let whole = cost as u64;
    whole + u64::from((whole as f64) < cost)
}

pub fn reading(characters: u64) -> u64 {
    round_up(characters as f64 * PER_CHARACTER)
}

pub fn matching(characters: u64, pattern_characters: u64) -> u64 {
    reading(characters + 1).saturating_mul(round_up(pattern_characters as f64 * PER_PATTERN_CHARACTER))
}

pub fn unit(_: &Args, _: Option<&Val>) -> u64 {
    1
}

pub fn scan(args: &Args, _: Option<&Val>) -> u64 {
    reading(size(args.get(0)))
}

pub fn scan_twice(args: &Args, _: Option<&Val>) -> u64 {
    reading(size(args.get(0)) * 2)
}

pub fn scan_both(args: &Args, _: Option<&Val>) -> u64 {
    reading(size(args.get(0)) + size(args.get(1)))
}

pub fn scan_shorter(args: &Args, _: Option<&Val>) -> u64 {
    reading(size(args.get(0)).min(size(args.get(1))))
}

pub fn equality(args: &Args, result: Option<&Val>) -> u64 {
    if is_kubernetes_type(args.get(0)) { 1 } else { scan_shorter(args, result) }
}

pub fn search(args: &Args, _: Option<&Val>) -> u64 {
    matching(size(args.get(0)), size(args.get(1)))
}

pub fn traversal(args: &Args, _: Option<&Val>) -> u64 {
    deep_size(args.get(0), args.work)
}

fn deep_size(value: &Val, work: &Work) -> u64 {
    match value {
        // The result does not matter: the evaluator stops at the work limit as soon as this returns.
        _ if work.visit().is_err() => 0,
        Val::String(text) => (text.len() as f64 * PER_CHARACTER) as u64,
        Val::Bytes(bytes) => (bytes.len() as f64 * PER_CHARACTER) as u64,
        Val::List(list) => list.iter().map(|item| deep_size(&item, work)).sum(),
        Val::Map(map) => map.iter().map(|(key, item)| deep_size(&key, work) + deep_size(&item, work)).sum(),
        _ => 1,
    }
}
