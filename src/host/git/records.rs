//! A `git log` that is read as it runs.

use std::io::{self, BufRead, BufReader};
use std::process::{ChildStdout, Stdio};
use std::time::{Duration, SystemTime};

use super::command::RunningGit;
use super::repository::Repository;
use crate::error::{Error, Result};
use crate::files::{Commit, LogEntry};

/// The last second of the year 9999. A later one cannot be written as a date.
const LATEST_TIME: u64 = 253_402_300_799;

/// The output of a running `git log`.
pub(super) struct Records {
    git: RunningGit,
    output: BufReader<ChildStdout>,
}

/// One commit of that output.
pub(super) struct Record {
    pub commit: Commit,
    pub first_parent: Option<String>,
    /// Its changes, as `git diff-tree -z` would print them.
    pub listing: String,
}

impl Records {
    /// `shows_first` says whether to list the files of the first commit. `arguments` choose the commits.
    pub fn start(repository: &Repository, shows_first: bool, arguments: &[&str]) -> Result<Self> {
        let mut git = repository.git();
        git.env("GIT_FLUSH", "0");
        git.args(["-c", &format!("log.showRoot={shows_first}"), "log"]);
        git.args(["-z", "--raw", "--no-abbrev"]);
        // These undo whatever the user's config says.
        git.args([
            "--no-show-signature",
            "--no-color",
            "--no-follow",
            "--encoding=UTF-8",
            "--ignore-submodules=none",
        ]);
        git.arg("--format=%H%x00%P%x00%ct%x00%aN%x00%s")
            .args(arguments);
        let started = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut git = started.map_err(|error| Error::about("cannot run git", error))?;
        let output = git
            .stdout
            .take()
            .ok_or_else(|| Error::new("cannot read from git"))?;
        let output = BufReader::with_capacity(64 << 10, output);
        Ok(Self {
            git: RunningGit(git),
            output,
        })
    }

    /// Fails at the end of the output too.
    pub fn read(&mut self) -> io::Result<Record> {
        let (id, parents, time) = (self.field()?, self.field()?, self.field()?);
        let seconds = time.parse().unwrap_or(0).min(LATEST_TIME);
        let commit = Commit {
            id,
            time: SystemTime::UNIX_EPOCH + Duration::from_secs(seconds),
            author: self.field()?,
            subject: self.field()?,
        };
        Ok(Record {
            commit,
            first_parent: parents.split_whitespace().next().map(Into::into),
            listing: read_listing(&mut self.output)?,
        })
    }

    fn field(&mut self) -> io::Result<String> {
        read_field(&mut self.output)
    }

    /// Once the output has ended, tells the end of the history from a failure.
    pub fn finish(&mut self) -> Result<()> {
        let complaint = self.git.0.stderr.take().map(io::read_to_string);
        if self.git.0.wait().is_ok_and(|status| status.success()) {
            return Ok(());
        }
        let complaint = complaint.and_then(Result::ok).unwrap_or_default();
        Err(
            Error::about("git cannot read the history", complaint.trim())
                .help(LogEntry::IF_PARTIAL),
        )
    }
}

/// Up to the next NUL.
fn read_field(output: &mut impl BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    output.read_until(0, &mut bytes)?;
    bytes.pop().ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The changes of one commit.
pub(super) fn read_listing(output: &mut impl BufRead) -> io::Result<String> {
    // The header of a combined diff ends with one more NUL.
    if output.fill_buf()?.first() == Some(&0) {
        output.consume(1);
    }
    let mut listing = String::new();
    while let Some(b'\n' | b':') = output.fill_buf()?.first() {
        let facts = read_field(output)?;
        let status = facts.rsplit(' ').next().unwrap_or_default();
        listing.extend([facts.trim_start(), "\0", &read_field(output)?, "\0"]);
        if status.starts_with('R') {
            listing.extend([&read_field(output)?, "\0"]);
        }
    }
    Ok(listing)
}
