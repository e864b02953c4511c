//! A tree of files: the working tree, the index, a revision, a folder or a stream.
//!
//! Everything after this module is the same for each of them. Paths are relative to the top of the
//! tree and use `/`.

mod blobs;
mod disk;
mod files;
mod git;
mod layer;
mod marks;
mod opener;
pub mod paths;
mod probe;
mod write;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

pub use disk::Disk;
pub use files::{Files, Located};
pub use git::{Diff, Repository, Side};
pub use layer::{Amendments, Content, Layer};
pub use marks::Marks;

pub use write::replace_file;

pub const MAX_FILE_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it does not exist")]
    Missing,
    #[error("it is past the limit of 32 MiB")]
    TooLarge,
    #[error("it lies outside the repository")]
    Outside,
    #[error("{0}")]
    Io(String),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { Self::Io(error.to_string()) }
    }
}

pub enum Entry {
    File,
    Folder,
    /// Holds the target, relative to the link's folder.
    Link(String),
}

/// A file that a scan has looked at.
#[derive(Clone)]
pub struct Scanned {
    pub path: Arc<str>,
    pub marks: Result<Marks, Box<ReadError>>,
    pub is_link: bool,
    /// Whether it can define a root or an IstioOperator, by its name or its marks.
    pub is_notable: bool,
    /// Kept for small files that will be parsed, so that they are read only once.
    pub bytes: Option<Arc<[u8]>>,
}

/// What a scan takes, besides going by [`paths::is_manifest`].
pub struct Selection<'a> {
    /// Never read, and for a folder never entered.
    pub skip: &'a (dyn Fn(&str) -> bool + Sync),
    /// Files read whatever their name, and folders entered even if git ignores them. Sorted.
    pub named: &'a [String],
    /// Counts the files read, for the progress line.
    pub progress: &'a AtomicUsize,
}

impl Selection<'_> {
    fn takes(&self, path: &str) -> bool {
        (paths::is_manifest(path) || self.names(path)) && !(self.skip)(path)
    }

    fn names(&self, path: &str) -> bool {
        self.named.binary_search_by(|named| named.as_str().cmp(path)).is_ok()
    }

    fn leads_to_named(&self, folder: &str) -> bool {
        self.named.iter().any(|named| paths::is_within(named, folder))
    }
}

pub trait Tree: Send + Sync {
    /// What is at `path`, without following a link.
    fn entry(&self, path: &str) -> Option<Entry>;
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError>;
    /// Every file and link below a folder, whatever its name.
    fn list(&self, folder: &str) -> Vec<String>;
    /// Looks at each selected file, in no particular order.
    fn scan(&self, selection: &Selection) -> Vec<Scanned>;
}

/// Reads to the end, unless that is past [`MAX_FILE_BYTES`].
pub fn read_within_limit(reader: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(ReadError::TooLarge) } else { Ok(bytes) }
}

pub fn read_file(path: &std::path::Path) -> Result<Vec<u8>, ReadError> {
    read_within_limit(std::fs::File::open(path)?)
}
