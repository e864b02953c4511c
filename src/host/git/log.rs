//! A branch's first parents, newest first, from one `git log` that is read as it runs.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::repository::{GitState, Repository};
use crate::error::{Error, Result};
use crate::files::{Commit, Diff, LogEntry, TreePath, relative_path};

/// The last second of the year 9999. A later one cannot be written as a date.
const LATEST_TIME: u64 = 253_402_300_799;

/// The entries of a running `git log`, newest first.
pub struct Log<'a> {
    repository: &'a Repository,
    git: Child,
    output: BufReader<ChildStdout>,
    /// The last commit that was given, if the log shows no parent for it.
    oldest: Option<Arc<Commit>>,
}

impl Repository {
    /// From `head` back to `base`, which is left out, or else to the first commit.
    pub fn log(&self, head: &str, base: Option<&str>) -> Result<Log<'_>> {
        let mut git = self.git();
        // The first commit is compared with nothing, so its files are not worth listing.
        git.env("GIT_FLUSH", "0")
            .args(["-c", "log.showRoot=false", "log"]);
        git.args(["--first-parent", "-m", "--find-renames=100%"]);
        git.args(["-z", "--raw", "--no-abbrev"]);
        // These undo whatever the user's config says.
        git.args([
            "--no-show-signature",
            "--no-color",
            "--encoding=UTF-8",
            "--ignore-submodules=none",
        ]);
        git.args(["--format=%H%x00%P%x00%ct%x00%aN%x00%s", head]);
        git.args(base.map(|base| format!("^{base}"))).arg("--");
        let started = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut git = started.map_err(|error| Error::about("cannot run git", error))?;
        let output = git
            .stdout
            .take()
            .ok_or_else(|| Error::new("cannot read from git"))?;
        Ok(Log {
            repository: self,
            git,
            output: BufReader::with_capacity(64 << 10, output),
            oldest: None,
        })
    }

    /// The newest of the first parents of `head` that was committed before `time`.
    pub fn last_commit_before(&self, head: &str, time: SystemTime) -> Result<Option<String>> {
        let seconds = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        let limit = format!("--min-age={}", seconds.saturating_sub(1));
        let found = self.line(&["rev-list", "--first-parent", "-n1", &limit, head, "--"])?;
        Ok(Some(found).filter(|id| !id.is_empty()))
    }

    /// When a file was last committed. `None` unless git tracks it as the disk has it.
    pub fn last_committed(&self, file: &Path) -> Option<SystemTime> {
        let path = format!(":(literal){}", relative_path(&self.root, file));
        let status = ["status", "--porcelain", "--ignored", "--untracked-files"];
        let edits = self.run(&[&status[..], &["--", &path]].concat()).ok()?;
        if !edits.is_empty() {
            return None;
        }
        let last = ["log", "-n1", "--no-show-signature", "--format=%ct %H %P"];
        let line = self.line(&[&last[..], &["--", &path]].concat()).ok()?;
        let mut words = line.split(' ');
        let seconds = words.next()?.parse::<u64>().ok()?.min(LATEST_TIME);
        let commit = words.next()?;
        // Where a shallow clone ends, the file may be any older than that commit.
        let is_cut_off = words.next().is_none() && self.names_a_parent(commit).unwrap_or(true);
        Some(
            SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.saturating_sub(is_cut_off.into())),
        )
    }

    /// In a shallow clone, the oldest commit names a parent though the log shows none.
    fn names_a_parent(&self, commit: &str) -> Result<bool> {
        let object = self.run(&["cat-file", "commit", commit])?;
        Ok(object
            .lines()
            .nth(1)
            .is_some_and(|line| line.starts_with("parent ")))
    }
}

impl Log<'_> {
    /// Up to the next NUL.
    fn field(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.output.read_until(0, &mut bytes)?;
        bytes.pop().ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The records that follow a commit's header, as `git diff-tree` would print them.
    fn raw_diff(&mut self) -> io::Result<String> {
        let mut listing = String::new();
        while let Some(b'\n' | b':') = self.output.fill_buf()?.first() {
            let facts = self.field()?;
            let is_rename = facts
                .rsplit(' ')
                .next()
                .is_some_and(|status| status.starts_with('R'));
            listing.extend([facts.trim_start(), "\0", &self.field()?, "\0"]);
            if is_rename {
                listing.extend([&self.field()?, "\0"]);
            }
        }
        Ok(listing)
    }

    /// A commit, its first parent, and its diff.
    fn record(&mut self) -> io::Result<(Commit, Option<String>, String)> {
        let (id, parents, time) = (self.field()?, self.field()?, self.field()?);
        let seconds = time.parse().unwrap_or(0).min(LATEST_TIME);
        let commit = Commit {
            id,
            time: SystemTime::UNIX_EPOCH + Duration::from_secs(seconds),
            author: self.field()?,
            subject: self.field()?,
        };
        Ok((
            commit,
            parents.split_whitespace().next().map(Into::into),
            self.raw_diff()?,
        ))
    }

    /// Once the output has ended, tells the end of the history from a failure.
    fn finish(&mut self) -> Result<()> {
        let complaint = self.git.stderr.take().map(io::read_to_string);
        if self.git.wait().is_ok_and(|status| status.success()) {
            return Ok(());
        }
        let complaint = complaint.and_then(Result::ok).unwrap_or_default();
        Err(
            Error::about("git cannot read the history", complaint.trim())
                .help(LogEntry::IF_PARTIAL),
        )
    }

    fn entry(&mut self) -> Result<Option<LogEntry>> {
        if let Some(oldest) = self.oldest.take()
            && self.repository.names_a_parent(&oldest.id)?
        {
            let cause = format!(
                "this shallow clone ends at commit {}, of {}",
                oldest.short_id(),
                oldest.day()
            );
            return Err(Error::new(cause)
                .help("run `git fetch --unshallow`; in CI, check out with `fetch-depth: 0`"));
        }
        let Ok((commit, parent, listing)) = self.record() else {
            return self.finish().map(|()| None);
        };
        let commit = Arc::new(commit);
        self.oldest = parent.is_none().then(|| Arc::clone(&commit));
        let mut diff = self.repository.read_raw_diff(&listing)?;
        // The log finds only exact renames, since the others take the content of every file that comes or goes.
        if let Some(parent) = parent.filter(|_| may_rename_a_manifest(&diff)) {
            diff = self
                .repository
                .diff(&parent, &GitState::Commit(commit.id.clone()))?;
        }
        Ok(Some(LogEntry { commit, diff }))
    }
}

fn may_rename_a_manifest(diff: &Diff) -> bool {
    let exact: HashSet<&TreePath> = diff.renamed.iter().flat_map(<[_; 2]>::from).collect();
    let is_open = |path: &&TreePath| path.is_manifest() && !exact.contains(path);
    let mut added = diff.added();
    diff.deleted.iter().any(|path| is_open(&path)) && added.any(|path| is_open(&path))
}

/// It is not to be asked again after an error.
impl Iterator for Log<'_> {
    type Item = Result<LogEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.entry().transpose()
    }
}

impl Drop for Log<'_> {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
