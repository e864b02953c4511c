//! Reads each snapshot once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::UnsavedFiles;
use super::input::{absolute, read_stream};
use crate::error::Result;
use crate::files::relative_path;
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
    loaded: Mutex<HashMap<Vec<PathBuf>, Arc<Snapshot>>>,
}

impl SnapshotFiles {
    pub fn new(working_directory: PathBuf, unsaved: UnsavedFiles, checked: Vec<PathBuf>) -> Self {
        Self {
            checked,
            unsaved,
            working_directory,
            loaded: Mutex::default(),
        }
    }

    /// A raw export that the checked repository tracks is as old as its last commit.
    fn last_committed(&self, name: &str) -> Option<SystemTime> {
        let file = absolute(&self.working_directory, Path::new(name));
        let repository = Repository::around(file.parent()?, Prefilter::On)?;
        let is_checked = self
            .checked
            .iter()
            .any(|path| work_tree_around(path).as_deref() == Some(repository.root()));
        if name == "-" || !is_checked || self.unsaved.contains_key(&file) {
            return None;
        }
        repository.last_committed(&file)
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
