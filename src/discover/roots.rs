//! All the roots of one tree.

use std::collections::HashSet;

use rayon::prelude::*;

use super::candidate::Candidate;
use super::{charts, deployers, kustomizations};
use crate::files::TreePath;
use crate::render::kustomize::Kustomizer;
use crate::render::{ObjectSource, Root, RootId, RootKind};

pub struct Roots {
    /// Sorted by id.
    all: Vec<Root>,
}

impl Roots {
    pub fn discover(kustomizer: &Kustomizer) -> Self {
        let mut candidates = deployers::all(kustomizer);
        candidates.extend(kustomizations::unused(kustomizer, &candidates));
        candidates.extend(charts::unused(&kustomizer.workspace, &candidates));
        let mut all: Vec<Root> = candidates
            .into_par_iter()
            .filter_map(|one| one.into_root(kustomizer))
            .collect();
        all.extend(plain_files(kustomizer, &all));
        all.sort_by(|a, b| a.id.cmp(&b.id));
        Self { all }
    }

    pub fn all(&self) -> &[Root] {
        &self.all
    }

    pub fn get(&self, id: &RootId) -> Option<&Root> {
        self.all
            .get(self.all.binary_search_by(|root| root.id.cmp(id)).ok()?)
    }
}

/// The files about an IstioOperator that none of `roots` takes over.
fn plain_files(kustomizer: &Kustomizer, roots: &[Root]) -> Vec<Root> {
    let files = &kustomizer.workspace.files;
    let taken: HashSet<&TreePath> = roots.iter().flat_map(|root| &root.mesh_files).collect();
    let root = |path: &TreePath| {
        // A link within the tree is read at its target, which is where an edit shows.
        let real = files.real_path(path);
        if taken.contains(path) || taken.contains(&real) {
            return None;
        }
        Candidate::of_source(
            RootKind::File,
            path,
            String::new(),
            ObjectSource::Files(vec![real]),
        )
        .into_root(kustomizer)
    };
    files
        .mesh_candidates()
        .into_par_iter()
        .filter_map(root)
        .collect()
}
