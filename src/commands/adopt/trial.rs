//! The search for the edits that make roots give wanted IstioOperators.
//!
//! Finding the roots of an edited tree costs as much as all of them, so every root takes its step at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::goal::{AdoptionGoal, Method};
use super::ownership::Ownership;
use super::{own_patch, values};
use crate::commands::proposal::is_sealed;
use crate::edit::{Draft, by_file};
use crate::files::TreePath;
use crate::install::is_operator;
use crate::kube::object::deployed;
use crate::render::{Rendered, RootId};
use crate::secret;
use crate::yaml::{Dialect, Node, Source, Splice, diff, parse};

/// Grants those of the goals that it can, each one whole. Returns for each what its IstioOperator now is, or
/// `None` if it was refused. No two of them may be for one IstioOperator.
pub fn grant(
    draft: &mut Draft,
    ownership: &Ownership,
    goals: &[AdoptionGoal],
) -> Vec<Option<Node>> {
    let mut active: BTreeSet<usize> = (0..goals.len()).collect();
    loop {
        let mut trial = Trial {
            draft: draft.clone(),
            ownership,
            goals,
            granted: HashMap::new(),
            refused: Vec::new(),
        };
        trial.run(&active);
        if trial.refused.is_empty() {
            *draft = trial.draft;
            return (0..goals.len())
                .map(|index| trial.granted.remove(&index))
                .collect();
        }
        // What the refused ones have half written goes, so the others start again.
        for index in &trial.refused {
            active.remove(index);
        }
    }
}

struct Trial<'a> {
    draft: Draft,
    ownership: &'a Ownership,
    goals: &'a [AdoptionGoal<'a>],
    granted: HashMap<usize, Node>,
    refused: Vec<usize>,
}

impl Trial<'_> {
    /// Splices and renders again, for as long as each goal gets nearer.
    fn run(&mut self, active: &BTreeSet<usize>) {
        let mut distances: BTreeMap<usize, usize> =
            active.iter().map(|&index| (index, usize::MAX)).collect();
        while !distances.is_empty() {
            let (mut rendered, mut steps) = (HashMap::<&RootId, Rendered>::new(), Vec::new());
            for (index, last_distance) in std::mem::take(&mut distances) {
                let (goal, side) = (&self.goals[index], &self.draft.side);
                let rendered = rendered
                    .entry(&goal.root.id)
                    .or_insert_with(|| goal.render(side));
                let Some(current) = goal.pick(rendered) else {
                    self.refused.push(index);
                    continue;
                };
                let distance = diff::differences(&current, &goal.desired).len();
                if distance == 0 {
                    self.granted.insert(index, Node::clone(&current));
                } else if let Some(splices) = (distance < last_distance)
                    .then(|| self.next_splices(goal, &current))
                    .flatten()
                {
                    distances.insert(index, distance);
                    steps.push((index, splices));
                } else {
                    self.refused.push(index);
                }
            }
            for index in spilling(&steps) {
                distances.remove(&index);
                self.refused.push(index);
            }
            steps.retain(|(index, _)| distances.contains_key(index));
            if !steps.is_empty() {
                self.draft = self
                    .draft
                    .with(steps.into_iter().flat_map(|(_, splices)| splices));
            }
        }
    }

    fn next_splices(&self, goal: &AdoptionGoal, current: &Node) -> Option<Vec<Splice>> {
        let side = &self.draft.side;
        let root = side.roots.get(&goal.root.id)?;
        let splices = match goal.method {
            Method::InPlace => diff::splices(&diff::differences(current, &goal.desired))?,
            Method::Values => values::next_splices(&self.draft, root, goal, current)?,
            Method::OwnPatch => own_patch::splices(side, root, goal, current)?,
        };
        let mut sources: Vec<&Arc<Source>> = splices.iter().map(Splice::source).collect();
        sources.dedup_by(|one, other| Arc::ptr_eq(one, other));
        let is_free = |source: &Arc<Source>| {
            self.ownership.is_own(root, &TreePath::new(source.path())) && !is_sealed(source)
        };
        // A patch that repeats a whole list would carry the handle of each secret in it.
        let has_secret = splices
            .iter()
            .flat_map(Splice::edits)
            .any(|(_, text)| secret::is_in_text(text));
        (sources.into_iter().all(is_free) && !has_secret).then_some(splices)
    }
}

/// The goals whose splices reach further than they aim, through an alias.
fn spilling(steps: &[(usize, Vec<Splice>)]) -> Vec<usize> {
    let (mut has_anchors, mut spilling) = (HashMap::new(), Vec::new());
    for (index, splices) in steps {
        let spills = |(path, splice): (TreePath, Splice)| {
            *has_anchors.entry(path).or_insert_with(|| {
                splice.source().text().contains('*') && splice.source().text().contains('&')
            }) && !stays_in_place(&splice)
        };
        if by_file(splices.iter().cloned()).into_iter().any(spills) {
            spilling.push(*index);
        }
    }
    spilling
}

/// Whether one object of the file changes, and only where it is edited. An IstioOperator's own aliases may
/// spread an edit, since it is rendered and compared whole.
fn stays_in_place(splice: &Splice) -> bool {
    let objects = |source: &Arc<Source>| {
        parse(source, Dialect::Kubectl).map(|documents| deployed(documents).collect::<Vec<Node>>())
    };
    let (Ok(old), Ok(new)) = (
        objects(splice.source()),
        objects(&Source::new("", splice.apply())),
    ) else {
        return false;
    };
    let changed: Vec<(&Node, &Node)> = old
        .iter()
        .zip(&new)
        .filter(|(old, new)| old != new)
        .collect();
    match changed[..] {
        [(old, new)] => {
            is_operator(old) || diff::differences(old, new).len() <= splice.edits().len()
        }
        _ => changed.is_empty(),
    }
}
