//! Files held elsewhere than in a folder, alone or laid over another tree.
//!
//! Alone, a layer is the index, a revision or a stream. Over the new side of a change, the few files
//! that differ make the old side.

use std::sync::Arc;

use super::content::{Amendments, Content};
use super::path::TreePath;
use super::tree::{Entry, Located, ReadError, Selection, Tree, Visit, follow_links};

/// A tree with some files replaced or removed.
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
