//! Expands a pattern in `valueFiles`, in the order of Go's doublestar.

use crate::lang::go::glob::{is_literal, is_path_pattern, path_match};
use crate::render::source::children;
use crate::repos::{Checkout, Obstacle, PathKind, Why, join};

/// Braces and links to directories can multiply the work.
const MAX_STEPS: usize = 100_000;

/// Braces alone make no pattern.
pub fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

pub fn matches(checkout: &Checkout, pattern: &str) -> Result<Vec<String>, Obstacle> {
    let malformed = || Obstacle::failed(format!("`{pattern}` is not a valid pattern")).help("close each `[` and `{`");
    let mut search = Search { checkout, found: Vec::new(), steps: 0 };
    let mut pending = vec![pattern.replace("[!", "[^")];
    while let Some(next) = pending.pop() {
        search.step()?;
        // The last brace that opens has no other inside it.
        if let Some(open) = next.rfind('{') {
            let (choices, after) = next[open + 1..].split_once('}').ok_or_else(malformed)?;
            pending.extend(choices.split(',').map(|choice| format!("{}{choice}{after}", &next[..open])));
        } else if is_path_pattern(&next) {
            search.walk("", &next.split('/').collect::<Vec<_>>())?;
        } else {
            return Err(malformed());
        }
    }
    if pattern.contains('{') {
        search.found.sort();
    }
    Ok(search.found)
}

struct Search<'a> {
    checkout: &'a Checkout,
    found: Vec<String>,
    steps: usize,
}

impl Search<'_> {
    fn step(&mut self) -> Result<(), Obstacle> {
        self.steps += 1;
        let message = "a pattern in `valueFiles` has too many paths to try";
        if self.steps > MAX_STEPS { Err(Obstacle::unseen(Why::Limit, message).help("narrow it")) } else { Ok(()) }
    }

    fn walk(&mut self, start: &str, parts: &[&str]) -> Result<(), Obstacle> {
        let mut pending = vec![(start.to_owned(), parts)];
        while let Some((path, parts)) = pending.pop() {
            self.step()?;
            self.checkout.ensure_present(&path)?;
            let Some(kind) = self.checkout.kind(&path) else { continue };
            let child = |name: &str| join(&path, name);
            match parts {
                [] => self.found.push(path),
                _ if kind == PathKind::File => {}
                [name, rest @ ..] if is_literal(name) => pending.extend(child(name).map(|path| (path, rest))),
                [part, rest @ ..] => {
                    let names = children(self.checkout, &path).into_iter().rev();
                    if *part == "**" {
                        pending.extend(names.filter_map(child).map(|path| (path, parts)));
                        pending.push((path, rest));
                    } else {
                        pending.extend(
                            names.filter(|name| path_match(part, name)).filter_map(child).map(|path| (path, rest)),
                        );
                    }
                }
            }
        }
        Ok(())
    }
}
