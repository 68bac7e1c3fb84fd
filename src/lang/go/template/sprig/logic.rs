//! Sprig's functions for defaults, conditions and types.

use gotmpl::Value as Go;

use crate::lang::go::template::bridge::{deep_equal, kind, or_nil, string};
use crate::lang::go::template::function::{Function, fail};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "default" => {
            Function::variadic(|a| Ok(a.values.get(1).filter(|given| given.is_truthy()).unwrap_or(a.any(0)?).clone()))
        }
        "empty" => Function::fixed(1, |a| Ok(Go::Bool(!a.any(0)?.is_truthy()))),
        "coalesce" => Function::variadic(|a| Ok(or_nil(a.values.iter().find(|value| value.is_truthy())))),
        "all" => Function::variadic(|a| Ok(Go::Bool(a.values.iter().all(Go::is_truthy)))),
        "any" => Function::variadic(|a| Ok(Go::Bool(a.values.iter().any(Go::is_truthy)))),
        "ternary" => Function::fixed(3, |a| a.any(usize::from(!a.flag(2)?)).cloned()),
        "fail" => Function::fixed(1, |a| fail(a.text(0)?)),
        "kindOf" => Function::fixed(1, |a| Ok(string(kind(a.any(0)?)))),
        "kindIs" => Function::fixed(2, |a| Ok(Go::Bool(a.text(0)? == kind(a.any(1)?)))),
        "deepEqual" => Function::fixed(2, |a| Ok(Go::Bool(deep_equal(a.any(0)?, a.any(1)?)))),
        "deepCopy" => Function::fixed(1, |a| a.any(0).cloned()),
        _ => return None,
    })
}
