//! Which old IstioOperator each new one is.
//!
//! Every ASM cluster's has the same name, so a name alone never makes a match: it takes the same
//! root, or the same file.

use std::collections::{HashMap, HashSet, VecDeque};

use rayon::prelude::*;

use super::session::{OldSide, Session};
use crate::kube::object::qualified_name;
use crate::render::{Operator, Rendered, Root, RootId, RootKind, Unchecked, UncheckedKind};
use crate::yaml::Dialect;

/// A root's index, and an IstioOperator's in it.
type Place = (usize, usize);

pub type RenderedRoot<'a> = (&'a Root, Rendered);

/// One old side's roots, matched with those of the new side that a change affects.
pub struct Pairing<'a> {
    side: &'a OldSide,
    old: Vec<RenderedRoot<'a>>,
    /// By the new root's index.
    counterparts: Vec<Option<usize>>,
    pairs: HashMap<Place, Place>,
}

/// Whether the change from `side` can alter what this root renders, or what is deployed beside it.
pub fn is_affected(session: &Session, side: &OldSide, root: &Root) -> bool {
    let is_neighbour = |path: &str| session.workspace.files.marks(path).workload;
    root.reads_any(&side.changed)
        || side.counterpart(&root.id).is_none_or(|old| old.kind != root.kind || old.reads_any(&side.changed))
        || root.siblings_in(&side.changed).any(is_neighbour)
}

impl<'a> Pairing<'a> {
    pub fn new(session: &Session, side: &'a OldSide, new: &[RenderedRoot]) -> Self {
        let wanted: HashSet<&RootId> =
            new.iter().filter_map(|(root, _)| side.counterpart(&root.id)).map(|old| &old.id).collect();
        let is_needed = |old: &&Root| wanted.contains(&old.id) || session.layout.get(&old.id).is_none();
        let old: Vec<RenderedRoot> = side
            .layout
            .roots()
            .par_iter()
            .filter(is_needed)
            .map(|root| (root, root.render(&side.workspace)))
            .collect();
        let index_of = |id: &RootId| old.binary_search_by(|(root, _)| root.id.cmp(id)).ok();
        let counterparts = new.iter().map(|(root, _)| index_of(&side.counterpart(&root.id)?.id)).collect();
        let mut pairing = Self { side, old, counterparts, pairs: HashMap::new() };
        pairing.pair_by_root(new);
        pairing.pair_by_file(new);
        pairing
    }

    fn pair_by_root(&mut self, new: &[RenderedRoot]) {
        for (index, (_, rendered)) in new.iter().enumerate() {
            let Some(old_index) = self.counterparts[index] else { continue };
            let pairs = pair_up(numbered(&rendered.operators), numbered(&self.old[old_index].1.operators));
            self.pairs.extend(pairs.into_iter().map(|(own, other)| ((index, own), (old_index, other))));
        }
    }

    /// For a file that moves under kustomize, or a root that is renamed or wrapped. An IstioOperator
    /// that its own root still deploys is taken, so a new cluster on a shared base is new.
    fn pair_by_file(&mut self, new: &[RenderedRoot]) {
        let taken: HashSet<Place> = self.pairs.values().copied().collect();
        let mut free: HashMap<&str, Vec<Place>> = HashMap::new();
        for (old_index, (_, rendered)) in self.old.iter().enumerate() {
            let untaken = numbered(&rendered.operators)
                .into_iter()
                .filter(|&(at, _)| !taken.contains(&(old_index, at)));
            untaken.for_each(|(at, operator)| free.entry(&operator.file).or_default().push((old_index, at)));
        }
        for (index, (root, rendered)) in new.iter().enumerate() {
            let mut by_file: HashMap<&str, Vec<(usize, &Operator)>> = HashMap::new();
            let unpaired = numbered(&rendered.operators)
                .into_iter()
                .filter(|&(at, _)| !self.pairs.contains_key(&(index, at)));
            unpaired.for_each(|(at, operator)| {
                by_file.entry(self.side.path_of(&operator.file)).or_default().push((at, operator))
            });
            for (file, own) in by_file {
                let places = free.get(file).map_or(&[][..], Vec::as_slice);
                let holders: HashSet<usize> = places.iter().map(|&(old_index, _)| old_index).collect();
                let likeness = |&old_index: &usize| {
                    (self.likeness(root, self.old[old_index].0), std::cmp::Reverse(old_index))
                };
                let Some(best) = holders.into_iter().max_by_key(likeness) else { continue };
                let others = places
                    .iter()
                    .filter(|place| place.0 == best)
                    .map(|&(_, at)| (at, &self.old[best].1.operators[at]));
                self.pairs.extend(
                    pair_up(own, others.collect())
                        .into_iter()
                        .map(|(own, other)| ((index, own), (best, other))),
                );
            }
        }
    }

    /// The inputs that two roots share, less those that the old one has alone; then whether they have one name.
    fn likeness(&self, new: &Root, old: &Root) -> (isize, bool) {
        let ours: HashSet<&str> = new.inputs().iter().map(|path| self.side.path_of(path)).collect();
        (
            old.inputs().iter().map(|path| if ours.contains(&**path) { 1 } else { -1 }).sum(),
            new.id.object == old.id.object,
        )
    }

    pub fn old_operator(&self, place: Place) -> Option<&Operator> {
        let &(root, at) = self.pairs.get(&place)?;
        self.old.get(root)?.1.operators.get(at)
    }

    /// The old roots that the new root of this index comes from, each with the new index of its IstioOperators.
    pub fn old_roots(
        &self,
        index: usize,
        operators: usize,
    ) -> Vec<(&RenderedRoot<'a>, HashMap<usize, usize>)> {
        let mut roots: HashMap<usize, HashMap<usize, usize>> =
            self.counterparts[index].map(|old| (old, HashMap::new())).into_iter().collect();
        for (own, &(root, at)) in (0..operators).filter_map(|own| Some((own, self.pairs.get(&(index, own))?)))
        {
            roots.entry(root).or_default().insert(at, own);
        }
        roots.into_iter().map(|(root, successors)| (&self.old[root], successors)).collect()
    }

    /// Why an IstioOperator has no old side, if the old side may well have had it.
    pub fn gap(&self, index: usize, root: &Root, operator: &Operator) -> Option<Unchecked> {
        let file = self.side.path_of(&operator.file);
        let own = self.counterparts[index].map(|old| &self.old[old]);
        let gone = || {
            self.old
                .iter()
                .enumerate()
                .find(|(at, (old, _))| old.reads(file) && !self.counterparts.contains(&Some(*at)))
        };
        let blocked =
            own.or_else(|| gone().map(|(_, old)| old)).filter(|(_, rendered)| rendered.operators.is_empty());
        blocked.and_then(|(_, rendered)| rendered.gaps.first().cloned()).or_else(|| {
            // An encrypted or garbled old side does not even mention the kind.
            let workspace = &self.side.workspace;
            let is_there = root.kind == RootKind::File && workspace.files.locate(file).is_ok();
            is_there
                .then(|| workspace.documents(file, Dialect::Kubectl).err())
                .flatten()
                .filter(|gap| gap.kind != UncheckedKind::Template)
        })
    }

    pub fn side(&self) -> &'a OldSide {
        self.side
    }
}

fn numbered(operators: &[Operator]) -> Vec<(usize, &Operator)> {
    operators.iter().enumerate().collect()
}

/// By namespace and name; those left over, nameless or renamed, by position.
fn pair_up(new: Vec<(usize, &Operator)>, old: Vec<(usize, &Operator)>) -> Vec<(usize, usize)> {
    let mut by_name: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (at, operator) in &old {
        qualified_name(&operator.document)
            .into_iter()
            .for_each(|name| by_name.entry(name).or_default().push_back(*at));
    }
    let (mut pairs, mut left_over) = (Vec::new(), Vec::new());
    for (at, operator) in new {
        match qualified_name(&operator.document).and_then(|name| by_name.get_mut(&name)?.pop_front()) {
            Some(other) => pairs.push((at, other)),
            None => left_over.push(at),
        }
    }
    let taken: HashSet<usize> = pairs.iter().map(|&(_, other)| other).collect();
    pairs.extend(
        left_over.into_iter().zip(old.into_iter().map(|(at, _)| at).filter(|at| !taken.contains(at))),
    );
    pairs
}
