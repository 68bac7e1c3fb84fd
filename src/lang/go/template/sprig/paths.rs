//! Sprig's path functions.

use crate::lang::go::template::bridge::string;
use crate::lang::go::template::function::Function;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "base" | "osBase" => Function::fixed(1, |a| Ok(string(base(a.text(0)?)))),
        "dir" | "osDir" => {
            Function::fixed(1, |a| a.text(0).map(|path| string(clean(&path[..path.rfind('/').map_or(0, |at| at + 1)]))))
        }
        "clean" | "osClean" => Function::fixed(1, |a| Ok(string(clean(a.text(0)?)))),
        "ext" | "osExt" => Function::fixed(1, |a| {
            let file = a.text(0)?.rsplit('/').next().unwrap_or_default();
            Ok(string(file.rfind('.').map_or("", |dot| &file[dot..])))
        }),
        _ => return None,
    })
}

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
