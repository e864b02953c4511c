//! The sides of a comparison.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::change::resizes;
use crate::discover::Roots;
use crate::files::{Amendments, Diff, TreePath};
use crate::render::kustomize::Kustomizer;
use crate::render::{Rendered, Root, RootId, Use, Workspace};
use crate::yaml::Dialect;

/// One tree with its roots. It never changes, so it can take part in any number of comparisons.
pub struct Side {
    pub kustomizer: Kustomizer,
    pub roots: Roots,
}

impl Side {
    pub(super) fn new(kustomizer: Kustomizer) -> Self {
        Self {
            roots: Roots::discover(&kustomizer),
            kustomizer,
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.kustomizer.workspace
    }

    /// The same tree with some files replaced. It costs far less than a scan.
    pub fn amend(&self, amendments: Amendments) -> Self {
        Self::new(self.kustomizer.amend(amendments))
    }

    pub fn render(&self, root: &Root) -> Rendered {
        root.render(&self.kustomizer)
    }
}

/// A side that a change starts from, and how the new side differs from it.
pub struct OldSide {
    pub side: Arc<Side>,
    pub(super) changed: BTreeSet<TreePath>,
    /// From the new path to the old.
    renamed: HashMap<TreePath, TreePath>,
    /// The changed files in which a workload that is deployed with some root gets other key fields.
    resized: BTreeSet<TreePath>,
}

impl OldSide {
    pub fn from_diff(new: &Side, diff: Diff) -> Self {
        let changed = diff.old.keys().cloned().collect();
        Self::new(Arc::new(new.amend(diff.old)), new, changed, diff.renamed)
    }

    /// `changed` holds every path at which the two sides differ.
    pub fn new(
        side: Arc<Side>,
        new: &Side,
        changed: BTreeSet<TreePath>,
        renamed: HashMap<TreePath, TreePath>,
    ) -> Self {
        let mut beside_roots = BTreeSet::new();
        for root in new.roots.all() {
            beside_roots.extend(root.siblings_in(&changed));
            beside_roots.extend(
                root.inputs
                    .among(&changed)
                    .filter(|&(_, how)| how == Use::Resource)
                    .map(|(path, _)| path),
            );
        }
        let objects = |side: &Side, path: &TreePath| {
            side.workspace()
                .objects(path, Dialect::Kubectl)
                .collect::<Vec<_>>()
        };
        let is_resized = |path: &&TreePath| resizes(&objects(&side, path), &objects(new, path));
        let resized = beside_roots
            .into_par_iter()
            .filter(is_resized)
            .cloned()
            .collect();
        Self {
            side,
            changed,
            renamed,
            resized,
        }
    }

    pub(super) fn path_of<'a>(&'a self, new_path: &'a TreePath) -> &'a TreePath {
        self.renamed.get(new_path).unwrap_or(new_path)
    }

    /// The same root on this side.
    pub(super) fn counterpart(&self, id: &RootId) -> Option<&Root> {
        let renamed = || RootId {
            file: self.path_of(&id.file).clone(),
            ..id.clone()
        };
        self.side
            .roots
            .get(id)
            .or_else(|| self.side.roots.get(&renamed()))
    }

    /// Whether the change can alter what a root of the new side renders, or what is deployed beside it.
    pub(super) fn touches(&self, root: &Root) -> bool {
        let Some(old) = self.counterpart(&root.id) else {
            return true;
        };
        let is_edited = |root: &Root| {
            root.inputs
                .among(&self.changed)
                .any(|(path, how)| how != Use::Resource || self.resized.contains(path))
        };
        old.kind != root.kind
            || is_edited(root)
            || is_edited(old)
            || !root.siblings_in(&self.resized).is_empty()
    }
}
