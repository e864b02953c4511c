//! What the new side of a change is, and how the old side differs from it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::project::{Extent, Project, stream_content};
use crate::error::{Error, Result};
use crate::files::{Diff, TreePath};
use crate::host::{
    GitState, Log, PathKind, Repository, Since, absolute, diff_folders, file_content, kind_of,
};

/// A change between two states of a repository.
pub struct GitChange {
    pub base: String,
    pub state: GitState,
    pub diff: Diff,
    /// Whether the new side is what the next commit would hold, so that a merge may be under way.
    pub is_uncommitted: bool,
    /// The paths that are read whatever their name.
    pub named: BTreeSet<TreePath>,
    /// The last commit that is known to have shipped, if going back to it counts as no edit.
    pub shipped_at: Option<&'static str>,
    /// Files that did not change, and whose roots are audited for errors.
    pub also_audited: BTreeSet<TreePath>,
}

impl GitChange {
    pub fn new(base: String, state: GitState, diff: Diff) -> Self {
        let (named, also_audited) = Default::default();
        Self {
            base,
            state,
            diff,
            is_uncommitted: false,
            named,
            shipped_at: None,
            also_audited,
        }
    }

    pub fn staged(repository: &Repository) -> Result<Self> {
        let base = repository.head_or_nothing()?;
        let diff = repository.diff(&base, &GitState::Index)?;
        Ok(Self {
            is_uncommitted: true,
            ..Self::new(base, GitState::Index, diff)
        })
    }

    /// `head`, or else the working tree, against its merge base with `base`.
    pub fn since(repository: &Repository, base: &str, head: Option<&str>) -> Result<Self> {
        let base = merge_base(repository, base, head.unwrap_or("HEAD"))?;
        let state = match head {
            Some(head) => GitState::Commit(repository.commit(head)?),
            None => GitState::WorkingTree,
        };
        let diff = repository.full_diff(&base, &state)?;
        Ok(Self::new(base, state, diff))
    }

    /// While merging, how each other parent differs from the new side.
    pub fn other_parents(
        &self,
        repository: &Repository,
        merge_heads: &[String],
    ) -> Result<Vec<Diff>> {
        let names = merge_heads
            .iter()
            .map(String::as_str)
            .chain(["MERGE_HEAD"])
            .filter(|_| self.is_uncommitted);
        let parents: BTreeSet<String> = names
            .filter_map(|name| repository.find_commit(name))
            .collect();
        parents
            .iter()
            .map(|parent| repository.full_diff(parent, &self.state))
            .collect()
    }

    pub fn shipped(&self, repository: &Repository) -> Result<Option<Diff>> {
        match self
            .shipped_at
            .and_then(|branch| repository.merge_base(&self.base, branch))
        {
            Some(shipped) if shipped != self.base => {
                repository.full_diff(&shipped, &self.state).map(Some)
            }
            _ => Ok(None),
        }
    }
}

fn merge_base(repository: &Repository, base: &str, head: &str) -> Result<String> {
    let head_commit = repository.commit(head)?;
    // The empty tree says that every file is new, as on a repository's first push.
    if repository.empty_tree()? == base {
        return Ok(base.into());
    }
    repository.merge_base(&repository.commit(base)?, &head_commit).ok_or_else(|| {
        Error::new(format!("`{base}` and `{head}` have no merge base in this clone"))
            .help("in a shallow clone, run `git fetch --unshallow`; in CI, check out with `fetch-depth: 0`")
    })
}

/// How an older copy of the one path differs from it.
pub fn copy_diff(project: &Project, given: &Path) -> Result<Diff> {
    let mut older = absolute(&project.places.working_directory, given);
    let refuse = |cause: String| Error::about(format!("--base-dir {}", given.display()), cause);
    let is_folder = kind_of(&older).map_err(|error| refuse(error.to_string()))? == PathKind::Folder;
    let (Extent::Single(_), Some(name)) = (&project.extent, project.scope.first()) else {
        if !is_folder {
            return Err(refuse("the older copy of a folder must be a folder".into()));
        }
        return Ok(diff_folders(&older, &project.places.tree));
    };
    if is_folder {
        older.push(name.as_str());
    }
    let content = match kind_of(&older).map_err(|_| refuse(format!("it has no {name}")))? {
        PathKind::File => file_content(&older),
        _ => stream_content(&older)?,
    };
    Ok(Diff {
        old: [(name.clone(), Some(content))].into(),
        ..Diff::default()
    })
}

/// The commits behind a side.
pub struct GitHistory {
    pub repository: Arc<Repository>,
    pub head: String,
    pub since: Since,
}

impl GitHistory {
    pub fn behind(repository: &Arc<Repository>, head: &str) -> Self {
        Self {
            repository: Arc::clone(repository),
            head: head.into(),
            since: Since::FirstCommit,
        }
    }

    pub fn log(&self) -> Result<Log<'_>> {
        self.repository.log(&self.head, &self.since)
    }
}
