//! One step of a tree's history.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::diff::Diff;
use super::path::TreePath;
use super::tree::ReadError;
use crate::error::Error;

/// The id, author, time and subject of a commit.
pub struct Commit {
    pub id: String,
    pub author: String,
    /// When it was committed, which for a merge is when its work reached the branch.
    pub time: SystemTime,
    pub subject: String,
}

impl Commit {
    pub fn short_id(&self) -> &str {
        self.id.get(..7).unwrap_or(&self.id)
    }

    /// In RFC 3339, in UTC.
    pub fn date(&self) -> String {
        humantime::format_rfc3339_seconds(self.time).to_string()
    }

    /// The date without the time.
    pub fn day(&self) -> String {
        self.date()
            .chars()
            .take_while(|&letter| letter != 'T')
            .collect()
    }
}

/// A commit, and what turns its tree back into its first parent's.
pub struct LogEntry {
    pub commit: Arc<Commit>,
    /// Of the renames, it has only those of files that stayed the same.
    pub diff: Diff,
    /// Set if there may be more. Finding them takes the content of every file that comes or goes, so it is
    /// left until the commit is judged.
    pub find_renames: Option<FindRenames>,
}

/// Gives all of a commit's renames, as [`Diff::renamed`] has them. `None` if that cannot be told.
pub type FindRenames = Box<dyn FnOnce() -> Option<HashMap<TreePath, TreePath>> + Send>;

impl LogEntry {
    /// The remedy for a history that lacks some of its files.
    pub const IF_PARTIAL: &str =
        "iop-lint never fetches: in a partial clone, run `git fetch --refetch --no-filter` first";

    /// For a file that the commit replaced, and that git cannot supply.
    pub fn lacks(path: &TreePath, commit: &Commit) -> Error {
        let place = format!("{path}, before commit {}", commit.short_id());
        Error::about(place, ReadError::NotFetched).help(Self::IF_PARTIAL)
    }
}
