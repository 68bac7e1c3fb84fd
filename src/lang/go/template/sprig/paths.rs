//! Sprig's path functions. The controller runs on Linux, so the `os…` forms are the same.

use crate::lang::go::template::function::Parameter::Text;
use crate::lang::go::template::function::{Function, fixed};

pub const FUNCTIONS: &[Function] = &[
    fixed("base osBase", &[Text], |a| Ok(base(a.text(0)).into())),
    fixed("dir osDir", &[Text], |a| Ok(clean(&a.text(0)[..a.text(0).rfind('/').map_or(0, |at| at + 1)]).into())),
    fixed("clean osClean", &[Text], |a| Ok(clean(a.text(0)).into())),
    fixed("ext osExt", &[Text], |a| {
        let file = a.text(0).rsplit('/').next().unwrap_or_default();
        Ok(file.rfind('.').map_or("", |dot| &file[dot..]).into())
    }),
    fixed("isAbs osIsAbs", &[Text], |a| Ok(a.text(0).starts_with('/').into())),
];

fn base(path: &str) -> &str {
    path.split('/').rfind(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    if parts.is_empty() && root.is_empty() { ".".to_owned() } else { root.to_owned() + &parts.join("/") }
}
