//! The syntax of jq, in which Argo CD's `jqPathExpressions` are written.

/// Argo CD's gojq has this syntax, and the parser used here does not.
const OTHER_DIALECT: [&str; 2] = ["?//", "$__"];

/// Whether gojq certainly cannot parse a program.
pub fn is_malformed(program: &str) -> bool {
    // The parser recurses, so a very long program is left to Argo CD.
    program.len() <= 4096
        && !OTHER_DIALECT.iter().any(|syntax| program.contains(syntax))
        && jaq_core::load::parse(program, |parser| parser.term()).is_none()
}
