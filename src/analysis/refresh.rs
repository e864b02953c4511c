//! A change that replaces a cluster's snapshot.

use std::sync::Arc;

use super::comparison::{Comparison, Task};
use super::state::Analysis;
use crate::files::TreePath;
use crate::live::snapshot::Snapshot;
use crate::render::Root;

/// Whether the change replaces a file of the root's snapshot, and that or the root was asked about.
pub fn is_refreshed(analysis: &Analysis, comparison: &Comparison, root: &Root) -> bool {
    let Some(old) = comparison
        .parents
        .first()
        .filter(|_| comparison.task == Task::Change)
    else {
        return false;
    };
    // Most changes touch no snapshot, and matching every root against the overrides takes time.
    let snapshots = &comparison.new.files().selection().snapshots;
    let is_asked_about = |path: &TreePath| {
        path.is_covered_by(&comparison.scope) || root.inputs.lie_in(&comparison.scope)
    };
    !snapshots.is_disjoint(&old.changed)
        && files_of(analysis, root)
            .iter()
            .any(|path| old.changed.contains(path) && is_asked_about(path))
}

/// The root's snapshot as the old side has it, if it has one that can be read.
pub fn old_snapshot(
    analysis: &Analysis,
    comparison: &Comparison,
    root: &Root,
) -> Option<Arc<Snapshot>> {
    let old = comparison.parents.first()?;
    let read = |path: &TreePath| old.side.files().source(old.path_of(path)).ok();
    let sources: Vec<_> = files_of(analysis, root).iter().filter_map(read).collect();
    Snapshot::read(&sources, |_| None).ok().map(Arc::new)
}

fn files_of(analysis: &Analysis, root: &Root) -> Vec<TreePath> {
    let live = analysis.settings_of(root).live;
    live.iter()
        .filter_map(|file| analysis.places.in_tree(file))
        .collect()
}
