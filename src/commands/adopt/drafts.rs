//! The edited files so far, and the search for the edits that make a root give a wanted IstioOperator.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::analysis::Side;
use crate::commands::proposal::Rewrite;
use crate::error::{Error, Result};
use crate::files::{Content, Places, TreePath};
use crate::kube::Iop;
use crate::plan::Site;
use crate::render::{Root, RootKind};
use crate::yaml::{Node, diff};

type Contents = BTreeMap<TreePath, Arc<[u8]>>;

pub struct Drafts<'side> {
    side: &'side Side,
    contents: Contents,
}

impl<'side> Drafts<'side> {
    pub fn new(side: &'side Side) -> Self {
        Self {
            side,
            contents: Contents::new(),
        }
    }

    /// Splices one difference at a time, rendering the root again after each, until its IstioOperator
    /// of this index is `desired`. Returns the result, or leaves the drafts as they were.
    pub fn write(
        &mut self,
        root: &Root,
        site: &Site,
        index: usize,
        desired: &Node,
    ) -> Option<Node> {
        let mut contents = self.contents.clone();
        let original = self.render(root, site, &contents)?;
        let mut documents = original.clone();
        for _ in 0..=diff::differences(original.get(index)?, desired).len() {
            let current = documents.get(index)?;
            let Some(difference) = diff::differences(current, desired).into_iter().next() else {
                let is_spared =
                    |other: usize| other == index || documents[other] == original[other];
                if documents.len() != original.len() || !(0..original.len()).all(is_spared) {
                    return None;
                }
                self.contents = contents;
                return Some(Node::clone(current));
            };
            let splice = difference.splice()?;
            let path = TreePath::new(splice.source().path());
            if self.is_shared(root, &path) {
                return None;
            }
            contents.insert(path, splice.apply().into());
            documents = self.render(root, site, &contents)?;
        }
        None
    }

    /// The root's IstioOperators with these contents in place.
    fn render(&self, root: &Root, site: &Site, contents: &Contents) -> Option<Vec<Iop>> {
        let amendments = contents
            .iter()
            .map(|(path, bytes)| (path.clone(), Some(Content::Bytes(Arc::clone(bytes)))));
        let side = self.side.amend(amendments.collect());
        Some(
            side.render(side.roots.get(&root.id)?)
                .iops
                .iter()
                .map(|iop| iop.as_merged(site.is_rewritten()).clone())
                .collect(),
        )
    }

    /// One cluster's values never go into a file that another root's IstioOperator is built from.
    fn is_shared(&self, root: &Root, path: &TreePath) -> bool {
        let is_own_object =
            matches!(root.kind, RootKind::Flux | RootKind::Argo) && root.id.file == *path;
        let builds_on_it = |other: &Root| {
            other.id != root.id && other.inputs.has(path) && !self.side.render(other).is_empty()
        };
        !is_own_object && self.side.roots.all().iter().any(builds_on_it)
    }

    pub fn into_rewrites(self, places: &Places) -> Result<Vec<Rewrite>> {
        let mut rewrites = Vec::new();
        for (path, new) in self.contents {
            let old = self
                .side
                .workspace()
                .files
                .source(&path)
                .map_err(|error| Error::about(places.shown(&path), error))?;
            rewrites.push(Rewrite::new(places, &old, new.to_vec()));
        }
        Ok(rewrites)
    }
}
