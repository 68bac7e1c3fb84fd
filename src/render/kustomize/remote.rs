//! Tells a URL in a kustomization from a path, and splits it as Kustomize does.

/// A directory of a Git repository.
#[derive(Debug, PartialEq)]
pub struct GitBase {
    pub url: String,
    pub revision: String,
    pub path: String,
    /// Whether the URL could be nothing else, such as a file to download.
    pub is_certain: bool,
}

pub fn is_http(reference: &str) -> bool {
    ["http:", "https:"].iter().any(|scheme| without_prefix(reference, scheme).is_some())
}

/// Whether a URL ends as the name of a manifest does.
pub fn names_manifest(url: &str) -> bool {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    [".yaml", ".yml", ".json"].iter().any(|extension| path.ends_with(extension))
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

impl GitBase {
    pub fn parse(reference: &str) -> Option<Self> {
        let (address, query) = reference.split_once('?').unwrap_or((reference, ""));
        let (host, rest) = split_host(without_prefix(address, "git::").unwrap_or(address))?;
        let marked = split_at_marker(rest);
        let (repository, path) = marked.or_else(|| match rest.match_indices('/').nth(1) {
            _ if host == "file://" => Some((rest, "")),
            Some((end, _)) => Some(rest.split_at(end)),
            None => rest.contains('/').then_some((rest, "")),
        })?;
        let parameter = |name: &str| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty())
        };
        let revision = parameter("ref").or_else(|| parameter("version"));
        let is_on_github =
            host == "https://github.com/" && !["/releases/", "/raw/"].iter().any(|p| path.starts_with(p));
        (!repository.is_empty()).then(|| Self {
            url: format!("{host}{repository}"),
            is_certain: !is_http(reference) || marked.is_some() || parameter("ref").is_some() || is_on_github,
            revision: revision.unwrap_or_default(),
            path: path.trim_start_matches('/').to_owned(),
        })
    }
}

/// The scheme, user and host with the separator after them, and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let mut schemes = ["ssh://", "https://", "http://", "file://"].into_iter();
    let (scheme, rest) =
        schemes.find_map(|scheme| Some((scheme, without_prefix(address, scheme)?))).unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|at| is_user(&rest[..*at])).map_or(0, |at| at + 1));
    let is_github = ["github.com/", "github.com:"].iter().any(|host| without_prefix(rest, host).is_some());
    let end = match scheme {
        "" if user.is_empty() && !is_github => return None,
        "" => rest.find(['/', ':'])?,
        _ => rest.find('/')?,
    };
    let (host, rest) = rest.split_at(end + 1);
    let host = match is_github {
        true if scheme == "ssh://" || !user.is_empty() => format!("{user}github.com:"),
        true => "https://github.com/".to_owned(),
        false => format!("{scheme}{user}{host}"),
    };
    Some((host, rest))
}

/// `_git/NAME`, `//` and `.git` each end the repository's part.
fn split_at_marker(path: &str) -> Option<(&str, &str)> {
    let azure = path.find("_git/").map(|start| start + "_git/".len());
    let azure = azure.map(|name| path[name..].find('/').map_or(path.len(), |length| name + length));
    let end = azure.or_else(|| path.find("//")).or_else(|| path.find(".git").map(|start| start + ".git".len()));
    end.map(|end| path.split_at(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_base_is_split_into_repository_path_and_revision() {
        for (reference, expected) in [
            ("github.com/o/r/a/b?ref=v1", "https://github.com/o/r a/b v1"),
            ("git::https://example.com/g/s/r.git/a?version=2", "https://example.com/g/s/r.git a 2"),
            ("https://example.com/g/s/r//a?timeout=9&ref=x%2Fy", "https://example.com/g/s/r a x/y"),
            ("git@example.com:o/r", "git@example.com:o/r  "),
            ("ssh://git@github.com/o/r/a", "git@github.com:o/r a "),
            ("https://example.com/o/p/_git/r/a", "https://example.com/o/p/_git/r a "),
        ] {
            let base = GitBase::parse(reference).unwrap();
            assert_eq!(format!("{} {} {}", base.url, base.path, base.revision), expected);
        }
        for path in ["../base", "example.com/o/r", "a@b.yaml", "/github.com/o/r"] {
            assert_eq!(GitBase::parse(path), None, "{path}");
        }
    }
}
