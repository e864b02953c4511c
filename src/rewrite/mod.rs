//! The commands that change files: `--fix` and `adopt`.
//!
//! Both splice bytes, parse the result, and make sure that it means what was intended before anything is saved.

pub mod adopt;
#[cfg(test)]
mod adopt_tests;
pub mod fix;
mod target;

use std::path::PathBuf;

use similar::TextDiff;

use crate::error::{Error, Result};
use crate::run::Session;
use crate::source::replace_file;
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
    fn new(session: &Session, old: &Source, new: Vec<u8>) -> Self {
        Self {
            location: session.project.root.join(old.path()),
            shown: session.shown(old.path()),
            old: old.bytes().to_vec(),
            new,
        }
    }

    fn diff(&self) -> String {
        let [old, new] = [&self.old, &self.new].map(|bytes| Source::new("", bytes.clone()));
        let names = ["a", "b"].map(|side| format!("{side}/{}", self.shown));
        TextDiff::from_lines(old.text(), new.text()).unified_diff().header(&names[0], &names[1]).to_string()
    }
}

impl Proposal {
    pub fn diff(&self) -> String {
        self.rewrites.iter().map(Rewrite::diff).collect()
    }

    /// Saves nothing unless every file on disk is still the one that was judged.
    pub fn save(&self) -> Result<()> {
        let is_current = |rewrite: &&Rewrite| {
            rewrite.location.is_file()
                && std::fs::read(&rewrite.location).is_ok_and(|bytes| bytes == rewrite.old)
        };
        if let Some(rewrite) = self.rewrites.iter().find(|rewrite| !is_current(rewrite)) {
            return Err(Error::about(
                &rewrite.shown,
                "what was judged is not what the disk has, so nothing was written",
            )
            .help("run it on the working tree, or see the change with --diff"));
        }
        self.rewrites.iter().try_for_each(|rewrite| {
            replace_file(&rewrite.location, &rewrite.old, &rewrite.new)
                .map_err(|error| Error::about(&rewrite.shown, error))
        })
    }
}
