//! The kustomizations that are roots: those that nothing else uses, and those that the config lists.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidate::{Candidate, IsWanted};
use crate::files::TreePath;
use crate::prefilter::may_lead_anywhere;
use crate::render::kustomize::{Kustomization, Kustomizer};
use crate::render::{ObjectSource, RootId, RootKind};

pub fn unused(
    kustomizer: &Kustomizer,
    all: &[(TreePath, Arc<Kustomization>)],
    deployers: &[Candidate],
) -> Vec<Candidate> {
    let mut reached = HashSet::default();
    let mut listed: HashSet<&TreePath> = kustomizer.workspace.options.roots.iter().collect();
    for deployer in deployers {
        for top in deployer.kustomizations() {
            if deployer.is_plain {
                listed.insert(&top.folder);
            } else {
                kustomizer.unseen_below(top, &mut reached);
            }
        }
    }
    let bases: HashSet<&TreePath> = all
        .iter()
        .flat_map(|(_, kustomization)| kustomization.bases())
        .collect();
    let possible: HashSet<&TreePath> = deployers
        .iter()
        .flat_map(|one| &one.deployment.possible_roots)
        .collect();
    let is_possible = |one: &Kustomization| {
        !one.is_component()
            && one
                .file
                .as_ref()
                .is_some_and(|file| possible.contains(file))
    };
    let is_listed = |one: &Kustomization| listed.contains(&one.folder) || is_possible(one);
    let (tops, rest): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|(file, one)| !bases.contains(file) || is_listed(one));
    let mut roots = Vec::new();
    // What is still unreached after the tops lies on a cycle, and its build will say so.
    for (file, kustomization) in tops.into_iter().chain(rest) {
        if !reached.contains(file) || is_listed(kustomization) {
            let source = ObjectSource::Kustomize(Arc::clone(kustomization), None);
            let mut root =
                Candidate::of_source(RootKind::Kustomization, file, String::new(), source);
            root.deployment.is_guess = is_possible(kustomization)
                && !listed.contains(&kustomization.folder)
                && (bases.contains(file) || reached.contains(file));
            roots.push(root);
        }
        kustomizer.unseen_below(kustomization, &mut reached);
    }
    roots
}

/// Each kustomization that may lead to something of ours, and each base of those, in the order of their files.
pub fn worth_reading(
    kustomizer: &Kustomizer,
    is_wanted: IsWanted,
) -> Vec<(TreePath, Arc<Kustomization>)> {
    let files = &kustomizer.workspace.files;
    let scanned = files.find(&TreePath::default(), |file| file.path.is_kustomization());
    let read: Vec<Arc<Kustomization>> = scanned
        .into_par_iter()
        .filter(|file| {
            may_lead_anywhere(files, file) || is_wanted(&RootId::new(file, String::new()))
        })
        .map(|file| kustomizer.kustomization(file))
        .collect();
    let (mut all, mut seen) = (BTreeMap::new(), HashSet::default());
    for top in read.iter().filter(|one| !one.is_foreign()) {
        for kustomization in kustomizer.unseen_below(top, &mut seen) {
            all.extend(kustomization.file.clone().map(|file| (file, kustomization)));
        }
    }
    all.into_iter().collect()
}
