//! The roots that Flux and Argo CD objects define.
//!
//! Such an object in a cluster is the output of the build that deploys it, after that build's patches
//! and variables. So the objects are found by building, from the outermost inwards.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::deployer_tree::{DeployerTree, as_written, key_of, names_of};
use super::deployer_walk::{DeployerWalk, Top};
use super::steering::Steering;
use super::{app_of_apps, charts, kustomizations};
use crate::files::TreePath;
use crate::install::chart_named_in;
use crate::kube::object::DeployerKind;
use crate::render::kustomize::{Kustomization, Kustomizer, Resource};
use crate::render::{Catalog, helm};

pub fn all(
    kustomizer: &Kustomizer,
    kustomizations: &[(TreePath, Arc<Kustomization>)],
    steering: &mut Steering,
) -> Vec<Candidate> {
    let objects = as_written(&kustomizer.workspace);
    let written: Vec<&Resource> = objects
        .iter()
        .filter(|one| DeployerKind::of(&one.object).is_some())
        .collect();
    for resource in &written {
        steering.add_object(resource);
    }
    let workspace = &kustomizer.workspace;
    // In a repository without an install, nothing that a chart deploys can matter.
    let files = &workspace.files;
    let is_template = |file: &TreePath| super::unrendered::chart_of(workspace, file).is_some();
    let names_chart = |file| {
        files
            .source(file)
            .is_ok_and(|source| chart_named_in(&source).is_some())
    };
    let has_install = |file| workspace.concerns_install(file);
    let renders_charts = workspace.options.run_helm
        && files.deployer_candidates().into_iter().any(is_template)
        && (files.install_candidates().into_iter().any(has_install)
            || files.chart_candidates().into_iter().any(names_chart));
    if written.is_empty() && !renders_charts {
        return Vec::new();
    }
    let remote_urls = workspace.options.remote_urls.as_ref();
    let tree = DeployerTree {
        kustomizer,
        catalog: Catalog::new(&objects, remote_urls.map_or(&[], |urls| urls)),
        renders_charts,
        names: names_of(&written),
        written: &written,
    };

    let unpatched: Vec<Candidate> = written
        .par_iter()
        .flat_map_iter(|one| tree.candidates(one, &one.file, [&[], &[]]))
        .collect();
    // Also those that select nothing on this side, since the object may have had another name.
    let edited = unpatched
        .iter()
        .flat_map(Candidate::kustomizations)
        .filter(|top| top.is_edited);
    let mut patching = kustomizations.iter().map(|(_, one)| one).chain(edited);
    steering.has_patched_path = patching.any(|one| one.may_patch_flux_path(workspace));
    let (mut by_others, mut by_itself) = (HashSet::default(), HashSet::default());
    for candidate in &unpatched {
        let built = tree.kustomizations_of(candidate);
        for file in tree.inputs_of(candidate, &built).paths() {
            if *file == candidate.id.file {
                by_itself.insert(file.clone());
            } else {
                by_others.insert(file.clone());
            }
        }
    }
    // Outermost first: a kustomization that nothing deploys, then an object that deploys only itself, as
    // after `flux bootstrap`. One that is left at the end lies on a cycle, or was patched away.
    let mut tops = written.clone();
    tops.sort_by_key(|one| {
        (
            by_others.contains(&one.file),
            !by_itself.contains(&one.file),
        )
    });
    let (mut found, mut reached) = (Vec::new(), HashSet::default());
    let mut outermosts = kustomizations::unused(kustomizer, kustomizations, &unpatched);
    if renders_charts {
        let charts = charts::unused(workspace, kustomizations, &unpatched);
        outermosts.extend(
            charts
                .into_iter()
                .filter(|chart| chart.deployer_charts().next().is_some()),
        );
    }
    // Helm's output is kept, so the walks below need not wait for one chart after another.
    let releases: Vec<_> = outermosts
        .iter()
        .flat_map(Candidate::deployer_charts)
        .collect();
    if releases.len() > 1 {
        releases
            .par_iter()
            .for_each(|release| drop(helm::render_all(workspace, release)));
    }
    for outermost in &outermosts {
        let top = Top::Folder(outermost);
        found.extend(DeployerWalk::from_top(&tree, top, &mut reached, steering));
    }
    for object in tops {
        if !reached.contains(&key_of(object)) {
            let top = Top::Object(object);
            found.extend(DeployerWalk::from_top(&tree, top, &mut reached, steering));
        }
    }
    app_of_apps::inherit(&mut found);
    found
}
