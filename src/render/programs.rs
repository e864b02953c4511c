//! The way in which rendering reaches other programs. `host` supplies it.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::time::Duration;

use crate::files::{Located, TreePath};
use crate::prefilter::IndexedFiles;

/// Runs other programs.
pub trait Programs: Send + Sync {
    fn scratch(&self) -> io::Result<Box<dyn Scratch>>;
}

/// An empty folder, which is removed when this is dropped.
pub trait Scratch: Sync {
    fn write(&self, path: &TreePath, content: &mut dyn Read) -> io::Result<()>;
    /// Runs a program in the folder, with no shell, and gives what it prints.
    fn run(&self, invocation: &Invocation) -> Result<String, RunError>;
}

/// A program with its arguments.
pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    /// Where in the scratch folder it starts.
    pub folder: TreePath,
    /// Variables to point at a folder that does not exist, so that the user's own settings are not used.
    pub isolated: &'static [&'static str],
}

/// Why a program gave no output.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot be run: {0}")]
    NotStarted(String),
    #[error("is past the limit of {} s", .0.as_secs())]
    TooSlow(Duration),
    #[error("prints more than the limit of 32 MiB")]
    TooMuchOutput,
    /// Holds what it printed to stderr.
    #[error("fails: {0}")]
    Failed(String),
}

impl From<io::Error> for RunError {
    fn from(error: io::Error) -> Self {
        Self::NotStarted(error.to_string())
    }
}

/// The files that a program is to find in its folder, by path.
pub type ProgramFiles = BTreeMap<TreePath, Vec<u8>>;

/// Copies a file or a folder of the tree. A program would follow a link out of the repository and could
/// print its target, so such links are left out.
pub fn copy(
    files: &IndexedFiles,
    from: &TreePath,
    copies: &mut ProgramFiles,
    to: &TreePath,
) -> io::Result<()> {
    // Links to folders inside the repository are copied as folders, to this depth.
    const MAX_LINK_DEPTH: usize = 4;
    let mut pending = vec![(from.clone(), to.clone(), 0)];
    while let Some((from, to, depth)) = pending.pop() {
        match files.locate(&from) {
            Ok(Located::File(real)) => {
                let content = files
                    .read(&real)
                    .map_err(|error| io::Error::other(format!("{from} cannot be read: {error}")))?;
                copies.insert(to, content);
            }
            Ok(Located::Folder(real))
                if depth == 0 || (depth <= MAX_LINK_DEPTH && !from.is_within(&real)) =>
            {
                for path in files.list(&real) {
                    let copy = to.child(path.below(&real).unwrap_or_default());
                    pending.push((path, copy, depth + 1));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
