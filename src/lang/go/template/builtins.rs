//! The functions that Go's `text/template` has built in, where `gotmpl` needs a limit or a correction.

use gotmpl::Value as Go;

use super::bridge::{display, is_among, string};
use super::floats;
use super::function::{Args, CallResult, Function, fail};
use super::limits::check_size;

/// What each argument of [`print`] costs.
const ARGUMENT_COST: usize = 256;

/// Whether `gotmpl`'s own function is used as it is. None of these returns more than it was given.
pub fn is_unmetered(name: &str) -> bool {
    ["and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len"].contains(&name)
}

pub fn find(name: &str) -> Option<Function> {
    ["print", "println", "printf", "html", "js", "urlquery"].contains(&name).then_some(Function::variadic(print))
}

/// The name of [`printable`], which is appended to every pipeline that prints. The spaces keep templates from calling it.
pub const PRINT: &str = "print as Go does";

pub fn printable(values: &[Go]) -> CallResult {
    Ok(values.first().map_or(Go::Nil, floats::with_exponents))
}

/// Go's `index`, which returns `""` for a key that one of `string_maps` lacks.
pub fn index(values: &[Go], string_maps: &[Go]) -> CallResult {
    let Some((first, keys)) = values.split_first() else { return fail("wrong number of args for index") };
    keys.iter().try_fold(first.clone(), |container, key| {
        let found = container.index(key)?;
        Ok(if matches!(found, Go::Nil) && is_among(&container, string_maps) { string("") } else { found })
    })
}

/// Runs one of `gotmpl`'s printing functions in a template of its own, after checking that the result is small enough.
pub fn print(args: Args) -> CallResult {
    if args.name == "printf" {
        let format = args.text(0)?;
        let widest = format.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u16>().ok()).max();
        let widest = if format.contains('*') { u16::MAX } else { widest.unwrap_or(0) };
        let longest = args.values.iter().skip(1).map(|value| display(value).len()).max().unwrap_or(0);
        let items =
            args.values.iter().map(|value| if value.as_str().is_some() { 1 } else { display(value).len() }).max();
        let each = longest.saturating_add(usize::from(widest).saturating_mul(items.unwrap_or(1)));
        check_size(format.matches('%').count().saturating_mul(each) / 16)?;
    }
    args.meter.spend(ARGUMENT_COST * args.values.len())?;
    let values = match args.name {
        "printf" => floats::for_printf(args.text(0)?, &args.values[1..])?,
        name => floats::for_print(name, args.values)?,
    };
    let operands: String = (0..args.values.len()).map(|position| format!(" (index . {position})")).collect();
    gotmpl::execute(&format!("{{{{{}{operands}}}}}", args.name), &Go::List(values.into())).map(string)
}
