//! Changes that point a deployer at another folder or another revision.

use super::side::{OldSide, Side};
use crate::plan::first_difference;
use crate::render::{Deployer, Root, Unchecked, UncheckedKind, start_of};
use crate::yaml::Node;

/// The old root that a deployer of this one deployed in its place.
pub fn predecessor<'a>(root: &Root, new: &Side, old: &'a OldSide) -> Option<&'a Root> {
    // A root that is edited, and that other clusters had already, has its own past.
    if old.touches(root)
        && old
            .counterpart(&root.id)
            .is_some_and(|own| !own.deployers.is_empty())
    {
        return None;
    }
    for deployer in root
        .deployers
        .iter()
        .filter(|one| one.choice.path_settings.is_empty())
    {
        let before: Vec<&Root> = old.side.roots.deployed_by(&deployer.id).collect();
        let now: Vec<&Root> = new.roots.deployed_by(&deployer.id).collect();
        let is_in = |roots: &[&Root], root: &Root| roots.iter().any(|one| one.id == root.id);
        let left: Vec<&Root> = before
            .iter()
            .copied()
            .filter(|one| !is_in(&now, one))
            .collect();
        let arrived = now.iter().filter(|one| !is_in(&before, one)).count();
        if let ([only], 1, false) = (&left[..], arrived, is_in(&before, root)) {
            return Some(only);
        }
    }
    None
}

/// The edits to a revision, or to a path that cannot be resolved. What the root's cluster gets then is unknown.
pub fn unfollowed(root: &Root, parents: &[OldSide]) -> Vec<Unchecked> {
    let mut found = Vec::new();
    for deployer in root.all_deployers() {
        let olds: Option<Vec<&Deployer>> = parents
            .iter()
            .map(|old| same_deployer(deployer, old))
            .collect();
        let Some(olds @ [first, ..]) = olds.as_deref() else {
            continue;
        };
        let mut report = |edit: &Node, before: Option<&Node>, cause: &str| {
            let at = first_difference(before, edit)
                .focus()
                .unwrap_or_else(|| start_of(&deployer.id.file));
            found.push(Unchecked::new(UncheckedKind::Redirected, at, cause));
        };
        let revisions = &deployer.choice.revisions;
        let is_new = |&(index, revision): &(usize, &Node)| {
            olds.iter().all(|old| match &old.choice.revisions[..] {
                [] => false,
                before if before.len() == revisions.len() => before[index] != *revision,
                before => !before.contains(revision),
            })
        };
        if let Some((_, revision)) = revisions.iter().enumerate().find(is_new) {
            report(
                revision,
                None,
                "it deploys another revision of the repository",
            );
        }
        for (index, setting) in deployer.choice.path_settings.iter().enumerate() {
            if olds
                .iter()
                .all(|old| !old.choice.path_settings.contains(setting))
            {
                let before = first.choice.path_settings.get(index);
                report(
                    setting,
                    before,
                    "it may deploy another folder, and the path cannot be worked out here",
                );
                break;
            }
        }
    }
    found
}

fn same_deployer<'a>(deployer: &Deployer, old: &'a OldSide) -> Option<&'a Deployer> {
    let root = old.side.roots.deployed_by(&deployer.id).next()?;
    root.all_deployers().find(|one| one.id == deployer.id)
}
