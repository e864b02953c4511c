//! The client's folder: its open files, and an audit of it that is kept up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use url::Url;

use crate::commands::{CachedAudit, Request};
use crate::error::{Error, Result};
use crate::files::CONFIG_NAME;
use crate::host::{Environment, UnsavedFiles, absolute, last_written, read_file, work_tree_around};
use crate::yaml::Source;

/// Makes the request that the flags stand for, in another folder and at a later time.
pub type MakeRequest<'a> = &'a dyn Fn(Environment) -> Result<Request>;

/// One folder that the editor has open, with its audit.
pub struct Folder<'a> {
    make_request: MakeRequest<'a>,
    /// As the client spells it, and with its links followed.
    location: Option<(PathBuf, PathBuf)>,
    /// By path with its links followed.
    pub open: BTreeMap<PathBuf, OpenFile>,
    /// The last that could be made.
    pub audit: Option<CachedAudit>,
    /// Why the last scan failed, and why the last update did.
    errors: [Option<Error>; 2],
    /// The unsaved text of the config and the snapshots, as of the last scan.
    settings: UnsavedFiles,
    written: BTreeMap<PathBuf, Option<SystemTime>>,
    pub needs_scan: bool,
}

/// A file in the editor, with its unsaved text.
pub struct OpenFile {
    pub uri: String,
    pub source: Arc<Source>,
}

/// With its links followed. `None` for what is no file, such as `untitled:` or `git:`.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    Some(absolute(Path::new("/"), &as_spelt(uri)?))
}

fn as_spelt(uri: &str) -> Option<PathBuf> {
    Url::parse(uri)
        .ok()
        .filter(|url| url.scheme() == "file")?
        .to_file_path()
        .ok()
}

impl<'a> Folder<'a> {
    pub fn new(make_request: MakeRequest<'a>, uri: Option<&str>) -> Self {
        Self {
            make_request,
            location: uri.and_then(|uri| as_spelt(uri).zip(path_of(uri))),
            open: BTreeMap::new(),
            audit: None,
            errors: [None, None],
            settings: UnsavedFiles::new(),
            written: BTreeMap::new(),
            needs_scan: true,
        }
    }

    pub fn uri_of(&self, path: &Path) -> Option<String> {
        if let Some(file) = self.open.get(path) {
            return Some(file.uri.clone());
        }
        let spelt = self
            .location
            .as_ref()
            .and_then(|(spelt, real)| Some(spelt.join(path.strip_prefix(real).ok()?)));
        Url::from_file_path(spelt.as_deref().unwrap_or(path))
            .ok()
            .map(String::from)
    }

    /// Not every client watches files, so a commit or a checkout is noticed here.
    pub fn look_at_disk(&mut self) {
        self.needs_scan |= self
            .written
            .iter()
            .any(|(path, time)| last_written(path) != *time);
    }

    pub fn is_typing_settings(&self) -> bool {
        !self.settings.is_empty()
    }

    pub fn refresh(&mut self) {
        let mut unsaved = UnsavedFiles::new();
        for (path, file) in &self.open {
            if !read_file(path)
                .is_ok_and(|bytes| Source::new("", bytes).text() == file.source.text())
            {
                unsaved.insert(path.clone(), file.source.bytes().into());
            }
        }
        let mut settings = unsaved.clone();
        settings.retain(|path, _| {
            path.ends_with(CONFIG_NAME)
                || self
                    .audit
                    .as_ref()
                    .is_some_and(|known| known.settings_files.contains(path))
        });
        if self.needs_scan || settings != self.settings {
            self.settings = settings;
            self.errors[0] = self.scan(&unsaved).err();
        }
        self.errors[1] = self
            .audit
            .as_mut()
            .and_then(|audit| audit.update(&unsaved).err());
    }

    /// Why the findings are not those of the present config and files, with the remedy.
    pub fn error(&self) -> Option<String> {
        let error = self.errors.iter().flatten().next()?;
        Some(
            error
                .help
                .as_ref()
                .map_or_else(|| error.to_string(), |help| format!("{error}\n{help}")),
        )
    }

    fn scan(&mut self, unsaved: &UnsavedFiles) -> Result<()> {
        // With no folder, a file brings in its repository. Outside one, its folder may be any folder at all.
        let lone_file = self.open.keys().next().filter(|_| self.location.is_none());
        let repository = lone_file.and_then(|file| work_tree_around(file));
        let folder = self
            .location
            .as_ref()
            .map(|(_, real)| real.as_path())
            .or(repository.as_deref());
        let Some(here) = folder.or_else(|| lone_file?.parent()) else {
            return Ok(());
        };
        // The times are taken first, so that a file which changes during the scan is noticed.
        let configs = here
            .ancestors()
            .map(|folder| (folder.join(CONFIG_NAME), None));
        self.written.extend(configs);
        self.written
            .iter_mut()
            .for_each(|(path, time)| *time = last_written(path));
        self.needs_scan = false;
        let environment = Environment {
            working_directory: here.into(),
            unsaved: unsaved.clone(),
            ..Environment::current()?
        };
        let mut request = (self.make_request)(environment)?;
        if folder.is_none() {
            request.paths.extend(lone_file.cloned());
        }
        let audit = CachedAudit::open(&request)?;
        let time = |path: PathBuf| {
            let known = self.written.get(&path).copied();
            let time = known.unwrap_or_else(|| last_written(&path));
            (path, time)
        };
        self.written = audit.watched_files().into_iter().map(time).collect();
        self.audit = Some(audit);
        Ok(())
    }
}
