//! An older copy of a file or folder, as the old side of a change.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::disk::Disk;
use crate::files::{Content, Diff, Store, Tree, TreePath, VisitStored};

/// Files by their path below one folder. The empty path is the folder itself, which may be a file.
struct DiskStore(PathBuf);

impl Store for DiskStore {
    fn read_each(&self, ids: &[&str], visit: &mut VisitStored) {
        for (index, id) in ids.iter().enumerate() {
            match File::open(if id.is_empty() {
                self.0.clone()
            } else {
                self.0.join(id)
            }) {
                Ok(mut file) => visit(index, Ok(&mut file)),
                Err(error) => visit(index, Err(error.into())),
            }
        }
    }
}

/// The content of one file, which is read when it is needed.
pub fn file_content(location: &Path) -> Content {
    Content::Stored {
        store: Arc::new(DiskStore(location.into())),
        id: "".into(),
        is_link: false,
    }
}

pub fn diff_folders(old_folder: &Path, new_folder: &Path) -> Diff {
    let (old, new) = (Disk::new(old_folder.into()), Disk::new(new_folder.into()));
    let top = TreePath::default();
    let all: BTreeSet<TreePath> = old.list(&top).into_iter().chain(new.list(&top)).collect();
    let changed: Vec<TreePath> = all
        .into_par_iter()
        .filter(|path| old.read(path) != new.read(path))
        .collect();
    let store: Arc<dyn Store> = Arc::new(DiskStore(old_folder.into()));
    let mut diff = Diff::default();
    for path in changed {
        let content = Content::Stored {
            store: Arc::clone(&store),
            id: path.as_str().into(),
            is_link: false,
        };
        let exists = old_folder.join(path.as_str()).is_file();
        diff.old.insert(path, exists.then_some(content));
    }
    diff
}
