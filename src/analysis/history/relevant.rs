//! The commits that can change an install. The others only add to the next one's diff.

use std::iter::Flatten;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{IntoIter, SyncSender, sync_channel};
use std::thread::Scope;

use crate::analysis::side::Side;
use crate::error::Result;
use crate::files::{Amendments, LogEntry};
use crate::prefilter::{Replaced, Watched};
use crate::render::{Inputs, Root, RootKind, Use};

/// The old files of this many commits are read in one batch.
const BATCH: usize = 240;

/// The reader stays at most this many batches ahead of the walk.
const BATCHES_AHEAD: usize = 8;

/// If the log fails, that is the last item.
type Batch = Vec<Result<(LogEntry, Replaced)>>;

/// The log, without the commits that cannot matter.
pub struct RelevantCommits {
    entries: Flatten<IntoIter<Batch>>,
    /// How many commits have been passed over or given.
    pub count: usize,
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
            count: 0,
        }
    }

    /// The next that may matter to the watched roots of `side`, with a diff that starts at `side`. Also says
    /// whether the clone lacks a file that it replaced.
    pub fn next_from(
        &mut self,
        side: &Side,
        is_watched: impl Fn(&Root) -> bool,
    ) -> Result<Option<(LogEntry, bool)>> {
        let (watched, mut skipped) = (watched(side, is_watched), Amendments::new());
        let files = side.files();
        while let Some((mut entry, replaced)) = self.entries.next().transpose()? {
            self.count += 1;
            files
                .selection()
                .progress
                .commits
                .fetch_add(1, Ordering::Relaxed);
            let may_matter = replaced.may_matter(&entry.diff, &watched, files);
            skipped.extend(entry.diff.old);
            if may_matter {
                entry.diff.old = skipped;
                return Ok(Some((entry, replaced.is_incomplete)));
            }
        }
        Ok(None)
    }
}

fn watched(side: &Side, is_watched: impl Fn(&Root) -> bool) -> Watched {
    let (mut watched, mut inputs) = (Watched::default(), Inputs::default());
    for root in side.roots.all().iter().filter(|root| is_watched(root)) {
        inputs.extend(&root.inputs);
        watched.has_charts |= !root.releases.is_empty();
        watched.takes_config |= root.kind == RootKind::Flux;
        watched.has_patterns |= matches!(root.kind, RootKind::Argo | RootKind::Command);
        // A file that is a mere resource of one root can be the context of another.
        let files = root.inputs.files().filter(|&(_, how)| how != Use::Resource);
        watched.files.extend(files.map(|(path, _)| path.clone()));
    }
    let context = inputs.files().filter(|&(_, how)| how <= Use::Resource);
    watched
        .context
        .extend(context.map(|(path, _)| path.clone()));
    watched.folders.clone_from(inputs.folders());
    watched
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
        let replaced = Replaced::by(&entries, side.files());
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
