//! The syntax that Kubernetes requires of names, keys and label values.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// RFC 1123: the names of most objects, and API groups.
    Subdomain,
    /// An RFC 1123 label: namespaces.
    Label,
    /// The keys of ConfigMaps and Secrets.
    ConfigKey,
    /// An RFC 1035 label: API versions.
    Word,
    /// The keys of labels, and the names of match conditions.
    QualifiedName,
    LabelValue,
    /// Anything that is valid as one segment of a URL path: the names of RBAC objects.
    PathSegment,
}

impl Syntax {
    pub fn accepts(self, text: &str) -> bool {
        let longest = match self {
            Self::Subdomain => 253,
            Self::Label | Self::Word | Self::LabelValue => 63,
            _ => usize::MAX,
        };
        text.len() <= longest && self.has_form(text)
    }

    /// As [`Self::accepts`], but a subdomain, label, word or label value may have any length.
    pub fn has_form(self, text: &str) -> bool {
        let lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        match self {
            Self::Subdomain => text.split('.').all(|part| is_joined(part, lower, b"-")),
            Self::Label => is_joined(text, lower, b"-"),
            Self::ConfigKey => {
                let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
                (1..=253).contains(&text.len())
                    && text.bytes().all(is_allowed)
                    && text != "."
                    && !text.starts_with("..")
            }
            Self::Word => Self::Label.has_form(text) && !text.starts_with(|first: char| first.is_ascii_digit()),
            Self::QualifiedName => {
                let (prefix, name) = text.split_once('/').unwrap_or(("none", text));
                Self::Subdomain.accepts(prefix) && !name.is_empty() && Self::LabelValue.accepts(name)
            }
            Self::LabelValue => text.is_empty() || is_joined(text, |byte| byte.is_ascii_alphanumeric(), b"-_."),
            Self::PathSegment => text != "." && text != ".." && !text.contains(['/', '%']),
        }
    }

    /// The syntax in words, as help for a finding.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Subdomain => {
                "use up to 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end"
            }
            Self::Label => "use up to 63 lower-case letters, digits and `-`, with a letter or digit at each end",
            Self::ConfigKey => "use up to 253 letters, digits, `-`, `_` and `.`",
            Self::Word => "use up to 63 lower-case letters, digits and `-`, and start with a letter",
            Self::QualifiedName => {
                "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end; \
                 a prefix such as `example.com/` may come first"
            }
            Self::LabelValue => "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
            Self::PathSegment => "a name cannot contain `/` or `%`, or be `.` or `..`",
        }
    }
}

/// Whether `text` consists of `plain` bytes, with `joiners` only inside.
fn is_joined(text: &str, plain: impl Fn(u8) -> bool, joiners: &[u8]) -> bool {
    let ends = [text.bytes().next(), text.bytes().next_back()];
    ends.into_iter().all(|end| end.is_some_and(&plain))
        && text.bytes().all(|byte| plain(byte) || joiners.contains(&byte))
}
