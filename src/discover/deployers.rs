//! The roots that Flux and Argo CD objects define.

use std::collections::HashMap;

use rayon::prelude::*;

use super::candidate::Candidate;
use crate::files::TreePath;
use crate::kube::object::{DeployerKind, qualified_name};
use crate::render::kustomize::Kustomizer;
use crate::render::{RootId, RootKind, argo, flux};
use crate::yaml::Dialect;

pub fn all(kustomizer: &Kustomizer) -> Vec<Candidate> {
    let files = kustomizer.workspace.files.deployer_candidates();
    files
        .into_par_iter()
        .flat_map_iter(|file| in_file(kustomizer, file))
        .collect()
}

fn in_file(kustomizer: &Kustomizer, file: &TreePath) -> Vec<Candidate> {
    let (mut candidates, mut uses) = (Vec::new(), HashMap::new());
    for object in kustomizer.workspace.objects(file, Dialect::Kubectl) {
        let (kind, deployment) = match DeployerKind::of(&object) {
            Some(DeployerKind::FluxKustomization) => {
                (RootKind::Flux, flux::kustomization(kustomizer, &object))
            }
            Some(DeployerKind::HelmRelease) => (
                RootKind::Flux,
                flux::helm_release(&kustomizer.workspace, &object),
            ),
            Some(DeployerKind::Application) => {
                (RootKind::Argo, argo::application(kustomizer, &object))
            }
            Some(DeployerKind::ApplicationSet) => {
                (RootKind::Argo, argo::application_set(kustomizer, &object))
            }
            None => continue,
        };
        // One file may define the same name for several clusters.
        let mut name = qualified_name(&object).unwrap_or_default();
        let count = uses
            .entry(name.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if *count > 1 {
            name += &format!(" #{count}");
        }
        candidates.push(Candidate {
            id: RootId {
                file: file.clone(),
                object: name,
            },
            kind,
            deployment,
        });
    }
    candidates
}
