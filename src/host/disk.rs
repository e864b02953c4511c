//! A folder on disk.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::input::{absolute, read_file};
use super::opener::{EntryKind, FILES_PER_TASK, Opener, stamp_at};
use crate::files::{
    Entry, ReadError, Selection, Stamp, TrackedFile, Tree, TreePath, Visit, relative_path,
};

/// A folder on the disk, as a tree.
pub struct Disk {
    root: PathBuf,
    /// Whether a scan leaves out the folders in `root`.
    is_shallow: bool,
    /// Of all the files that a scan opened, if it is wanted.
    stamps: Option<Mutex<Stamp>>,
}

impl Disk {
    /// `root` is absolute, with no links in it.
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            is_shallow: false,
            stamps: None,
        }
    }

    pub fn shallow(root: PathBuf) -> Self {
        Self {
            is_shallow: true,
            ..Self::new(root)
        }
    }

    /// One whose scan also notes the stamp of each file, for [`Self::stamp_with`].
    pub fn stamping(root: PathBuf) -> Self {
        Self {
            stamps: Some(Mutex::default()),
            ..Self::new(root)
        }
    }

    /// The stamp of the scanned files and these others together.
    pub fn stamp_with(&self, others: &[&TrackedFile]) -> Stamp {
        let stamps = self.stamps.as_ref();
        let scanned = stamps.map(|sum| *sum.lock().unwrap_or_else(PoisonError::into_inner));
        let look_up = |file: &&TrackedFile| stamp_at(&self.root.join(file.path.as_str()));
        others
            .par_iter()
            .filter_map(look_up)
            .reduce(Stamp::default, |a, b| a + b)
            + scanned.unwrap_or_default()
    }
}

impl Tree for Disk {
    fn entry(&self, path: &TreePath) -> Option<Entry> {
        let location = self.root.join(path.as_str());
        let kind = fs::symlink_metadata(&location).ok()?.file_type();
        if kind.is_dir() {
            return Some(Entry::Folder);
        } else if kind.is_file() {
            return Some(Entry::File);
        }
        // Only the last step is followed here, so that the caller sees each link on the way.
        let target = fs::read_link(&location).ok()?;
        let folder = location.parent()?;
        let target = if target.is_absolute() {
            relative_path(folder, &absolute(folder, &target))
        } else {
            target.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")
        };
        Some(Entry::Link(target))
    }

    fn read(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        let location = self.root.join(path.as_str());
        // Opening a pipe would wait for ever.
        if fs::metadata(&location)?.is_file() {
            read_file(&location)
        } else {
            Err(ReadError::Missing)
        }
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        WalkDir::new(self.root.join(folder.as_str()))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
            .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
            .map(|entry| TreePath::new(&relative_path(&self.root, entry.path())))
            .collect()
    }

    fn scan(&self, selection: &Selection, visit: &Visit) {
        Scan {
            disk: self,
            selection,
            visit,
        }
        .folder(&self.root, &TreePath::default(), None);
    }
}

/// The ignore files in force, innermost first.
struct Ignores<'a> {
    own: Gitignore,
    outer: Option<&'a Ignores<'a>>,
}

fn is_ignored(ignores: Option<&Ignores>, folder: &Path, entry: &FolderEntry) -> bool {
    let Some(ignores) = ignores else { return false };
    match ignores
        .own
        .matched(folder.join(&entry.name), entry.kind == EntryKind::Folder)
    {
        ignore::Match::None => is_ignored(ignores.outer, folder, entry),
        verdict => verdict.is_ignore(),
    }
}

struct FolderEntry {
    path: TreePath,
    /// As it is on disk, where it need not be UTF-8.
    name: OsString,
    kind: EntryKind,
}

/// In the order of their names.
fn entries_of(opener: &Opener, folder: &TreePath) -> io::Result<Vec<FolderEntry>> {
    let mut names = opener.list()?;
    names.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    let entry = |(name, kind): (OsString, EntryKind)| FolderEntry {
        path: folder.child(&name.to_string_lossy()),
        name,
        kind,
    };
    Ok(names.into_iter().map(entry).collect())
}

struct Scan<'a> {
    disk: &'a Disk,
    selection: &'a Selection,
    visit: &'a Visit<'a>,
}

impl Scan<'_> {
    /// Folders are listed one at a time, so that both listing and reading spread over the threads.
    fn folder(&self, location: &Path, folder: &TreePath, outer: Option<&Ignores>) {
        let opener = Opener::new(location.into());
        let mut files = match entries_of(&opener, folder) {
            Ok(entries) => entries,
            Err(error) => return (self.visit)(folder.clone(), false, Err(error.into())),
        };
        let mut folders: Vec<FolderEntry> = files
            .extract_if(.., |entry| entry.kind == EntryKind::Folder)
            .collect();
        let own = files
            .iter()
            .find(|file| file.name == ".gitignore" && file.kind == EntryKind::File)
            .map(|file| Ignores {
                // Like git, carry on past a pattern that does not parse.
                own: Gitignore::new(location.join(&file.name)).0,
                outer,
            });
        let ignores = own.as_ref().or(outer);
        let is_ignored = |entry: &FolderEntry| is_ignored(ignores, location, entry);

        files.retain(|file| {
            self.selection.takes(&file.path)
                && (!is_ignored(file) || self.selection.named.contains(&file.path))
        });
        folders.retain(|inner| {
            let is_closed =
                self.disk.is_shallow || inner.name == ".git" || self.selection.skips(&inner.path);
            !is_closed && (!is_ignored(inner) || self.selection.leads_to_named(&inner.path))
        });
        files
            .par_chunks(FILES_PER_TASK)
            .for_each(|files| self.files(&opener, files));
        // A deep tree would otherwise hold a folder open for each level.
        drop(opener);
        folders
            .par_iter()
            .for_each(|inner| self.folder(&location.join(&inner.name), &inner.path, ignores));
    }

    fn files(&self, opener: &Opener, files: &[FolderEntry]) {
        let mut stamps = Stamp::default();
        for FolderEntry { path, name, kind } in files {
            let is_link = *kind == EntryKind::Link;
            if !(*kind == EntryKind::File || (is_link && opener.location().join(name).is_file())) {
                continue;
            }
            match opener.open(name) {
                Ok(mut file) => {
                    (self.visit)(path.clone(), is_link, Ok(&mut file));
                    if self.disk.stamps.is_some() && !is_link {
                        stamps = stamps + file.stamp().unwrap_or_default();
                    }
                }
                Err(error) => (self.visit)(path.clone(), is_link, Err(error.into())),
            }
        }
        if let Some(all) = &self.disk.stamps {
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            *all = *all + stamps;
        }
    }
}
