//! How the two sides of a change differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::content::Amendments;
use super::path::TreePath;
use super::tree::ReadError;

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

    /// Every path that changed.
    pub fn paths(&self) -> BTreeSet<TreePath> {
        self.old
            .keys()
            .chain(self.unreadable.keys())
            .cloned()
            .collect()
    }

    /// The paths that only the new side has.
    pub fn added(&self) -> impl Iterator<Item = &TreePath> {
        let added = self.old.iter().filter(|(_, old)| old.is_none());
        added.map(|(path, _)| path)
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
