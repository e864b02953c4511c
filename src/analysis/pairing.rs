//! Which old install each new one is.
//!
//! Every ASM cluster's has the same name, so a name alone never makes a match: it takes the same
//! root, the same file, or that no other is left.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use rayon::prelude::*;

use super::pairing_candidates::PairingCandidates;
use super::redirects;
use super::result::InstallKey;
use super::side::{OldSide, Side};
use crate::files::{Located, TreePath};
use crate::render::{Rendered, RenderedInstall, Root, RootKind, Unchecked, UncheckedKind, Use};
use crate::yaml::Dialect;

/// A root with what it deploys.
#[derive(Clone)]
pub struct RenderedRoot<'a> {
    pub root: &'a Root,
    pub rendered: Rendered,
}

impl<'a> RenderedRoot<'a> {
    pub fn of(side: &Side, root: &'a Root) -> Self {
        Self {
            root,
            rendered: side.render(root),
        }
    }
}

/// The index of a root among those that are paired, and of an install in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstallIndex {
    pub root: usize,
    pub iop: usize,
}

type IndexedInstall<'a> = (InstallIndex, &'a RenderedInstall);

/// One old side's roots, matched with those of the new side that a change touches.
pub struct Pairing<'a> {
    old_side: &'a OldSide,
    old: Vec<RenderedRoot<'a>>,
    /// By the new root's index, the old one's.
    counterparts: Vec<Option<usize>>,
    /// The old roots that have no successor, and that could not be rendered.
    lost_unchecked: Vec<usize>,
    /// From the new side to the old.
    pairs: HashMap<InstallIndex, InstallIndex>,
}

impl<'a> Pairing<'a> {
    pub fn new(new_side: &Side, old_side: &'a OldSide, new: &[RenderedRoot]) -> Self {
        // A root that lives on is no other's past, so a cluster that is added beside it is new.
        let counterpart = |new: &RenderedRoot| {
            // A command that has just failed or hung would do so again.
            if new.root.kind == RootKind::Command && new.rendered.installs.is_empty() {
                return None;
            }
            if let Some(old) = redirects::predecessor(new.root, new_side, old_side) {
                return Some(old);
            }
            let old = old_side.counterpart(&new.root.id)?;
            let is_its_past =
                old.id.via == new.root.id.via || new_side.roots.get(&old.id).is_none();
            is_its_past.then_some(old)
        };
        let befores: Vec<Option<&Root>> = new.iter().map(counterpart).collect();
        let mut needed = old_side.gone_roots(new_side);
        needed.extend(befores.iter().flatten());
        needed.sort_by(|a, b| a.id.cmp(&b.id));
        needed.dedup_by(|a, b| a.id == b.id);
        let render = |root| RenderedRoot::of(&old_side.side, root);
        let old: Vec<RenderedRoot> = needed.into_par_iter().map(render).collect();
        let index_of = |root: &Root| old.binary_search_by(|old| old.root.id.cmp(&root.id)).ok();
        let counterparts: Vec<_> = befores.iter().map(|before| index_of((*before)?)).collect();

        let mut pairs = HashMap::new();
        for (index, old_index) in counterparts.iter().enumerate() {
            if let Some(old_index) = *old_index {
                // Git takes any two similar files for a rename, so there the installs have to be related.
                let (now, before) = (new[index].root, old[old_index].root);
                let is_renamed_file = now.kind == RootKind::File
                    && now.id.file.folder() != before.id.file.folder()
                    && now.deployers.is_empty();
                let mut olds: Vec<_> = placed(&old, old_index).collect();
                let names: HashSet<_> = placed(new, index)
                    .map(|(_, one)| one.document.identity())
                    .collect();
                olds.retain(|(_, one)| {
                    !is_renamed_file || names.contains(&one.document.identity())
                });
                pairs.extend(pair_up(placed(new, index).collect(), olds));
            }
        }
        let succeeded: HashSet<&usize> = counterparts.iter().flatten().collect();
        let is_lost = |index: &usize| {
            !succeeded.contains(index) && !old[*index].rendered.unchecked.is_empty()
        };
        let mut pairing = Self {
            lost_unchecked: (0..old.len()).filter(is_lost).collect(),
            old_side,
            old,
            counterparts,
            pairs,
        };
        pairing.pairs.extend(pairing.by_folder(new));
        pairing.pairs.extend(pairing.by_file(new));
        pairing.pairs.extend(pairing.by_elimination(new));
        pairing
    }

    /// For a folder that deploys an install on both sides, but by other means: a cluster's own file has made way for
    /// a kustomization, say. That holds whatever git calls a rename.
    fn by_folder(&self, new: &[RenderedRoot]) -> Vec<(InstallIndex, InstallIndex)> {
        self.by_key(new, |root, install| {
            let is_folder = matches!(root.kind, RootKind::File | RootKind::Kustomization);
            is_folder.then(|| (root.id.file.parent(), install.document.identity()))
        })
    }

    /// For an install that leaves one file for another, when no other could be meant.
    fn by_elimination(&self, new: &[RenderedRoot]) -> Vec<(InstallIndex, InstallIndex)> {
        // A base that only gains or loses its last user has not moved.
        self.by_key(new, |_, install| {
            let has_moved = self.old_side.changed.contains(&install.file);
            has_moved.then(|| install.document.identity().unwrap_or_default())
        })
    }

    /// Pairs a new and an old install that are both unpaired, if they alone have some key.
    fn by_key<K: Eq + Hash>(
        &self,
        new: &[RenderedRoot],
        key_of: impl Fn(&Root, &RenderedInstall) -> Option<K>,
    ) -> Vec<(InstallIndex, InstallIndex)> {
        let mut groups: HashMap<K, [Vec<InstallIndex>; 2]> = HashMap::new();
        let (arrived, left) = (self.unpaired_new(new), self.unpaired_old().collect());
        for (side, roots, installs) in [(0, new, arrived), (1, &self.old, left)] {
            for (index, install) in installs {
                if let Some(key) = key_of(roots[index.root].root, install) {
                    groups.entry(key).or_default()[side].push(index);
                }
            }
        }
        let mut pairs = Vec::new();
        for [arrived, left] in groups.into_values() {
            if let ([arrived], [left]) = (&arrived[..], &left[..]) {
                pairs.push((*arrived, *left));
            }
        }
        pairs
    }

    /// For a file that moves under kustomize, or a root that is renamed or wrapped. An install
    /// that its own root still deploys is taken, so a new cluster on a shared base is new.
    fn by_file(&self, new: &[RenderedRoot]) -> Vec<(InstallIndex, InstallIndex)> {
        let mut free: HashMap<&TreePath, BTreeMap<usize, Vec<IndexedInstall>>> = HashMap::new();
        for (place, iop) in self.unpaired_old() {
            free.entry(&iop.file)
                .or_default()
                .entry(place.root)
                .or_default()
                .push((place, iop));
        }
        let mut unpaired: HashMap<(usize, &TreePath), Vec<IndexedInstall>> = HashMap::new();
        for (place, iop) in self.unpaired_new(new) {
            unpaired
                .entry((place.root, self.old_side.path_of(&iop.file)))
                .or_default()
                .push((place, iop));
        }
        let (mut pairs, mut shortlists) = (Vec::new(), HashMap::new());
        for ((index, file), own) in unpaired {
            let Some(others) = free.get(file) else {
                continue;
            };
            let shortlist = shortlists.entry(file).or_insert_with(|| {
                PairingCandidates::of(others.keys().map(|&old| (old, self.old[old].root)))
            });
            let likeness = |old_index: usize| {
                (
                    self.likeness(new[index].root, self.old[old_index].root),
                    Reverse(old_index),
                )
            };
            let is_related = |&old: &usize| {
                let is_named_alike = |(_, theirs): &IndexedInstall| {
                    own.iter()
                        .any(|(_, ours)| ours.document.identity() == theirs.document.identity())
                };
                own.iter()
                    .any(|(_, ours)| ours.file.folder() == file.folder())
                    || others[&old].iter().any(is_named_alike)
            };
            if let Some(best) = shortlist
                .candidates(new[index].root, self.old_side)
                .into_iter()
                .filter(is_related)
                .max_by_key(|&old| likeness(old))
            {
                pairs.extend(pair_up(own, others.get(&best).cloned().unwrap_or_default()));
            }
        }
        pairs
    }

    fn unpaired_old(&self) -> impl Iterator<Item = IndexedInstall<'_>> {
        let taken: HashSet<InstallIndex> = self.pairs.values().copied().collect();
        all_placed(&self.old).filter(move |(place, _)| !taken.contains(place))
    }

    fn unpaired_new<'n>(&self, new: &'n [RenderedRoot]) -> Vec<IndexedInstall<'n>> {
        all_placed(new)
            .filter(|(place, _)| !self.pairs.contains_key(place))
            .collect()
    }

    /// The files that two roots share, less those that the old one has alone; then whether they have one name.
    fn likeness(&self, new: &Root, old: &Root) -> (isize, bool) {
        let ours: HashSet<&TreePath> = new
            .inputs
            .files()
            .map(|(path, _)| self.old_side.path_of(path))
            .collect();
        let theirs = old.inputs.files().filter(|&(_, how)| how != Use::Sought);
        (
            theirs
                .map(|(path, _)| if ours.contains(path) { 1 } else { -1 })
                .sum(),
            new.id.object == old.id.object,
        )
    }

    /// Each install of the old roots that the change touches, with the roots that have taken it over.
    pub fn old_installs<'n, 'r>(
        &self,
        new: &'n [RenderedRoot<'r>],
    ) -> Vec<(&'a Root, &RenderedInstall, Vec<&'n RenderedRoot<'r>>)> {
        let mut successors: HashMap<InstallIndex, Vec<&RenderedRoot>> = HashMap::new();
        for (place, old) in &self.pairs {
            successors.entry(*old).or_default().push(&new[place.root]);
        }
        let mut all = Vec::new();
        for (place, iop) in all_placed(&self.old) {
            let own = successors.remove(&place).unwrap_or_default();
            all.push((self.old[place.root].root, iop, own));
        }
        all
    }

    /// Whether the new root of this index gave an install before the change, and built without fault.
    pub fn was_sound(&self, index: usize) -> bool {
        self.counterparts[index].is_some_and(|old| {
            let Rendered {
                installs,
                unchecked,
                ..
            } = &self.old[old].rendered;
            !installs.is_empty() && !unchecked.iter().any(|one| one.kind.is_broken())
        })
    }

    pub fn old_install(&self, new: InstallIndex) -> Option<&RenderedInstall> {
        let old = self.pairs.get(&new)?;
        self.old.get(old.root)?.rendered.installs.get(old.iop)
    }

    pub fn old_key(&self, new: InstallIndex) -> Option<InstallKey> {
        let old = self.pairs.get(&new)?;
        Some(InstallKey {
            root: self.old.get(old.root)?.root.id.clone(),
            index: old.iop,
        })
    }

    /// The old roots that the new root of this index comes from. Each has a map from the index of an old
    /// install to that of the new one.
    pub fn old_roots(
        &self,
        index: usize,
        installs: usize,
    ) -> Vec<(&RenderedRoot<'a>, HashMap<usize, usize>)> {
        let mut roots: BTreeMap<usize, HashMap<usize, usize>> = BTreeMap::new();
        roots.extend(self.counterparts[index].map(|old| (old, HashMap::new())));
        for iop in 0..installs {
            if let Some(old) = self.pairs.get(&InstallIndex { root: index, iop }) {
                roots.entry(old.root).or_default().insert(old.iop, iop);
            }
        }
        roots
            .into_iter()
            .map(|(root, successors)| (&self.old[root], successors))
            .collect()
    }

    /// Why an install has no old side, if the old side may well have had it.
    pub fn obstacle(&self, index: usize, iop: &RenderedInstall) -> Option<Unchecked> {
        let file = self.old_side.path_of(&iop.file);
        let was_its_root = |&old: &usize| self.old[old].root.inputs.has(file);
        let lost = || self.lost_unchecked.iter().copied().find(was_its_root);
        if let Some(old) = self.counterparts[index].or_else(lost)
            && let Some(unchecked) = self.old[old].rendered.unchecked.first()
            && self.old[old].rendered.installs.is_empty()
        {
            return Some(unchecked.clone());
        }
        // An encrypted or garbled old side does not even mention the kind.
        let workspace = self.old_side.side.workspace();
        if !matches!(workspace.files.locate(file), Ok(Located::File(_))) {
            return None;
        }
        workspace
            .documents(file, Dialect::Kubectl)
            .err()
            .filter(|unchecked| unchecked.kind != UncheckedKind::Template)
    }

    pub fn side(&self) -> &'a Side {
        &self.old_side.side
    }
}

fn all_placed<'a>(roots: &'a [RenderedRoot]) -> impl Iterator<Item = IndexedInstall<'a>> {
    (0..roots.len()).flat_map(|index| placed(roots, index))
}

fn placed<'a>(
    roots: &'a [RenderedRoot],
    root: usize,
) -> impl Iterator<Item = IndexedInstall<'a>> + use<'a> {
    roots[root]
        .rendered
        .installs
        .iter()
        .enumerate()
        .map(move |(index, iop)| (InstallIndex { root, iop: index }, iop))
}

/// By namespace and name; those left over, nameless or renamed, by position among those of their chart.
fn pair_up(
    new: Vec<IndexedInstall>,
    old: Vec<IndexedInstall>,
) -> Vec<(InstallIndex, InstallIndex)> {
    let mut by_name: HashMap<String, VecDeque<InstallIndex>> = HashMap::new();
    for (place, iop) in &old {
        if let Some(name) = iop.document.identity() {
            by_name.entry(name).or_default().push_back(*place);
        }
    }
    let (mut pairs, mut left_over) = (Vec::new(), Vec::new());
    for (place, iop) in new {
        match iop
            .document
            .identity()
            .and_then(|name| by_name.get_mut(&name)?.pop_front())
        {
            Some(other) => pairs.push((place, other)),
            None => left_over.push((place, iop.document.chart())),
        }
    }
    let taken: HashSet<InstallIndex> = pairs.iter().map(|&(_, other)| other).collect();
    let mut old_left_over: HashMap<_, VecDeque<InstallIndex>> = HashMap::new();
    for (place, iop) in old.into_iter().filter(|(place, _)| !taken.contains(place)) {
        old_left_over
            .entry(iop.document.chart())
            .or_default()
            .push_back(place);
    }
    for (place, chart) in left_over {
        pairs.extend(
            old_left_over
                .get_mut(&chart)
                .and_then(VecDeque::pop_front)
                .map(|other| (place, other)),
        );
    }
    pairs
}
