//! The syntax of jq, in which Argo CD's `jqPathExpressions` are written.

mod paths;

use jaq_core::load::lex::{Lexer, Tok, Token};
pub use paths::selected_paths;

/// The parser recurses, so a longer program is left to Argo CD.
const MAX_LENGTH: usize = 4096;

/// Argo CD's gojq has this syntax, and the parser used here does not.
const OTHER_DIALECT: [&str; 2] = ["?//", "$__"];

const KEYWORDS: &str = "and catch elif else end false if null or then true try";
/// With these a program can define names of its own.
const DEFINITIONS: [&str; 5] = ["as", "def", "import", "include", "label"];
/// What `builtins` lists, from gojq 0.12.11 to 0.12.19.
const FUNCTIONS: &str = "\
    IN INDEX JOIN abs acos acosh add all any arrays ascii_downcase ascii_upcase asin asinh atan atan2 atanh booleans \
    bsearch builtins capture cbrt ceil combinations contains copysign cos cosh debug del delpaths drem empty \
    endswith env erf erfc error exp exp10 exp2 explode expm1 fabs fdim finites first flatten floor fma fmax fmin \
    fmod format frexp from_entries fromdate fromdateiso8601 fromjson fromstream gamma getpath gmtime group_by gsub \
    halt halt_error has hypot implode in index indices infinite input input_filename inputs inside isempty isfinite \
    isinfinite isnan isnormal iterables j0 j1 jn join keys last ldexp leaf_paths length lgamma limit localtime log \
    log10 log1p log2 logb ltrim ltrimstr map map_values match max max_by min min_by mktime modf modulemeta nan \
    nearbyint nextafter nexttoward normals not now nth nulls numbers objects path paths pick pow pow10 range recurse \
    remainder repeat reverse rindex rint round rtrim rtrimstr scalars scalb scalbln scan select setpath significand \
    sin sinh skip sort sort_by split splits sqrt startswith stderr strflocaltime strftime strings strptime sub tan \
    tanh test tgamma to_entries toboolean todate todateiso8601 tojson tonumber tostream tostring transpose trim \
    trimstr trunc truncate_stream type unique unique_by until utf8bytelength values walk while with_entries y0 y1 yn";

/// Why gojq certainly cannot compile a program.
pub fn fault(program: &str) -> Option<String> {
    if program.len() > MAX_LENGTH || OTHER_DIALECT.iter().any(|syntax| program.contains(syntax)) {
        return None;
    }
    if jaq_core::load::parse(program, |parser| parser.term()).is_none() {
        return Some("is not valid jq".to_owned());
    }
    let mut names = Vec::new();
    collect_names(&Lexer::new(program).lex().ok()?, &mut names);
    let is_defined = |name: &&str| {
        // gojq's own helpers start with an underscore.
        name.starts_with('_') || KEYWORDS.split(' ').chain(FUNCTIONS.split(' ')).chain(["$ENV"]).any(|it| it == *name)
    };
    let undefined = names.iter().find(|name| !is_defined(name))?;
    (!names.iter().any(|name| DEFINITIONS.contains(name)))
        .then(|| format!("uses `{undefined}`, which jq does not define"))
}

/// The keywords, functions and variables. A word in an object may be a key, so objects are left out.
fn collect_names<'a>(tokens: &[Token<&'a str>], names: &mut Vec<&'a str>) {
    for Token(text, token) in tokens {
        match token {
            Tok::Word | Tok::Var => names.push(text),
            Tok::Block(inner) if !text.starts_with('{') => collect_names(inner, names),
            _ => {}
        }
    }
}
