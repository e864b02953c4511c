//! Files held elsewhere than in a folder, alone or laid over another tree.
//!
//! Alone, a layer is the index, a revision or a stream. Over the new side of a change, the few files
//! that differ make the old side.

use std::ops::Bound;
use std::sync::Arc;

use super::content::{Amendments, Content};
use super::path::TreePath;
use super::tree::{Entry, Located, ReadError, Selection, Tree, Visit, follow_links};

/// A walk through history lays a few files over each side, so all but this many are shared between the sides.
const MAX_UNSHARED: usize = 256;

/// A tree with some files replaced or removed.
pub struct Layer {
    files: Amendments,
    /// More of its own files. Those in `files` take their place.
    shared: Arc<Amendments>,
    under: Option<Arc<dyn Tree>>,
}

impl Layer {
    pub fn new(files: Amendments, under: Option<Arc<dyn Tree>>) -> Self {
        Self {
            files,
            shared: Arc::default(),
            under,
        }
    }

    fn own(&self, path: &TreePath) -> Option<&Option<Content>> {
        self.files.get(path).or_else(|| self.shared.get(path))
    }

    /// In no order.
    fn own_below<'a>(&'a self, folder: &'a TreePath) -> impl Iterator<Item = &'a TreePath> {
        let start = (folder.descendants_start(), Bound::Unbounded);
        let is_below = |(path, _): &(&TreePath, _)| path.is_within(folder);
        let shared = self.shared.range(start.clone()).take_while(is_below);
        let all = self.files.range(start).take_while(is_below);
        all.chain(shared.filter(|(path, _)| !self.files.contains_key(*path)))
            .filter(|(_, content)| content.is_some())
            .map(|(path, _)| path)
    }

    /// Scans this layer's own files, not those under it.
    pub(super) fn scan_own(&self, selection: &Selection, visit: &Visit) {
        let shared = self
            .shared
            .keys()
            .filter(|path| !self.files.contains_key(*path));
        let all = self.files.keys().chain(shared);
        self.scan_files(all.filter(|path| selection.takes(path)), visit);
    }

    /// Scans these of its own files.
    pub fn scan_files<'a>(&self, wanted: impl IntoIterator<Item = &'a TreePath>, visit: &Visit) {
        let (mut paths, mut contents) = (Vec::new(), Vec::new());
        for path in wanted {
            let Some(Some(content)) = self.own(path) else {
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
        let (mut files, mut shared) = (self.files.clone(), Arc::clone(&self.shared));
        if files.len() > MAX_UNSHARED {
            Arc::make_mut(&mut shared).append(&mut files);
        }
        files.extend(upper.files);
        Self {
            files,
            shared,
            under: self.under.clone(),
        }
    }
}

impl Tree for Layer {
    fn entry(&self, path: &TreePath) -> Option<Entry> {
        match self.own(path) {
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
        match (self.own(path), &self.under) {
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
        paths.retain(|path| self.own(path).is_none());
        paths.extend(self.own_below(folder).cloned());
        paths
    }

    fn scan(&self, selection: &Selection, visit: &Visit) {
        if let Some(under) = &self.under {
            under.scan(selection, &|path, is_link, content| {
                if self.own(&path).is_none() {
                    visit(path, is_link, content);
                }
            });
        }
        self.scan_own(selection, visit);
    }
}
