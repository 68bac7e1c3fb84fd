//! Sprig's dictionary functions.

use gotmpl::Value as Go;

use crate::lang::go::template::bridge::{Dict, dict, display, is_among, kind, list, string};
use crate::lang::go::template::function::{Args, CallResult, Function, fail};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "dict" => Function::variadic(|a| {
            Ok(dict(
                a.values.chunks(2).map(|pair| (display(&pair[0]).into(), pair.get(1).cloned().unwrap_or(string("")))),
            ))
        }),
        "get" => Function::fixed(2, |a| Ok(a.dict(0)?.get(a.text(1)?).cloned().unwrap_or(string("")))),
        "hasKey" => Function::fixed(2, |a| Ok(Go::Bool(a.dict(0)?.contains_key(a.text(1)?)))),
        "keys" => Function::variadic(|a| Ok(list(dicts(a)?.into_iter().flat_map(Dict::keys).map(string)))),
        "values" => Function::fixed(1, |a| Ok(list(a.dict(0)?.values().cloned()))),
        "pick" | "omit" => Function::variadic(|a| {
            let keys = (1..a.values.len()).map(|position| a.text(position)).collect::<CallResult<Vec<_>>>()?;
            Ok(dict(a.dict(0)?.clone().into_iter().filter(|(key, _)| keys.contains(&&**key) == (a.name == "pick"))))
        }),
        "pluck" => Function::variadic(|a| {
            let (key, rest) = (a.text(0)?, Args { values: &a.values[1..], ..a });
            Ok(list(dicts(rest)?.into_iter().filter_map(|map| map.get(key)).cloned()))
        }),
        "dig" => Function::variadic(dig),
        "merge" | "mergeOverwrite" => Function::variadic(|a| {
            let merge = |merged, map| merge(merged, map, a.name.ends_with("Overwrite"));
            Ok(dict(dicts(a)?.into_iter().fold(Dict::new(), merge)))
        }),
        _ => return None,
    })
}

fn dicts(args: Args<'_>) -> CallResult<Vec<&Dict>> {
    (0..args.values.len()).map(|position| args.dict(position)).collect()
}

/// `dig KEY... DEFAULT MAP`
fn dig(args: Args) -> CallResult {
    let [keys @ .., _, default, _] = args.values else { return fail("dig needs at least three arguments") };
    let mut map = args.dict(args.values.len() - 1)?;
    for position in 0..keys.len() {
        match map.get(args.text(position)?) {
            Some(inner) if is_among(inner, args.string_maps) => return args.refuse_string_map(),
            Some(Go::Map(inner)) => map = inner,
            Some(other) => return fail(format!("dig found a {} where it needs a map", kind(other))),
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
