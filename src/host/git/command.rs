//! How the `git` program is started.

use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::error::{Error, Result};

/// A git that neither fetches missing objects, talks to a file monitor, nor refreshes the index.
pub fn command(root: &Path, is_submodule: bool) -> Command {
    let mut git = Command::new("git");
    // In a hook, these name the outer repository.
    if is_submodule {
        git.env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE");
    }
    git.current_dir(root).stdin(Stdio::null());
    git.envs([
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_ALLOW_PROTOCOL", "none"),
        ("GIT_OPTIONAL_LOCKS", "0"),
    ]);
    // Some git clients set this for their hooks, and a pathspec of ours would then match nothing.
    git.env_remove("GIT_LITERAL_PATHSPECS");
    git.args(["-c", "core.fsmonitor=false"]);
    git
}

/// A git that is stopped when it is dropped. It only reads, so there is nothing for it to finish.
pub struct RunningGit(pub Child);

impl Drop for RunningGit {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A git that stays, and answers one request after another.
pub struct BatchGit {
    _git: RunningGit,
    pub requests: ChildStdin,
    pub answers: BufReader<ChildStdout>,
}

impl BatchGit {
    pub fn start(mut git: Command, arguments: &[&str]) -> io::Result<Self> {
        git.args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut git = RunningGit(git.spawn()?);
        let pipes = git.0.stdin.take().zip(git.0.stdout.take());
        let (requests, answers) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            _git: git,
            requests,
            answers: BufReader::with_capacity(64 << 10, answers),
        })
    }
}

pub fn output_of(mut git: Command, arguments: &[&str]) -> Result<String> {
    let output = git
        .args(arguments)
        .output()
        .map_err(|error| Error::about("cannot run git", error))?;
    if !output.status.success() {
        let name = arguments.first().unwrap_or(&"");
        return Err(Error::about(
            format!("git {name} failed"),
            String::from_utf8_lossy(&output.stderr).trim(),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
