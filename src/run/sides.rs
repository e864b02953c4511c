//! What the new side is, and how each old side differs from it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::project::{Extent, Project, stream};
use super::{Baseline, Request};
use crate::error::{Error, Result};
use crate::source::{Content, Diff, Disk, Layer, Repository, Side, Tree, paths};

/// A change between two states of a repository.
pub struct GitChange {
    pub base: String,
    pub side: Side,
    pub diff: Diff,
}

impl GitChange {
    /// `None` for a baseline that is not in git. In the hook, this also settles the scope.
    pub fn of(request: &Request, project: &mut Project) -> Result<Option<Self>> {
        let Some(repository) = &project.repository else { return Ok(None) };
        let (base, side) = match &request.baseline {
            Baseline::None | Baseline::Copy(_) => return Ok(None),
            Baseline::Staged => (repository.head_or_nothing()?, Side::Index),
            Baseline::Hook(None) => (repository.head_or_nothing()?, Side::WorkingTree),
            Baseline::Revision { base, head: None } => {
                (merge_base(repository, base, "HEAD")?, Side::WorkingTree)
            }
            Baseline::Revision { base, head: Some(head) } | Baseline::Hook(Some((base, head))) => {
                (merge_base(repository, base, head)?, Side::Commit(repository.commit(head)?))
            }
        };
        if !matches!(request.baseline, Baseline::Hook(_)) {
            return Ok(Some(Self { diff: repository.diff(&base, &side)?, base, side }));
        }
        // In a commit, pre-commit has stashed all that is not staged, so the index tells what changed
        // without a look at every file on disk.
        let staged = (side == Side::WorkingTree).then(|| repository.diff(&base, &Side::Index).ok()).flatten();
        let is_commit = |staged: &Diff| {
            !project.scope.is_empty() && project.scope.iter().all(|path| staged.old.contains_key(path))
        };
        let diff = match staged.filter(is_commit) {
            Some(staged) => staged,
            None => repository.diff(&base, &side)?,
        };
        // pre-commit never passes a deleted file, and passes none at all if that is the whole commit.
        let takes_all = project.scope.is_empty();
        project.scope.extend(
            diff.old
                .keys()
                .filter(|path| diff.deleted.contains(*path) || (takes_all && !diff.untracked.contains(*path)))
                .cloned(),
        );
        Ok(Some(Self { base, side, diff }))
    }

    /// While merging, the other parent.
    pub fn other_parent(&self, repository: &Repository, baseline: &Baseline) -> Result<Option<Diff>> {
        let is_against_head = matches!(baseline, Baseline::None | Baseline::Staged | Baseline::Hook(None));
        let parent = is_against_head.then(|| repository.find_commit("MERGE_HEAD")).flatten();
        parent.map(|parent| repository.diff(&parent, &self.side)).transpose()
    }

    /// In the hook, the last state that is known to have shipped.
    pub fn shipped(&self, repository: &Repository, baseline: &Baseline) -> Result<Option<Diff>> {
        let shipped = matches!(baseline, Baseline::Hook(_))
            .then(|| repository.merge_base(&self.base, "refs/remotes/origin/HEAD"))
            .flatten();
        shipped
            .filter(|shipped| *shipped != self.base)
            .map(|shipped| repository.diff(&shipped, &self.side))
            .transpose()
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

/// The new side, where it is not one of git's.
pub fn tree_on_disk(project: &Project) -> Arc<dyn Tree> {
    match &project.extent {
        Extent::Single(content) => Arc::new(Layer::new(
            project.scope.iter().map(|name| (name.clone(), Some(content.clone()))).collect(),
            None,
        )),
        _ => Arc::new(Disk::new(project.root.clone())),
    }
}

/// How an older copy of the one path differs from it.
pub fn copy_diff(request: &Request, project: &Project, given: &Path) -> Result<Diff> {
    let older = paths::absolute(&request.cwd, given);
    let refuse =
        |cause: &dyn std::fmt::Display| Error::about(format!("--base-dir {}", given.display()), cause);
    let is_folder = older.metadata().map_err(|error| refuse(&error))?.is_dir();
    if let (Extent::Single(_), Some(name)) = (&project.extent, project.scope.first()) {
        let file = if is_folder { older.join(name) } else { older };
        file.metadata().map_err(|_| refuse(&format!("it has no {name}")))?;
        let content = if file.is_file() { Content::OnDisk(file) } else { stream(&file)? };
        return Ok(Diff { old: [(name.clone(), Some(content))].into(), ..Diff::default() });
    }
    if !is_folder {
        return Err(refuse(&"the older copy of a folder must be a folder"));
    }
    let (old, new) = (Disk::new(older.clone()), Disk::new(project.root.clone()));
    let all: BTreeSet<String> = old.list("").into_iter().chain(new.list("")).collect();
    let changed = all.into_par_iter().filter(|path| old.read(path).ok() != new.read(path).ok());
    let content = |path: String| {
        let file = Some(older.join(&path)).filter(|file| file.is_file());
        (path, file.map(Content::OnDisk))
    };
    Ok(Diff { old: changed.map(content).collect(), ..Diff::default() })
}
