//! One step of a tree's history.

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
    pub diff: Diff,
}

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
