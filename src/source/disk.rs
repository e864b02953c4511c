//! A folder on disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::{Entry, ReadError, Scanned, Selection, Tree, paths, read_file};

pub struct Disk {
    root: PathBuf,
}

/// The ignore files in force, innermost first.
struct Ignores<'a> {
    own: Gitignore,
    outer: Option<&'a Ignores<'a>>,
}

impl Ignores<'_> {
    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        match self.own.matched(path, is_folder) {
            ignore::Match::None => self.outer.is_some_and(|outer| outer.ignores(path, is_folder)),
            verdict => verdict.is_ignore(),
        }
    }
}

impl Disk {
    /// `root` is absolute, with no links in it.
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    /// Folders are listed one at a time, so that both listing and reading spread over the threads.
    fn scan_folder(&self, folder: &str, outer: Option<&Ignores>, selection: &Selection) -> Vec<Scanned> {
        let location = self.root.join(folder);
        let listing: Result<Vec<DirEntry>, _> =
            WalkDir::new(&location).min_depth(1).max_depth(1).into_iter().collect();
        let entries = match listing {
            Ok(entries) => entries,
            Err(error) => return vec![Scanned::read(folder, false, Err::<File, _>(io::Error::from(error)))],
        };
        // Like git, carry on past a pattern that does not parse.
        let own =
            entries.iter().find(|entry| entry.file_name() == ".gitignore" && entry.file_type().is_file());
        let own = own.map(|file| Ignores { own: Gitignore::new(file.path()).0, outer });
        let ignores = own.as_ref().or(outer);
        let visit = |entry: &DirEntry| {
            let path = paths::child(folder, &entry.file_name().to_string_lossy());
            let is_ignored = |is_folder| ignores.is_some_and(|all| all.ignores(entry.path(), is_folder));
            if entry.file_type().is_dir() {
                let closed = entry.file_name() == ".git" || (selection.skip)(&path);
                let enter = !closed && (!is_ignored(true) || selection.leads_to_named(&path));
                return (None, if enter { self.scan_folder(&path, ignores, selection) } else { Vec::new() });
            }
            let is_link = entry.file_type().is_symlink();
            let wanted = selection.takes(&path)
                && (!is_ignored(false) || selection.names(&path))
                && (entry.file_type().is_file() || (is_link && entry.path().is_file()));
            (wanted.then(|| Scanned::read(&path, is_link, File::open(entry.path()))), Vec::new())
        };
        let visited: Vec<(Option<Scanned>, Vec<Scanned>)> = entries.par_iter().map(visit).collect();
        selection
            .progress
            .fetch_add(visited.iter().filter(|(file, _)| file.is_some()).count(), Ordering::Relaxed);
        visited.into_iter().flat_map(|(file, below)| file.into_iter().chain(below)).collect()
    }
}

impl Tree for Disk {
    fn entry(&self, path: &str) -> Option<Entry> {
        let location = self.root.join(path);
        let kind = fs::symlink_metadata(&location).ok()?.file_type();
        if !kind.is_symlink() {
            return kind.is_dir().then_some(Entry::Folder).or(kind.is_file().then_some(Entry::File));
        }
        let (folder, target) = (location.parent()?, fs::read_link(&location).ok()?);
        Some(Entry::Link(paths::relative(folder, &paths::absolute(folder, &target))))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        let location = self.root.join(path);
        // Opening a pipe would wait for ever.
        if fs::metadata(&location)?.is_file() { read_file(&location) } else { Err(ReadError::Missing) }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        WalkDir::new(self.root.join(folder))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
            .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
            .map(|entry| paths::relative(&self.root, entry.path()))
            .collect()
    }

    fn scan(&self, selection: &Selection) -> Vec<Scanned> {
        self.scan_folder("", None, selection)
    }
}
