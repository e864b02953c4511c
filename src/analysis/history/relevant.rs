//! The commits that can change an install. The others are only undone, on the way to the next one.

use std::iter::Flatten;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{IntoIter, SyncSender, sync_channel};
use std::thread::Scope;

use super::watched::watched;
use crate::analysis::side::{OldSide, Side};
use crate::discover::Roots;
use crate::error::Result;
use crate::files::{Amendments, Commit, FindRenames, LogEntry};
use crate::prefilter::{Replaced, Watched};
use crate::render::Root;

/// The old files of this many commits are read in one batch.
const BATCH: usize = 240;

/// Each reader stays at most this many batches ahead of the next.
const BATCHES_AHEAD: usize = 8;

/// If the log fails, that is the last item.
type Batch<T> = Vec<Result<T>>;

/// The log, without the commits that cannot matter.
pub struct RelevantCommits {
    entries: Flatten<IntoIter<Batch<(LogEntry, Replaced)>>>,
    is_watched: fn(&Root) -> bool,
    /// The roots that were last asked about, with what they rest on.
    watched: Option<(Arc<Roots>, Watched)>,
    /// How many commits have been passed over or given.
    pub count: usize,
}

/// A commit that may matter.
pub struct RelevantCommit {
    pub commit: Arc<Commit>,
    /// How many commits lead back to it, itself included.
    pub depth: usize,
    /// The side after it, without the edits of the later commits that were passed over.
    pub new: Arc<Side>,
    /// The side before it.
    pub old: OldSide,
    /// As in [`LogEntry`].
    pub find_renames: Option<FindRenames>,
    /// Whether the clone lacks a file that it replaced.
    pub is_incomplete: bool,
}

impl RelevantCommits {
    /// Reads the log and the old files, for as long as the result is kept. Each waits for git, so each has a thread.
    pub fn read<'s>(
        scope: &'s Scope<'s, '_>,
        log: impl Iterator<Item = Result<LogEntry>> + Send + 's,
        side: Arc<Side>,
        is_watched: fn(&Root) -> bool,
    ) -> Self {
        let (sender, entries) = sync_channel(BATCHES_AHEAD);
        scope.spawn(move || send_entries(log, &sender));
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        scope.spawn(move || {
            let mut batches = entries.into_iter();
            batches.try_for_each(|batch| sender.send(with_replaced(batch, &side)).ok())
        });
        Self {
            entries: batches.into_iter().flatten(),
            is_watched,
            watched: None,
            count: 0,
        }
    }

    /// The next that may matter to the watched roots of `side`.
    pub fn next_from(&mut self, side: &Arc<Side>) -> Result<Option<RelevantCommit>> {
        self.watched
            .take_if(|(roots, _)| !Arc::ptr_eq(roots, &side.roots));
        let find = || (Arc::clone(&side.roots), watched(side, self.is_watched));
        let (_, watched) = self.watched.get_or_insert_with(find);
        let (files, mut passed) = (side.files(), Amendments::new());
        let progress = &files.selection().progress.commits;
        while let Some((entry, replaced)) = self.entries.next().transpose()? {
            self.count += 1;
            progress.fetch_add(1, Ordering::Relaxed);
            let mut decisive = replaced
                .files_that_matter(&entry.diff, watched, files)
                .peekable();
            if decisive.peek().is_none() {
                drop(decisive);
                passed.extend(entry.diff.old);
                continue;
            }
            let new = if passed.is_empty() {
                Arc::clone(side)
            } else {
                Arc::new(side.earlier(passed))
            };
            let mut old = new.earlier(entry.diff.old.clone());
            if !side
                .roots
                .hold_for(&side.kustomizer, &old.kustomizer, decisive)
            {
                old = Side::new(old.kustomizer);
            }
            return Ok(Some(RelevantCommit {
                commit: entry.commit,
                depth: self.count,
                new,
                old: OldSide::before_commit(old, entry.diff),
                find_renames: entry.find_renames,
                is_incomplete: replaced.is_incomplete,
            }));
        }
        Ok(None)
    }
}

fn send_entries(log: impl Iterator<Item = Result<LogEntry>>, sender: &SyncSender<Batch<LogEntry>>) {
    let mut batch = Vec::new();
    for entry in log {
        let is_last = entry.is_err();
        batch.push(entry);
        if is_last {
            break;
        } else if batch.len() == BATCH && sender.send(mem::take(&mut batch)).is_err() {
            return;
        }
    }
    // If the walk has ended, nobody waits for the rest.
    let _ = sender.send(batch);
}

fn with_replaced(batch: Batch<LogEntry>, side: &Side) -> Batch<(LogEntry, Replaced)> {
    let (mut entries, mut failure) = (Vec::new(), None);
    for entry in batch {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(error) => failure = Some(Err(error)),
        }
    }
    let replaced = Replaced::by(&mut entries, side.files());
    let pairs = entries.into_iter().zip(replaced);
    pairs.map(Ok).chain(failure).collect()
}
