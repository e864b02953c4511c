//! Finds the renames in many commits through one `git diff-tree --stdin`, started when it is first needed.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use super::records::read_listing;
use super::repository::Repository;

/// git echoes a line that names no commit, and so this marks the end of an answer.
const END: &str = "end\n";

/// Asks git how commits differ from their parents, with the files that were edited on their way to a new name.
#[derive(Default)]
pub(super) struct Renames(Option<DiffTree>);

struct DiffTree {
    git: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Renames {
    /// As `git diff-tree -z` prints it. `None` if git cannot tell, as in a partial clone that lacks the contents.
    pub fn listing(
        &mut self,
        repository: &Repository,
        commit: &str,
        parent: &str,
    ) -> Option<String> {
        let mut process = self.0.take().or_else(|| DiffTree::start(repository))?;
        let listing = process.ask(commit, parent).ok()?;
        self.0 = Some(process);
        Some(listing)
    }
}

impl DiffTree {
    fn start(repository: &Repository) -> Option<Self> {
        let mut git = repository.git();
        git.args([
            "diff-tree",
            "--stdin",
            "--no-commit-id",
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
        ])
        .args(["--find-renames", "--ignore-submodules=untracked"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
        let mut git = git.spawn().ok()?;
        let (requests, answers) = git.stdin.take().zip(git.stdout.take())?;
        Some(Self {
            git,
            requests,
            answers: BufReader::new(answers),
        })
    }

    fn ask(&mut self, commit: &str, parent: &str) -> io::Result<String> {
        self.requests
            .write_all(format!("{commit} {parent}\n{END}").as_bytes())?;
        let (listing, mut last) = (read_listing(&mut self.answers)?, String::new());
        self.answers.read_line(&mut last)?;
        if last == END {
            Ok(listing)
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
}

impl Drop for DiffTree {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
