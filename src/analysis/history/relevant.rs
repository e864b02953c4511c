//! The commits that can change an install. The others are only undone, on the way to the next one.

use std::iter::Flatten;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{IntoIter, SyncSender, sync_channel};
use std::thread::Scope;

use super::watched::watched;
use crate::analysis::side::Side;
use crate::discover::Roots;
use crate::error::Result;
use crate::files::{Amendments, LogEntry};
use crate::prefilter::{Replaced, Watched};
use crate::render::Root;

/// The old files of this many commits are read in one batch.
const BATCH: usize = 240;

/// The reader stays at most this many batches ahead of the walk.
const BATCHES_AHEAD: usize = 8;

/// If the log fails, that is the last item.
type Batch = Vec<Result<(LogEntry, Replaced)>>;

/// The log, without the commits that cannot matter.
pub struct RelevantCommits {
    entries: Flatten<IntoIter<Batch>>,
    /// The roots that were last asked about, with what they rest on.
    watched: Option<(Arc<Roots>, Watched)>,
    /// How many commits have been passed over or given.
    pub count: usize,
}

/// A commit that may matter.
pub struct RelevantCommit {
    pub entry: LogEntry,
    /// What undoes the commits that were passed over before it.
    pub passed: Amendments,
    /// Whether the clone lacks a file that it replaced.
    pub is_incomplete: bool,
}

impl RelevantCommits {
    /// Reads the log on another thread, for as long as the result is kept.
    pub fn read<'s>(
        scope: &'s Scope<'s, '_>,
        log: impl Iterator<Item = Result<LogEntry>> + Send + 's,
        side: Arc<Side>,
    ) -> Self {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        scope.spawn(move || send_batches(log, &side, &sender));
        Self {
            entries: batches.into_iter().flatten(),
            watched: None,
            count: 0,
        }
    }

    /// The next that may matter to the watched roots of `side`.
    pub fn next_from(
        &mut self,
        side: &Side,
        is_watched: impl Fn(&Root) -> bool,
    ) -> Result<Option<RelevantCommit>> {
        self.watched
            .take_if(|(roots, _)| !Arc::ptr_eq(roots, &side.roots));
        let find = || (Arc::clone(&side.roots), watched(side, is_watched));
        let (_, watched) = self.watched.get_or_insert_with(find);
        let (files, mut passed) = (side.files(), Amendments::new());
        let progress = &files.selection().progress.commits;
        while let Some((entry, replaced)) = self.entries.next().transpose()? {
            self.count += 1;
            progress.fetch_add(1, Ordering::Relaxed);
            if replaced.may_matter(&entry.diff, watched, files) {
                let is_incomplete = replaced.is_incomplete;
                return Ok(Some(RelevantCommit {
                    entry,
                    passed,
                    is_incomplete,
                }));
            }
            passed.extend(entry.diff.old);
        }
        Ok(None)
    }
}

fn send_batches(
    mut log: impl Iterator<Item = Result<LogEntry>>,
    side: &Side,
    sender: &SyncSender<Batch>,
) {
    loop {
        let (mut entries, mut failure) = (Vec::new(), None);
        for entry in log.by_ref().take(BATCH) {
            match entry {
                Ok(entry) => entries.push(entry),
                Err(error) => {
                    failure = Some(Err(error));
                    break;
                }
            }
        }
        let is_last = entries.len() < BATCH;
        let replaced = Replaced::by(&mut entries, side.files());
        let batch = entries
            .into_iter()
            .zip(replaced)
            .map(Ok)
            .chain(failure)
            .collect();
        if sender.send(batch).is_err() || is_last {
            return;
        }
    }
}
