//! A tree whose manifests have each been read once, and a little about each remembered.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cache::Cache;
use super::content::Amendments;
use super::layer::Layer;
use super::path::TreePath;
use super::summaries::{FileSummary, ScannedFile, collect};
use super::tracked::TrackedFile;
use super::tree::{Located, ReadError, Selection, Tree, follow_links};
use crate::yaml::Source;

/// Fewer amendments than this are never worth a copy of the scan.
const MIN_FOLDED: usize = 64;

/// A tree, with what its scan found.
pub struct Files<S> {
    /// The scanned tree under its amendments. However often it is amended, there is one layer.
    tree: Arc<Layer>,
    selection: Arc<Selection>,
    /// Sorted by path.
    scanned: Arc<Vec<ScannedFile<S>>>,
    /// What replaces entries of `scanned`. Kept apart, so that an old side costs only what differs.
    amended: BTreeMap<TreePath, Amended<S>>,
    /// The versions of the amendments that have become part of `scanned`.
    folded: Arc<foldhash::HashMap<TreePath, usize>>,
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
            folded: Arc::default(),
            copies: Arc::default(),
            sources: Cache::default(),
        }
    }

    /// The same tree with some files replaced. Only those are read.
    pub fn amend(&self, amendments: Amendments) -> Self {
        let (mut scanned, mut folded) = (Arc::clone(&self.scanned), Arc::clone(&self.folded));
        let mut amended = BTreeMap::new();
        // Over a long history the amendments outgrow the scan, and every search would have to pass them all.
        if self.amended.len() > MIN_FOLDED.max(scanned.len() / 8) {
            scanned = Arc::new(self.all_scanned());
            let versions = self
                .amended
                .iter()
                .map(|(path, one)| (path.clone(), one.version));
            Arc::make_mut(&mut folded).extend(versions);
        } else {
            amended.clone_from(&self.amended);
        }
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
        Self {
            tree: Arc::new(self.tree.merged_with(layer)),
            selection: Arc::clone(&self.selection),
            scanned,
            amended,
            folded,
            copies: Arc::clone(&self.copies),
            sources: Cache::default(),
        }
    }

    /// With the amendments in their places.
    fn all_scanned(&self) -> Vec<ScannedFile<S>> {
        let (mut all, mut rest) = (Vec::new(), &self.scanned[..]);
        for (path, amended) in &self.amended {
            let before = rest.partition_point(|file| file.path < *path);
            all.extend_from_slice(&rest[..before]);
            all.extend(amended.file.as_deref().cloned());
            let is_replaced = rest.get(before).is_some_and(|file| file.path == *path);
            rest = &rest[before + usize::from(is_replaced)..];
        }
        all.extend_from_slice(rest);
        all
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Two copies of a scanned tree that give one number for a path have the same thing there.
    pub(super) fn version(&self, path: &TreePath) -> usize {
        match self.amended.get(path) {
            Some(amended) => amended.version,
            None => self.folded.get(path).copied().unwrap_or(0),
        }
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

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use super::*;
    use crate::testing::{amendments, tree};

    #[derive(Clone)]
    struct Whole(String);

    impl FileSummary for Whole {
        fn of(_: &TreePath, content: &mut dyn Read) -> io::Result<Self> {
            io::read_to_string(content).map(Self)
        }

        fn content(&self) -> Option<&[u8]> {
            None
        }
    }

    #[test]
    fn a_long_chain_of_amendments_gives_the_tree_that_it_describes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let paths =
            Vec::from_iter((0..900).map(|n| TreePath::new(&format!("d{}/{n}.yaml", n % 300))));
        let mut model: BTreeMap<TreePath, String> = paths[..50]
            .iter()
            .map(|path| (path.clone(), "0".into()))
            .collect();
        let start = Vec::from_iter(model.iter().map(|(path, text)| (path.as_str(), text)));
        let mut files = Files::<Whole>::scan(tree(&start), Selection::default());
        for step in 1..=60 {
            let mut changes = Amendments::new();
            for path in rng.choose_multiple(&paths, 25) {
                if rng.bool() {
                    model.remove(path);
                    changes.insert(path.clone(), None);
                } else {
                    model.insert(path.clone(), step.to_string());
                    changes.extend(amendments(&[(path.as_str(), step.to_string())]));
                }
            }
            let (before, top) = (files, TreePath::default());
            files = before.amend(changes.clone());
            assert!(files.find(&top, |_| true).into_iter().eq(model.keys()));
            assert!(files.list(&top).iter().eq(model.keys()));
            for path in &paths {
                let summary = files
                    .scanned(path)
                    .and_then(|file| file.summary.as_ref().ok());
                assert_eq!(summary.map(|whole| &whole.0), model.get(path));
                assert_eq!(
                    files.read(path).ok().as_deref(),
                    model.get(path).map(String::as_bytes)
                );
                assert_eq!(
                    files.version(path) != before.version(path),
                    changes.contains_key(path)
                );
            }
            // Those that the first tree lacks. A folder of that tree stays, even when it is emptied.
            for folder in paths[50..300].iter().map(TreePath::parent) {
                let has_files = model.range(folder.descendants()).next().is_some();
                assert_eq!(files.locate(&folder).is_ok(), has_files);
            }
        }
        assert!(!files.folded.is_empty());
    }
}
