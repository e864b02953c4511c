//! Flux's Kustomization, which edits the kustomization at its `path` and builds that
//! (`kustomize/kustomize_generator.go` in fluxcd/pkg).

use std::collections::BTreeSet;
use std::sync::Arc;

use super::source_ignore::drop_ignored;
use crate::files::{Located, TreePath};
use crate::prefilter::IndexedFiles;
use crate::render::kustomize::{Kustomization, Kustomizer, Reference, Referent, kustomization_in};
use crate::render::mention::mentions_mesh;
use crate::render::post_build::PostBuild;
use crate::render::{Deployment, Inputs, ObjectSource, Unchecked, Use, Workspace};
use crate::yaml::Node;

pub fn kustomization(kustomizer: &Kustomizer, object: &Node) -> Deployment {
    let Some(spec) = object.get("spec") else {
        return Deployment::default();
    };
    let mut inputs = Inputs::default();
    let source = match folder_here(&kustomizer.workspace.files, spec, &mut inputs) {
        Some(folder) => {
            let edited = edited(kustomizer, &folder, spec, &mut inputs);
            ObjectSource::Kustomize(Arc::new(edited), Some(PostBuild::new(spec)))
        }
        None => {
            let at = spec.get("path").unwrap_or(spec);
            ObjectSource::Unbuilt(
                Unchecked::unapplied(at, "its `path` is not in this repository"),
                Vec::new(),
            )
        }
    };
    let patches = ["patches", "patchesStrategicMerge", "patchesJson6902"].map(|key| spec.get(key));
    Deployment {
        sources: vec![source],
        inputs,
        names_operator: patches.into_iter().flatten().any(mentions_mesh),
    }
}

/// A source cannot be told from its name, so a folder that exists here is taken for the one that is
/// meant. The top exists everywhere, so it counts only for the source that `flux bootstrap` makes.
fn folder_here(files: &IndexedFiles, spec: &Node, inputs: &mut Inputs) -> Option<TreePath> {
    let path = TreePath::default().join(
        spec.str_at("path")
            .unwrap_or_default()
            .trim_start_matches('/'),
    )?;
    let Ok(Located::Folder(folder)) = inputs.locate(files, &path, Use::Sought) else {
        return None;
    };
    (!folder.is_top() || spec.str_at("sourceRef.name") == Some("flux-system")).then_some(folder)
}

fn edited(
    kustomizer: &Kustomizer,
    folder: &TreePath,
    spec: &Node,
    inputs: &mut Inputs,
) -> Kustomization {
    let workspace = &kustomizer.workspace;
    let mut kustomization = match kustomization_in(&workspace.files, folder, inputs) {
        Ok(Some(file)) => Kustomization::clone(&kustomizer.kustomization(&file)),
        Ok(None) => generated(workspace, folder, spec),
        Err(cause) => {
            let defect = Unchecked::fails(spec, format!("`{folder}` cannot be built: {cause}"));
            Kustomization {
                defect: Some(defect),
                ..generated(workspace, folder, spec)
            }
        }
    };
    kustomization.add_components(workspace, spec);
    kustomization.add_patches(workspace, spec.items_at("patches"));
    // The fields of v1beta2, which hold a patch as YAML instead of a string.
    for patch in spec.items_at("patchesStrategicMerge") {
        kustomization.add_patches(workspace, &[Node::map([("patch", patch.clone())])]);
    }
    kustomization.add_patches(workspace, spec.items_at("patchesJson6902"));
    for (from, to) in [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
    ] {
        if let Some(value) = spec.get(from) {
            *kustomization.settings.slot(to) = value.clone();
        }
    }
    kustomization
}

/// For a folder without a kustomization, Flux lists every YAML file below it. A subfolder that has one
/// is built instead of walked.
fn generated(workspace: &Workspace, folder: &TreePath, spec: &Node) -> Kustomization {
    let mut kustomization = Kustomization {
        folder: folder.clone(),
        ..Kustomization::default()
    };
    let mut taken = workspace.files.find(folder, |file| {
        file.path.has_extension(&["yaml", "yml"]) || file.path.is_kustomization()
    });
    drop_ignored(workspace, &mut taken, &mut kustomization.inputs);
    let built: BTreeSet<TreePath> = taken
        .iter()
        .filter(|path| path.is_kustomization())
        .map(|path| path.parent())
        .collect();
    for path in taken {
        let target = if path.is_kustomization()
            && !path.parent().ancestors().any(|above| built.contains(above))
        {
            Referent::Kustomization(path.clone())
        } else if path.is_covered_by(&built) {
            continue;
        } else {
            Referent::File(path.clone())
        };
        kustomization.add_resource(
            workspace,
            Reference {
                written: spec.get("path").unwrap_or(spec).clone(),
                target,
            },
        );
    }
    kustomization
}
