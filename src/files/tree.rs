//! What every tree of files can do.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::globs::Globs;
use super::path::TreePath;
use super::places::Places;

pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The most links followed for one path, as on Linux.
const MAX_LINKS: usize = 40;

/// A set of files, on the disk or in git.
pub trait Tree: Send + Sync {
    /// What is at `path`, without following a link.
    fn entry(&self, path: &TreePath) -> Option<Entry>;
    fn read(&self, path: &TreePath) -> Result<Vec<u8>, ReadError>;
    /// Every file and link below a folder, whatever its name.
    fn list(&self, folder: &TreePath) -> Vec<TreePath>;
    /// Opens each selected file, on any thread and in any order.
    fn scan(&self, selection: &Selection, visit: &Visit);
}

/// Is given a file's path, whether that is a link, and its content.
pub type Visit<'a> = dyn Fn(TreePath, bool, Result<&mut dyn Read, ReadError>) + Sync + 'a;

/// What a tree has at one path.
pub enum Entry {
    File,
    Folder,
    /// Holds the target, relative to the link's folder.
    Link(String),
    /// Nothing is known of it or of what lies below it, as with a submodule that is not checked out.
    Unreadable(ReadError),
}

/// A path with its links followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Located {
    File(TreePath),
    Folder(TreePath),
}

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("it does not exist")]
    Missing,
    #[error("it is past the limit of 32 MiB")]
    TooLarge,
    #[error("it lies outside the repository")]
    Outside,
    #[error("git lists it but cannot read it")]
    NotFetched,
    #[error("it is a submodule, and the commit that it points to is not checked out here")]
    Submodule,
    #[error("its name is not UTF-8")]
    GarbledName,
    #[error("{0}")]
    Io(String),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound {
            Self::Missing
        } else {
            Self::Io(error.to_string())
        }
    }
}

/// Which files a scan takes.
#[derive(Clone, Default)]
pub struct Selection {
    pub places: Places,
    /// Files that are taken whatever their name, and folders that are entered even if git ignores them.
    pub named: BTreeSet<TreePath>,
    /// Taken too, but as text of any kind and not as manifests.
    pub texts: BTreeSet<TreePath>,
    /// Takes every file that git does not ignore.
    pub takes_all: bool,
    /// Never taken, and for a folder never entered.
    pub excluded: Vec<Globs>,
    /// Never taken either.
    pub snapshots: BTreeSet<TreePath>,
    /// The paths that an audit was asked about by name.
    pub audited: BTreeSet<TreePath>,
    /// Tells whether git ignores a file on the disk.
    pub is_ignored: Option<IsIgnored>,
    pub progress: Arc<Progress>,
}

/// Tells whether git ignores a path.
pub type IsIgnored = Arc<dyn Fn(&TreePath) -> bool + Send + Sync>;

/// What has been read so far, for the progress line.
#[derive(Default)]
pub struct Progress {
    pub files: AtomicUsize,
    pub commits: AtomicUsize,
}

impl Selection {
    pub fn takes(&self, path: &TreePath) -> bool {
        (self.is_manifest(path)
            || path.is_generator()
            || self.takes_all
            || self.texts.contains(path))
            && !self.skips(path)
    }

    /// Whether a file is meant to be YAML.
    pub fn is_manifest(&self, path: &TreePath) -> bool {
        path.is_manifest() || self.named.contains(path)
    }

    /// People keep secrets in the files that git ignores. An ignored path that was asked about is meant to be
    /// seen, as the output of a build is.
    pub fn is_secret(&self, path: &TreePath) -> bool {
        let Some(is_ignored) = self
            .is_ignored
            .as_ref()
            .filter(|_| !self.named.contains(path))
        else {
            return false;
        };
        let is_asked_about = |folder: &str| {
            !folder.is_empty() && self.named.contains(folder) && is_ignored(&TreePath::new(folder))
        };
        is_ignored(path) && !path.ancestors().any(is_asked_about)
    }

    pub fn skips(&self, path: &TreePath) -> bool {
        self.snapshots.contains(path) || self.is_excluded(path)
    }

    pub fn excludes_any(&self) -> bool {
        self.excluded.iter().any(|globs| !globs.is_empty())
    }

    pub fn is_excluded(&self, path: &TreePath) -> bool {
        self.excluded
            .iter()
            .any(|globs| globs.matches(&self.places, path))
    }

    pub fn leads_to_named(&self, folder: &TreePath) -> bool {
        self.named.contains(folder) || self.named.range(folder.descendants()).next().is_some()
    }
}

/// Follows links by the tree's own entries, so that it works alike on disk and in git, and never
/// leaves the tree. `passed` is told of each link on the way.
pub fn follow_links(
    tree: &dyn Tree,
    path: &TreePath,
    passed: &mut dyn FnMut(&TreePath),
) -> Result<Located, ReadError> {
    let mut path = path.clone();
    for _ in 0..MAX_LINKS {
        let Some((link, entry)) = first_link(tree, &path) else {
            return match tree.entry(&path) {
                Some(Entry::File) => Ok(Located::File(path)),
                Some(Entry::Folder) => Ok(Located::Folder(path)),
                _ => Err(ReadError::Missing),
            };
        };
        passed(&link);
        let target = entry?;
        let rest = path.below(&link).unwrap_or_default();
        path = link
            .parent()
            .join(&format!("{target}/{rest}"))
            .ok_or(ReadError::Outside)?;
    }
    Err(ReadError::Io("its links form a cycle".into()))
}

/// The first step of the path that is a link, with its target, or that cannot be read.
fn first_link(tree: &dyn Tree, path: &TreePath) -> Option<(TreePath, Result<String, ReadError>)> {
    let mut start = TreePath::default();
    for name in path.as_str().split('/') {
        start = start.child(name);
        match tree.entry(&start) {
            Some(Entry::Link(target)) => return Some((start, Ok(target))),
            Some(Entry::Unreadable(error)) => return Some((start, Err(error))),
            _ => {}
        }
    }
    None
}

/// Reads to the end, unless that is past [`MAX_FILE_BYTES`].
pub fn read_within_limit(reader: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    read_into(&mut bytes, reader)?;
    Ok(bytes)
}

/// The same, in the place of what `bytes` held, so that one buffer serves many files.
pub fn read_into(bytes: &mut Vec<u8>, reader: impl Read) -> Result<(), ReadError> {
    bytes.clear();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        Err(ReadError::TooLarge)
    } else {
        Ok(())
    }
}
