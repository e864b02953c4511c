//! The files that git tracks, in the index or in a commit.

use std::borrow::Cow;
use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;
use std::thread;
use std::time::SystemTime;

use super::repository::{GitState, Repository};
use crate::error::{Error, Result};
use crate::files::{Amendments, Content, Layer, ReadError, Selection, TrackedFile, Tree, TreePath};
use crate::host::{Disk, file_content};
use crate::prefilter::{IndexEntry, read_index};

pub(super) const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
pub(super) const ABSENT_MODE: &str = "000000";
/// The same modes, as the index file holds them.
pub(super) const SUBMODULE_BITS: u32 = 0o160_000;
pub(super) const LINK_BITS: u32 = 0o120_000;

struct Listed<'a> {
    path: TreePath,
    mode: &'a str,
    id: &'a str,
    /// Whether the index says not to look for it on disk.
    is_skipped: bool,
}

impl Repository {
    pub fn tree(&self, state: &GitState) -> Result<Arc<dyn Tree>> {
        if *state == GitState::WorkingTree {
            return Ok(Arc::new(Disk::new(self.root.clone())));
        }
        // In a fresh checkout, the commit that is asked about is the one on the disk.
        let is_staged = match state {
            GitState::Commit(commit) => self.is_staged(commit),
            _ => true,
        };
        if is_staged && let Some(staged) = self.staged() {
            return Ok(Arc::new(staged));
        }
        Ok(Arc::new(Layer::new(
            self.contents(state)?.into_iter().collect(),
            None,
        )))
    }

    /// Whether the index is known to have just the files of this commit.
    pub fn is_staged(&self, commit: &str) -> bool {
        let Some(staged) = self.staged_tree.get() else {
            let diff = self.diff(commit, &GitState::Index);
            return diff.is_ok_and(|diff| diff.is_empty());
        };
        let tree = self.line(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]);
        tree.is_ok_and(|tree| tree == **staged)
    }

    /// With the files of each submodule, at the commit that `state` points to.
    fn contents(&self, state: &GitState) -> Result<Vec<(TreePath, Option<Content>)>> {
        let mut files = Vec::new();
        self.list(state, |Listed { path, mode, id, .. }| {
            if mode == SUBMODULE_MODE {
                files.extend(self.submodule_contents(&path, id));
            } else {
                files.push((path, self.content(mode, id)));
            }
        })?;
        Ok(files)
    }

    pub(super) fn submodule_contents(
        &self,
        path: &TreePath,
        commit: &str,
    ) -> Vec<(TreePath, Option<Content>)> {
        let state = GitState::Commit(commit.into());
        let Some(inner) = self
            .submodule(path)
            .and_then(|inner| inner.contents(&state).ok())
        else {
            return vec![(
                path.clone(),
                Some(Content::Unreadable(ReadError::Submodule)),
            )];
        };
        inner
            .into_iter()
            .map(|(name, content)| (path.child(name.as_str()), content))
            .collect()
    }

    /// What the working tree has though a scan of the disk does not find it: tracked files that
    /// `.gitignore` covers, and those that a sparse checkout leaves out.
    pub fn hidden_files(&self, unscanned: &[&TrackedFile], selection: &Selection) -> Amendments {
        let mut hidden = Amendments::new();
        for TrackedFile {
            path,
            is_link,
            left_out,
            ..
        } in unscanned
        {
            let location = self.root.join(path.as_str());
            if let Some(id) = left_out
                && !location.exists()
            {
                hidden.insert(
                    path.clone(),
                    Some(Content::Stored {
                        store: self.blobs.clone(),
                        id: id.clone(),
                        is_link: *is_link,
                    }),
                );
            } else if !is_link && selection.takes(path) && location.is_file() {
                hidden.insert(path.clone(), Some(file_content(&location)));
            }
        }
        hidden
    }

    /// In the order of their paths. The index is listed only once.
    pub fn tracked(&self, state: &GitState) -> Result<Cow<'_, [TrackedFile]>> {
        let list = || {
            let mut files = Vec::new();
            self.list(state, |listed| {
                let is_left_out = listed.is_skipped && listed.mode != SUBMODULE_MODE;
                files.push(TrackedFile {
                    path: listed.path,
                    is_link: listed.mode == LINK_MODE,
                    stamp: None,
                    left_out: is_left_out.then(|| listed.id.into()),
                });
            })?;
            Ok(files)
        };
        if let GitState::Commit(_) = state {
            return list().map(Cow::Owned);
        }
        let tracked = |entry: IndexEntry| TrackedFile {
            path: entry.path,
            is_link: entry.mode == LINK_BITS,
            stamp: entry.stamp,
            left_out: None,
        };
        let in_index = self
            .in_index
            .get_or_init(|| self.read_index_file(tracked).map_or_else(list, Ok));
        in_index.as_deref().map(Cow::Borrowed).map_err(Error::clone)
    }

    /// Listing what git ignores takes a walk, so that is done only once a file turns out not to be tracked.
    pub fn is_ignored(&self, path: &TreePath) -> bool {
        let is_tracked =
            |files: Cow<[TrackedFile]>| files.binary_search_by(|file| file.path.cmp(path)).is_ok();
        if self.tracked(&GitState::Index).map_or(true, is_tracked) {
            return false;
        }
        path.is_covered_by(self.ignored.get_or_init(|| {
            let ignored = ["--others", "--ignored", "--exclude-standard", "--directory"];
            let listing = self.run(&[&["ls-files", "-z"][..], &ignored].concat());
            let listing = listing.unwrap_or_default();
            listing
                .split_terminator('\0')
                .map(|path| TreePath::new(path.trim_end_matches('/')))
                .collect()
        }))
    }

    pub(super) fn read_index_file<T>(&self, keep: impl Fn(IndexEntry) -> T) -> Option<Vec<T>> {
        let location = self
            .root
            .join(self.line(&["rev-parse", "--git-path", "index"]).ok()?);
        let file = File::open(location).ok()?;
        let modified = file.metadata().ok()?.modified().ok()?;
        let written = modified.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let written = [written.as_secs() as u32, written.subsec_nanos()];
        let file = BufReader::with_capacity(64 << 10, file);
        let index = read_index(self.prefilter, file, written, keep)?;
        if let Some(tree) = index.tree {
            self.staged_tree.get_or_init(|| hex(&tree));
        }
        Some(index.files)
    }

    /// Does `work` while another thread lists the index, which most runs need next.
    pub fn while_listing<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.tracked(&GitState::Index).is_ok());
            work()
        })
    }

    /// Calls `visit` for each file of a commit, or else of the index.
    fn list(&self, state: &GitState, mut visit: impl FnMut(Listed)) -> Result<()> {
        let listing = match state {
            GitState::Commit(commit) => self.run(&["ls-tree", "-z", "-r", commit])?,
            _ => self.run(&["ls-files", "-z", "--stage", "-t"])?,
        };
        for (facts, path) in listing
            .split_terminator('\0')
            .filter_map(|record| record.split_once('\t'))
        {
            let path = TreePath::new(path);
            match facts.split(' ').collect::<Vec<_>>()[..] {
                [mode, _kind, id] => visit(Listed {
                    path,
                    mode,
                    id,
                    is_skipped: false,
                }),
                [tag, mode, id, _stage] => visit(Listed {
                    path,
                    mode,
                    id,
                    is_skipped: tag == "S",
                }),
                _ => {}
            }
        }
        Ok(())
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

pub(super) fn hex(id: &[u8]) -> Box<str> {
    let mut digits = String::with_capacity(2 * id.len());
    for half in id.iter().flat_map(|byte| [byte >> 4, byte & 0xf]) {
        digits.extend(char::from_digit(half.into(), 16));
    }
    digits.into()
}
