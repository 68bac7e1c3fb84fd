//! The files of one fetched commit, in the form that the cache keeps.

/// Fields, each preceded by its length: the commit, and then the kind, the path and the content of each item.
pub struct Snapshot(pub Vec<u8>);

pub enum Item<'a> {
    File(&'a [u8]),
    Link(&'a str),
    /// The URL is as `.gitmodules` has it, or empty.
    Submodule {
        commit: &'a str,
        url: &'a str,
    },
}

impl Snapshot {
    pub fn new(commit: &str) -> Self {
        let mut snapshot = Self(Vec::new());
        snapshot.push(commit.as_bytes());
        snapshot
    }

    pub fn add(&mut self, path: &str, item: &Item) {
        let (kind, content) = match *item {
            Item::File(bytes) => ("file", bytes),
            Item::Link(target) => ("link", target.as_bytes()),
            Item::Submodule { commit, url } => ("submodule", &*format!("{commit} {url}").into_bytes()),
        };
        [kind.as_bytes(), path.as_bytes(), content].into_iter().for_each(|field| self.push(field));
    }

    fn push(&mut self, field: &[u8]) {
        self.0.extend((field.len() as u64).to_le_bytes());
        self.0.extend(field);
    }

    /// The commit, and each item with its path. `None` if the bytes are no snapshot.
    pub fn read(&self) -> Option<(&str, Vec<(&str, Item<'_>)>)> {
        let text = |bytes| str::from_utf8(bytes).ok();
        let (mut rest, mut items) = (&self.0[..], Vec::new());
        let commit = text(field(&mut rest)?)?;
        while !rest.is_empty() {
            let (kind, path, content) = (field(&mut rest)?, text(field(&mut rest)?)?, field(&mut rest)?);
            let item = match kind {
                b"file" => Item::File(content),
                b"link" => Item::Link(text(content)?),
                b"submodule" => text(content)?.split_once(' ').map(|(commit, url)| Item::Submodule { commit, url })?,
                _ => return None,
            };
            items.push((path, item));
        }
        Some((commit, items))
    }
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
    rest.split_off(..usize::try_from(length).ok()?)
}
