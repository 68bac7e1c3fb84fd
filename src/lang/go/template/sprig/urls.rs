//! Sprig's functions that take a URL apart and put one together.

use percent_encoding::percent_decode_str;

use crate::base::value::Str;
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Parameter::{Dict, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::{GoValue, bytes};
use crate::lang::go::url::{GoVersion, IN_FRAGMENT, IN_HOST, IN_PATH, Url, escape};

pub const FUNCTIONS: &[Function] = &[fixed("urlParse", &[Text], parse), fixed("urlJoin", &[Dict], join)];

/// The error does not show the text, which may hold a password.
fn parse_url(args: Args, text: &str) -> CallResult<Url> {
    Url::parse(text, GoVersion::Go1_26).or_else(|_| fail(format!("{} got a text that is not a valid URL", args.name)))
}

fn parse(args: Args) -> CallResult {
    let url = parse_url(args, args.text(0))?;
    let decoded = |text: &str| bytes::to_text(&percent_decode_str(text).collect::<Vec<u8>>());
    Ok(GoValue::map([
        ("scheme", url.scheme().into()),
        ("opaque", url.opaque().into()),
        ("userinfo", url.escaped_user().unwrap_or_default().into()),
        ("host", (*url.host()).into()),
        ("hostname", (*url.hostname()).into()),
        ("path", decoded(url.escaped_path()).into()),
        ("query", url.raw_query().into()),
        ("fragment", decoded(args.text(0).split_once('#').map_or("", |(_, fragment)| fragment)).into()),
    ]))
}

fn join(args: Args) -> CallResult {
    let part = |key: &str| match args.values[0].get(key) {
        None => Ok(Str::default()),
        Some(GoValue::String(text)) => Ok(text),
        Some(other) => fail(format!("urlJoin needs a string as `{key}`, and got {}", other.type_name())),
    };
    let (scheme, opaque, user, host) = (part("scheme")?, part("opaque")?, part("userinfo")?, part("host")?);
    let (path, query, fragment) = (part("path")?, part("query")?, part("fragment")?);
    let with_user = (!user.is_empty()).then(|| parse_url(args, &format!("proto://{user}@host"))).transpose()?;
    let user = with_user.as_ref().and_then(Url::escaped_user).map_or(String::new(), |user| format!("{user}@"));
    let authority = user + &escape(&bytes::of(&host), IN_HOST);
    let path = if path == "*" { path.into() } else { escape(&bytes::of(&path), IN_PATH) };
    let mut url = if scheme.is_empty() { String::new() } else { format!("{scheme}:") };
    if !opaque.is_empty() {
        url += &opaque;
    } else if !authority.is_empty() || !(scheme.is_empty() || path.is_empty()) {
        let needs_slash = !(host.is_empty() || path.is_empty() || path.starts_with('/'));
        url.extend(["//", &authority, if needs_slash { "/" } else { "" }, &path]);
    } else {
        let looks_like_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
        url.extend([if looks_like_scheme { "./" } else { "" }, &path]);
    }
    for (sign, part) in [("?", &*query), ("#", &escape(&bytes::of(&fragment), IN_FRAGMENT))] {
        url.extend([if part.is_empty() { "" } else { sign }, part]);
    }
    Ok(url.into())
}
