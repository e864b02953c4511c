//! What became of each changed file. `--verbose` shows it.

use super::comparison::Comparison;
use super::result::RootResult;
use super::state::Analysis;
use crate::files::TreePath;
use crate::render::{Root, Use};
use crate::rules::Tag;

/// The roots that were judged, and the changed files.
#[derive(Clone, Default)]
pub struct Coverage {
    pub roots: Vec<String>,
    pub files: Vec<CoveredFile>,
}

/// One changed file, with the roots that read it.
#[derive(Clone)]
pub struct CoveredFile {
    pub path: String,
    pub status: Status,
    pub roots: Vec<String>,
    /// For a file that no root reads.
    pub reason: &'static str,
}

/// Whether a changed file was judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Judged,
    Unchecked,
    Unrelated,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Judged => "judged",
            Self::Unchecked => "unchecked",
            Self::Unrelated => "unrelated",
        }
    }
}

/// What coverage needs to know of a root's result.
pub struct JudgedRoot<'a> {
    root: &'a Root,
    has_operator: bool,
    is_unchecked: bool,
}

impl<'a> JudgedRoot<'a> {
    pub fn of(result: &RootResult<'a, '_>) -> Self {
        let is_unchecked = !result.rendered.unchecked.is_empty()
            || result
                .findings
                .gaps
                .iter()
                .any(|one| one.rule.has(Tag::Unjudged));
        Self {
            root: result.root,
            has_operator: !result.installs.is_empty(),
            is_unchecked,
        }
    }
}

impl Coverage {
    /// `strays` are the files that are unchecked although no root reads them.
    pub fn add(
        &mut self,
        analysis: &Analysis,
        comparison: &Comparison,
        judged: &[JudgedRoot],
        strays: &[TreePath],
    ) {
        let judged: Vec<&JudgedRoot> = judged
            .iter()
            .filter(|one| one.has_operator || one.is_unchecked)
            .collect();
        self.roots.extend(
            judged
                .iter()
                .filter(|one| one.has_operator || analysis.root_name(one.root).is_some())
                .map(|one| analysis.describe(one.root)),
        );
        let Some(old) = comparison.parents.first() else {
            return;
        };
        for path in &old.changed {
            let reads = |one: &&&JudgedRoot| {
                one.root.inputs.has(path)
                    || old
                        .counterpart(&one.root.id)
                        .is_some_and(|root| root.inputs.has(path))
            };
            let readers: Vec<&&JudgedRoot> = judged.iter().filter(reads).collect();
            let is_unchecked = strays.contains(path) || readers.iter().any(|one| one.is_unchecked);
            let mut old_roots = old.side.roots.all().iter();
            let was_read = old_roots.any(|root| root.install_files.contains(path));
            let (status, reason) = if is_unchecked {
                (Status::Unchecked, "see its finding")
            } else if !readers.is_empty() {
                (Status::Judged, "on its own")
            } else if comparison.new.files().selection().snapshots.contains(path) {
                (Status::Judged, "it is a snapshot")
            } else if was_read && path.is_covered_by(&comparison.scope) {
                (Status::Judged, "it gives no IstioOperator now")
            } else {
                (Status::Unrelated, why_unrelated(comparison, path))
            };
            let roots = readers
                .iter()
                .filter_map(|one| analysis.root_name(one.root))
                .map(|name| name.path)
                .collect();
            self.files.push(CoveredFile {
                path: analysis.places.shown(path),
                status,
                roots,
                reason,
            });
        }
    }
}

fn why_unrelated(comparison: &Comparison, path: &TreePath) -> &'static str {
    let roots = comparison.new.roots.all().iter();
    let mut uses = roots.filter_map(|root| root.inputs.use_of(path));
    if comparison.new.files().selection().is_excluded(path) {
        "it is excluded"
    } else if !path.is_covered_by(&comparison.scope) {
        "it is outside the paths that were given"
    } else if uses.any(|how| matches!(how, Use::Resource | Use::Context)) {
        "it is deployed beside an IstioOperator, and the edit does not reach that"
    } else if path.is_prose() {
        "it is prose"
    } else {
        "it feeds no IstioOperator, and looks like none"
    }
}
