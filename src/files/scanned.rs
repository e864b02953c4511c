//! A tree whose manifests have each been read once, and a little about each remembered.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::cache::Cache;
use super::content::Amendments;
use super::layer::Layer;
use super::path::TreePath;
use super::tracked::TrackedFile;
use super::tree::{Located, ReadError, Selection, Tree, Visit, follow_links};
use crate::yaml::Source;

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

/// A tree, with what its scan found.
pub struct Files<S> {
    /// The scanned tree under its amendments. However often it is amended, there is one layer.
    tree: Arc<Layer>,
    selection: Arc<Selection>,
    /// Sorted by path.
    scanned: Arc<Vec<ScannedFile<S>>>,
    /// What replaces entries of `scanned`. Kept apart, so that an old side costs only what differs.
    amended: BTreeMap<TreePath, Amended<S>>,
    /// How many amended copies have been made of the scanned tree.
    copies: Arc<AtomicUsize>,
    sources: Cache<Arc<Source>>,
}

/// What an amended copy has at one path.
#[derive(Clone)]
struct Amended<S> {
    /// The number of the copy that put it there.
    version: usize,
    file: Option<Arc<ScannedFile<S>>>,
}

impl<S: FileSummary> Files<S> {
    pub fn scan(tree: Arc<dyn Tree>, selection: Selection) -> Self {
        let scanned = Arc::new(collect(&selection, |visit| tree.scan(&selection, visit)));
        Self {
            tree: Arc::new(Layer::new(Amendments::new(), Some(tree))),
            selection: Arc::new(selection),
            scanned,
            amended: BTreeMap::new(),
            copies: Arc::default(),
            sources: Cache::default(),
        }
    }

    /// The same tree with some files replaced. Only those are read.
    pub fn amend(&self, amendments: Amendments) -> Self {
        let mut amended = self.amended.clone();
        let version = self.copies.fetch_add(1, Ordering::Relaxed) + 1;
        for path in amendments.keys() {
            amended.insert(
                path.clone(),
                Amended {
                    version,
                    file: None,
                },
            );
        }
        let layer = Layer::new(amendments, Some(self.tree.clone()));
        for file in collect(&self.selection, |visit| {
            layer.scan_own(&self.selection, visit)
        }) {
            let (path, file) = (file.path.clone(), Some(Arc::new(file)));
            amended.insert(path, Amended { version, file });
        }
        let (selection, scanned) = (Arc::clone(&self.selection), Arc::clone(&self.scanned));
        Self {
            tree: Arc::new(self.tree.merged_with(layer)),
            selection,
            scanned,
            amended,
            copies: Arc::clone(&self.copies),
            sources: Cache::default(),
        }
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Two copies of a scanned tree that give one number for a path have the same thing there.
    pub(super) fn version(&self, path: &TreePath) -> usize {
        self.amended.get(path).map_or(0, |one| one.version)
    }

    pub fn scanned(&self, path: &TreePath) -> Option<&ScannedFile<S>> {
        match self.amended.get(path) {
            Some(replacement) => replacement.file.as_deref(),
            None => self.scanned.get(self.position(path)?),
        }
    }

    /// Lookups come file by file through a folder, so the neighbours of this thread's last one are searched first.
    fn position(&self, path: &TreePath) -> Option<usize> {
        const NEARBY: usize = 32;
        thread_local!(static LAST: Cell<usize> = const { Cell::new(0) });
        let (all, last) = (&self.scanned[..], LAST.get().min(self.scanned.len()));
        let mut range = last.saturating_sub(NEARBY)..all.len().min(last + NEARBY);
        if !matches!(&all[range.clone()], [first, .., end] if (&first.path..=&end.path).contains(&path))
        {
            range = 0..all.len();
        }
        let start = range.start;
        let found = all[range].binary_search_by(|file| file.path.cmp(path));
        LAST.set(start + found.unwrap_or_else(|next| next));
        Some(start + found.ok()?)
    }

    /// Whether the scan took it, and it is no link. A link's content can change though the link does not.
    pub fn is_regular(&self, path: &TreePath) -> bool {
        self.scanned(path).is_some_and(|file| !file.is_link)
    }

    /// The scanned files at any depth below a folder that `wanted` picks, in order.
    pub fn find(
        &self,
        folder: &TreePath,
        wanted: impl Fn(&ScannedFile<S>) -> bool,
    ) -> Vec<&TreePath> {
        let mut found: Vec<&TreePath> =
            self.below(folder, &wanted).map(|file| &file.path).collect();
        found.sort();
        found
    }

    /// `wanted` is asked first, since it is far cheaper than looking for an amendment.
    fn below<F: Fn(&ScannedFile<S>) -> bool + Copy>(
        &self,
        folder: &TreePath,
        wanted: F,
    ) -> impl Iterator<Item = &ScannedFile<S>> + use<'_, S, F> {
        let range = folder.descendants();
        let from_start = (range.0.clone(), Bound::Unbounded);
        let start = self
            .scanned
            .partition_point(|file| !from_start.contains(&file.path));
        let length = self.scanned[start..].partition_point(|file| range.contains(&file.path));
        let kept = self.scanned[start..start + length]
            .iter()
            .filter(move |file| wanted(file) && !self.amended.contains_key(&file.path));
        kept.chain(
            self.amended
                .range(range)
                .filter_map(move |(_, one)| one.file.as_deref().filter(|file| wanted(file))),
        )
    }

    /// Those of `tracked`, which is sorted, that the scan did not open, or only through a link.
    pub fn unscanned<'t>(&self, tracked: &'t [TrackedFile]) -> Vec<&'t TrackedFile> {
        let (mut unscanned, mut scanned) = (Vec::new(), self.scanned.iter().peekable());
        for file in tracked {
            while scanned.next_if(|one| one.path < file.path).is_some() {}
            if scanned
                .next_if(|one| one.path == file.path && !one.is_link)
                .is_none()
            {
                unscanned.push(file);
            }
        }
        unscanned
    }

    /// To scan it again, with another selection.
    pub fn shared_tree(&self) -> Arc<dyn Tree> {
        self.tree.clone()
    }

    pub fn tree(&self) -> &dyn Tree {
        &*self.tree
    }

    /// The files and folders that the scan could not read.
    pub fn unreadable(&self) -> impl Iterator<Item = (&TreePath, &ReadError)> {
        let all = self
            .scanned(&TreePath::default())
            .into_iter()
            .chain(self.below(&TreePath::default(), |file| file.summary.is_err()));
        all.filter_map(|file| Some((&file.path, &**file.summary.as_ref().err()?)))
    }

    /// Every file and link below a folder, scanned or not, in order.
    pub fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let mut paths = self.tree.list(folder);
        paths.sort();
        paths
    }

    pub fn locate(&self, path: &TreePath) -> Result<Located, ReadError> {
        self.locate_through(path, &mut |_| {})
    }

    /// [`Self::locate`], telling `passed` of each link on the way.
    pub fn locate_through(
        &self,
        path: &TreePath,
        passed: &mut dyn FnMut(&TreePath),
    ) -> Result<Located, ReadError> {
        match self.scanned(path) {
            Some(file) if !file.is_link && file.summary.is_ok() => {
                Ok(Located::File(file.path.clone()))
            }
            None if self.is_scanned_folder(path) => Ok(Located::Folder(path.clone())),
            // Most lookups are for a name that a plain folder lacks, so there is no link to look for above it.
            None if self.is_scanned_folder(&path.parent()) && self.tree.entry(path).is_none() => {
                Err(ReadError::Missing)
            }
            _ => follow_links(&*self.tree, path, passed),
        }
    }

    fn is_scanned_folder(&self, path: &TreePath) -> bool {
        self.below(path, |_| true).next().is_some()
    }

    /// The file that a link leads to; any other path as it is.
    pub fn real_path(&self, path: &TreePath) -> TreePath {
        match self.locate(path) {
            Ok(Located::File(real)) => real,
            _ => path.clone(),
        }
    }

    pub fn read(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        if let Some(ScannedFile {
            is_link: false,
            summary: Ok(summary),
            ..
        }) = self.scanned(path)
            && let Some(bytes) = summary.content()
        {
            return Ok(bytes.to_vec());
        }
        self.tree.read(path)
    }

    /// Whether the file can be read, and its text passes the test.
    pub fn has_text(&self, path: &TreePath, test: impl FnOnce(&str) -> bool) -> bool {
        self.source(path).is_ok_and(|source| test(source.text()))
    }

    /// The decoded file. It is read once, however many roots use it.
    pub fn source(&self, path: &TreePath) -> Result<Arc<Source>, ReadError> {
        match self.sources.get(path) {
            Some(source) => Ok(source),
            None => {
                let source = Source::with_secrecy(
                    path.as_str(),
                    self.read(path)?,
                    self.selection.is_secret(path),
                );
                Ok(self.sources.keep(path, source))
            }
        }
    }
}

/// One thread's files. It fills a cache line of its own, or the threads would slow each other down.
#[repr(align(128))]
struct ThreadList<S>(Mutex<Vec<ScannedFile<S>>>);

/// The files that `scan` visits, sorted.
fn collect<S: FileSummary>(
    selection: &Selection,
    scan: impl FnOnce(&Visit),
) -> Vec<ScannedFile<S>> {
    /// The count for the progress line is shared, so it is raised by this many at a time.
    const COUNTED_AT_ONCE: usize = 100;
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
        list.push(ScannedFile {
            path,
            is_link,
            summary,
        });
        if list.len().is_multiple_of(COUNTED_AT_ONCE) {
            selection
                .progress
                .files
                .fetch_add(COUNTED_AT_ONCE, Ordering::Relaxed);
        }
    });
    let mut lists = lists
        .into_iter()
        .map(|list| list.0.into_inner().unwrap_or_else(PoisonError::into_inner));
    let mut files = lists.next().unwrap_or_default();
    for mut list in lists {
        files.append(&mut list);
    }
    files.par_sort_by(|a, b| a.path.cmp(&b.path));
    files
}
