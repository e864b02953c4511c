//! A folder on disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::input::{absolute, read_file};
use super::opener::Opener;
use crate::files::{Entry, ReadError, Selection, Tree, TreePath, Visit, relative_path};

const FILES_PER_TASK: usize = 64;

pub struct Disk {
    root: PathBuf,
    /// Whether a scan leaves out the folders in `root`.
    is_shallow: bool,
}

impl Disk {
    /// `root` is absolute, with no links in it.
    pub fn new(root: PathBuf) -> Self {
        Self { root, is_shallow: false }
    }

    pub fn shallow(root: PathBuf) -> Self {
        Self { root, is_shallow: true }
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
        if fs::metadata(&location)?.is_file() { read_file(&location) } else { Err(ReadError::Missing) }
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
        Walk { selection, visit, is_shallow: self.is_shallow }.folder(&self.root, &TreePath::default(), None);
    }
}

/// The ignore files in force, innermost first.
struct Ignores<'a> {
    own: Gitignore,
    outer: Option<&'a Ignores<'a>>,
}

fn is_ignored(ignores: Option<&Ignores>, entry: &DirEntry) -> bool {
    let Some(ignores) = ignores else { return false };
    match ignores.own.matched(entry.path(), entry.file_type().is_dir()) {
        ignore::Match::None => is_ignored(ignores.outer, entry),
        verdict => verdict.is_ignore(),
    }
}

struct Walk<'a> {
    selection: &'a Selection,
    visit: &'a Visit<'a>,
    is_shallow: bool,
}

impl Walk<'_> {
    /// Folders are listed one at a time, so that both listing and reading spread over the threads.
    fn folder(&self, location: &Path, folder: &TreePath, outer: Option<&Ignores>) {
        let (mut files, mut folders, mut own) = (Vec::new(), Vec::new(), None);
        for entry in WalkDir::new(location).min_depth(1).max_depth(1) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => return (self.visit)(folder.clone(), false, Err(io::Error::from(error).into())),
            };
            let path = folder.child(&entry.file_name().to_string_lossy());
            if path.file_name() == ".gitignore" && entry.file_type().is_file() {
                // Like git, carry on past a pattern that does not parse.
                own = Some(Ignores { own: Gitignore::new(entry.path()).0, outer });
            }
            if entry.file_type().is_dir() { folders.push((path, entry)) } else { files.push((path, entry)) }
        }
        let ignores = own.as_ref().or(outer);
        files.retain(|(path, entry)| {
            self.selection.takes(path) && (!is_ignored(ignores, entry) || self.selection.named.contains(path))
        });
        folders.retain(|(path, entry)| {
            let is_closed = self.is_shallow || path.file_name() == ".git" || self.selection.skips(path);
            !is_closed && (!is_ignored(ignores, entry) || self.selection.leads_to_named(path))
        });
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        folders.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        files.par_chunks(FILES_PER_TASK).for_each(|files| self.files(location, files));
        folders.par_iter().for_each(|(path, entry)| self.folder(entry.path(), path, ignores));
    }

    fn files(&self, folder: &Path, files: &[(TreePath, DirEntry)]) {
        let opener = Opener::new(folder);
        for (path, entry) in files {
            let is_link = entry.file_type().is_symlink();
            if entry.file_type().is_file() || (is_link && entry.path().is_file()) {
                match opener.open(entry.path()) {
                    Ok(mut file) => (self.visit)(path.clone(), is_link, Ok(&mut file)),
                    Err(error) => (self.visit)(path.clone(), is_link, Err(error.into())),
                }
            }
        }
    }
}
