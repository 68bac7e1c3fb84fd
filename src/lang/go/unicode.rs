//! Go's Unicode tables, made from the `regex` crate's newer ones.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use super::regexp::NO_CHARACTER;

/// The characters in the Unicode version of the API server's Go.
const KNOWN: &str = r"\p{age=15.0}";

/// The members of a Unicode class. Go ignores case and separators in the name, and as a result does not find scripts
/// whose names have two words.
pub fn class(name: &str) -> Option<String> {
    const SCRIPTS: &str = "adlam ahom arabic armenian avestan balinese bamum batak bengali bhaiksuki bopomofo brahmi \
        braille buginese buhid carian chakma cham cherokee chorasmian common coptic cuneiform cypriot cyrillic deseret \
        devanagari dogra duployan elbasan elymaic ethiopic georgian glagolitic gothic grantha greek gujarati gurmukhi \
        han hangul hanunoo hatran hebrew hiragana inherited javanese kaithi kannada katakana kawi kharoshthi khmer \
        khojki khudawadi lao latin lepcha limbu lisu lycian lydian mahajani makasar malayalam mandaic manichaean marchen \
        medefaidrin miao modi mongolian mro multani myanmar nabataean nandinagari newa nko nushu ogham oriya osage \
        osmanya palmyrene phoenician rejang runic samaritan saurashtra sharada shavian siddham sinhala sogdian soyombo \
        sundanese syriac tagalog tagbanwa takri tamil tangsa tangut telugu thaana thai tibetan tifinagh tirhuta toto \
        ugaritic vai vithkuqi wancho yezidi yi";
    let name = name.replace(['_', '-', ' '], "").to_ascii_lowercase();
    let property = match name.as_str() {
        "cs" | "surrogate" => return Some(NO_CHARACTER.into()),
        "any" | "ascii" => return Some(format!(r"\p{{{name}}}")),
        "c" | "other" | "cn" | "unassigned" => return Some(format!(r"\p{{gc={name}}}[^{KNOWN}]")),
        _ if SCRIPTS.split(' ').any(|script| script == name) => format!(r"\p{{sc={name}}}"),
        _ if name.starts_with("is") || !name.bytes().all(|byte| byte.is_ascii_lowercase()) => return None,
        _ => Some(format!(r"\p{{gc={name}}}")).filter(|class| regex_syntax::parse(class).is_ok())?,
    };
    Some(format!("[{property}&&{KNOWN}]"))
}

fn members(class: &str) -> ClassUnicode {
    match regex_syntax::parse(&format!("[[{class}]&&{KNOWN}]")).map(|parsed| parsed.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(members))) => members,
        _ => ClassUnicode::empty(),
    }
}

fn contains(class: &ClassUnicode, char: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < char)).is_some_and(|range| range.start() <= char)
}

/// Declares a test for a class of characters. ASCII is answered without building the class.
macro_rules! category {
    ($(#[$comment:meta])* $name:ident, $class:literal, $in_ascii:expr) => {
        $(#[$comment])*
        pub fn $name(char: char) -> bool {
            static CLASS: LazyLock<ClassUnicode> = LazyLock::new(|| members($class));
            if char.is_ascii() { $in_ascii(&char) } else { contains(&CLASS, char) }
        }
    };
}

category!(
    /// `unicode.IsPrint`, except for the space.
    is_printable, r"\pL\pM\pN\pP\pS", char::is_ascii_graphic
);
category!(is_letter, r"\pL", char::is_ascii_alphabetic);
category!(is_upper, r"\p{Lu}", char::is_ascii_uppercase);
category!(is_lower, r"\p{Ll}", char::is_ascii_lowercase);
category!(is_digit, r"\p{Nd}", char::is_ascii_digit);
category!(is_punctuation, r"\pP", |char: &char| char.is_ascii_punctuation() && !"$+<=>^`|~".contains(*char));

/// Go maps one character to one, so `ß` has no capital.
pub fn to_upper(char: char) -> char {
    let mut upper = char.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(char) } else { char }
}

pub fn to_lower(char: char) -> char {
    char.to_lowercase().next().unwrap_or(char)
}

/// The capital at the start of a word. It differs from [`to_upper`] for Georgian, and for four pairs of Latin letters.
pub fn to_title(char: char) -> char {
    match char {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => char,
        _ => to_upper(char),
    }
}

/// Whether a Go identifier may contain the character.
pub fn is_in_name(char: char) -> bool {
    char == '_' || is_letter(char) || is_digit(char)
}
