//! A folder on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::{Entry, ReadError, Scanned, Selection, Tree, paths, read_file};

const FILES_PER_TASK: usize = 64;

pub struct Disk {
    root: PathBuf,
}

/// A file that saves the last `read` call, the one that only confirms its end.
struct Manifest {
    file: File,
    is_finished: bool,
}

impl Read for Manifest {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// Network file systems hand a file over in pieces, but not in smaller ones than this.
        const PAGE: usize = 4096;
        let count = if self.is_finished { 0 } else { self.file.read(buffer)? };
        self.is_finished = count < buffer.len().min(PAGE);
        Ok(count)
    }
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

        let read = |(path, entry): &(String, DirEntry)| {
            let is_link = entry.file_type().is_symlink();
            let is_wanted = selection.takes(path)
                && (!is_ignored(entry) || selection.names(path))
                && (entry.file_type().is_file() || (is_link && entry.path().is_file()));
            is_wanted.then(|| {
                Scanned::read(
                    path,
                    is_link,
                    File::open(entry.path()).map(|file| Manifest { file, is_finished: false }),
                )
            })
        };
        let visit = |group: &[(String, DirEntry)]| match group {
            [(path, entry)] if entry.file_type().is_dir() => {
                let is_closed = entry.file_name() == ".git"
                    || (selection.skip)(path)
                    || (is_ignored(entry) && !selection.leads_to_named(path));
                if is_closed { Vec::new() } else { Self::scan_folder(entry.path(), path, ignores, selection) }
            }
            files => {
                let scanned: Vec<Scanned> =
                    files.par_iter().with_min_len(FILES_PER_TASK).filter_map(read).collect();
                selection.progress.fetch_add(scanned.len(), Ordering::Relaxed);
                vec![scanned]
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
        // The kernel looks up each part of a path for each file, so a short one is faster.
        let is_here = std::env::current_dir().is_ok_and(|here| here == self.root);
        let top = if is_here { Path::new(".") } else { &self.root };
        Self::scan_folder(top, "", None, selection).into_iter().flatten().collect()
    }
}
