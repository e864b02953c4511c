//! An older copy of a file or folder, as the old side of a change.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::disk::Disk;
use crate::files::{Content, Diff, Entry, ReadError, Store, Tree, TreePath, VisitStored};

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
        .filter(|path| may_differ(&old, &new, path))
        .collect();
    let store: Arc<dyn Store> = Arc::new(DiskStore(old_folder.into()));
    let mut diff = Diff::default();
    for path in changed {
        let content = match old.entry(&path) {
            _ if path.is_garbled() => {
                diff.unreadable.insert(path, ReadError::GarbledName);
                continue;
            }
            Some(Entry::Link(target)) => Some(Content::Link(target)),
            Some(Entry::File) => Some(Content::Stored {
                store: Arc::clone(&store),
                id: path.as_str().into(),
                is_link: false,
            }),
            _ => None,
        };
        if new.entry(&path).is_none() {
            diff.deleted.insert(path.clone());
        }
        diff.old.insert(path, content);
    }
    diff
}

/// What cannot be read is not known to be unchanged.
fn may_differ(old: &Disk, new: &Disk, path: &TreePath) -> bool {
    match (old.entry(path), new.entry(path)) {
        (Some(Entry::Link(before)), Some(Entry::Link(after))) => before != after,
        (Some(Entry::File), Some(Entry::File)) => match (old.read(path), new.read(path)) {
            (Ok(before), Ok(after)) => before != after,
            _ => true,
        },
        _ => true,
    }
}
