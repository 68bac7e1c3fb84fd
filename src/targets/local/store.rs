//! The store on disk: a JSON file for each instance, replaced atomically under one lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::base::files;
use crate::base::parallel;
use crate::base::secret::{Digest, Sealed};
use crate::base::value::{Str, Value};
use crate::model::{InstanceScope, Object, Secrets, State};
use crate::plan::{Basis, Snapshot};

const FORMAT: u32 = 1;
const SUFFIX: &str = ".instance.json";

#[derive(Clone)]
pub struct Store {
    directory: PathBuf,
}

/// One stored instance.
#[derive(Clone)]
pub struct InstanceRecord {
    pub name: String,
    /// Increases with every write.
    pub generation: u64,
    pub placement: Placement,
    pub state: State,
}

/// The id and workspace that `serve` assigned. An instance that the `local` target created has neither.
#[derive(Clone, Default)]
pub struct Placement {
    pub id: Option<String>,
    /// The workspace's name.
    pub workspace: Option<String>,
}

/// The store's write lock. The operating system releases it even if the process is killed.
pub struct Lock<'a> {
    store: &'a Store,
    _file: File,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
struct StoredRecord<'a> {
    format: u32,
    generation: u64,
    id: Option<String>,
    workspace: Option<String>,
    #[serde(borrow)]
    objects: Vec<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
struct StoredObject {
    manifest: Value,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    digests: BTreeMap<Str, String>,
}

impl InstanceRecord {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), generation: 0, placement: Placement::default(), state: State::default() }
    }

    pub fn snapshot(&self) -> Snapshot {
        let instance = Some(self.name.as_str().into());
        Snapshot { instance, ..Snapshot::new(InstanceScope::akuity(), Basis::Store, self.state.clone()) }
    }
}

impl Store {
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.to_owned() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn instances(&self) -> anyhow::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<Result<Vec<_>, _>>),
        };
        let entries = entries.with_context(|| format!("cannot list the store {}", self.directory.display()))?;
        let name = |entry: &fs::DirEntry| Some(files::decode_name(entry.file_name().to_str()?.strip_suffix(SUFFIX)?));
        let mut names: Vec<String> = entries.iter().filter_map(name).collect();
        names.sort();
        Ok(names)
    }

    /// Needs no lock, because files are replaced atomically.
    pub fn load(&self, name: &str) -> anyhow::Result<Option<InstanceRecord>> {
        let path = self.path(name);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let format = match decode(name, &text) {
            Ok((FORMAT, record)) => return Ok(Some(record)),
            Ok((format, _)) => format,
            Err(error) => match serde_json::from_str(&text) {
                Ok(Version { format }) if format != FORMAT => format,
                _ => bail!("{} is damaged: {error}; restore it, or delete it and apply again", path.display()),
            },
        };
        bail!("{} has format {format}, and this argoplan reads format {FORMAT}; upgrade argoplan", path.display())
    }

    /// The id and the workspace of an instance. Usually only the first line of its file has to be read.
    pub fn placement(&self, name: &str) -> anyhow::Result<Option<Placement>> {
        let head = || {
            let mut line = String::new();
            BufReader::new(File::open(self.path(name)).ok()?).read_line(&mut line).ok()?;
            line += "]}";
            let StoredRecord { format, id, workspace, .. } = serde_json::from_str(&line).ok()?;
            (format == FORMAT).then_some(Placement { id, workspace })
        };
        head().map_or_else(|| Ok(self.load(name)?.map(|record| record.placement)), |placement| Ok(Some(placement)))
    }

    /// Waits for any other writer.
    pub fn lock(&self) -> anyhow::Result<Lock<'_>> {
        let file = fs::create_dir_all(&self.directory)
            .and_then(|()| File::options().create(true).append(true).open(self.directory.join("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot lock the store {}", self.directory.display()))?;
        files::remove_temporaries(&self.directory);
        Ok(Lock { store: self, _file: file })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.join(files::encode_name(name) + SUFFIX)
    }
}

impl Lock<'_> {
    pub fn save(&self, record: &InstanceRecord) -> anyhow::Result<()> {
        let objects: Vec<&Object> = record.state.iter().collect();
        let lines =
            parallel::map(&objects, |object| encode_object(object)).into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut head = format!(r#"{{"format":{FORMAT},"generation":{},"#, record.generation);
        for (key, text) in [("id", &record.placement.id), ("workspace", &record.placement.workspace)] {
            head.extend(text.as_deref().map(|text| format!(r#""{key}":{},"#, Value::from(text).to_json())));
        }
        files::write_atomically(
            &self.store.path(&record.name),
            format!("{head}\"objects\":[\n{}\n]}}\n", lines.join(",\n")).as_bytes(),
        )
    }

    /// No instance may have the new name.
    pub fn rename(&self, old: &str, new: &str) -> anyhow::Result<()> {
        let (old, new) = (self.store.path(old), self.store.path(new));
        fs::rename(&old, &new).with_context(|| format!("cannot rename {} to {}", old.display(), new.display()))
    }
}

fn decode(name: &str, text: &str) -> anyhow::Result<(u32, InstanceRecord)> {
    let stored: StoredRecord = serde_json::from_str(text)?;
    let state =
        parallel::map(&stored.objects, |json| decode_object(json)).into_iter().collect::<anyhow::Result<_>>()?;
    let placement = Placement { id: stored.id, workspace: stored.workspace };
    Ok((stored.format, InstanceRecord { name: name.to_owned(), generation: stored.generation, placement, state }))
}

fn decode_object(json: &RawValue) -> anyhow::Result<Object> {
    let StoredObject { manifest, digests } = serde_json::from_str(json.get())?;
    let object = Object::new(manifest, &InstanceScope::akuity(), None);
    ensure!(!object.name().is_empty(), "an object has no name");
    if digests.is_empty() {
        return Ok(object);
    }
    let decode = |(label, text): (Str, String)| Some((label, Sealed::Digest(Digest::decode(&text)?)));
    let secrets: Option<Secrets> = digests.into_iter().map(decode).collect();
    // An older release may have stored in plain text a value that this release treats as a secret.
    let mut all = object.secrets().clone();
    all.extend(secrets.with_context(|| format!("{object} has a malformed digest"))?);
    Ok(object.with_secrets(object.value().clone(), all))
}

fn encode_object(object: &Object) -> anyhow::Result<String> {
    let mut digests = BTreeMap::new();
    for (label, secret) in object.secrets() {
        let digest = match secret {
            Sealed::Known(bytes) => Digest::of(bytes)?.encode(),
            Sealed::Digest(digest) => digest.encode(),
            Sealed::Withheld => bail!("{object} cannot be stored: the value of {label} is not known"),
        };
        digests.insert(label.clone(), digest);
    }
    Ok(serde_json::to_string(&StoredObject { manifest: object.value().clone(), digests })?)
}
