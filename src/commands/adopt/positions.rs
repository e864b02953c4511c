//! Finds the nodes of a document that is being edited, by their key paths.

use std::collections::HashMap;

use crate::yaml::{KeyPath, Node, Step};

/// `spec.components.pilot` stays even when it is empty, since from 1.24 its mere presence turns a component on.
const SHALLOWEST_PRUNED: usize = 4;

/// Where each list item stood before the edits. Searching its list for each would be quadratic.
pub struct Positions(HashMap<KeyPath, usize>);

impl Positions {
    pub fn in_document(document: &Node) -> Self {
        let mut positions = HashMap::new();
        for list in document.descendants() {
            positions.extend(
                list.items()
                    .iter()
                    .map(|item| item.origin.key.clone())
                    .zip(0..),
            );
        }
        Self(positions)
    }

    pub fn find_mut<'a>(&self, document: &'a mut Node, key: &KeyPath) -> Option<&'a mut Node> {
        let mut paths: Vec<&KeyPath> = key.ancestors().collect();
        paths.reverse();
        let mut node = document;
        for (path, step) in paths.into_iter().zip(key.steps()) {
            let is_still_there = |index: &&usize| {
                node.items()
                    .get(**index)
                    .is_some_and(|item| item.origin.key == *path)
            };
            node = match self.0.get(path).filter(is_still_there) {
                Some(&index) => node.step_mut(&Step::Index(index))?,
                None => node.step_mut(step)?,
            };
        }
        Some(node)
    }

    /// Removes a key, and each parent that this leaves empty.
    pub fn remove(&self, document: &mut Node, key: &KeyPath) {
        for (gone, above) in key.ancestors().zip(key.ancestors().skip(1)) {
            let (Some(parent), steps) = (self.find_mut(document, above), gone.steps()) else {
                return;
            };
            if let Some(Step::Key(name)) = steps.last() {
                parent.remove(name);
            } else if let Some(items) = parent.items_mut() {
                items.retain(|item| item.origin.key != *gone);
            }
            if !parent.is_empty() || steps.len() <= SHALLOWEST_PRUNED {
                return;
            }
        }
    }
}
