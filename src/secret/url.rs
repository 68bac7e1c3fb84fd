//! Finds passwords inside URLs, in any text.

use std::borrow::Cow;
use std::ops::Range;

use super::PLACEHOLDER;

/// Access tokens that Git hosts accept in place of the user name.
const TOKEN_PREFIXES: [&str; 6] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"];

pub struct UrlPassword {
    pub range: Range<usize>,
    /// `user@host`: whose password it is.
    pub account: String,
}

pub fn url_passwords(text: &str) -> Vec<UrlPassword> {
    let mut found: Vec<UrlPassword> = Vec::new();
    if !text.contains('@') {
        return found;
    }
    for (scheme_end, separator) in text.match_indices("://") {
        let start = scheme_end + separator.len();
        if found.last().is_some_and(|last| start <= last.range.end) {
            continue;
        }
        if let Some(UrlPassword { range, account }) = password_after_scheme(&text[start..]) {
            found.push(UrlPassword { range: start + range.start..start + range.end, account });
        }
    }
    found
}

/// The text with the placeholder for each password.
pub fn mask_urls(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for password in url_passwords(text).into_iter().rev() {
        masked.to_mut().replace_range(password.range, PLACEHOLDER);
    }
    masked
}

fn password_after_scheme(rest: &str) -> Option<UrlPassword> {
    // Stopping at the next URL keeps the search linear.
    let rest = &rest[..rest.find("://").unwrap_or(rest.len())];
    let url = &rest[..rest.find(|c: char| c.is_whitespace() || c == '"').unwrap_or(rest.len())];
    let authority = &url[..url.find('/').unwrap_or(url.len())];
    let before_query = authority.split_once(['?', '#']).and_then(|(before, _)| before.split_once(':'));
    if before_query.is_some_and(|(host, port)| host.contains('.') && !host.contains('@') && port.parse::<u16>().is_ok())
    {
        return None;
    }
    let after_user = authority.rsplit('@').next()?;
    // People leave `/` and `@` unescaped in passwords. After a port, though, `@` belongs to the path.
    let is_port = |port: &str| !port.is_empty() && port.chars().all(|c| c.is_ascii_digit() || c == '*');
    let later_host =
        url[authority.len()..].split_once('@').and_then(|(_, rest)| rest.split_once('/')).map(|(host, _)| host);
    let is_cut_short = match after_user.rsplit_once(':') {
        Some((_, port)) if after_user.starts_with('[') || port.contains("{{") || port.starts_with("${") => false,
        // `ci:2024/…@git.example.com/`
        Some((host, port)) if is_port(port) => !host.contains('.') && later_host.is_some_and(|host| host.contains('.')),
        Some(_) => true,
        None => authority.contains(':') && !after_user.contains('.'),
    };
    let later = url[authority.len()..].find('@').map(|at| authority.len() + at);
    let later = later.filter(|at| is_cut_short && !url[*at..].starts_with("@sha256:"));
    let at = later.or(authority.rfind('@'))?;
    let userinfo = &url[..at];
    let host = url[at + 1..].split(|c: char| !(c.is_alphanumeric() || ".-_:".contains(c))).next()?;
    let is_token =
        TOKEN_PREFIXES.iter().any(|prefix| userinfo.starts_with(prefix)) || userinfo.ends_with(":x-oauth-basic");
    if userinfo == PLACEHOLDER || is_token {
        return Some(UrlPassword { range: 0..at, account: format!("@{host}") });
    }
    let (user, password) = userinfo.split_once(':')?;
    let is_reference = (password.starts_with("{{") || password.starts_with("${")) && password.ends_with('}');
    // A glob, or a regular expression such as `.+:.+@` or `[^:]*:[^@]*@`.
    let is_pattern = password.chars().all(|c| c == '*')
        || (password.ends_with(['*', '+', ')']) && (user.ends_with(['*', '+']) || user.contains(['[', '('])));
    (!is_reference && !is_pattern).then(|| UrlPassword { range: user.len() + 1..at, account: format!("{user}@{host}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_masked() {
        for (text, masked) in [
            ("https://ci:s3cret@git.example.com/a.git", "https://ci:__REDACTED__@git.example.com/a.git"),
            ("https://ci:p@ss@git.example.com/a", "https://ci:__REDACTED__@git.example.com/a"),
            ("https://ci:a/b+c@git.example.com/a", "https://ci:__REDACTED__@git.example.com/a"),
            ("https://u:se@cr/et@h.com/r", "https://u:__REDACTED__@h.com/r"),
            ("https://me@corp.com:a/b@h.com/r", "https://me@corp.com:__REDACTED__@h.com/r"),
            ("https://ci:2024/a@h.com/r", "https://ci:__REDACTED__@h.com/r"),
            ("https://u:/a@h.com/r", "https://u:__REDACTED__@h.com/r"),
            ("https://0a1b2c:x-oauth-basic@github.com/r", "https://__REDACTED__@github.com/r"),
            ("redis://:pw@cache:6379", "redis://:__REDACTED__@cache:6379"),
            ("https://ghp_abc@github.com/a", "https://__REDACTED__@github.com/a"),
            ("a://u:1@h, b://u:2@h", "a://u:__REDACTED__@h, b://u:__REDACTED__@h"),
        ] {
            assert_eq!(mask_urls(text), masked);
            assert_eq!(mask_urls(masked), masked);
        }
    }

    #[test]
    fn other_urls_are_left_alone() {
        for text in [
            "ssh://git@git.example.com:2222/a.git",
            "git@github.com:acme/a.git",
            "oci://registry.example.com:5000/chart@sha256:abc",
            "https://org@dev.azure.com/org/a",
            "https://{{user}}:{{password}}@git.example.com",
            "https://chat.example.com:8443?to=ops@example.com",
            "https://host:${PORT}/users/me@example.com",
            "http://gitea:3000/users/me@example.com",
            "^https://.*:.*@",
            "^https://[^:]+:[^@]+@",
            r"https://\w+:\w+@",
            "https://*:*@git.example.com/*",
            "https://example.com:8443 mail ops@example.com",
        ] {
            assert_eq!(mask_urls(text), text);
        }
    }
}
