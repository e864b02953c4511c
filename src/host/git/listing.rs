//! The files that git tracks, in the index or in a commit.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, thread};

use super::repository::{GitState, Repository};
use crate::error::{Error, Result};
use crate::files::{Content, Layer, TrackedFile, Tree, TreePath};
use crate::host::Disk;
use crate::prefilter::read_index;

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

    /// In the order of their paths. The index is listed only once.
    pub fn tracked(&self, state: &GitState) -> Result<Cow<'_, [TrackedFile]>> {
        let list = || {
            self.list(state, |path, mode, _| TrackedFile {
                path,
                is_link: mode == LINK_MODE,
                stamp: None,
            })
        };
        if let GitState::Commit(_) = state {
            return list().map(Cow::Owned);
        }
        let in_index = self
            .in_index
            .get_or_init(|| self.read_index_file().map_or_else(list, Ok));
        in_index.as_deref().map(Cow::Borrowed).map_err(Error::clone)
    }

    fn read_index_file(&self) -> Option<Vec<TrackedFile>> {
        let location = self
            .root
            .join(self.line(&["rev-parse", "--git-path", "index"]).ok()?);
        let written = location
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?;
        read_index(
            self.prefilter,
            &fs::read(location).ok()?,
            [written.as_secs() as u32, written.subsec_nanos()],
        )
    }

    /// Does `work` while another thread lists the index, which most runs need next.
    pub fn while_listing<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.tracked(&GitState::Index).is_ok());
            work()
        })
    }

    /// `read` is given each file's path, mode and id.
    fn list<T>(
        &self,
        state: &GitState,
        read: impl Fn(TreePath, &str, &str) -> T,
    ) -> Result<Vec<T>> {
        // `ls-tree` prints "mode type id", and `ls-files` "mode id stage".
        let (listing, id_column) = match state {
            GitState::Commit(commit) => (self.run(&["ls-tree", "-z", "-r", commit])?, 2),
            _ => (self.run(&["ls-files", "-z", "--stage"])?, 1),
        };
        let record = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let mut columns = facts.split(' ');
            Some(read(
                TreePath::new(path),
                columns.next()?,
                columns.nth(id_column - 1)?,
            ))
        };
        Ok(listing.split_terminator('\0').filter_map(record).collect())
    }

    pub(super) fn content(&self, mode: &str, id: &str) -> Option<Content> {
        if mode == ABSENT_MODE || mode == SUBMODULE_MODE {
            return None;
        }
        Some(Content::Stored {
            store: self.blobs.clone(),
            id: id.into(),
            is_link: mode == LINK_MODE,
        })
    }
}
