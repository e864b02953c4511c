//! The edited files so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::analysis::Side;
use crate::files::{Content, TreePath};
use crate::yaml::Splice;

/// A tree with some files edited.
#[derive(Clone)]
pub struct Draft {
    pub side: Arc<Side>,
    pub contents: BTreeMap<TreePath, Arc<[u8]>>,
}

impl Draft {
    pub fn of(side: &Arc<Side>) -> Self {
        Self {
            side: Arc::clone(side),
            contents: BTreeMap::new(),
        }
    }

    pub fn with(&self, splices: impl IntoIterator<Item = Splice>) -> Self {
        let (mut contents, mut amendments) = (self.contents.clone(), BTreeMap::new());
        for (path, splice) in by_file(splices) {
            let bytes: Arc<[u8]> = splice.apply().into();
            amendments.insert(path.clone(), Some(Content::Bytes(Arc::clone(&bytes))));
            contents.insert(path, bytes);
        }
        Self {
            side: Arc::new(self.side.amend(amendments)),
            contents,
        }
    }
}

pub fn by_file(splices: impl IntoIterator<Item = Splice>) -> BTreeMap<TreePath, Splice> {
    let mut files: BTreeMap<TreePath, Splice> = BTreeMap::new();
    for splice in splices {
        let path = TreePath::new(splice.source().path());
        let all = match files.remove(&path) {
            Some(earlier) => earlier.and(splice),
            None => splice,
        };
        files.insert(path, all);
    }
    files
}
