//! What a scan remembers of each file, gathered from all threads.

use std::io::{self, Read};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::path::TreePath;
use super::tree::{ReadError, Selection, Visit};

/// What a scan remembers of a file's content.
pub trait FileSummary: Clone + Send + Sync {
    fn of(path: &TreePath, content: &mut dyn Read) -> io::Result<Self>;
    /// The whole content, if it was kept because it will be read again.
    fn content(&self) -> Option<&[u8]>;
}

/// A file that a scan took, with its summary.
#[derive(Clone)]
pub struct ScannedFile<S> {
    pub path: TreePath,
    pub is_link: bool,
    pub summary: Result<S, Box<ReadError>>,
}

/// One thread's files. It fills a cache line of its own, or the threads would slow each other down.
#[repr(align(128))]
struct ThreadList<S>(Mutex<Vec<Vec<ScannedFile<S>>>>);

/// The files that `scan` visits, sorted.
pub(super) fn collect<S: FileSummary>(
    selection: &Selection,
    scan: impl FnOnce(&Visit),
) -> Vec<ScannedFile<S>> {
    /// A list grows by this many files at a time. Doubling it would leave as much memory behind as it holds.
    const CHUNK: usize = 128;
    // With a list for each thread, nobody waits for a lock and each list is nearly in order.
    let lists: Vec<ThreadList<S>> = (0..rayon::current_num_threads())
        .map(|_| ThreadList(Mutex::default()))
        .collect();
    scan(&|path, is_link, content| {
        let summary = content
            .and_then(|content| Ok(S::of(&path, content)?))
            .map_err(Box::new);
        let own = &lists[rayon::current_thread_index().unwrap_or(0) % lists.len()];
        let mut list = own.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = ScannedFile {
            path,
            is_link,
            summary,
        };
        if let Some(chunk) = list.last_mut().filter(|chunk| chunk.len() < CHUNK) {
            return chunk.push(file);
        }
        // The count for the progress line is shared, so it is raised by a whole chunk at a time.
        let progress = &selection.progress.files;
        progress.fetch_add(list.last().map_or(0, Vec::len), Ordering::Relaxed);
        let mut chunk = Vec::with_capacity(CHUNK);
        chunk.push(file);
        list.push(chunk);
    });
    let mut chunks = Vec::new();
    for list in lists {
        chunks.extend(list.0.into_inner().unwrap_or_else(PoisonError::into_inner));
    }
    let mut files = Vec::with_capacity(chunks.iter().map(Vec::len).sum());
    for chunk in chunks {
        files.extend(chunk);
    }
    files.par_sort_by(|a, b| a.path.cmp(&b.path));
    files
}
