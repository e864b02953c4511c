//! Which files a root may be given its own values in.

use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis::{Analysis, Side};
use crate::files::TreePath;
use crate::render::{Root, RootId, RootKind};

/// Who builds on what, with the excluded roots too: they are not checked, but they are deployed.
pub struct Ownership {
    /// By file or folder, two of the roots that read it. More would tell nothing new.
    readers: HashMap<TreePath, Vec<RootId>>,
}

impl Ownership {
    pub fn of(analysis: &Analysis, side: &Arc<Side>) -> Self {
        let whole = analysis.with_excluded(side);
        let mut readers: HashMap<TreePath, Vec<RootId>> = HashMap::new();
        let roots = whole.roots.all().iter();
        for root in roots.filter(|root| !whole.render(root).is_empty()) {
            for path in root
                .inputs
                .files()
                .map(|(path, _)| path)
                .chain(root.inputs.folders())
            {
                let known = readers.entry(path.clone()).or_default();
                if known.len() < 2 {
                    known.push(root.id.clone());
                }
            }
        }
        Self { readers }
    }

    /// One cluster's values never go into a file that another root's IstioOperator is built from. A file of
    /// Flux or Argo CD objects is read by all of them, and each has its own text in it.
    pub fn is_own(&self, root: &Root, path: &TreePath) -> bool {
        if root.goes_to_several_clusters() {
            return false;
        } else if matches!(root.kind, RootKind::Flux | RootKind::Argo) && root.id.file == *path {
            return !root.is_shared;
        }
        let mut readers = [path.as_str()]
            .into_iter()
            .chain(path.ancestors())
            .filter_map(|place| self.readers.get(place))
            .flatten();
        readers.all(|reader| *reader == root.id)
    }
}
