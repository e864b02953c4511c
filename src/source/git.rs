//! Asks the `git` program, with a fixed number of plumbing calls for each run.
//!
//! It already knows worktrees, `GIT_INDEX_FILE` and new repository formats.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::blobs::Blobs;
use super::{Amendments, Content, Disk, Layer, Tree, probe, read_file};
use crate::error::{Error, Result};

pub(super) const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
const ABSENT_MODE: &str = "000000";

/// The new side of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    WorkingTree,
    Index,
    Commit(String),
}

/// What turns the new side back into the old one.
#[derive(Clone, Default)]
pub struct Diff {
    pub old: Amendments,
    /// From the new path to the old.
    pub renamed: HashMap<String, String>,
    /// The paths that only the old side has.
    pub deleted: HashSet<String>,
    pub untracked: HashSet<String>,
}

pub struct Repository {
    root: PathBuf,
    blobs: Arc<Blobs>,
}

/// A git that neither fetches missing objects, talks to a file monitor, nor refreshes the index.
pub(super) fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(root).stdin(Stdio::null());
    git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_OPTIONAL_LOCKS", "0")]);
    git.args(["-c", "core.fsmonitor=false"]);
    git
}

impl Repository {
    /// The work tree around `folder`. This runs nothing, so it works where git is not installed.
    pub fn around(folder: &Path) -> Option<Self> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let is_ceiling =
            |above: &Path| above != folder && std::env::split_paths(&ceilings).any(|path| path == above);
        let root = folder
            .ancestors()
            .take_while(|above| !is_ceiling(above))
            .find(|above| above.join(".git").exists())?;
        Some(Self { root: root.into(), blobs: Arc::new(Blobs::new(root.into())) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit that `revision` names, if any.
    pub fn find_commit(&self, revision: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    pub fn commit(&self, revision: &str) -> Result<String> {
        if let Some(commit) = self.find_commit(revision) {
            return Ok(commit);
        }
        self.run(&["rev-parse", "--git-dir"])?;
        Err(Error::new(format!("git has no revision `{revision}`"))
            .help("fetch it first; in CI, check out with `fetch-depth: 0`"))
    }

    /// HEAD, or before the first commit the empty tree.
    pub fn head_or_nothing(&self) -> Result<String> {
        self.find_commit("HEAD").map_or_else(|| self.empty_tree(), Ok)
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.line(&["hash-object", "-t", "tree", "--stdin"])
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.line(&["merge-base", one, other]).ok()
    }

    pub fn tree(&self, side: &Side) -> Result<Arc<dyn Tree>> {
        // `ls-files` prints "mode id stage", and `ls-tree` "mode type id".
        let (listing, id_column) = match side {
            Side::WorkingTree => return Ok(Arc::new(Disk::new(self.root.clone()))),
            Side::Index => (self.run(&["ls-files", "-z", "--stage"])?, 1),
            Side::Commit(commit) => (self.run(&["ls-tree", "-z", "-r", commit])?, 2),
        };
        let files = listing.split_terminator('\0').filter_map(|record| {
            let (facts, path) = record.split_once('\t')?;
            Some((path.to_owned(), self.content(facts.split(' ').next()?, facts.split(' ').nth(id_column)?)))
        });
        Ok(Arc::new(Layer::new(files.collect(), None)))
    }

    /// The files of `side` that git tracks, each ended by a zero byte.
    pub fn tracked(&self, side: &Side) -> Result<String> {
        match side {
            Side::Commit(commit) => self.run(&["ls-tree", "-z", "-r", "--name-only", commit]),
            _ => self.run(&["ls-files", "-z"]),
        }
    }

    pub fn diff(&self, base: &str, side: &Side) -> Result<Diff> {
        let mut arguments = match side {
            Side::WorkingTree => vec!["diff-index", base],
            Side::Index => vec!["diff-index", "--cached", base],
            Side::Commit(commit) => vec!["diff-tree", "-r", base, commit],
        };
        arguments.extend(["-z", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules", "--"]);
        let listing = self.run(&arguments)?;
        let mut diff = Diff::default();
        let mut fields = listing.split_terminator('\0');
        while let Some((facts, path)) = fields.next().zip(fields.next()) {
            let facts: Vec<&str> = facts.trim_start_matches(':').split(' ').collect();
            let [old_mode, _, old_id, new_id, status] = facts[..] else { continue };
            if status == "U" {
                return Err(
                    Error::about(path, "git has an unresolved conflict here").help("resolve and stage it")
                );
            }
            let old = self.content(old_mode, old_id);
            if status == "M"
                && new_id.bytes().all(|digit| digit == b'0')
                && self.is_on_disk(path, old.as_ref())
            {
                continue;
            }
            if let Some(new_path) = status.starts_with('R').then(|| fields.next()).flatten() {
                diff.old.entry(new_path.into()).or_insert(None);
                diff.renamed.insert(new_path.into(), path.into());
            }
            if status.starts_with(['D', 'R']) {
                diff.deleted.insert(path.into());
            }
            diff.old.insert(path.into(), old);
        }
        if *side == Side::WorkingTree {
            for path in
                self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?.split_terminator('\0')
            {
                diff.old.entry(path.into()).or_insert(None);
                diff.untracked.insert(path.into());
            }
        }
        Ok(diff)
    }

    /// Whether `commit` has each of these files with these very bytes. Far cheaper than a diff of the working tree.
    pub fn has_files<'a>(&self, commit: &str, files: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> bool {
        probe::has_files(&self.blobs, commit, files.into_iter().collect())
    }

    /// Fails if an object could not be read at any time in this run.
    pub fn ensure_complete(&self) -> Result<()> {
        self.blobs.lost().map_or(Ok(()), |id| {
            Err(Error::new(format!("git lists the object {id} but cannot read it")).help(
                "iop-lint never fetches: in a partial clone, run `git diff` on the same revisions first",
            ))
        })
    }

    /// Plumbing lists a file whose time changed though its content did not.
    fn is_on_disk(&self, path: &str, content: Option<&Content>) -> bool {
        let without_cr = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        let location = self.root.join(path);
        let on_disk = location.is_file().then(|| read_file(&location).ok()).flatten();
        on_disk
            .zip(content.and_then(|content| content.read().ok()))
            .is_some_and(|(a, b)| without_cr(a).eq(without_cr(b)))
    }

    fn content(&self, mode: &str, id: &str) -> Option<Content> {
        (mode != ABSENT_MODE && mode != SUBMODULE_MODE).then(|| Content::Blob {
            store: Arc::clone(&self.blobs),
            id: id.into(),
            is_link: mode == LINK_MODE,
        })
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.run(arguments)?.trim_end().into())
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = command(&self.root)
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
        Ok(String::from_utf8(output.stdout)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }
}
