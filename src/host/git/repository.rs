//! A repository, and its revisions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use super::blobs::Blobs;
use super::command::{command, output_of};
use crate::error::{Error, Result};
use crate::files::{TrackedFile, TreePath};
use crate::prefilter::Prefilter;

/// One state of a repository's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitState {
    WorkingTree,
    Index,
    Commit(String),
}

/// A git repository, which is asked through the `git` program.
pub struct Repository {
    pub(super) root: PathBuf,
    pub(super) blobs: Arc<Blobs>,
    pub(super) prefilter: Prefilter,
    is_submodule: bool,
    pub(super) in_index: OnceLock<Result<Vec<TrackedFile>>>,
    /// The id of the index's tree, once its file has been read and if that has one.
    pub(super) staged_tree: OnceLock<Box<str>>,
    /// The files and folders that git ignores.
    pub(super) ignored: OnceLock<BTreeSet<TreePath>>,
}

impl Repository {
    pub fn around(folder: &Path, prefilter: Prefilter) -> Option<Self> {
        Some(Self::at(work_tree_around(folder)?, prefilter, false))
    }

    /// `None` if it is not checked out.
    pub(super) fn submodule(&self, path: &TreePath) -> Option<Self> {
        let root = self
            .root
            .join(TreePath::default().join(path.as_str())?.as_str());
        (root != self.root && root.join(".git").exists())
            .then(|| Self::at(root, self.prefilter, true))
    }

    fn at(root: PathBuf, prefilter: Prefilter, is_submodule: bool) -> Self {
        let blobs = Arc::new(Blobs::new(root.clone(), is_submodule));
        Self {
            root,
            blobs,
            prefilter,
            is_submodule,
            in_index: OnceLock::new(),
            staged_tree: OnceLock::new(),
            ignored: OnceLock::new(),
        }
    }

    pub fn remote_urls(&self) -> Vec<String> {
        let listing = self
            .run(&["config", "--get-regexp", r"^remote\..*\.url$"])
            .unwrap_or_default();
        listing
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.1.into()))
            .collect()
    }

    /// Without the user and password that it may have, since it is written to files.
    pub fn origin_url(&self) -> Option<String> {
        let url = self.run(&["config", "--get", "remote.origin.url"]).ok()?;
        let url = url.trim();
        Some(
            match url
                .split_once("://")
                .filter(|(scheme, _)| scheme.starts_with("http"))
            {
                Some((scheme, rest)) => format!("{scheme}://{}", rest.rsplit('@').next()?),
                None => url.into(),
            },
        )
    }

    /// A commit, a checkout or a merge writes at least one of these.
    pub fn state_files(&self) -> Vec<PathBuf> {
        let names = ["HEAD", "index", "logs/HEAD"]
            .map(|name| ["--git-path", name])
            .concat();
        let listing = self
            .run(&[&["rev-parse"], &names[..]].concat())
            .unwrap_or_default();
        listing.lines().map(|path| self.root.join(path)).collect()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit that `revision` names, if any.
    pub fn find_commit(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        self.line(&[&verify[..], &[&commit]].concat()).ok()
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
        self.find_commit("HEAD")
            .map_or_else(|| self.empty_tree(), Ok)
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.line(&["hash-object", "-t", "tree", "--stdin"])
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.line(&["merge-base", one, other]).ok()
    }

    pub(super) fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.run(arguments)?.trim_end().into())
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<String> {
        output_of(self.git(), arguments)
    }

    pub(super) fn git(&self) -> Command {
        command(&self.root, self.is_submodule)
    }
}

/// The top of the work tree around `folder`. This runs nothing, so it works where git is not installed.
pub fn work_tree_around(folder: &Path) -> Option<PathBuf> {
    let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    for above in folder.ancestors() {
        if above != folder && std::env::split_paths(&ceilings).any(|ceiling| ceiling == above) {
            break;
        }
        if above.join(".git").exists() {
            return Some(above.into());
        }
    }
    None
}
