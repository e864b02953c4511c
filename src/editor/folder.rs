//! One folder or repository, and an audit of it that is kept up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use url::Url;

use crate::commands::{CachedAudit, Request};
use crate::error::{Error, Result};
use crate::files::CONFIG_NAME;
use crate::host::{Environment, PathKind, UnsavedFiles, absolute, kind_of, last_written};
use crate::yaml::Source;

/// Makes the request that the flags stand for, in another folder and at a later time.
pub type MakeRequest<'a> = &'a dyn Fn(Environment) -> Result<Request>;

/// One folder that the editor has open, with its audit.
pub struct Folder<'a> {
    make_request: MakeRequest<'a>,
    /// With its links followed. It is a file, for one that lies in no folder or repository.
    pub location: PathBuf,
    /// The same as the client spells it, if the client has named it.
    pub spelling: Option<PathBuf>,
    /// The last that could be made.
    pub audit: Option<CachedAudit>,
    /// Why the last scan failed, and why the last update did.
    errors: [Option<Error>; 2],
    /// The unsaved text of the config and the snapshots, as of the last scan.
    settings: UnsavedFiles,
    written: BTreeMap<PathBuf, Option<SystemTime>>,
    pub needs_scan: bool,
}

/// By path with its links followed.
pub type OpenFiles = BTreeMap<PathBuf, OpenFile>;

/// A file in the editor, with its unsaved text.
pub struct OpenFile {
    pub uri: String,
    pub source: Arc<Source>,
    pub is_saved: bool,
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
    pub fn new(make_request: MakeRequest<'a>, location: PathBuf, uri: Option<&str>) -> Self {
        Self {
            make_request,
            location,
            spelling: uri.and_then(as_spelt),
            audit: None,
            errors: [None, None],
            settings: UnsavedFiles::new(),
            written: BTreeMap::new(),
            needs_scan: true,
        }
    }

    /// Whether the file has come to the disk since the last scan.
    pub fn has_missed(&self, file: &Path) -> bool {
        self.audit
            .as_ref()
            .is_some_and(|audit| !audit.has_seen(file))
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

    pub fn refresh(&mut self, unsaved: &UnsavedFiles) {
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
            self.errors[0] = self.scan(unsaved).err();
        }
        self.errors[1] = self
            .audit
            .as_mut()
            .and_then(|audit| audit.update(unsaved).err());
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
        let is_folder = matches!(kind_of(&self.location), Ok(PathKind::Folder));
        let here = self
            .location
            .parent()
            .filter(|_| !is_folder)
            .unwrap_or(&self.location);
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
        if !is_folder {
            request.paths.push(self.location.clone());
        }
        let audit = CachedAudit::open(&request)?;
        // What was an input stays watched: while a file is being moved, its root may be gone.
        for path in audit.watched_files() {
            self.written
                .entry(path)
                .or_insert_with_key(|path| last_written(path));
        }
        self.audit = Some(audit);
        Ok(())
    }
}
