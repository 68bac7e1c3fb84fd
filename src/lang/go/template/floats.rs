//! Prints floats as Go does, which `gotmpl` does not. This matters because every number in a template's data is a float.

use gotmpl::Value as Go;

use super::bridge::{dict, string};
use super::function::{CallResult, unsupported};
use crate::lang::go::number::shortest;

/// The value with each float that Go would print with an exponent replaced by that text.
pub fn with_exponents(value: &Go) -> Go {
    match value {
        Go::Float(number) if shortest(*number) != number.to_string() => string(shortest(*number)),
        Go::List(items) => Go::List(items.iter().map(with_exponents).collect()),
        Go::Map(map) => dict(map.iter().map(|(key, item)| (key.clone(), with_exponents(item)))),
        other => other.clone(),
    }
}

/// The arguments of `print` and its like, which put a space between two operands unless one is a string.
pub fn for_print(name: &str, values: &[Go]) -> CallResult<Vec<Go>> {
    let printed: Vec<Go> = values.iter().map(with_exponents).collect();
    let became_string = values.iter().zip(&printed).any(|(old, new)| old.as_str().is_none() && new.as_str().is_some());
    let has_neighbours = values.iter().filter(|value| value.as_str().is_none()).count() > 1;
    if became_string && has_neighbours {
        unsupported(format!("{name} of a number with an exponent"))
    } else {
        Ok(printed)
    }
}

/// The arguments of `printf`, with Go's `%!d(float64=1)` in place of a float under a verb that takes no float.
pub fn for_printf(format: &str, operands: &[Go]) -> CallResult<Vec<Go>> {
    let has_float = operands.iter().any(|operand| matches!(operand, Go::Float(_)));
    let (mut rewritten, mut rest, mut operands) = (String::new(), format, operands.to_vec());
    let mut unused = operands.iter_mut();
    while let Some((before, after)) = rest.split_once('%') {
        let (flags, after) = after.split_at(after.find(|c| !"+-# .0123456789".contains(c)).unwrap_or(after.len()));
        let Some(mut verb) = after.chars().next() else { break };
        rest = &after[verb.len_utf8()..];
        if has_float && "*[".contains(verb) {
            return unsupported("printf of a number with `*` or `[`".into());
        }
        match (verb != '%').then(|| unused.next()).flatten() {
            Some(Go::Float(_)) if "beEfFgGxXT".contains(verb) => {}
            Some(Go::Float(_)) if verb == 'v' => verb = 'g',
            Some(Go::Float(_)) if !flags.is_empty() => {
                return unsupported(format!("printf of a float as %{flags}{verb}"));
            }
            Some(operand @ Go::Float(_)) => {
                *operand = string(format!("%!{verb}(float64={})", with_exponents(operand)));
                verb = 's';
            }
            Some(operand) => *operand = with_exponents(operand),
            None => {}
        }
        rewritten += &format!("{before}%{flags}{verb}");
    }
    Ok([string(rewritten + rest)].into_iter().chain(operands).collect())
}
