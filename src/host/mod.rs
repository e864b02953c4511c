//! The disk, git, other programs, standard input and the clock. No other module does I/O, apart from
//! `cli`, which prints.

mod copy;
mod disk;
mod git;
mod input;
mod interrupt;
mod memory;
mod opener;
mod programs;
mod snapshots;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::prefilter::Prefilter;

pub use copy::{diff_folders, file_content};
pub use disk::Disk;
pub use git::{GitState, Log, Repository, Since, work_tree_around};
pub use input::{
    PathKind, STDIN_NAME, absolute, kind_of, last_written, read_file, read_stream, real_location,
};
pub use memory::choose_page_size;
pub use programs::{LocalPrograms, is_installed};
pub use snapshots::SnapshotFiles;
pub use write::{Replacement, WriteError, create_files, remove_file, replace_files, write_file};

/// What the process was started with. It is read once, and handed to whatever needs it.
#[derive(Clone)]
pub struct Environment {
    /// Absolute, with no links in it.
    pub working_directory: PathBuf,
    pub home: Option<PathBuf>,
    pub now: SystemTime,
    pub prefilter: Prefilter,
    /// The revisions that pre-commit gives for a push, or for `--from-ref` and `--to-ref`.
    pub hook_range: Option<(String, String)>,
    /// The commits that `git merge` is merging. It runs the hook `pre-merge-commit` before it writes MERGE_HEAD.
    pub merge_heads: Vec<String>,
    /// In an editor, the text of the open files that differs from the disk.
    pub unsaved: UnsavedFiles,
}

/// The text that an editor has not saved, by absolute path.
pub type UnsavedFiles = BTreeMap<PathBuf, Arc<[u8]>>;

impl Environment {
    pub fn current() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let working_directory = std::env::current_dir()
            .and_then(|folder| folder.canonicalize())
            .map_err(|error| Error::about("the working directory", error))?;
        let is_turned_off = variable("IOP_LINT_NO_PREFILTER").is_some_and(|value| value != "0");
        Ok(Self {
            working_directory,
            home: std::env::home_dir(),
            now: SystemTime::now(),
            prefilter: if is_turned_off {
                Prefilter::Off
            } else {
                Prefilter::On
            },
            merge_heads: std::env::vars_os()
                .filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.into()))
                .collect(),
            unsaved: UnsavedFiles::new(),
            hook_range: variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF")),
        })
    }
}
