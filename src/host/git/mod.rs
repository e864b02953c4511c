//! Asks the `git` program, with a fixed number of plumbing calls for each run.
//!
//! It already knows worktrees, `GIT_INDEX_FILE` and new repository formats.

mod blobs;
mod command;
mod diff;
mod file_dates;
mod listing;
mod log;
mod records;
mod renames;
mod repository;
mod staged;

pub use file_dates::FileDates;
pub use log::{Log, Since};
pub use repository::{GitState, Repository, work_tree_around};
