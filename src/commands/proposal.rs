//! The changes to files that `--fix` and `adopt` propose.
//!
//! Both splice bytes, parse the result, and make sure that it means what was intended before anything is saved.

use std::path::PathBuf;

use similar::TextDiff;

use crate::error::{Error, Result};
use crate::files::{Places, TreePath};
use crate::host::{PathKind, kind_of, read_file, replace_file};
use crate::yaml::Source;

/// A file's new content, ready to be shown or saved.
pub struct Rewrite {
    location: PathBuf,
    shown: String,
    old: Vec<u8>,
    new: Vec<u8>,
}

/// What a command would do.
#[derive(Default)]
pub struct Proposal {
    pub rewrites: Vec<Rewrite>,
    /// What the rewrites do, a line each.
    pub changes: Vec<String>,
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
            new,
        }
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

    /// Saves nothing unless every file on disk is still the one that was judged.
    pub fn save(&self) -> Result<()> {
        let is_current = |rewrite: &&Rewrite| {
            matches!(kind_of(&rewrite.location), Ok(PathKind::File))
                && read_file(&rewrite.location).is_ok_and(|bytes| bytes == rewrite.old)
        };
        if let Some(rewrite) = self.rewrites.iter().find(|rewrite| !is_current(rewrite)) {
            return Err(Error::about(
                &rewrite.shown,
                "what was judged is not what the disk has, so nothing was written",
            )
            .help("run it on the working tree, or see the change with --diff"));
        }
        for rewrite in &self.rewrites {
            replace_file(&rewrite.location, &rewrite.old, &rewrite.new)
                .map_err(|error| Error::about(&rewrite.shown, error))?;
        }
        Ok(())
    }
}
