//! A scanned tree: which files it has, what they seem to hold, and their parsed documents.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::{Amendments, Entry, Layer, Marks, ReadError, Scanned, Selection, Tree, paths};
use crate::yaml::Source;

/// The most links followed for one path, as on Linux.
const MAX_LINKS: usize = 40;

/// A path with its links followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Located {
    File(Arc<str>),
    Folder(String),
}

#[derive(Clone)]
pub struct Files {
    tree: Arc<dyn Tree>,
    /// Sorted by path. Lookups come folder by folder, so a binary search stays in the cache and beats a hash.
    catalog: Arc<Vec<Scanned>>,
    /// Paths where this tree may differ from the one that was scanned.
    amended: Arc<BTreeSet<String>>,
    sources: Arc<Mutex<HashMap<String, Arc<Source>>>>,
}

impl Files {
    pub fn scan(tree: Arc<dyn Tree>, selection: &Selection) -> Self {
        let mut catalog = tree.scan(selection);
        catalog.par_sort_by(|a, b| a.path.cmp(&b.path));
        Self { tree, catalog: Arc::new(catalog), amended: Arc::default(), sources: Arc::default() }
    }

    /// The same tree with some files replaced. Only those are read.
    pub fn amend(&self, amendments: Amendments, selection: &Selection) -> Self {
        let touched: BTreeSet<String> = amendments.keys().cloned().collect();
        let layer = Layer::new(amendments, Some(Arc::clone(&self.tree)));
        let mut catalog: Vec<Scanned> =
            self.catalog.par_iter().filter(|file| !touched.contains(&*file.path)).cloned().collect();
        catalog.extend(layer.scan_own(selection));
        catalog.par_sort_by(|a, b| a.path.cmp(&b.path));
        let amended = Arc::new(&touched | &self.amended);
        Self { tree: Arc::new(layer), catalog: Arc::new(catalog), amended, sources: Arc::default() }
    }

    /// Whether a file may differ from the one in the tree that was scanned.
    pub fn is_amended(&self, path: &str) -> bool {
        self.amended.contains(path)
    }

    /// The scanned files at any depth below a folder, in order.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&Arc<str>, Marks)> + use<'_> {
        let prefix = paths::child(folder, "");
        let first = self.catalog.partition_point(|file| *file.path < *prefix);
        let files = self.catalog.iter().skip(first).take_while(move |file| file.path.starts_with(&prefix));
        files.filter_map(marked)
    }

    /// The files that can define a root or an IstioOperator, in order.
    pub fn notable(&self) -> impl Iterator<Item = (&Arc<str>, Marks)> {
        self.catalog.iter().filter(|file| file.is_notable).filter_map(marked)
    }

    /// The scanned files in a folder itself.
    pub fn within<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a Arc<str>, Marks)> {
        self.below(folder).filter(move |(path, _)| paths::parent(path) == folder)
    }

    /// The files and folders that the scan could not read.
    pub fn unreadable(&self) -> impl Iterator<Item = (&str, &ReadError)> {
        self.catalog.iter().filter_map(|file| Some((&*file.path, &**file.marks.as_ref().err()?)))
    }

    /// Reads the file if the scan did not take it, as with an excluded base.
    pub fn marks(&self, path: &str) -> Marks {
        match self.scanned(path) {
            Some(file) => file.marks.clone().unwrap_or_default(),
            None => match self.tree.read(path) {
                Ok(bytes) => Marks::of(&bytes),
                Err(_) => Marks::default(),
            },
        }
    }

    /// Whether `path` is sure to be neither a folder nor a file that a rule or a root is about.
    pub fn is_bystander(&self, path: &str) -> bool {
        match self.scanned(path) {
            Some(file) => !file.is_notable && file.marks.is_ok(),
            None => matches!(self.locate(path), Err(ReadError::Missing)),
        }
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        self.tree.list(folder)
    }

    pub fn locate(&self, path: &str) -> Result<Located, ReadError> {
        if let Some(file) = self.scanned(path).filter(|file| !file.is_link && file.marks.is_ok()) {
            return Ok(Located::File(Arc::clone(&file.path)));
        }
        if self.below(path).next().is_some() {
            return Ok(Located::Folder(path.into()));
        }
        let real = follow_links(&*self.tree, path)?;
        match self.tree.entry(&real) {
            Some(Entry::File) => Ok(Located::File(real.into())),
            Some(Entry::Folder) => Ok(Located::Folder(real)),
            _ => Err(ReadError::Missing),
        }
    }

    /// The file that a link leads to; any other path as it is.
    pub fn real_path(&self, path: &Arc<str>) -> Arc<str> {
        match self.locate(path) {
            Ok(Located::File(real)) => real,
            _ => Arc::clone(path),
        }
    }

    /// [`Self::locate`] for a path that a manifest in `folder` gives.
    pub fn locate_from(&self, folder: &str, relative: &str) -> Result<Located, ReadError> {
        self.locate(&paths::join(folder, relative).ok_or(ReadError::Outside)?)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        match self.scanned(path).and_then(|file| file.bytes.as_ref()) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => self.tree.read(path),
        }
    }

    /// The decoded file. It is read once, however many roots use it.
    pub fn source(&self, path: &str) -> Result<Arc<Source>, ReadError> {
        if let Some(source) = self.sources().get(path) {
            return Ok(Arc::clone(source));
        }
        let source = Source::new(path, self.read(path)?);
        Ok(Arc::clone(self.sources().entry(path.into()).or_insert(source)))
    }

    fn sources(&self) -> MutexGuard<'_, HashMap<String, Arc<Source>>> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn scanned(&self, path: &str) -> Option<&Scanned> {
        self.catalog.get(self.catalog.binary_search_by(|file| (*file.path).cmp(path)).ok()?)
    }
}

fn marked(file: &Scanned) -> Option<(&Arc<str>, Marks)> {
    Some((&file.path, *file.marks.as_ref().ok()?))
}

/// Follows links by the tree's own entries, so that it works alike on disk and in git, and never leaves the tree.
pub(super) fn follow_links(tree: &dyn Tree, path: &str) -> Result<String, ReadError> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let link = ends.map(|end| path.split_at(end)).find_map(|(head, rest)| match tree.entry(head)? {
            Entry::Link(target) => Some(paths::join(paths::parent(head), &format!("{target}{rest}"))),
            _ => None,
        });
        match link {
            Some(followed) => path = followed.ok_or(ReadError::Outside)?,
            None => return Ok(path),
        }
    }
    Err(ReadError::Io("its links form a cycle".into()))
}
