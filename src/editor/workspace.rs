//! The client's folders, and the repositories in them. Each has an audit of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::folder::{Folder, MakeRequest, OpenFile, OpenFiles, path_of};
use crate::host::work_tree_around;
use crate::yaml::Source;

/// All that the editor has open.
pub struct Workspace<'a> {
    make_request: MakeRequest<'a>,
    /// By location, with its links followed.
    pub folders: BTreeMap<PathBuf, Folder<'a>>,
    /// Whether the client has named any folder. If not, each file brings its own.
    has_own_folders: bool,
    pub open: OpenFiles,
}

impl<'a> Workspace<'a> {
    pub fn new(make_request: MakeRequest<'a>) -> Self {
        Self {
            make_request,
            folders: BTreeMap::new(),
            has_own_folders: false,
            open: OpenFiles::new(),
        }
    }

    pub fn add_folder(&mut self, uri: &str) {
        if let Some(location) = path_of(uri) {
            self.has_own_folders = true;
            self.folders.insert(
                location.clone(),
                Folder::new(self.make_request, location, Some(uri)),
            );
        }
    }

    pub fn remove_folder(&mut self, uri: &str) {
        if let Some(location) = path_of(uri) {
            self.folders.retain(|own, _| !own.starts_with(&location));
        }
    }

    /// The innermost that holds the file.
    pub fn folder_of(&self, file: &Path) -> Option<&Folder<'a>> {
        file.ancestors().find_map(|above| self.folders.get(above))
    }

    pub fn did_open(&mut self, uri: &str, text: String) {
        let Some(path) = path_of(uri) else { return };
        let (known, repository) = (
            self.folder_of(&path).map(|folder| folder.location.clone()),
            work_tree_around(&path),
        );
        // A repository inside a folder has its own history and config. Outside one, a file's folder may be any at all.
        let wanted = match known {
            Some(known) => repository.filter(|inner| inner.starts_with(&known) && *inner != known),
            None if self.has_own_folders => None,
            None => repository.or(Some(path.clone())),
        };
        if let Some(location) = wanted {
            self.folders.insert(
                location.clone(),
                Folder::new(self.make_request, location, None),
            );
        }
        for folder in self.folders.values_mut() {
            folder.look_at_disk();
            folder.needs_scan |= folder.has_missed(&path);
        }
        self.did_change(uri, text);
    }

    pub fn did_change(&mut self, uri: &str, text: String) {
        if let Some(path) = path_of(uri) {
            self.open.insert(
                path,
                OpenFile {
                    uri: uri.into(),
                    source: Source::new("", text.into()),
                    is_saved: false,
                },
            );
        }
    }

    pub fn rescan(&mut self) {
        self.folders
            .values_mut()
            .for_each(|folder| folder.needs_scan = true);
    }

    /// Whether any folder is outdated.
    pub fn look_at_disk(&mut self) -> bool {
        self.folders.values_mut().for_each(Folder::look_at_disk);
        self.folders.values().any(|folder| folder.needs_scan)
    }

    pub fn refresh(&mut self) {
        let mut unsaved = crate::host::UnsavedFiles::new();
        for (path, file) in &mut self.open {
            // Once a text has been on the disk, what another program does there counts, until the next keystroke.
            file.is_saved = file.is_saved
                || crate::host::read_file(path)
                    .is_ok_and(|bytes| Source::new("", bytes).text() == file.source.text());
            if !file.is_saved {
                unsaved.insert(path.clone(), file.source.bytes().into());
            }
        }
        for folder in self.folders.values_mut() {
            folder.refresh(&unsaved);
        }
    }

    /// As the client would spell it.
    pub fn uri_of(&self, path: &Path) -> Option<String> {
        if let Some(file) = self.open.get(path) {
            return Some(file.uri.clone());
        }
        let mut folders = path.ancestors().filter_map(|above| self.folders.get(above));
        let spelt = folders.find_map(|folder| {
            Some(
                folder
                    .spelling
                    .as_ref()?
                    .join(path.strip_prefix(&folder.location).ok()?),
            )
        });
        url::Url::from_file_path(spelt.as_deref().unwrap_or(path))
            .ok()
            .map(String::from)
    }
}
