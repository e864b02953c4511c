//! Reads each snapshot once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Unsaved;
use super::input::read_stream;
use crate::error::Result;
use crate::files::relative_path;
use crate::live::snapshot::{Snapshot, Snapshots, unusable};
use crate::yaml::Source;

pub struct SnapshotFiles {
    working_directory: PathBuf,
    unsaved: Unsaved,
    loaded: Mutex<HashMap<Vec<PathBuf>, Arc<Snapshot>>>,
}

impl SnapshotFiles {
    pub fn new(working_directory: PathBuf, unsaved: Unsaved) -> Self {
        Self {
            unsaved,
            working_directory,
            loaded: Mutex::default(),
        }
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
        let snapshot = Arc::new(Snapshot::read(&sources)?);
        loaded.insert(files.to_vec(), Arc::clone(&snapshot));
        Ok(snapshot)
    }
}
