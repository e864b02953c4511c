//! How the `git` program is started.

use std::path::Path;
use std::process::{Command, Stdio};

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
