//! Lists a kind in pages, and parses one page while the next is being fetched.

use std::sync::mpsc;

use super::client::{ApiRequest, Client, JSON, collection_path, escape};
use super::error::{ApiError, malformed};
use super::page::{self, Decoder};
use crate::base::parallel::STACK_BYTES;
use crate::model::{InstanceScope, Kind, Object};

const PAGE_SIZE: usize = 500;
/// Limits a list to a million objects.
const MAX_PAGES: usize = 2000;
/// How often a list starts again because its continue token has expired.
const MAX_RESTARTS: usize = 3;

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// How much of each object is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Without `status` and `managedFields`.
    Manifest,
    Metadata,
}

#[derive(Clone)]
pub struct Listing<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub plural: &'a str,
    /// Empty for all namespaces, and for a cluster-scoped kind.
    pub namespace: &'a str,
    /// A label selector, or empty.
    pub labels: &'a str,
    /// A field selector, or empty.
    pub fields: &'a str,
    pub detail: Detail,
}

impl Listing<'_> {
    /// Every object of a kind, with all its fields.
    pub fn of(kind: Kind) -> Self {
        Self {
            api_version: kind.api_version(),
            kind: kind.name(),
            plural: kind.plural(),
            namespace: "",
            labels: "",
            fields: "",
            detail: Detail::Whole,
        }
    }

    fn request(&self, token: &str) -> ApiRequest {
        let mut path = format!("{}?limit={PAGE_SIZE}", collection_path(self.api_version, self.plural, self.namespace));
        for (name, value) in [("labelSelector", self.labels), ("fieldSelector", self.fields), ("continue", token)] {
            if !value.is_empty() {
                path += &format!("&{name}={}", escape(value));
            }
        }
        ApiRequest {
            accept: if self.detail == Detail::Metadata { METADATA_ONLY } else { JSON },
            ..ApiRequest::get(path)
        }
    }
}

impl Client {
    /// A consistent list of all matching objects. If any page fails, the whole list fails.
    pub fn list(&self, listing: &Listing, scope: &InstanceScope) -> Result<Vec<Object>, ApiError> {
        let mut restarts = 0;
        loop {
            match self.list_once(listing, scope) {
                Err(failure) if failure.code() == Some(410) && restarts < MAX_RESTARTS => restarts += 1,
                result => return result,
            }
        }
    }

    pub(super) fn namespaces(&self, scope: &InstanceScope) -> Result<Vec<Object>, ApiError> {
        let any = Listing { detail: Detail::Manifest, ..Listing::of(Kind::Other) };
        self.list(&Listing { api_version: "v1", kind: "Namespace", plural: "namespaces", ..any }, scope)
    }

    fn list_once(&self, listing: &Listing, scope: &InstanceScope) -> Result<Vec<Object>, ApiError> {
        let fetch = |token: &str| {
            let page = self.send(&listing.request(token))?.body;
            let token = page::continue_token(&page).map_err(|error| malformed(&error))?;
            Ok((page, token))
        };
        let (first, mut token) = fetch("")?;
        let mut decoder = Decoder::new(listing, scope);
        if token.is_empty() {
            return decoder.objects(&first).map_err(|error| malformed(&error));
        }
        std::thread::scope(|threads| {
            let (sender, pages) = mpsc::sync_channel(0);
            let fetch_the_rest = move || {
                for _ in 1..MAX_PAGES {
                    let (page, next) = fetch(&token)?;
                    token = next;
                    if sender.send(page).is_err() || token.is_empty() {
                        return Ok(());
                    }
                }
                Err(ApiError::NoResponse(format!("the list has more than {MAX_PAGES} pages")))
            };
            let fetcher = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, fetch_the_rest);
            let fetcher = fetcher.map_err(|error| ApiError::NoResponse(format!("cannot start a thread: {error}")))?;
            let mut objects = Vec::new();
            for page in [first].into_iter().chain(pages) {
                objects.extend(decoder.objects(&page).map_err(|error| malformed(&error))?);
            }
            fetcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| objects)
        })
    }
}
