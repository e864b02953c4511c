//! `--pre-commit`: all that the hook does differently from any other change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::baseline::GitChange;
use super::project::Project;
use super::request::{Baseline, Request};
use crate::error::Result;
use crate::files::{Content, Diff, Entry, TreePath, relative_path};
use crate::host::{GitState, Repository, absolute};
use crate::output::{Format, Report};

/// The hook's files all lie in the repository that it runs in, whether or not the disk has them.
pub fn project(request: &Request) -> Result<Project> {
    let project = Project::of(request, Path::new("."))?;
    let here = &request.environment.working_directory;
    let inside = project.places.in_tree(here).unwrap_or_default();
    let place = |path: &PathBuf| match path.to_str().and_then(|path| inside.join(path)) {
        Some(joined) => joined,
        None => TreePath::new(&relative_path(&project.places.tree, &absolute(here, path))),
    };
    Ok(Project {
        scope: request.paths.iter().map(place).collect(),
        ..project
    })
}

/// Also widens `scope` to the whole change, where pre-commit leaves files out.
pub fn change(
    repository: &Repository,
    range: Option<&(String, String)>,
    scope: &mut BTreeSet<TreePath>,
) -> Result<GitChange> {
    let change = match range {
        Some((from, to)) => GitChange::since(repository, from, Some(to))?,
        None => repository.while_listing(|| uncommitted(repository, scope))?,
    };
    let Diff {
        old,
        deleted,
        untracked,
        ..
    } = &change.diff;
    let also_audited = scope
        .iter()
        .filter(|path| !change.diff.covers(path))
        .cloned()
        .collect();
    // It is given every staged file, and a README that mentions IstioOperator is no manifest.
    let named = scope
        .iter()
        .filter(|path| path.is_manifest())
        .cloned()
        .collect();
    // pre-commit never passes a deleted file, and passes none at all if that is the whole commit.
    if scope.is_empty() {
        scope.extend(
            old.keys()
                .filter(|path| !untracked.contains(*path))
                .cloned(),
        );
    }
    scope.extend(deleted.iter().chain(change.diff.unreadable.keys()).cloned());
    // Nor does it pass a submodule or a link.
    scope.extend(change.diff.submodules.iter().cloned());
    let disk = repository.tree(&GitState::WorkingTree)?;
    for (path, content) in old {
        let is_link = !scope.contains(path) && matches!(disk.entry(path), Some(Entry::Link(_)));
        if is_link || content.as_ref().is_some_and(Content::is_link) {
            scope.insert(path.clone());
        }
    }
    Ok(GitChange {
        named,
        also_audited,
        shipped_at: Some("refs/remotes/origin/HEAD"),
        ..change
    })
}

/// In a commit every given file is staged, and pre-commit has stashed all that is not. The change is
/// then the staged one. Otherwise it is the whole working tree's.
fn uncommitted(repository: &Repository, given: &BTreeSet<TreePath>) -> Result<GitChange> {
    let base = repository.head_or_nothing()?;
    let diff = match repository.diff(&base, &GitState::Index) {
        Ok(staged) if !given.is_empty() && given.iter().all(|path| staged.covers(path)) => staged,
        _ => repository.full_diff(&base, &GitState::WorkingTree)?,
    };
    Ok(GitChange {
        is_uncommitted: true,
        ..GitChange::new(base, GitState::WorkingTree, diff)
    })
}

/// The hook is verbose so that warnings show, so when all is well it prints only this.
pub fn brief_report(request: &Request, report: &Report, format: Format) -> Option<String> {
    let is_brief = request.baseline == Baseline::Hook
        && !request.is_verbose
        && report.findings.is_empty()
        && report.accepted.is_empty()
        && matches!(format, Format::Human | Format::Short);
    is_brief.then(|| report.summary.hook_lines())
}
