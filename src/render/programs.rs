//! The way in which rendering reaches other programs. `host` supplies it.

use std::io::{self, Read};
use std::time::Duration;

use crate::files::TreePath;

pub trait Programs: Send + Sync {
    fn scratch(&self) -> io::Result<Box<dyn Scratch>>;
}

/// An empty folder, which is removed when this is dropped.
pub trait Scratch: Sync {
    fn write(&self, path: &TreePath, content: &mut dyn Read) -> io::Result<()>;
    /// Runs a program in the folder, with no shell, and gives what it prints.
    fn run(&self, invocation: &Invocation) -> Result<String, RunError>;
}

pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    /// Variables to point at a folder that does not exist, so that the user's own settings are not used.
    pub isolated: &'static [&'static str],
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot be run: {0}")]
    NotStarted(#[from] io::Error),
    #[error("is past the limit of {} s", .0.as_secs())]
    TooSlow(Duration),
    #[error("prints more than the limit of 32 MiB")]
    TooMuchOutput,
    /// Holds what it printed to stderr.
    #[error("fails: {0}")]
    Failed(String),
}
