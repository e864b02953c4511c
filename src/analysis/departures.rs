//! The installs that a change takes away, and what became of the roots that gave them.

use super::comparison::{Comparison, Task};
use super::pairing::{Pairing, RenderedRoot};
use super::side::Side;
use crate::render::{Deployer, Rendered, RenderedInstall, Root};
use crate::rules::Pruning;
use crate::yaml::Dialect;

/// Those of the emptied roots that have lost their install because they no longer build.
pub fn broken_roots(comparison: &Comparison) -> Vec<RenderedRoot<'_>> {
    let mut broken = Vec::new();
    let Some(old) = comparison.parents.first() else {
        return broken;
    };
    for gone in old.gone_roots(&comparison.new) {
        // A history counts only the commits in which an IstioOperator cannot be judged.
        if comparison.task == Task::PastCommit && gone.gives_only_releases {
            continue;
        }
        // Finding the emptied roots costs as much as finding all, so that comes last.
        if comparison.new.files().tree().entry(&gone.id.file).is_some()
            && !old.side.render(gone).installs.is_empty()
            && let Some(root) = comparison.emptied_roots().and_then(|all| all.get(&gone.id))
        {
            let mut emptied = RenderedRoot::of(&comparison.new, root);
            emptied
                .rendered
                .unchecked
                .retain(|unchecked| unchecked.kind.is_broken());
            if !emptied.rendered.unchecked.is_empty() {
                broken.push(emptied);
            }
        }
    }
    broken
}

/// An IstioOperator of the old side that is gone from git, or that its deployer no longer sends.
pub struct Departure<'a> {
    pub root: &'a Root,
    pub iop: RenderedInstall,
    /// Set if Flux or Argo CD will delete it from the cluster.
    pub pruning: Option<Pruning>,
}

/// `touched` are the roots of the new side that `parents` were paired with.
pub fn departures<'c>(
    comparison: &'c Comparison,
    parents: &[Pairing<'c>],
    touched: &[RenderedRoot],
) -> Vec<Departure<'c>> {
    let mut departures = Vec::new();
    let Some(pairing) = parents
        .first()
        .filter(|_| comparison.task != Task::PastCommit)
    else {
        return departures;
    };
    for (root, iop, successors) in pairing.old_installs(touched) {
        if !iop.document.is_operator() {
            continue;
        }
        let name = iop.document.identity();
        let gives_it = |rendered: &Rendered| {
            let mut installs = rendered.installs.iter();
            installs.any(|new| new.document.identity() == name)
        };
        let is_still_synced = successors.iter().any(|new| {
            gives_it(&new.rendered)
                && !new.root.deployers.is_empty()
                && !is_unhooked(root, new.root, &comparison.new)
        });
        // While merging, the other parent may have deleted it already.
        let was_deleted = comparison
            .parents
            .iter()
            .any(|old| old.side.roots.get(&root.id).is_none());
        if is_still_synced || was_deleted || !root.inputs.lie_in(&comparison.scope) {
            continue;
        }
        let mut deployers = root.deployers.iter();
        let pruning = deployers.find_map(|deployer| pruning(comparison, deployer, iop, gives_it));
        // One whose root no longer builds has not left.
        let is_broken = touched
            .iter()
            .any(|new| new.root.id == root.id && !new.rendered.unchecked.is_empty());
        if pruning.is_some() || (successors.is_empty() && !is_broken) {
            departures.push(Departure {
                root,
                iop: iop.clone(),
                pruning,
            });
        }
    }
    departures
}

/// Whether its deployer's file is still there, but the parent that deployed that no longer lists it.
fn is_unhooked(old: &Root, new: &Root, side: &Side) -> bool {
    !old.id.via.is_empty()
        && new.id.via.is_empty()
        && old
            .anchors()
            .iter()
            .all(|file| side.files().tree().entry(file).is_some())
}

fn pruning(
    comparison: &Comparison,
    old: &Deployer,
    iop: &RenderedInstall,
    gives_it: impl Fn(&Rendered) -> bool,
) -> Option<Pruning> {
    let (side, id) = (&comparison.new, &old.id);
    let Some(root) = side
        .roots
        .get(id)
        .or_else(|| comparison.emptied_roots()?.get(id))
    else {
        // A deployer in a file that no longer parses has not been deleted.
        let is_broken = side.files().tree().entry(&id.file).is_some()
            && side
                .workspace()
                .documents(&id.file, Dialect::Kubectl)
                .is_err();
        let is_deleted = !is_broken && old.deletes_with_itself(&iop.document);
        return is_deleted.then(|| Pruning {
            tool: old.tool(),
            setting: None,
        });
    };
    let rendered = side.render(root);
    if gives_it(&rendered) || !rendered.unchecked.is_empty() {
        return None;
    }
    let setting = root.deployers.first()?.prunes(&iop.document)?;
    Some(Pruning {
        tool: old.tool(),
        setting: Some(setting.origin.clone()),
    })
}
