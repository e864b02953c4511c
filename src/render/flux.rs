//! Flux's Kustomization, which edits the kustomization at its `path` and builds that; and its HelmRelease.

use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::gap::Unchecked;
use super::helm::{Release, Values};
use super::kustomize::set_pairs;
use super::recipe::{Kustomization, Reference, Target, kustomization_in};
use super::root::{Part, Root, RootKind};
use super::substitute::substitute;
use super::workspace::Workspace;
use crate::source::{Files, Located, paths};
use crate::yaml::{Node, to_block};

pub fn kustomization(workspace: &Workspace, file: &Arc<str>, object: &Node) -> Option<Root> {
    let spec = object.get("spec")?;
    let part = match folder_here(&workspace.files, spec) {
        Some(folder) => Part::Kustomize(Arc::new(recipe(workspace, &folder, spec)), Some(spec.clone())),
        None => Part::Unbuilt(
            Unchecked::unapplied(spec.get("path").unwrap_or(spec), "its `path` is not in this repository"),
            Vec::new(),
        ),
    };
    let overrides = ["patches", "patchesStrategicMerge", "patchesJson6902"].map(|key| spec.get(key));
    Some(Root::of_object(RootKind::Flux, file, object, vec![part], overrides.into_iter().flatten()))
}

/// A source cannot be told from its name, so a folder that exists here is taken for the one that is
/// meant. The top exists everywhere, so it counts only for the source that `flux bootstrap` makes.
fn folder_here(files: &Files, spec: &Node) -> Option<String> {
    let path = spec.str_at("path").unwrap_or_default().trim_start_matches('/');
    let Ok(Located::Folder(folder)) = files.locate_from("", path) else { return None };
    (!folder.is_empty() || spec.str_at("sourceRef.name") == Some("flux-system")).then_some(folder)
}

fn recipe(workspace: &Workspace, folder: &str, spec: &Node) -> Kustomization {
    let files = &workspace.files;
    let mut recipe = match kustomization_in(files, folder) {
        Ok(Some(file)) => Kustomization::clone(&workspace.recipe(&file)),
        found => {
            let defect = found
                .err()
                .map(|cause| Unchecked::fails(spec, format!("`{folder}` cannot be built: {cause}")));
            Kustomization {
                folder: folder.into(),
                resources: everything_in(files, folder, spec),
                defect,
                ..Kustomization::default()
            }
        }
    };
    recipe.add_components(files, spec);
    recipe.add_patches(files, spec.items_at("patches"));
    // The fields of v1beta2, which hold a patch as YAML instead of a string.
    let merges =
        spec.items_at("patchesStrategicMerge").iter().map(|patch| Node::map([("patch", patch.clone())]));
    recipe.add_patches(
        files,
        &merges.chain(spec.items_at("patchesJson6902").iter().cloned()).collect::<Vec<_>>(),
    );
    for (from, to) in
        [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")]
    {
        spec.get(from).into_iter().for_each(|value| *recipe.settings.slot(to) = value.clone());
    }
    recipe
}

/// What Flux lists for a folder without a kustomization, less the files that cannot matter.
fn everything_in(files: &Files, folder: &str, spec: &Node) -> Vec<Reference> {
    let ignores = source_ignores(files, folder);
    let is_ignored = |path: &str| {
        ignores.iter().any(|(top, rules)| {
            paths::below(path, top)
                .is_some_and(|rest| rules.matched_path_or_any_parents(rest, false).is_ignore())
        })
    };
    let taken: Vec<_> = files.below(folder).filter(|(path, _)| !is_ignored(path)).collect();
    let built: std::collections::HashSet<&str> = taken
        .iter()
        .filter(|(path, _)| paths::is_kustomization(path))
        .map(|(path, _)| paths::parent(path))
        .collect();
    let targets = taken.iter().filter_map(|&(path, marks)| {
        let is_kustomization = paths::is_kustomization(path);
        let in_built =
            paths::ancestors(path).skip(usize::from(is_kustomization)).any(|above| built.contains(above));
        match is_kustomization {
            _ if in_built => None,
            true => Some(Target::Kustomization(Arc::clone(path))),
            false => ((marks.is_subject() || marks.workload) && paths::has_extension(path, &["yaml", "yml"]))
                .then(|| Target::File(Arc::clone(path))),
        }
    });
    targets.map(|target| Reference { written: spec.get("path").unwrap_or(spec).clone(), target }).collect()
}

/// The `.sourceignore` files in and above a folder, and in the folders below it that hold an IstioOperator.
fn source_ignores<'a>(files: &'a Files, folder: &'a str) -> Vec<(&'a str, Gitignore)> {
    let subjects = files
        .below(folder)
        .filter(|(_, marks)| marks.is_subject())
        .flat_map(|(path, _)| paths::ancestors(path));
    let folders: std::collections::BTreeSet<&str> =
        subjects.chain([folder]).chain(paths::ancestors(folder)).collect();
    let read = |folder: &'a str| {
        let source = files.source(&paths::child(folder, ".sourceignore")).ok()?;
        let mut rules = GitignoreBuilder::new("");
        source.text().lines().for_each(|line| drop(rules.add_line(None, line)));
        Some((folder, rules.build().ok()?))
    };
    folders.into_iter().filter_map(read).collect()
}

/// What Flux does to an object after the build.
pub fn finish(object: &mut Node, spec: &Node) -> Result<(), Unchecked> {
    let opts_out = ["metadata.labels", "metadata.annotations"].iter().any(|path| {
        object.at(path).and_then(|pairs| pairs.get("kustomize.toolkit.fluxcd.io/substitute")?.as_str())
            == Some("disabled")
    });
    if let Some(post_build) = spec.get("postBuild").filter(|_| !opts_out) {
        substitute(object, post_build)?;
    }
    set_pairs(object, "metadata.labels", spec.at("commonMetadata.labels"));
    set_pairs(object, "metadata.annotations", spec.at("commonMetadata.annotations"));
    Ok(())
}

/// A HelmRelease is a root when its chart is a folder of this repository.
pub fn helm_release(workspace: &Workspace, file: &Arc<str>, object: &Node) -> Option<Root> {
    let spec = object.get("spec")?;
    let chart = spec.at("chart.spec").filter(|chart| chart.str_at("sourceRef.kind") == Some("GitRepository"));
    let Some(mut release) = chart.and_then(|chart| Release::at(&workspace.files, chart.str_at("chart")?))
    else {
        let renderers = spec.get("postRenderers")?;
        let part = Part::Unbuilt(
            Unchecked::unapplied(renderers, "the chart that these patch is not in this repository"),
            Vec::new(),
        );
        return Some(Root::of_object(RootKind::Flux, file, object, vec![part], [renderers]));
    };
    release.name = spec.text_at("releaseName").or_else(|| object.text_at("metadata.name")).map(Into::into);
    release.namespace =
        spec.text_at("targetNamespace").or_else(|| object.text_at("metadata.namespace")).map(Into::into);
    let listed =
        spec.items_at("chart.spec.valuesFiles").iter().filter_map(|path| paths::join("", path.as_str()?));
    release.values.extend(listed.map(|path| Values::File(path.into())));
    release.values.extend(spec.get("values").map(|values| Values::Text(to_block(values))));
    let mut part = Part::Helm(release);
    if let Some((key, feature)) =
        ["valuesFrom", "postRenderers"].iter().find_map(|key| Some((key, spec.get(key)?)))
    {
        part = Part::Unbuilt(
            Unchecked::unapplied(feature, format!("a HelmRelease's `{key}` is not applied")),
            vec![part],
        );
    }
    Some(Root::of_object(RootKind::Flux, file, object, vec![part], None))
}
