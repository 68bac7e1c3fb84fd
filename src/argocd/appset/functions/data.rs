//! Functions of defaults, numbers, lists, maps and encodings.

use gotmpl::Value as Go;

use super::super::go_template::{from_go, to_go};
use super::{Args, Dict, Function, Outcome, afford, display, fail, list, string};
use crate::base::value::Value;
use crate::lang::yaml;

pub fn find(name: &str) -> Option<Function> {
    let of = |count, body: fn(Args) -> Outcome| Function(Some(count), body);
    let any = |body: fn(Args) -> Outcome| Function(None, body);
    Some(match name {
        "default" => any(|a| Ok(a.values.get(1).filter(|given| given.is_truthy()).unwrap_or(a.any(0)?).clone())),
        "empty" => of(1, |a| Ok(Go::Bool(!a.any(0)?.is_truthy()))),
        "coalesce" => any(|a| Ok(or_nil(a.values.iter().find(|value| value.is_truthy())))),
        "all" => any(|a| Ok(Go::Bool(a.values.iter().all(Go::is_truthy)))),
        "any" => any(|a| Ok(Go::Bool(a.values.iter().any(Go::is_truthy)))),
        "ternary" => of(3, |a| a.any(usize::from(!a.flag(2)?)).cloned()),
        "fail" => of(1, |a| fail(a.text(0)?)),
        "kindOf" => of(1, |a| Ok(string(kind(a.any(0)?)))),
        "kindIs" => of(2, |a| Ok(Go::Bool(a.text(0)? == kind(a.any(1)?)))),
        "deepEqual" => of(2, |a| Ok(Go::Bool(same(a.any(0)?, a.any(1)?)))),
        "deepCopy" => of(1, |a| a.any(0).cloned()),

        "int" | "int64" => of(1, |a| Ok(Go::Int(integer(a.any(0)?)))),
        "atoi" => of(1, |a| Ok(Go::Int(a.text(0)?.parse().unwrap_or(0)))),
        "add" => any(|a| Ok(Go::Int(a.values.iter().map(integer).fold(0, i64::wrapping_add)))),
        "add1" => of(1, |a| Ok(Go::Int(integer(a.any(0)?).wrapping_add(1)))),
        "sub" => of(2, |a| reduce(a, |left, right| Some(left.wrapping_sub(right)))),
        "mul" => any(|a| reduce(a, |left, right| Some(left.wrapping_mul(right)))),
        "div" => of(2, |a| reduce(a, i64::checked_div)),
        "mod" => of(2, |a| reduce(a, i64::checked_rem)),
        "max" => any(|a| reduce(a, |left, right| Some(left.max(right)))),
        "min" => any(|a| reduce(a, |left, right| Some(left.min(right)))),
        "until" => of(1, |a| {
            let end = a.int(0)?;
            afford(usize::try_from(end.unsigned_abs()).unwrap_or(usize::MAX))?;
            Ok(list((0..end.abs()).map(|step| Go::Int(step * end.signum()))))
        }),

        "list" | "tuple" => any(|a| Ok(Go::List(a.values.into()))),
        "first" => of(1, |a| Ok(or_nil(a.list(0)?.first()))),
        "last" => of(1, |a| Ok(or_nil(a.list(0)?.last()))),
        "rest" => of(1, |a| Ok(list(a.list(0)?.iter().skip(1).cloned()))),
        "initial" => of(1, |a| Ok(Go::List(a.list(0)?.split_last().map_or(&[][..], |(_, rest)| rest).into()))),
        "reverse" => of(1, |a| Ok(list(a.list(0)?.iter().rev().cloned()))),
        "append" | "push" => of(2, |a| Ok(list(a.list(0)?.iter().chain([a.any(1)?]).cloned()))),
        "prepend" => of(2, |a| Ok(list([a.any(1)?].into_iter().chain(a.list(0)?).cloned()))),
        "concat" => any(|a| Ok(list((0..a.values.len()).map(|i| a.list(i)).collect::<Outcome<Vec<_>>>()?.concat()))),
        "compact" => of(1, |a| Ok(list(a.list(0)?.iter().filter(|item| item.is_truthy()).cloned()))),
        "uniq" => of(1, |a| {
            let mut seen = std::collections::HashSet::new();
            Ok(list(a.list(0)?.iter().filter(|item| seen.insert((kind(item), from_go(item).to_json()))).cloned()))
        }),
        "without" => any(|a| {
            let is_kept = |item: &&Go| !a.values.iter().skip(1).any(|unwanted| same(item, unwanted));
            Ok(list(a.list(0)?.iter().filter(is_kept).cloned()))
        }),
        "has" => of(2, |a| match (a.any(0)?, a.any(1)?) {
            (_, Go::Nil) => Ok(Go::Bool(false)),
            (wanted, _) => Ok(Go::Bool(a.list(1)?.iter().any(|item| same(item, wanted)))),
        }),
        // Sprig's replaces Go's, and takes no string.
        "slice" => any(|a| {
            let items = a.list(0)?;
            let bound =
                |position, default| a.values.get(position).map_or(Some(default), |n| usize::try_from(integer(n)).ok());
            let part = bound(1, 0).zip(bound(2, items.len())).and_then(|(from, to)| items.get(from..to));
            match part {
                _ if items.is_empty() => Ok(Go::Nil),
                Some(part) => Ok(Go::List(part.into())),
                None => fail("slice index out of bounds"),
            }
        }),

        "dict" => any(|a| {
            Ok(dict(
                a.values.chunks(2).map(|pair| (display(&pair[0]).into(), pair.get(1).cloned().unwrap_or(string("")))),
            ))
        }),
        "get" => of(2, |a| Ok(a.dict(0)?.get(a.text(1)?).cloned().unwrap_or(string("")))),
        "hasKey" => of(2, |a| Ok(Go::Bool(a.dict(0)?.contains_key(a.text(1)?)))),
        "keys" => any(|a| Ok(list(dicts(a)?.into_iter().flat_map(Dict::keys).map(string)))),
        "values" => of(1, |a| Ok(list(a.dict(0)?.values().cloned()))),
        "pick" | "omit" => any(|a| {
            let keys = (1..a.values.len()).map(|position| a.text(position)).collect::<Outcome<Vec<_>>>()?;
            Ok(dict(a.dict(0)?.clone().into_iter().filter(|(key, _)| keys.contains(&&**key) == (a.name == "pick"))))
        }),
        "pluck" => any(|a| {
            let (key, rest) = (a.text(0)?, Args { values: &a.values[1..], ..a });
            Ok(list(dicts(rest)?.into_iter().filter_map(|map| map.get(key)).cloned()))
        }),
        "dig" => any(dig),
        "merge" | "mergeOverwrite" => any(|a| {
            let merge = |merged, map| merge(merged, map, a.name.ends_with("Overwrite"));
            Ok(dict(dicts(a)?.into_iter().fold(Dict::new(), merge)))
        }),

        "toRawJson" => of(1, |a| Ok(string(from_go(a.any(0)?).to_json()))),
        "toJson" => of(1, |a| Ok(escape_html(&from_go(a.any(0)?).to_json()))),
        "toPrettyJson" => {
            of(1, |a| Ok(escape_html(&serde_json::to_string_pretty(&from_go(a.any(0)?)).unwrap_or_default())))
        }
        "fromJson" => of(1, |a| match serde_json::from_str::<Value>(a.text(0)?) {
            Err(error) if a.name.starts_with("must") => fail(format!("fromJson: {error}")),
            parsed => Ok(to_go(&parsed.unwrap_or_default())),
        }),
        "toYaml" => of(1, |a| {
            let text = yaml::write(&from_go(a.any(0)?));
            Ok(string(text.strip_suffix('\n').unwrap_or(&text)))
        }),
        "fromYaml" => of(1, |a| from_yaml(a, Value::empty_map())),
        "fromYamlArray" => of(1, |a| from_yaml(a, Vec::new().into())),
        _ => return None,
    })
}

fn or_nil(value: Option<&Go>) -> Go {
    value.cloned().unwrap_or(Go::Nil)
}

pub fn dict(entries: impl IntoIterator<Item = (std::sync::Arc<str>, Go)>) -> Go {
    Go::Map(entries.into_iter().collect::<Dict>().into())
}

fn dicts(args: Args<'_>) -> Outcome<Vec<&Dict>> {
    (0..args.values.len()).map(|position| args.dict(position)).collect()
}

fn kind(value: &Go) -> &'static str {
    match value {
        Go::Bool(_) => "bool",
        Go::Int(_) => "int",
        Go::Float(_) => "float64",
        Go::String(_) => "string",
        Go::List(_) => "slice",
        Go::Map(_) => "map",
        _ => "invalid",
    }
}

/// A float never equals an int.
fn same(left: &Go, right: &Go) -> bool {
    kind(left) == kind(right) && left == right
}

/// What cannot be read as a number is 0.
fn integer(value: &Go) -> i64 {
    match value {
        Go::Int(number) => *number,
        Go::Float(number) => *number as i64,
        Go::Bool(flag) => i64::from(*flag),
        Go::String(text) => {
            let whole =
                text.split_once('.').filter(|(_, zeros)| !zeros.is_empty() && zeros.bytes().all(|digit| digit == b'0'));
            let text = whole.map_or(&**text, |(whole, _)| whole);
            let bases = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
            let digits = bases.into_iter().find_map(|(prefix, base)| Some((text.strip_prefix(prefix)?, base)));
            digits.and_then(|(digits, base)| i64::from_str_radix(digits, base).ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn reduce(args: Args, step: fn(i64, i64) -> Option<i64>) -> Outcome {
    let result = args.values.iter().skip(1).map(integer).try_fold(integer(args.any(0)?), step);
    result.map_or_else(|| fail("integer divide by zero"), |number| Ok(Go::Int(number)))
}

/// `dig KEY... DEFAULT MAP`
fn dig(args: Args) -> Outcome {
    let [keys @ .., _, default, _] = args.values else { return fail("dig needs at least three arguments") };
    let mut map = args.dict(args.values.len() - 1)?;
    for position in 0..keys.len() {
        match map.get(args.text(position)?) {
            Some(inner) if super::is_among(inner, args.string_maps) => return args.refuse_string_map(),
            Some(Go::Map(inner)) => map = inner,
            Some(other) => return fail(format!("dig meets a {} where it needs a map", kind(other))),
            None => return Ok(default.clone()),
        }
    }
    Ok(map.get(args.text(keys.len())?).unwrap_or(default).clone())
}

fn merge(mut merged: Dict, other: &Dict, overwrites: bool) -> Dict {
    for (key, value) in other {
        let new = match (merged.get(key), value) {
            (Some(Go::Map(old)), Go::Map(new)) => dict(merge((**old).clone(), new, overwrites)),
            (Some(old), _) if old.is_truthy() && !overwrites => continue,
            _ => value.clone(),
        };
        merged.insert(key.clone(), new);
    }
    merged
}

/// Go's JSON encoder does this unless it is told not to.
fn escape_html(json: &str) -> Go {
    string(json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"))
}

fn from_yaml(args: Args, empty: Value) -> Outcome {
    match yaml::parse(args.text(0)?) {
        Ok(Value::Null) => Ok(to_go(&empty)),
        Ok(value) if value.type_name() == empty.type_name() => Ok(to_go(&value)),
        Ok(value) => {
            fail(format!("{} needs a {}, and the text is a {}", args.name, empty.type_name(), value.type_name()))
        }
        Err(error) => fail(format!("{}: {error}", args.name)),
    }
}
