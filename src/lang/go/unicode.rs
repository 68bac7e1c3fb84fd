//! Go's Unicode tables, made from the `regex` crate's newer ones.

use std::sync::LazyLock;

use regex::Regex;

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

/// `unicode.IsPrint`, except for the space.
pub fn is_printable(char: char) -> bool {
    static PRINTABLE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"[[\pL\pM\pN\pP\pS]&&{KNOWN}]")).ok());
    PRINTABLE.as_ref().is_some_and(|class| class.is_match(char.encode_utf8(&mut [0; 4])))
}
