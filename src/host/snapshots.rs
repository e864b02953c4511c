//! Reads each snapshot once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::UnsavedFiles;
use super::git::FileDates;
use super::input::{absolute, read_stream};
use crate::error::Result;
use crate::files::{TreePath, relative_path};
use crate::host::{Repository, work_tree_around};
use crate::live::snapshot::{Snapshot, Snapshots, unusable};
use crate::prefilter::Prefilter;
use crate::yaml::Source;

/// Reads each snapshot from the disk once.
pub struct SnapshotFiles {
    working_directory: PathBuf,
    unsaved: UnsavedFiles,
    /// The paths that are checked, which tell whose history dates a raw export.
    checked: Vec<PathBuf>,
    /// The files of every snapshot that may be asked for.
    named: Vec<PathBuf>,
    /// By the top of each repository that has a raw export.
    dates: Mutex<HashMap<PathBuf, Option<FileDates>>>,
    loaded: Mutex<HashMap<Vec<PathBuf>, Arc<Snapshot>>>,
}

impl SnapshotFiles {
    pub fn new(
        working_directory: PathBuf,
        unsaved: UnsavedFiles,
        checked: Vec<PathBuf>,
        named: Vec<PathBuf>,
    ) -> Self {
        Self {
            named,
            dates: Mutex::default(),
            checked,
            unsaved,
            working_directory,
            loaded: Mutex::default(),
        }
    }

    /// A raw export that the checked repository tracks is as old as its last commit.
    fn last_committed(&self, name: &str) -> Option<SystemTime> {
        let file = absolute(&self.working_directory, Path::new(name));
        let top = work_tree_around(file.parent()?)?;
        if name == "-" || self.unsaved.contains_key(&file) {
            return None;
        }
        let in_tree = |file: &PathBuf| TreePath::default().join(&relative_path(&top, file));
        let start = || {
            let mut tops = self
                .checked
                .iter()
                .filter_map(|path| work_tree_around(path));
            tops.find(|checked| *checked == top)?;
            let files: Vec<TreePath> = self.named.iter().filter_map(in_tree).collect();
            FileDates::of(Repository::around(&top, Prefilter::On)?, &files)
        };
        let mut all = self.dates.lock().unwrap_or_else(PoisonError::into_inner);
        let dates = all.entry(top.clone()).or_insert_with(start).as_mut()?;
        dates.last_committed(&in_tree(&file)?)
    }
}

impl Snapshots for SnapshotFiles {
    fn get(&self, files: &[PathBuf]) -> Result<Arc<Snapshot>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(snapshot) = loaded.get(files) {
            return Ok(Arc::clone(snapshot));
        }
        let mut sources = Vec::new();
        for file in files {
            let name = relative_path(&self.working_directory, file);
            let bytes = match self.unsaved.get(file) {
                Some(text) => text.to_vec(),
                None => read_stream(if name == "-" { Path::new("-") } else { file }).map_err(
                    |error| unusable(&name, format!("cannot read the snapshot: {error}")),
                )?,
            };
            sources.push(Source::new(name, bytes));
        }
        let snapshot = Arc::new(Snapshot::read(&sources, |name| self.last_committed(name))?);
        loaded.insert(files.to_vec(), Arc::clone(&snapshot));
        Ok(snapshot)
    }
}
