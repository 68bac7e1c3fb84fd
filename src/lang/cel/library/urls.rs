//! Kubernetes' URL library.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::{Args, Overload, accessor, cost, function, method};
use crate::lang::cel::dict::Entries;
use crate::lang::cel::fault::Evaluated;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, names};
use crate::lang::cel::val::Val;
use crate::lang::go::url::{GoVersion, Url};

const URL: Shape = Object(names::URL);

accessor!(url, Url, Url);

pub const OVERLOADS: &[Overload] = &[
    function("url", &[STRING], URL, parse).always_costs(cost::scan),
    function("isURL", &[STRING], BOOL, is_url),
    method("getScheme", &[URL], STRING, |args| part(args, |url| url.scheme().into())),
    method("getHost", &[URL], STRING, |args| part(args, Url::host)),
    method("getHostname", &[URL], STRING, |args| part(args, Url::hostname)),
    method("getPort", &[URL], STRING, |args| part(args, |url| url.port().into())),
    method("getEscapedPath", &[URL], STRING, |args| part(args, |url| url.escaped_path().into())),
    method("getQuery", &[URL], Map(&STRING, &STRINGS), query),
];

fn parse<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let text = args.str(0)?;
    match Url::check_request(text).and_then(|()| Url::parse(text, GoVersion::Go1_24)) {
        Ok(url) => Ok(Val::Url(url.into())),
        Err(error) => Err(format!("URL parse error during conversion from string: {error}").into()),
    }
}

fn is_url<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    args.work.spend(args.str(0)?.len() * 4)?;
    Ok(Url::check_request(args.str(0)?).is_ok().into())
}

fn part<'a>(args: &Args<'_, 'a>, pick: fn(&Url) -> Cow<'_, str>) -> Evaluated<'a> {
    let text = pick(args.url(0)?);
    args.build(text.len(), || text.into_owned())
}

fn query<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    args.work.spend(args.url(0)?.as_str().len() * 4)?;
    let mut grouped: IndexMap<String, Vec<Val>> = IndexMap::new();
    for (key, value) in args.url(0)?.query_pairs() {
        args.work.allocate_items(8)?;
        grouped.entry(key).or_default().push(value.into());
    }
    let mut entries = Entries::default();
    for (key, values) in grouped {
        entries.insert(key.into(), values.into())?;
    }
    Ok(entries.into())
}
