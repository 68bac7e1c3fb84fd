//! The patterns of a git generator's `files`: pathspecs of `git ls-files`, or globs with the new file globbing.

use globset::{GlobBuilder, GlobMatcher};

use crate::argocd::appset::Problem;
use crate::base::value::FieldPath;
use crate::lang::go::glob::{is_literal, literal_prefix};

/// A longer pattern matches only as plain text.
const MAX_GLOB_BYTES: usize = 1024;
const POSIX_CLASSES: [(&str, &str); 6] = [
    ("[:alnum:]", "a-zA-Z0-9"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "a-fA-F0-9"),
];

pub struct FilePattern {
    /// Without `.`, `..` and repeated `/`.
    path: String,
    glob: Option<GlobMatcher>,
    magic: Magic,
    is_new_globbing: bool,
}

/// What a pathspec can ask for after a leading `:`.
#[derive(Default)]
struct Magic {
    stops_at_slash: bool,
    is_literal: bool,
    ignores_case: bool,
    is_negated: bool,
}

impl FilePattern {
    pub fn new(written: &str, is_new_globbing: bool, field: &FieldPath) -> Result<Self, Problem> {
        let refusal = |reason: &str, help| Problem::invalid(field, format!("the pattern `{written}` {reason}"), help);
        if is_new_globbing {
            // Files outside the repository are skipped.
            let path = clean(written).unwrap_or("..".into());
            let magic = Magic { stops_at_slash: true, ..Magic::default() };
            let glob = compile(&path, &magic).map_err(|_| refusal("is malformed", "close each `[` and `{`"))?;
            return Ok(Self { path, glob, magic, is_new_globbing });
        }
        let (magic, rest) = split_magic(written)
            .ok_or_else(|| refusal("is not a pathspec that Git knows", "remove the leading `:`, or start with `./`"))?;
        let mut path = clean(rest).filter(|_| !rest.starts_with('/')).ok_or_else(|| {
            let help = "write it relative to the repository's root, without a leading `/` or `..`";
            refusal("is outside the repository, so `git ls-files` fails", help)
        })?;
        if !path.is_empty() && (rest.ends_with('/') || rest.ends_with("/.")) {
            path.push('/');
        }
        // To Git, braces are plain text, and a malformed pattern matches only itself.
        let mut pattern = path.replace('{', "\\{").replace('}', "\\}");
        for (class, ranges) in POSIX_CLASSES {
            pattern = pattern.replace(class, ranges);
        }
        while !magic.stops_at_slash && pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let glob = compile(&pattern, &magic).ok().flatten();
        Ok(Self { path, glob, magic, is_new_globbing })
    }

    /// What every matching file starts with.
    pub fn prefix(&self) -> &str {
        if self.magic.ignores_case || self.magic.is_negated { "" } else { literal_prefix(&self.path) }
    }

    pub fn matches(&self, file: &str) -> bool {
        let is_named = || {
            let Some((start, rest)) = file.split_at_checked(self.path.len()) else { return false };
            let is_below = start.is_empty() || start.ends_with('/') || rest.starts_with('/');
            (start == self.path || (self.magic.ignores_case && start.eq_ignore_ascii_case(&self.path)))
                // For Git, a pattern that names a directory matches every file below it.
                && (rest.is_empty() || (is_below && !self.is_new_globbing))
        };
        let matches = match &self.glob {
            Some(glob) => glob.is_match(file) || (!self.is_new_globbing && is_named()),
            None => is_named(),
        };
        matches != self.magic.is_negated
    }

    /// The new globbing also finds directories, and the repo server then fails to read them.
    pub fn refuse_directories<'a, I: Iterator<Item = &'a str>>(
        &self,
        directories: impl FnOnce() -> I,
        field: &FieldPath,
    ) -> Result<(), Problem> {
        if !self.is_new_globbing {
            return Ok(());
        }
        let is_match = |directory: &&str| {
            self.matches(directory) || (self.path.ends_with("**") && self.matches(&format!("{directory}/file")))
        };
        let found = if self.path.is_empty() { Some(".") } else { directories().chain([".git"]).find(is_match) };
        found.map_or(Ok(()), |directory| {
            let message = format!("the pattern matches the directory {directory}, which the repo server fails to read");
            Err(Problem::invalid(field, message, "with the new Git file globbing, end it with a name such as `*.yaml`"))
        })
    }
}

/// `None` for a pattern that is plain text.
fn compile(pattern: &str, magic: &Magic) -> Result<Option<GlobMatcher>, globset::Error> {
    if magic.is_literal || is_literal(pattern) || pattern.len() > MAX_GLOB_BYTES {
        return Ok(None);
    }
    let mut builder = GlobBuilder::new(pattern);
    builder.literal_separator(magic.stops_at_slash).case_insensitive(magic.ignores_case);
    builder.backslash_escape(true).empty_alternates(true).build().map(|glob| Some(glob.compile_matcher()))
}

/// `None` if the path leaves its root.
fn clean(path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// Reads `:(glob,icase)path` or `:!path`. `None` if Git does not know the form.
fn split_magic(pathspec: &str) -> Option<(Magic, &str)> {
    let mut magic = Magic::default();
    let Some(rest) = pathspec.strip_prefix(':') else { return Some((magic, pathspec)) };
    let Some(rest) = rest.strip_prefix('(') else {
        let path = rest.trim_start_matches(['/', '!', '^']);
        magic.is_negated = rest[..rest.len() - path.len()].contains(['!', '^']);
        return Some((magic, path.strip_prefix(':').unwrap_or(path)));
    };
    let (words, path) = rest.split_once(')')?;
    for word in words.split(',') {
        match word {
            "glob" => magic.stops_at_slash = true,
            "literal" => magic.is_literal = true,
            "icase" => magic.ignores_case = true,
            "exclude" => magic.is_negated = true,
            "top" | "" => {}
            _ => return None,
        }
    }
    Some((magic, path))
}
