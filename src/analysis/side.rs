//! The sides of a comparison.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::resize::resizes;
use crate::discover::Roots;
use crate::files::{Amendments, Diff, ReadError, TreePath};
use crate::istio::first_past_limit;
use crate::prefilter::IndexedFiles;
use crate::render::kustomize::Kustomizer;
use crate::render::{Rendered, Root, RootId, RootKind, Unchecked, UncheckedKind, Use, Workspace};
use crate::yaml::{Dialect, Node};

/// One tree with its roots. It never changes, so it can take part in any number of comparisons.
pub struct Side {
    pub kustomizer: Kustomizer,
    /// The sides of a history share them for as long as they stay the same.
    pub roots: Arc<Roots>,
    pub(super) installs: OnceLock<super::side_installs::SideInstalls>,
}

impl Side {
    pub(super) fn new(kustomizer: Kustomizer) -> Self {
        Self {
            roots: Arc::new(Roots::discover(&kustomizer)),
            kustomizer,
            installs: OnceLock::new(),
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.kustomizer.workspace
    }

    pub fn files(&self) -> &IndexedFiles {
        &self.workspace().files
    }

    /// The same tree with some files replaced. It costs far less than a scan.
    pub fn amend(&self, amendments: Amendments) -> Self {
        Self::new(self.kustomizer.amend(amendments))
    }

    /// The same roots, over the files of an earlier commit.
    pub(super) fn earlier(&self, undone: Amendments) -> Self {
        let mut kustomizer = self.kustomizer.amend(undone);
        kustomizer.workspace.is_of_the_past = true;
        Self {
            kustomizer,
            roots: Arc::clone(&self.roots),
            installs: OnceLock::new(),
        }
    }

    /// The same side with the entries that only the config among `old` lists. `None` if there is no such config.
    pub fn with_entries_of(&self, old: &Amendments) -> Option<Self> {
        let entries = self.workspace().listed_in(old)?;
        let mut kustomizer = self.kustomizer.amend(Amendments::new());
        let exists = |path: &TreePath| self.files().tree().entry(path).is_some();
        kustomizer.workspace.listed.add_missing(&entries, exists);
        Some(Self::new(kustomizer))
    }

    pub fn render(&self, root: &Root) -> Rendered {
        let mut rendered = root.render(&self.kustomizer);
        let operators: Vec<&Node> = rendered.installs.iter().map(|iop| &*iop.document).collect();
        if let Some((operator, limit)) = first_past_limit(&operators) {
            let at = operator.get("kind").unwrap_or(operator);
            let mut note = Unchecked::gave_up(
                at,
                format!("it goes past the limit of {limit} in one file or root"),
            );
            if root.kind == RootKind::File {
                note.kind = UncheckedKind::Invalid;
            }
            rendered.installs = Vec::new();
            rendered.unchecked.push(note);
        }
        rendered
            .unchecked
            .retain(|one| one.kind != UncheckedKind::Lookalike || !self.roots.is_consumed(&one.at));
        rendered
    }
}

/// A side that a change starts from, and how the new side differs from it.
#[derive(Clone)]
pub struct OldSide {
    pub side: Arc<Side>,
    pub(super) changed: BTreeSet<TreePath>,
    /// What changed, and cannot be looked into.
    pub(super) unreadable: BTreeMap<TreePath, ReadError>,
    /// From the new path to the old.
    pub(super) renamed: HashMap<TreePath, TreePath>,
    /// The changed files in which a workload that is deployed with some root gets other key fields.
    resized: BTreeSet<TreePath>,
}

impl OldSide {
    pub fn from_diff(new: &Side, diff: Diff) -> Self {
        let (changed, side) = (diff.paths(), Arc::new(new.amend(diff.old)));
        let mut old = Self::new(side, changed, diff.renamed);
        old.unreadable = diff.unreadable;
        old.resized = old.find_resized(new);
        old
    }

    /// For a commit of the past, in which a second writer is of no interest.
    pub(super) fn before_commit(side: Side, diff: Diff) -> Self {
        let changed = diff.paths();
        Self {
            unreadable: diff.unreadable,
            ..Self::new(Arc::new(side), changed, diff.renamed)
        }
    }

    /// Whether no root is found anew, so that only those which read a changed file can differ.
    pub(super) fn shares_roots_with(&self, new: &Side) -> bool {
        Arc::ptr_eq(&self.side.roots, &new.roots)
    }

    /// Its roots that the new side lacks.
    pub(super) fn gone_roots(&self, new: &Side) -> Vec<&Root> {
        if self.shares_roots_with(new) {
            return Vec::new();
        }
        let roots = self.side.roots.all().iter();
        roots
            .filter(|root| new.roots.get(&root.id).is_none())
            .collect()
    }

    /// `changed` holds every path at which the two sides differ.
    pub(super) fn new(
        side: Arc<Side>,
        changed: BTreeSet<TreePath>,
        renamed: HashMap<TreePath, TreePath>,
    ) -> Self {
        Self {
            side,
            changed,
            unreadable: BTreeMap::new(),
            renamed,
            resized: BTreeSet::new(),
        }
    }

    /// The old side of `new`, which differs from `base` at `edited`. Without an `old` for `base`, that is its own.
    pub fn after_edits(
        old: Option<&Self>,
        base: &Arc<Side>,
        new: &Side,
        edited: &BTreeSet<TreePath>,
    ) -> Self {
        let mut widened = old
            .cloned()
            .unwrap_or_else(|| Self::new(Arc::clone(base), BTreeSet::new(), HashMap::new()));
        widened.changed.extend(edited.iter().cloned());
        widened.resized = widened.find_resized(new);
        widened
    }

    fn find_resized(&self, new: &Side) -> BTreeSet<TreePath> {
        let (mut beside_roots, mut folders) = (BTreeSet::new(), HashSet::new());
        for root in new.roots.all() {
            if root.kind == RootKind::File && folders.insert(root.id.file.folder()) {
                beside_roots.extend(root.siblings_in(&self.changed));
            }
            beside_roots.extend(
                root.inputs
                    .among(&self.changed)
                    .filter(|&(_, how)| how == Use::Resource)
                    .map(|(path, _)| path),
            );
        }
        let objects = |side: &Side, path: &TreePath| {
            side.workspace()
                .objects(path, Dialect::Kubectl)
                .collect::<Vec<_>>()
        };
        let is_resized =
            |path: &&TreePath| resizes(&objects(&self.side, path), &objects(new, path));
        beside_roots
            .into_par_iter()
            .filter(is_resized)
            .cloned()
            .collect()
    }

    pub(super) fn path_of<'a>(&'a self, new_path: &'a TreePath) -> &'a TreePath {
        self.renamed.get(new_path).unwrap_or(new_path)
    }

    pub(super) fn was_renamed(&self, old_path: &TreePath) -> bool {
        self.renamed.values().any(|path| path == old_path)
    }

    /// The same root on this side.
    pub(super) fn counterpart(&self, id: &RootId) -> Option<&Root> {
        let renamed = || RootId {
            file: self.path_of(&id.file).clone(),
            ..id.clone()
        };
        let roots = &self.side.roots;
        roots
            .get(id)
            .or_else(|| roots.get(&renamed()))
            .or_else(|| roots.only_one_of(self.path_of(&id.file), &id.object))
    }

    /// Whether a root of this side, which the new side has too, may have lost a deployer or an object.
    pub(super) fn touches_deployers(&self, root: &Root, new: &Side) -> bool {
        !root.deployers.is_empty() && new.roots.get(&root.id).is_some_and(|now| self.touches(now))
    }

    /// Whether it is a root only because what used its folder no longer does. Nobody has edited it.
    fn is_abandoned(&self, root: &Root) -> bool {
        let used_it = |old: &Root| !old.deployers.is_empty() && old.inputs.has(&root.id.file);
        matches!(root.kind, RootKind::File | RootKind::Kustomization)
            && root.deployers.is_empty()
            && root
                .inputs
                .among(&self.changed)
                .all(|(_, how)| how == Use::Context)
            && self.side.roots.all().iter().any(used_it)
    }

    /// Whether the change can alter what a root of the new side renders, or what is deployed beside it.
    pub(super) fn touches(&self, root: &Root) -> bool {
        let Some(old) = self.counterpart(&root.id) else {
            return !self.is_abandoned(root);
        };
        let matters = |(path, how): (&TreePath, Use)| match how {
            Use::Context => root.has_doubts(),
            Use::Resource => self.resized.contains(path),
            Use::Sought | Use::Read => true,
        };
        let is_edited = |root: &Root| root.inputs.among(&self.changed).any(matters);
        old.kind != root.kind
            || old.definition != root.definition
            || (root.deployers.is_empty() && !old.deployers.is_empty())
            || old.has_doubts() != root.has_doubts()
            || old.unknown_fields != root.unknown_fields
            || is_edited(root)
            || is_edited(old)
            || root.siblings_in(&self.resized).next().is_some()
    }
}

/// The new side again, with the roots and deployers that led to an install only on the old one. `None` if
/// there are none.
pub fn emptied_roots(new: &Side, old: &OldSide) -> Option<Roots> {
    if old.shares_roots_with(new) {
        return None;
    }
    let mut ids: HashSet<&RootId> = HashSet::new();
    for root in old.side.roots.all() {
        let is_gone = new.roots.get(&root.id).is_none();
        if is_gone && matches!(root.kind, RootKind::Kustomization) {
            ids.insert(&root.id);
        }
        if is_gone || old.touches_deployers(root, new) {
            ids.extend(root.deployers.iter().map(|deployer| &deployer.id));
        }
    }
    ids.retain(|id| new.roots.get(id).is_none() && new.files().tree().entry(&id.file).is_some());
    if ids.is_empty() {
        return None;
    }
    Some(Roots::discover_with(&new.kustomizer, &|id| {
        ids.contains(id)
    }))
}
