//! Files held elsewhere than in a folder, alone or laid over another tree.
//!
//! Alone, a layer is the index, a revision or a stream. Over the new side of a change, the few files
//! that differ make the old side.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::sync::Arc;

use super::path::TreePath;
use super::tree::{
    Entry, Located, ReadError, Selection, Tree, Visit, follow_links, read_within_limit,
};

/// Where contents are kept by id, such as git's objects.
pub trait Store: Send + Sync {
    /// Calls `visit` once for each id, in order.
    fn read_each(&self, ids: &[&str], visit: &mut VisitStored);
}

/// Is given the index of an id, and its content.
pub type VisitStored<'a> = dyn FnMut(usize, Result<&mut dyn Read, ReadError>) + 'a;

#[derive(Clone)]
pub enum Content {
    /// For a link, what is stored is its target.
    Stored {
        store: Arc<dyn Store>,
        id: Box<str>,
        is_link: bool,
    },
    Bytes(Arc<[u8]>),
    Link(String),
    Unreadable(ReadError),
}

impl Content {
    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        match self {
            Self::Stored { store, id, .. } => {
                let mut bytes = Err(ReadError::Missing);
                store.read_each(&[id], &mut |_, content| {
                    bytes = content.and_then(read_within_limit)
                });
                bytes
            }
            Self::Bytes(bytes) => read_within_limit(bytes.as_ref()),
            Self::Link(target) => Ok(target.clone().into()),
            Self::Unreadable(error) => Err(error.clone()),
        }
    }

    /// Calls `visit` for each, in order. Asking a store for many files at once is far faster than asking for each.
    pub fn read_each(contents: &[&Self], visit: &mut VisitStored) {
        let share_a_store = |one: &&Self, other: &&Self| match (one, other) {
            (Self::Stored { store, .. }, Self::Stored { store: other, .. }) => {
                Arc::ptr_eq(store, other)
            }
            _ => false,
        };
        let mut start = 0;
        for batch in contents.chunk_by(share_a_store) {
            match batch[0] {
                Self::Stored { store, .. } => {
                    let ids: Vec<&str> = batch.iter().filter_map(|content| content.id()).collect();
                    store.read_each(&ids, &mut |index, content| visit(start + index, content));
                }
                Self::Bytes(bytes) => visit(start, Ok(&mut bytes.as_ref())),
                Self::Link(target) => visit(start, Ok(&mut target.as_bytes())),
                Self::Unreadable(error) => visit(start, Err(error.clone())),
            }
            start += batch.len();
        }
    }

    fn id(&self) -> Option<&str> {
        match self {
            Self::Stored { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::Stored { is_link: true, .. } | Self::Link(_))
    }
}

/// By path; `None` takes the file away.
pub type Amendments = BTreeMap<TreePath, Option<Content>>;

/// What turns the new side of a change back into the old one.
#[derive(Clone, Default)]
pub struct Diff {
    /// The submodules whose own changes are part of it.
    pub submodules: BTreeSet<TreePath>,
    pub old: Amendments,
    /// From the new path to the old.
    pub renamed: HashMap<TreePath, TreePath>,
    /// The paths that only the old side has.
    pub deleted: BTreeSet<TreePath>,
    /// The paths that only the new side has, and that git does not track.
    pub untracked: BTreeSet<TreePath>,
    /// The paths that changed in a way that cannot be seen, such as submodules that are not checked out.
    pub unreadable: BTreeMap<TreePath, ReadError>,
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.unreadable.is_empty()
    }

    /// Whether the file changed, or something in the folder.
    pub fn covers(&self, path: &TreePath) -> bool {
        self.old.contains_key(path)
            || self.unreadable.contains_key(path)
            || self.old.range(path.descendants()).next().is_some()
    }

    /// Adds the diff of a tree that lies in `folder`.
    pub fn add_nested(&mut self, folder: &TreePath, inner: Self) {
        self.submodules.insert(folder.clone());
        let outer = |path: &TreePath| folder.child(path.as_str());
        self.old
            .extend(inner.old.into_iter().map(|(path, old)| (outer(&path), old)));
        self.renamed.extend(
            inner
                .renamed
                .iter()
                .map(|(new, old)| (outer(new), outer(old))),
        );
        self.deleted.extend(inner.deleted.iter().map(outer));
        self.unreadable.extend(
            inner
                .unreadable
                .into_iter()
                .map(|(path, error)| (outer(&path), error)),
        );
    }

    pub fn add_untracked(&mut self, paths: impl IntoIterator<Item = TreePath>) {
        for path in paths {
            self.old.entry(path.clone()).or_insert(None);
            self.untracked.insert(path);
        }
    }
}

pub struct Layer {
    files: Amendments,
    under: Option<Arc<dyn Tree>>,
}

impl Layer {
    pub fn new(files: Amendments, under: Option<Arc<dyn Tree>>) -> Self {
        Self { files, under }
    }

    fn own_below(&self, folder: &TreePath) -> impl Iterator<Item = &TreePath> {
        self.files
            .range(folder.descendants())
            .filter(|(_, content)| content.is_some())
            .map(|(path, _)| path)
    }

    /// Scans this layer's own files, not those under it.
    pub(super) fn scan_own(&self, selection: &Selection, visit: &Visit) {
        self.scan_files(
            self.files.keys().filter(|path| selection.takes(path)),
            visit,
        );
    }

    /// Scans these of its own files.
    pub fn scan_files<'a>(&self, wanted: impl IntoIterator<Item = &'a TreePath>, visit: &Visit) {
        let (mut paths, mut contents) = (Vec::new(), Vec::new());
        for path in wanted {
            let Some(Some(content)) = self.files.get(path) else {
                continue;
            };
            if !content.is_link() {
                paths.push(path);
                contents.push(content);
            } else if let Ok(Located::File(target)) = follow_links(self, path, &mut |_| {})
                && let Ok(bytes) = self.read(&target)
            {
                visit(path.clone(), true, Ok(&mut bytes.as_slice()));
            }
        }
        Content::read_each(&contents, &mut |index, content| {
            visit(paths[index].clone(), false, content)
        });
    }

    /// One layer that does the work of this one with `upper` laid over it.
    pub(super) fn merged_with(&self, upper: Self) -> Self {
        let mut files = self.files.clone();
        files.extend(upper.files);
        Self {
            files,
            under: self.under.clone(),
        }
    }
}

impl Tree for Layer {
    fn entry(&self, path: &TreePath) -> Option<Entry> {
        match self.files.get(path) {
            Some(Some(link)) if link.is_link() => {
                Some(Entry::Link(String::from_utf8(link.read().ok()?).ok()?))
            }
            Some(Some(Content::Unreadable(error))) => Some(Entry::Unreadable(error.clone())),
            Some(Some(_)) => Some(Entry::File),
            _ if self.own_below(path).next().is_some() => Some(Entry::Folder),
            Some(None) => None,
            None => self.under.as_ref()?.entry(path),
        }
    }

    fn read(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        match (self.files.get(path), &self.under) {
            (Some(Some(content)), _) => content.read(),
            (None, Some(under)) => under.read(path),
            _ => Err(ReadError::Missing),
        }
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let mut paths = self
            .under
            .as_ref()
            .map(|under| under.list(folder))
            .unwrap_or_default();
        paths.retain(|path| !self.files.contains_key(path));
        paths.extend(self.own_below(folder).cloned());
        paths
    }

    fn scan(&self, selection: &Selection, visit: &Visit) {
        if let Some(under) = &self.under {
            under.scan(selection, &|path, is_link, content| {
                if !self.files.contains_key(&path) {
                    visit(path, is_link, content);
                }
            });
        }
        self.scan_own(selection, visit);
    }
}
