//! The old roots that are worth comparing with a new one, since comparing all with all would be quadratic.

use std::collections::{BTreeSet, HashMap};

use super::side::OldSide;
use crate::files::TreePath;
use crate::render::Root;

/// A file or a name that more roots have tells them apart too little to list them all.
const MAX_ALIKE: usize = 16;

/// Old roots by input file and by name. Those with the fewest inputs come first, since they differ least.
#[derive(Default)]
pub struct PairingCandidates<'a> {
    by_file: HashMap<&'a TreePath, Vec<usize>>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> PairingCandidates<'a> {
    pub fn of(roots: impl Iterator<Item = (usize, &'a Root)>) -> Self {
        let (mut roots, mut shortlist): (Vec<_>, _) = (roots.collect(), Self::default());
        roots.sort_by_cached_key(|(_, root)| root.inputs.files().count());
        for (index, root) in roots {
            let by_name = shortlist.by_name.entry(&root.id.object).or_default();
            by_name.extend((by_name.len() < MAX_ALIKE).then_some(index));
            for (path, _) in root.inputs.files() {
                let by_file = shortlist.by_file.entry(path).or_default();
                by_file.extend((by_file.len() < MAX_ALIKE).then_some(index));
            }
        }
        shortlist
    }

    pub fn candidates(&self, new: &Root, old_side: &OldSide) -> BTreeSet<usize> {
        let by_file = new
            .inputs
            .files()
            .filter_map(|(path, _)| self.by_file.get(old_side.path_of(path)));
        by_file
            .chain(self.by_name.get(new.id.object.as_str()))
            .flatten()
            .copied()
            .collect()
    }
}
