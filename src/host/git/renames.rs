//! Finds the renames in many commits through one `git diff-tree --stdin`, started when it is first needed.

use std::io::{BufRead, Write};
use std::sync::Mutex;

use super::command::BatchGit;
use super::records::read_listing;
use super::repository::Repository;

const DIFF_TREE: &[&str] = &[
    "diff-tree",
    "--stdin",
    "--no-commit-id",
    "-r",
    "-z",
    "--raw",
    "--no-abbrev",
    "--find-renames",
    "--ignore-submodules=untracked",
];

/// git echoes a line that names no commit, and so this marks the end of an answer.
const END: &str = "end\n";

/// Asks git how commits differ from their parents, with the files that were edited on their way to a new name.
#[derive(Default)]
pub(super) struct Renames(Mutex<Option<BatchGit>>);

impl Renames {
    /// As `git diff-tree -z` prints it. `None` if git cannot tell, as in a partial clone that lacks the contents.
    pub fn listing(&self, repository: &Repository, commit: &str, parent: &str) -> Option<String> {
        let mut kept = self.0.lock().ok()?;
        // A git that fails is not put back, so the next commit gets a new one.
        let start = || BatchGit::start(repository.git(), DIFF_TREE).ok();
        let mut git = kept.take().or_else(start)?;
        let request = format!("{commit} {parent}\n{END}");
        git.requests.write_all(request.as_bytes()).ok()?;
        let (listing, mut last) = (read_listing(&mut git.answers).ok()?, String::new());
        git.answers.read_line(&mut last).ok()?;
        if last != END {
            return None;
        }
        *kept = Some(git);
        Some(listing)
    }
}
