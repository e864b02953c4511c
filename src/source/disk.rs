//! A folder on disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::opener::Opener;
use super::{Entry, ReadError, Scanned, Selection, Tree, paths, read_file};

const FILES_PER_TASK: usize = 64;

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
    /// The result is nearly in the order of the paths, and in pieces that need no copying on the way up.
    fn scan_folder(
        location: &Path,
        folder: &str,
        outer: Option<&Ignores>,
        selection: &Selection,
    ) -> Vec<Vec<Scanned>> {
        let listing: Result<Vec<DirEntry>, _> =
            WalkDir::new(location).min_depth(1).max_depth(1).into_iter().collect();
        let entries = match listing {
            Ok(entries) => entries,
            Err(error) => {
                return vec![vec![Scanned::read(folder, false, Err::<File, _>(io::Error::from(error)))]];
            }
        };
        let mut entries: Vec<(String, DirEntry)> = entries
            .into_iter()
            .map(|entry| (paths::child(folder, &entry.file_name().to_string_lossy()), entry))
            .collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        // Like git, carry on past a pattern that does not parse.
        let own = entries
            .iter()
            .find(|(path, entry)| paths::file_name(path) == ".gitignore" && entry.file_type().is_file());
        let own = own.map(|(_, file)| Ignores { own: Gitignore::new(file.path()).0, outer });
        let ignores = own.as_ref().or(outer);
        let is_ignored = |entry: &DirEntry| {
            ignores.is_some_and(|all| all.ignores(entry.path(), entry.file_type().is_dir()))
        };

        let read = |opener: &Opener, (path, entry): &(String, DirEntry)| {
            let is_link = entry.file_type().is_symlink();
            let is_wanted = selection.takes(path)
                && (!is_ignored(entry) || selection.names(path))
                && (entry.file_type().is_file() || (is_link && entry.path().is_file()));
            is_wanted.then(|| Scanned::read(path, is_link, opener.open(entry.path())))
        };
        let visit = |group: &[(String, DirEntry)]| match group {
            [(path, entry)] if entry.file_type().is_dir() => {
                let is_closed = entry.file_name() == ".git"
                    || (selection.skip)(path)
                    || (is_ignored(entry) && !selection.leads_to_named(path));
                if is_closed { Vec::new() } else { Self::scan_folder(entry.path(), path, ignores, selection) }
            }
            files => {
                let read_all = |files: &[_]| {
                    let opener = Opener::new(location);
                    files.iter().filter_map(|file| read(&opener, file)).collect::<Vec<_>>()
                };
                let scanned: Vec<Vec<Scanned>> = files.par_chunks(FILES_PER_TASK).map(read_all).collect();
                selection.progress.fetch_add(scanned.iter().map(Vec::len).sum(), Ordering::Relaxed);
                scanned
            }
        };
        let groups: Vec<_> =
            entries.chunk_by(|a, b| !a.1.file_type().is_dir() && !b.1.file_type().is_dir()).collect();
        groups.into_par_iter().flat_map_iter(visit).collect()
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
        Self::scan_folder(&self.root, "", None, selection).into_iter().flatten().collect()
    }
}
