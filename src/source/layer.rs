//! Files held elsewhere than in a folder, alone or laid over another tree.
//!
//! Alone, a layer is the index, a revision or a stream. Over the new side of a change, the few files
//! that differ make the old side.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::blobs::Blobs;
use super::{Entry, ReadError, Scanned, Selection, Tree, paths, read_file, read_within_limit};

#[derive(Clone)]
pub enum Content {
    Blob { store: Arc<Blobs>, id: String, is_link: bool },
    OnDisk(PathBuf),
    Bytes(Arc<[u8]>),
}

impl Content {
    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        match self {
            Self::Blob { store, id, .. } => store.read(id),
            Self::OnDisk(path) => read_file(path),
            Self::Bytes(bytes) => read_within_limit(bytes.as_ref()),
        }
    }
}

/// By path; `None` takes the file away.
pub type Amendments = BTreeMap<String, Option<Content>>;

pub struct Layer {
    files: Amendments,
    under: Option<Arc<dyn Tree>>,
}

impl Layer {
    pub fn new(files: Amendments, under: Option<Arc<dyn Tree>>) -> Self {
        Self { files, under }
    }

    fn own_below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let prefix = paths::child(folder, "");
        let rest = self.files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        rest.take_while(move |(path, _)| path.starts_with(&prefix))
            .filter(|(_, content)| content.is_some())
            .map(|(path, _)| path)
    }

    /// Scans this layer's own files, not those under it.
    pub(super) fn scan_own(&self, selection: &Selection) -> Vec<Scanned> {
        let (mut scanned, mut blobs, mut blob_store) = (Vec::new(), Vec::new(), None);
        for (path, content) in self.files.iter().filter(|(path, _)| selection.takes(path)) {
            match content {
                None => {}
                Some(Content::Blob { store, id, is_link: false }) => {
                    blob_store = Some(store);
                    blobs.push((path, id.as_str()));
                }
                Some(Content::Blob { is_link: true, .. }) => scanned.extend(self.scan_link(path)),
                Some(Content::OnDisk(location)) => {
                    scanned.push(Scanned::read(path, false, File::open(location)))
                }
                Some(Content::Bytes(bytes)) => scanned.push(Scanned::read(path, false, Ok(bytes.as_ref()))),
            }
        }
        if let Some(store) = blob_store {
            store.read_each(&blobs, |path, blob: std::io::Result<&mut dyn Read>| {
                selection.progress.fetch_add(1, Ordering::Relaxed);
                scanned.push(Scanned::read(path, false, blob));
            });
        }
        scanned
    }

    fn scan_link(&self, path: &str) -> Option<Scanned> {
        let bytes = self.read(&super::files::follow_links(self, path).ok()?).ok()?;
        Some(Scanned::read(path, true, Ok(bytes.as_slice())))
    }
}

impl Tree for Layer {
    fn entry(&self, path: &str) -> Option<Entry> {
        match self.files.get(path) {
            Some(Some(link @ Content::Blob { is_link: true, .. })) => {
                Some(Entry::Link(String::from_utf8(link.read().ok()?).ok()?))
            }
            Some(Some(_)) => Some(Entry::File),
            _ if self.own_below(path).next().is_some() => Some(Entry::Folder),
            Some(None) => None,
            None => self.under.as_ref()?.entry(path),
        }
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        match (self.files.get(path), &self.under) {
            (Some(Some(content)), _) => content.read(),
            (None, Some(under)) => under.read(path),
            _ => Err(ReadError::Missing),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let inherited = self.under.iter().flat_map(|under| under.list(folder));
        inherited
            .filter(|path| !self.files.contains_key(path))
            .chain(self.own_below(folder).cloned())
            .collect()
    }

    fn scan(&self, selection: &Selection) -> Vec<Scanned> {
        let inherited = self.under.iter().flat_map(|under| under.scan(selection));
        inherited
            .filter(|file| !self.files.contains_key(&*file.path))
            .chain(self.scan_own(selection))
            .collect()
    }
}
