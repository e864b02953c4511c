//! The changes to files that `--fix` and `adopt` propose.
//!
//! Both splice bytes, parse the result, and make sure that it means what was intended before anything is saved.

use std::path::PathBuf;

use similar::TextDiff;

use crate::error::{Error, Result};
use crate::files::{Places, TreePath};
use crate::host::{Replacement, WriteError, replace_files};
use crate::kube::template::has_encrypted_value;
use crate::yaml::Source;

/// A file's new content, ready to be shown or saved.
pub struct Rewrite {
    location: PathBuf,
    shown: String,
    old: Vec<u8>,
    /// With the adopted values, and without the annotation.
    interim: Vec<u8>,
    new: Vec<u8>,
}

/// What a command would do.
#[derive(Default)]
pub struct Proposal {
    pub rewrites: Vec<Rewrite>,
    /// What the rewrites do, a line each.
    pub changes: Vec<String>,
    /// What follows from them, a line each.
    pub notes: Vec<String>,
    /// What was left undone, and why.
    pub warnings: Vec<String>,
    /// Kustomize patches for what could not be written in place.
    pub patches: String,
}

impl Rewrite {
    pub(super) fn new(places: &Places, old: &Source, new: Vec<u8>) -> Self {
        let path = TreePath::new(old.path());
        Self {
            location: places.on_disk(&path),
            shown: places.shown(&path),
            old: old.bytes().to_vec(),
            interim: new.clone(),
            new,
        }
    }

    /// The file goes through `interim` first, and gets its last content only when all files have had theirs.
    pub(super) fn by_way_of(self, interim: Vec<u8>) -> Self {
        Self { interim, ..self }
    }

    fn diff(&self) -> String {
        let [old, new] = [&self.old, &self.new].map(|bytes| Source::new("", bytes.clone()));
        let names = ["a", "b"].map(|side| format!("{side}/{}", self.shown));
        TextDiff::from_lines(old.text(), new.text())
            .unified_diff()
            .header(&names[0], &names[1])
            .to_string()
    }
}

impl Proposal {
    pub fn diff(&self) -> String {
        self.rewrites.iter().map(Rewrite::diff).collect()
    }

    /// Saves all or nothing, and nothing unless every file on disk is still the one that was judged.
    pub fn save(&self) -> Result<()> {
        let (rewrites, replacements): (Vec<&Rewrite>, Vec<Replacement>) =
            self.steps().into_iter().unzip();
        replace_files(&replacements).map_err(|error| match error {
            WriteError::Changed(index) => Error::about(
                &rewrites[index].shown,
                "the file on disk differs from the one that was checked, so nothing was written",
            )
            .help("run it again on the working tree, or see the change with --diff"),
            WriteError::Io(index, cause) => Error::about(
                &rewrites[index].shown,
                format!("nothing was written: {cause}"),
            ),
        })
    }

    /// In the order in which they are saved.
    pub(super) fn steps(&self) -> Vec<(&Rewrite, Replacement<'_>)> {
        let mut steps = Vec::new();
        for is_last in [false, true] {
            for rewrite in &self.rewrites {
                let (old, new) = if is_last {
                    (&rewrite.interim, &rewrite.new)
                } else {
                    (&rewrite.old, &rewrite.interim)
                };
                if old != new {
                    let path = &rewrite.location;
                    steps.push((rewrite, Replacement { path, old, new }));
                }
            }
        }
        steps
    }
}

/// SOPS signs every value of a file, so any edit would leave one that it refuses to decrypt. A diff of a file
/// that git ignores would show its secrets.
pub(super) fn is_sealed(source: &Source) -> bool {
    has_encrypted_value(source.text()) || source.is_secret()
}

/// Files that do not exist yet.
pub struct NewFiles {
    pub folder: PathBuf,
    pub working_directory: PathBuf,
    /// By path below the folder.
    pub files: std::collections::BTreeMap<String, String>,
}

impl NewFiles {
    pub fn shown(&self, path: &str) -> String {
        crate::files::relative_path(&self.working_directory, &self.folder.join(path))
    }

    pub fn diff(&self) -> String {
        let of_file = |(path, text): (&String, &String)| {
            TextDiff::from_lines("", text.as_str())
                .unified_diff()
                .header("/dev/null", &format!("b/{}", self.shown(path)))
                .to_string()
        };
        self.files.iter().map(of_file).collect()
    }

    /// Saves all or nothing.
    pub fn save(&self) -> Result<()> {
        let files: Vec<_> = self
            .files
            .iter()
            .map(|(path, text)| (self.folder.join(path), text.as_str()))
            .collect();
        crate::host::create_files(&files).map_err(|(index, error)| {
            let name = crate::files::relative_path(&self.working_directory, &files[index].0);
            match error.kind() {
                std::io::ErrorKind::AlreadyExists => {
                    Error::about(name, "this file exists, so nothing was written")
                        .help("see what would be written with --diff")
                }
                _ => Error::about(name, format!("nothing was written: {error}")),
            }
        })
    }
}
