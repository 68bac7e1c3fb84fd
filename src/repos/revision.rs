//! Finds the commit that a `targetRevision` names.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::git_url::without_credentials;
use super::{Checkout, Git, Obstacle, ObstacleKind, Remotes, Why, repository_key};
use crate::lang::go::semver::{Version, highest_tag, is_range};

/// No revision that works has this character.
const BEFORE_TAG_PREFIX: char = '\0';

/// A source's `targetRevision` and `tagPrefix` as one revision, for [`super::Checkouts::get`].
pub fn with_tag_prefix(revision: &str, tag_prefix: &str) -> String {
    // Argo CD ignores the prefix beside a branch's name or a SHA.
    let is_prefixed = !tag_prefix.is_empty() && (Version::parse(revision).is_some() || is_range(revision));
    if is_prefixed { format!("{revision}{BEFORE_TAG_PREFIX}{tag_prefix}") } else { revision.to_owned() }
}

pub struct Revision<'a> {
    pub name: &'a str,
    pub tag_prefix: &'a str,
}

/// The object of each ref, by its full name as the server has it.
#[derive(Default)]
pub struct Refs(BTreeMap<String, String>);

/// A commit or an annotated tag.
#[derive(Clone)]
pub struct Target {
    /// It may be a short SHA.
    pub id: String,
    /// The ref, unless the revision is a SHA.
    pub name: Option<String>,
}

impl Target {
    pub fn commit(id: &str) -> Self {
        Self { id: id.to_ascii_lowercase(), name: None }
    }
}

/// The last object of a name counts.
impl<N: AsRef<str>, I: AsRef<str>> FromIterator<(N, I)> for Refs {
    fn from_iter<T: IntoIterator<Item = (N, I)>>(refs: T) -> Self {
        // `NAME^{}` is the commit of an annotated tag, and no ref.
        let refs = refs.into_iter().filter(|(name, id)| !name.as_ref().contains('^') && is_sha(id.as_ref()));
        Self(refs.map(|(name, id)| (name.as_ref().to_owned(), id.as_ref().to_owned())).collect())
    }
}

fn is_sha(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> Revision<'a> {
    pub fn new(revision: &'a str) -> Self {
        let (name, tag_prefix) = revision.split_once(BEFORE_TAG_PREFIX).unwrap_or((revision, ""));
        Self { name: if name.is_empty() { "HEAD" } else { name }, tag_prefix }
    }

    pub fn is_full_sha(&self) -> bool {
        self.name.len() == 40 && is_sha(self.name)
    }

    /// Where several refs have the name, Argo CD takes any of them. Here a branch comes first.
    pub fn resolve(&self, refs: &Refs) -> Option<Target> {
        if self.is_full_sha() {
            return Some(Target::commit(self.name));
        }
        let tags = refs.0.keys().filter_map(|name| name.strip_prefix("refs/tags/")?.strip_prefix(self.tag_prefix));
        let name = match highest_tag(self.name, tags) {
            Some(tag) => format!("refs/tags/{}{tag}", self.tag_prefix),
            None if is_range(self.name) => self.name.to_owned(),
            None => self.to_string(),
        };
        let prefixes: &[&str] = match name.as_str() {
            name if name == "HEAD" || name.starts_with("refs/") => &[""],
            name if ["heads/", "tags/", "remotes/"].iter().any(|kind| name.starts_with(kind)) => {
                &["refs/heads/", "refs/tags/"]
            }
            _ => &["refs/heads/", "refs/tags/", "refs/remotes/", "refs/"],
        };
        let found = prefixes.iter().find_map(|prefix| refs.0.get_key_value(&format!("{prefix}{name}")));
        let found = found.map(|(name, id)| Target { id: id.clone(), name: Some(name.clone()) });
        found.or_else(|| is_sha(&name).then(|| Target::commit(&name)))
    }

    /// What stands before the paths of its checkout.
    pub fn label(&self, url: &str) -> String {
        format!("{}@{self}", without_credentials(url))
    }

    pub fn missing_in(&self, url: &str) -> Obstacle {
        let help = match self.name.strip_prefix("origin/") {
            Some(branch) => format!("name the branch as the server does: `{branch}`"),
            None => "use a branch, a tag, a range of tags, or a commit SHA of 7 or more digits".to_owned(),
        };
        let message = format!("unable to resolve `{self}` to a commit of {}", without_credentials(url));
        Obstacle::failed(message).field("targetRevision").help(help)
    }

    /// Whether it is in Git's own syntax, such as `HEAD~1`. No ref can have such a name.
    fn is_relative(&self) -> bool {
        let ancestor = self.name.trim_end_matches(|char: char| char.is_ascii_digit());
        ancestor.ends_with(['~', '^']) && !is_range(self.name)
    }
}

impl std::fmt::Display for Revision<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.tag_prefix, self.name)
    }
}

/// A revision of the repository at `url`, read from the user's clone if it is there.
pub fn in_clone(git: &Arc<Git>, url: &str, revision: &str, remotes: &Remotes) -> Result<Checkout, Obstacle> {
    let (url, revision) = (url.trim(), Revision::new(revision));
    if revision.is_relative() {
        return Err(revision.missing_in(url));
    }
    let read = |target: &Target| {
        let commit = git.commit(&target.id)?;
        Some(Checkout::of_commit(git, &commit, &revision.label(url), &commit))
    };
    let mut refs = if revision.is_full_sha() { Refs::default() } else { refs_of_clone(git, url) };
    // The clone may lack the highest tag of a range, so the server's choice competes with the clone's tags.
    if is_range(revision.name)
        && let Ok(Target { id, name: Some(name) }) = remotes.resolve(url, &revision)
    {
        refs.0.insert(name, id);
    }
    if let Some(checkout) = revision.resolve(&refs).as_ref().and_then(read) {
        return checkout;
    }
    let elsewhere = remotes.resolve(url, &revision);
    let checkout =
        elsewhere.and_then(|target| read(&target).unwrap_or_else(|| remotes.checkout_of(url, &revision, &target)));
    checkout.map_err(|obstacle| match obstacle.kind {
        ObstacleKind::Unseen(Why::NotFetched) => {
            let message = format!("revision `{revision}` of {} is not in this clone", without_credentials(url));
            Obstacle::unseen(Why::NotInClone, message)
                .field("targetRevision")
                .help("run `git fetch --tags`, or add `--fetch`")
        }
        _ => obstacle,
    })
}

/// The refs that the server at `url` has, as far as the clone knows them.
fn refs_of_clone(git: &Git, url: &str) -> Refs {
    let listing = git.run(&["for-each-ref", "--format=%(refname) %(objectname)"]).unwrap_or_default();
    let all = || listing.lines().filter_map(|line| line.split_once(' '));
    let tracked = |remote: &str| {
        let prefix = format!("refs/remotes/{remote}/");
        all().filter_map(move |(name, id)| match name.strip_prefix(&prefix)? {
            "HEAD" => Some(("HEAD".to_owned(), id)),
            branch => Some((format!("refs/heads/{branch}"), id)),
        })
    };
    let local = all().filter(|(name, _)| !name.starts_with("refs/remotes/") && *name != "refs/stash");
    let local = local.map(|(name, id)| (name.to_owned(), id));
    match &remotes_with(git, url)[..] {
        // `--repo` may name the clone of a mirror.
        [] => tracked("origin").chain(local).collect(),
        remotes => local.chain(remotes.iter().flat_map(|remote| tracked(remote))).collect(),
    }
}

/// The names of the remotes that have this URL, as it is written or as `insteadOf` rewrites it.
fn remotes_with(git: &Git, url: &str) -> Vec<String> {
    let key = repository_key(url);
    let find = |arguments: &[&str]| -> Vec<String> {
        let listing = git.run(arguments).unwrap_or_default();
        let remotes = listing.lines().filter(|line| !line.ends_with("(push)")).filter_map(|line| {
            let (name, url) = line.split_once([' ', '\t'])?;
            let name = name.strip_prefix("remote.").and_then(|name| name.strip_suffix(".url")).unwrap_or(name);
            (repository_key(url.split(' ').next()?) == key).then(|| name.to_owned())
        });
        remotes.collect()
    };
    Some(find(&["config", "--get-regexp", r"^remote\..*\.url$"]))
        .filter(|names| !names.is_empty())
        .unwrap_or_else(|| find(&["remote", "-v"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_prefix_applies_to_versions_and_ranges_only() {
        let names = ["refs/heads/main", "refs/tags/v1.9.0", "refs/tags/web/v1.1.0", "refs/tags/web/v1.2.0"];
        let refs: Refs = names.into_iter().map(|name| (name, "abcdef0")).collect();
        let resolve = |revision| Revision::new(&with_tag_prefix(revision, "web/")).resolve(&refs)?.name;
        assert_eq!(resolve("1.x").as_deref(), Some("refs/tags/web/v1.2.0"));
        assert_eq!(resolve("v1.1.0").as_deref(), Some("refs/tags/web/v1.1.0"));
        assert_eq!(resolve("main").as_deref(), Some("refs/heads/main"));
        assert_eq!(resolve("v1.9.0"), None);
    }
}
