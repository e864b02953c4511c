//! A branch's first parents, newest first, from one `git log` that is read as it runs.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use super::records::Records;
use super::renames::Renames;
use super::repository::Repository;
use crate::error::{Error, Result};
use crate::files::{Commit, Diff, FindRenames, LogEntry, TreePath};

/// How far back a log goes.
pub enum Since {
    FirstCommit,
    /// This one is left out.
    Commit(String),
    /// The first commit that is older ends the log, whatever the times of those before it.
    Time(SystemTime),
}

/// The entries of a running `git log`, newest first.
pub struct Log<'a> {
    repository: &'a Arc<Repository>,
    records: Records,
    renames: Arc<Renames>,
    since: &'a Since,
    /// The last commit that was given, if the log shows no parent for it.
    oldest: Option<Arc<Commit>>,
}

impl Repository {
    pub fn log<'a>(self: &'a Arc<Self>, head: &str, since: &'a Since) -> Result<Log<'a>> {
        let left_out = match since {
            Since::Commit(commit) => Some(format!("^{commit}")),
            _ => None,
        };
        let mut arguments = vec!["--first-parent", "-m", "--find-renames=100%", head];
        arguments.extend(left_out.as_deref().into_iter().chain(["--"]));
        Ok(Log {
            repository: self,
            // The first commit is compared with nothing, so its files are not worth listing.
            records: Records::start(self, false, &arguments)?,
            renames: Arc::default(),
            since,
            oldest: None,
        })
    }

    /// In a shallow clone, the oldest commit names a parent though the log shows none.
    pub(super) fn names_a_parent(&self, commit: &str) -> Result<bool> {
        let object = self.run(&["cat-file", "commit", commit])?;
        Ok(object
            .lines()
            .nth(1)
            .is_some_and(|line| line.starts_with("parent ")))
    }
}

impl Log<'_> {
    fn entry(&mut self) -> Result<Option<LogEntry>> {
        if let Some(oldest) = self.oldest.take()
            && self.repository.names_a_parent(&oldest.id)?
        {
            let cause = format!(
                "this shallow clone ends at commit {}, of {}",
                oldest.short_id(),
                oldest.day()
            );
            return Err(Error::new(cause)
                .help("run `git fetch --unshallow`; in CI, check out with `fetch-depth: 0`"));
        }
        let Ok(record) = self.records.read() else {
            return self.records.finish().map(|()| None);
        };
        if matches!(self.since, Since::Time(time) if record.commit.time < *time) {
            return Ok(None);
        }
        let (commit, parent) = (Arc::new(record.commit), record.first_parent);
        self.oldest = parent.is_none().then(|| Arc::clone(&commit));
        let diff = self.repository.read_raw_diff(&record.listing)?;
        let parent = parent.filter(|_| may_rename_a_manifest(&diff));
        Ok(Some(LogEntry {
            find_renames: parent.map(|parent| self.find_renames(commit.id.clone(), parent)),
            commit,
            diff,
        }))
    }

    fn find_renames(&self, commit: String, parent: String) -> FindRenames {
        let (repository, renames) = (Arc::clone(self.repository), Arc::clone(&self.renames));
        Box::new(move || {
            let listing = renames.listing(&repository, &commit, &parent)?;
            Some(repository.read_raw_diff(&listing).ok()?.renamed)
        })
    }
}

fn may_rename_a_manifest(diff: &Diff) -> bool {
    let exact: HashSet<&TreePath> = diff.renamed.iter().flat_map(<[_; 2]>::from).collect();
    let is_open = |path: &&TreePath| path.is_manifest() && !exact.contains(path);
    let mut added = diff.added();
    diff.deleted.iter().any(|path| is_open(&path)) && added.any(|path| is_open(&path))
}

/// It is not to be asked again after an error or the end.
impl Iterator for Log<'_> {
    type Item = Result<LogEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.entry().transpose()
    }
}
