//! The index as a tree whose scan reads the disk, wherever that still has what was staged.
//!
//! Reading every file out of git's objects takes four times as long.

use std::collections::HashSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::listing::{LINK_BITS, SUBMODULE_BITS, hex};
use super::repository::Repository;
use crate::files::{Content, Entry, Layer, ReadError, Selection, Stamp, Tree, TreePath, Visit};
use crate::host::opener::{FILES_PER_TASK, Opener};

/// The files that git rewrites on their way to the disk, by more than their line breaks.
const REWRITTEN: &str = ":(exclude,attr:!filter !ident !working-tree-encoding)";

/// Git's index, as a tree.
pub struct Staged {
    root: PathBuf,
    stored: Layer,
    /// Every file, with the stamp that shows its copy on disk to be the staged one, if any does.
    stamps: Vec<(TreePath, Option<Stamp>)>,
}

impl Repository {
    /// `None` if only git can read the index.
    pub(super) fn staged(&self) -> Option<Staged> {
        let (entries, rewritten) = rayon::join(
            || self.read_index_file(|entry| (entry.path, entry.mode, hex(entry.id), entry.stamp)),
            || self.run(&["ls-files", "-z", "--", REWRITTEN]),
        );
        let (entries, rewritten) = entries.zip(rewritten.ok())?;
        let rewritten: HashSet<&str> = rewritten.split_terminator('\0').collect();

        let mut files = Vec::with_capacity(entries.len());
        let mut stamps = Vec::with_capacity(entries.len());
        for (path, mode, id, stamp) in entries {
            if mode == SUBMODULE_BITS {
                let inner = self.submodule_contents(&path, &id);
                stamps.extend(inner.iter().map(|(path, _)| (path.clone(), None)));
                files.extend(inner);
                continue;
            }
            let is_link = mode == LINK_BITS;
            let is_verbatim = !is_link && !rewritten.contains(path.as_str());
            stamps.push((path.clone(), stamp.filter(|_| is_verbatim)));
            files.push((
                path,
                Some(Content::Stored {
                    store: self.blobs.clone(),
                    id,
                    is_link,
                }),
            ));
        }
        Some(Staged {
            root: self.root.clone(),
            stored: Layer::new(files.into_iter().collect(), None),
            stamps,
        })
    }
}

impl Staged {
    /// The files all lie in one folder. Returns those that git has to supply.
    fn scan_disk<'a>(
        &self,
        files: &'a [(TreePath, Option<Stamp>)],
        selection: &Selection,
        visit: &Visit,
    ) -> Vec<&'a TreePath> {
        let (mut opener, mut left) = (None, Vec::new());
        for (path, stamp) in files.iter().filter(|(path, _)| selection.takes(path)) {
            let opener = opener.get_or_insert_with(|| Opener::new(self.root.join(path.folder())));
            match stamp.and_then(|_| opener.open(path.file_name().as_ref()).ok()) {
                Some(mut file) if file.stamp() == *stamp => {
                    visit(path.clone(), false, Ok(&mut file))
                }
                _ => left.push(path),
            }
        }
        left
    }
}

impl Tree for Staged {
    fn entry(&self, path: &TreePath) -> Option<Entry> {
        self.stored.entry(path)
    }

    fn read(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        self.stored.read(path)
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        self.stored.list(folder)
    }

    fn scan(&self, selection: &Selection, visit: &Visit) {
        let left: Vec<&TreePath> = self
            .stamps
            .par_chunk_by(|(one, _), (other, _)| one.folder() == other.folder())
            .flat_map(|of_folder| of_folder.par_chunks(FILES_PER_TASK))
            .flat_map_iter(|files| self.scan_disk(files, selection, visit))
            .collect();
        self.stored.scan_files(left, visit);
    }
}
