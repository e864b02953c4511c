//! The files that git tracks, in the index or in a commit.

use std::sync::Arc;

use super::repository::{GitState, Repository};
use crate::error::Result;
use crate::files::{Content, Layer, Tree, TreePath};
use crate::host::Disk;

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
const ABSENT_MODE: &str = "000000";

impl Repository {
    pub fn tree(&self, state: &GitState) -> Result<Arc<dyn Tree>> {
        if *state == GitState::WorkingTree {
            return Ok(Arc::new(Disk::new(self.root.clone())));
        }
        let files = self.list(state, |path, mode, id| (path, self.content(mode, id)))?;
        Ok(Arc::new(Layer::new(files.into_iter().collect(), None)))
    }

    /// Each tracked path, with whether it is a link.
    pub fn tracked(&self, state: &GitState) -> Result<Vec<(TreePath, bool)>> {
        self.list(state, |path, mode, _| (path, mode == LINK_MODE))
    }

    /// `read` is given each file's path, mode and id.
    fn list<T>(&self, state: &GitState, read: impl Fn(TreePath, &str, &str) -> T) -> Result<Vec<T>> {
        // `ls-tree` prints "mode type id", and `ls-files` "mode id stage".
        let (listing, id_column) = match state {
            GitState::Commit(commit) => (self.run(&["ls-tree", "-z", "-r", commit])?, 2),
            _ => (self.run(&["ls-files", "-z", "--stage"])?, 1),
        };
        let record = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let mut columns = facts.split(' ');
            Some(read(TreePath::new(path), columns.next()?, columns.nth(id_column - 1)?))
        };
        Ok(listing.split_terminator('\0').filter_map(record).collect())
    }

    pub(super) fn content(&self, mode: &str, id: &str) -> Option<Content> {
        if mode == ABSENT_MODE || mode == SUBMODULE_MODE {
            return None;
        }
        Some(Content::Stored { store: self.blobs.clone(), id: id.into(), is_link: mode == LINK_MODE })
    }
}
