//! The `{{ }}` tags of a template, as far as the search for credentials needs them.

use crate::base::secret::contains_literal;

/// Turns a template into YAML of the same length. A tag becomes a reference such as `$name.....`, or blanks if its line
/// has nothing else. A tag that contains a literal value becomes plain text.
pub fn without_tags(template: &str) -> String {
    let mut text = String::with_capacity(template.len());
    for line in template.split_inclusive('\n') {
        let is_control = line.trim().starts_with("{{") && line.trim().ends_with("}}") && !line.contains(": ");
        let mut rest = line;
        while let Some((start, tag)) = first_tag(rest) {
            let filler = match tag.len() {
                length if is_control => " ".repeat(length),
                length if contains_literal(tag) => "x".repeat(length),
                length => format!("${:.<1$}", parameter_in(tag).unwrap_or("x"), length - 1),
            };
            text.extend([&rest[..start], &filler]);
            rest = &rest[start + tag.len()..];
        }
        text += rest;
    }
    text
}

/// The first tag and its offset. A raw string inside the tag may contain a tag for another program.
fn first_tag(text: &str) -> Option<(usize, &str)> {
    let start = text.find("{{")?;
    let tag = &text[start..];
    let is_raw = tag[2..].trim_start_matches(['-', ' ']).starts_with('`');
    let code = tag.match_indices('`').nth(1).filter(|_| is_raw).map_or(2, |(end, _)| end);
    Some((start, &tag[..code + tag[code..].find("}}")? + 2]))
}

/// The first parameter that a text uses: `db` for `{{ quote .values.db }}`. Also works on the output of
/// [`without_tags`].
pub fn parameter_in(text: &str) -> Option<&str> {
    let tag = first_tag(text).map(|(_, tag)| &tag[2..]).or(text.strip_prefix('$'))?;
    let words =
        tag.split([' ', '}', '|', '(', ')']).filter(|word| word.contains(|letter: char| letter.is_ascii_alphabetic()));
    let path = words.clone().find(|word| word.starts_with(['.', '"'])).or(words.clone().next())?;
    let name = path.trim_matches(['.', '"']).rsplit('.').next()?;
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_name.then_some(name)
}
