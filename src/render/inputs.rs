//! All that a root's result rests on.

use std::collections::{BTreeMap, BTreeSet};

use crate::files::{Located, ReadError, TreePath};
use crate::prefilter::IndexedFiles;

/// Files that no template is written to read.
const DOCUMENTATION: &[&str] = &["md", "rst", "adoc"];

/// How a root uses a file, from the weakest use to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Use {
    /// Part of the build that gives the root's own Flux or Argo CD object, or the settings that it refers
    /// to. It matters only if those come out differently.
    Context,
    /// Deployed beside the installs, so it matters only as a second writer.
    Resource,
    /// Looked for and not found, or a link that was followed.
    Sought,
    Read,
}

/// The files and folders that a result rests on.
#[derive(Clone, Default, PartialEq)]
pub struct Inputs {
    files: BTreeMap<TreePath, Use>,
    /// Any file in these but documentation can change the result, as in a chart.
    folders: BTreeSet<TreePath>,
}

impl Inputs {
    pub fn add(&mut self, path: &TreePath, how: Use) {
        let known = self.files.entry(path.clone()).or_insert(how);
        *known = how.max(*known);
    }

    pub fn add_folder(&mut self, folder: &TreePath) {
        self.folders.insert(folder.clone());
    }

    pub fn extend(&mut self, other: &Self) {
        // A copy needs no comparison of paths.
        if self.files.is_empty() {
            self.files.clone_from(&other.files);
        } else {
            for (path, how) in other.files() {
                self.add(path, how);
            }
        }
        self.folders.extend(other.folders.iter().cloned());
    }

    /// Adds the files of `other`, each as used `how`.
    pub fn extend_as(&mut self, other: &Self, how: Use) {
        for (path, _) in other.files() {
            self.add(path, how);
        }
    }

    /// For a build that copies from one resource into another.
    pub fn read_resources(&mut self) {
        for how in self.files.values_mut().filter(|how| **how == Use::Resource) {
            *how = Use::Read;
        }
    }

    pub fn use_of(&self, path: &TreePath) -> Option<Use> {
        self.files.get(path).copied()
    }

    /// Looks a path up, and records all that the answer rests on. A file that is found is used `how`.
    pub fn locate(
        &mut self,
        files: &IndexedFiles,
        path: &TreePath,
        how: Use,
    ) -> Result<Located, ReadError> {
        let located = files.locate_through(path, &mut |link| self.add(link, Use::Sought));
        match &located {
            Ok(Located::File(file)) => self.add(file, how),
            Ok(Located::Folder(_)) => {}
            Err(_) => self.add(path, Use::Sought),
        }
        located
    }

    pub fn files(&self) -> impl Iterator<Item = (&TreePath, Use)> {
        self.files.iter().map(|(path, how)| (path, *how))
    }

    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files.keys()
    }

    pub fn folders(&self) -> &BTreeSet<TreePath> {
        &self.folders
    }

    pub fn has(&self, path: &TreePath) -> bool {
        self.files.contains_key(path)
            || (!path.has_extension(DOCUMENTATION) && path.is_covered_by(&self.folders))
    }

    /// Those of `paths` that are inputs.
    pub fn among<'a>(
        &'a self,
        paths: &'a BTreeSet<TreePath>,
    ) -> impl Iterator<Item = (&'a TreePath, Use)> {
        let in_folders = self
            .folders
            .iter()
            .flat_map(|folder| paths.range(folder.descendants()))
            .filter(|path| !path.has_extension(DOCUMENTATION));
        self.files()
            .filter(|(path, _)| paths.contains(*path))
            .chain(in_folders.map(|path| (path, Use::Read)))
    }

    /// Whether an input is one of these files, or lies in one of these folders.
    pub fn lie_in(&self, places: &BTreeSet<TreePath>) -> bool {
        self.files.keys().any(|path| path.is_covered_by(places))
            || self.among(places).next().is_some()
    }
}
