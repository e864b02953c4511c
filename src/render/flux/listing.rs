//! What Flux takes from a folder that has no kustomization (`kustomize/kustomize_generator.go` in fluxcd/pkg).

use std::collections::BTreeSet;

use super::source_ignore::drop_ignored;
use crate::files::{Located, TreePath};
use crate::render::kustomize::ResolvedReference;
use crate::render::{Inputs, Use, Workspace};

/// Every YAML file below a folder. A subfolder that has a kustomization is built instead of walked.
#[derive(Default)]
pub struct Listing {
    pub(super) targets: Vec<ResolvedReference>,
    pub(super) inputs: Inputs,
}

impl Listing {
    /// `ignore` holds the patterns of the GitRepository's `spec.ignore`.
    pub(super) fn of(workspace: &Workspace, folder: &TreePath, ignore: &str) -> Self {
        let (files, mut listing) = (&workspace.files, Self::default());
        let mut taken = files.find(folder, |file| {
            file.path.has_extension(&["yaml", "yml"]) || file.path.is_kustomization()
        });
        drop_ignored(workspace, ignore, &mut taken, &mut listing.inputs);
        let built: BTreeSet<TreePath> = taken
            .iter()
            .filter(|path| path.is_kustomization())
            .map(|path| path.parent())
            .collect();
        for path in taken {
            let target = if path.is_kustomization()
                && !path.parent().ancestors().any(|above| built.contains(above))
            {
                ResolvedReference::Kustomization(path.clone())
            } else if path.is_covered_by(&built) {
                continue;
            } else {
                // A link is read at its target, which is where an edit shows.
                match listing.inputs.locate(files, path, Use::Resource) {
                    Ok(Located::File(real)) => ResolvedReference::File(real),
                    _ => ResolvedReference::File(path.clone()),
                }
            };
            listing.targets.push(target);
        }
        listing
    }
}
