//! Reads and writes tar archives in memory, with a limit on what they unpack to.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::repos::{Blob, Checkout, Entry, Obstacle, Why, join};

/// Helm's own limit for a chart.
pub const MAX_UNPACKED: u64 = 100 << 20;

/// Files by path. A path can repeat, as it can in an archive.
pub type Files = Vec<(String, Arc<Blob>)>;

struct Member {
    name: String,
    content: Vec<u8>,
    link: Option<String>,
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The files of a packaged chart, named as Helm names them. `budget` is how many bytes may still be unpacked.
pub fn chart_files(bytes: &[u8], budget: &mut u64) -> Result<Files, Obstacle> {
    let file = |member: Member| {
        let separator = if member.name.contains('\\') { '\\' } else { '/' };
        let inside = member.name.split_once(separator).map(|(_, inside)| inside.replace('\\', "/"));
        let path = inside.and_then(|inside| join("", &inside)).filter(|path| !path.is_empty());
        Ok((path.ok_or_else(escapes)?, Blob::new(member.content)))
    };
    members(bytes, budget)?.into_iter().map(file).collect()
}

pub fn chart_checkout(bytes: &[u8], label: &str, version: &str) -> Result<Checkout, Obstacle> {
    let files = chart_files(bytes, &mut { MAX_UNPACKED })?.into_iter();
    Ok(Checkout::new(label, version, files.map(|(path, blob)| (path, Entry::in_memory(&blob.bytes[..]))).collect()))
}

/// A layer of an OCI artifact, with its links.
pub fn layer_checkout(bytes: &[u8], label: &str, digest: &str) -> Result<Checkout, Obstacle> {
    let mut entries = BTreeMap::new();
    for Member { name, content, link } in members(bytes, &mut { MAX_UNPACKED })? {
        let path = join("", &name).filter(|path| !path.is_empty()).ok_or_else(escapes)?;
        entries.insert(path, link.map_or_else(|| Entry::in_memory(content), Entry::Link));
    }
    // What lies below a link would be written through it.
    if entries.keys().any(|path| path.match_indices('/').any(|(end, _)| entries.contains_key(&path[..end]))) {
        return Err(Obstacle::unseen(Why::Refused, "an archive has a file below a link or another file"));
    }
    Ok(Checkout::new(label, digest, entries))
}

fn escapes() -> Obstacle {
    Obstacle::failed("an archive has a file outside its own directory").help("package it again")
}

fn members(bytes: &[u8], budget: &mut u64) -> Result<Vec<Member>, Obstacle> {
    let plain: Box<dyn Read> = if is_gzip(bytes) { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let mut limited = plain.take(*budget);
    let mut read = || -> io::Result<Vec<Member>> {
        let mut members = Vec::new();
        for entry in tar::Archive::new(&mut limited).entries()? {
            let mut entry = entry?;
            let (kind, name) = (entry.header().entry_type(), String::from_utf8_lossy(&entry.path_bytes()).into_owned());
            // The holes of a sparse file would not count against the limit.
            if kind.is_gnu_sparse() {
                return Err(io::Error::other("it has a sparse file"));
            }
            if !kind.is_dir() && !kind.is_pax_global_extensions() && !name.ends_with('/') {
                let link = entry.link_name_bytes().filter(|_| kind.is_symlink());
                let (link, mut content) = (link.map(|link| String::from_utf8_lossy(&link).into()), Vec::new());
                entry.read_to_end(&mut content)?;
                members.push(Member { name, content, link });
            }
        }
        Ok(members)
    };
    let members = read();
    *budget = limited.limit();
    if *budget == 0 {
        return Err(Obstacle::unseen(
            Why::Limit,
            format!("an archive unpacks to more than {} MiB", MAX_UNPACKED >> 20),
        ));
    }
    members.map_err(|_| Obstacle::unseen(Why::Refused, "an archive cannot be unpacked").help("package it again"))
}

/// Packages a chart. The same files give the same bytes.
pub fn pack(files: &Files) -> Result<Arc<Blob>, Obstacle> {
    let pack = || {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        for (path, blob) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(blob.bytes.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, format!("chart/{path}"), &blob.bytes[..])?;
        }
        archive.into_inner()?.finish()
    };
    pack().map(Blob::new).map_err(|error| Obstacle::unseen(Why::Io, format!("a chart cannot be packaged: {error}")))
}
