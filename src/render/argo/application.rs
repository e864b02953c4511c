//! An Application, whose sources are kustomizations, charts or plain folders
//! (`reposerver/repository/repository.go`).

use std::sync::Arc;

use globset::Glob;

use crate::files::{Located, TreePath};
use crate::kube::template::is_truthy;
use crate::render::helm::{HelmRelease, HelmValues};
use crate::render::kustomize::{Kustomization, Kustomizer, kustomization_in, set_pairs};
use crate::render::mention::mentions_mesh;
use crate::render::{Deployment, Inputs, ObjectSource, Unchecked, Use, Workspace};
use crate::yaml::{Node, to_block};

pub fn application(kustomizer: &Kustomizer, object: &Node) -> Deployment {
    let mut deployment = Deployment::default();
    for source in sources_of(object) {
        deployment.names_operator |= source.get("kustomize").is_some_and(mentions_mesh);
        deployment.sources.extend(object_source(
            kustomizer,
            object,
            source,
            &mut deployment.inputs,
        ));
    }
    deployment
}

/// `sources`, when it is there, makes Argo CD ignore `source`.
pub fn sources_of(application: &Node) -> &[Node] {
    match application.items_at("spec.sources") {
        [] => application
            .at("spec.source")
            .map_or(&[], std::slice::from_ref),
        several => several,
    }
}

fn object_source(
    kustomizer: &Kustomizer,
    application: &Node,
    source: &Node,
    inputs: &mut Inputs,
) -> Option<ObjectSource> {
    let (workspace, path) = (&kustomizer.workspace, source.get("path")?);
    let located = TreePath::default()
        .join(path.as_str()?)
        .map(|path| inputs.locate(&workspace.files, &path, Use::Sought));
    let Some(Ok(Located::Folder(folder))) = located else {
        let unchecked = Unchecked::unapplied(path, "its `path` is not in this repository");
        return source
            .get("kustomize")
            .is_some_and(mentions_mesh)
            .then(|| ObjectSource::Unbuilt(unchecked, Vec::new()));
    };
    let is_plain = source.get("directory").is_some();
    let built = match (
        HelmRelease::at(workspace, &folder, inputs),
        kustomization_in(&workspace.files, &folder, inputs),
    ) {
        (Some(release), _) if !is_plain && source.get("kustomize").is_none() => {
            helm(release, application, source)
        }
        (_, Ok(Some(file))) if !is_plain => {
            ObjectSource::Kustomize(Arc::new(overridden(kustomizer, &file, source)), None)
        }
        _ => ObjectSource::Files(directory(workspace, &folder, source)),
    };
    let name = application.text_at("metadata.name").unwrap_or_default();
    let mut has = |file: &str| {
        inputs
            .locate(&workspace.files, &folder.child(file), Use::Read)
            .is_ok()
    };
    let unchecked = match source.get("plugin") {
        Some(plugin) => Unchecked::unapplied(plugin, "a config management plugin is not run"),
        None if has(".argocd-source.yaml") || has(&format!(".argocd-source-{name}.yaml")) => {
            Unchecked::unapplied(
                path,
                "the overrides in its `.argocd-source` file are not applied",
            )
        }
        None => return Some(built),
    };
    Some(ObjectSource::Unbuilt(unchecked, vec![built]))
}

/// Argo CD edits the kustomization and then builds it (`Build` in `util/kustomize/kustomize.go`). So
/// the prefix, suffix and namespace replace the file's own, and patches and components follow its own.
fn overridden(kustomizer: &Kustomizer, file: &TreePath, source: &Node) -> Kustomization {
    let mut kustomization = Kustomization::clone(&kustomizer.kustomization(file));
    let Some(overrides) = source.get("kustomize") else {
        return kustomization;
    };
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) = overrides.get(key) {
            *kustomization.settings.slot(key) = value.clone();
        }
    }
    for (key, force) in [
        ("commonLabels", "forceCommonLabels"),
        ("commonAnnotations", "forceCommonAnnotations"),
    ] {
        for (name, value) in overrides.entries_at(key) {
            let is_taken = kustomization
                .settings
                .get(key)
                .is_some_and(|own| own.get(name).is_some());
            if is_taken && !overrides.get(force).is_some_and(is_truthy) {
                let cause =
                    format!("the kustomization sets `{name}` too, which takes `{force}: true`");
                kustomization
                    .defect
                    .get_or_insert(Unchecked::fails(value, cause));
            }
        }
        set_pairs(&mut kustomization.settings, key, overrides.get(key));
    }
    kustomization.add_patches(&kustomizer.workspace, overrides.items_at("patches"));
    kustomization.add_components(&kustomizer.workspace, overrides);
    kustomization
}

fn directory(workspace: &Workspace, folder: &TreePath, source: &Node) -> Vec<TreePath> {
    let glob = |key| Some(Glob::new(&source.text_at(key)?).ok()?.compile_matcher());
    let (include, exclude) = (glob("directory.include"), glob("directory.exclude"));
    let recurses = source.at("directory.recurse").is_some_and(is_truthy);
    let taken = workspace.files.find(folder, |file| {
        let name = file.path.below(folder).unwrap_or_default();
        (recurses || !name.contains('/'))
            && file.path.has_extension(&["yaml", "yml", "json"])
            && include.as_ref().is_none_or(|glob| glob.is_match(name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
    });
    taken.into_iter().cloned().collect()
}

/// Later values win: files, then `valuesObject` or else `values`, then parameters.
fn helm(mut release: HelmRelease, application: &Node, source: &Node) -> ObjectSource {
    let options = source.get("helm").cloned().unwrap_or_default();
    release.name = options
        .text_at("releaseName")
        .or_else(|| application.text_at("metadata.name"))
        .map(Into::into);
    release.namespace = application
        .text_at("spec.destination.namespace")
        .map(Into::into);
    release.skips_missing_values = options
        .get("ignoreMissingValueFiles")
        .is_some_and(is_truthy);
    let mut unchecked = options
        .get("fileParameters")
        .map(|given| Unchecked::unapplied(given, "`fileParameters` is not applied"));
    for entry in options.items_at("valueFiles") {
        // `$name/path` and `/path` both start at the top of a repository.
        let path = entry
            .as_str()
            .filter(|path| !path.contains("://"))
            .and_then(|path| match path.split_once('/') {
                Some((first, rest)) if first.is_empty() || first.starts_with('$') => {
                    TreePath::default().join(rest)
                }
                _ => release.chart.join(path),
            });
        match path {
            Some(path) => release.values.push(HelmValues::File(path)),
            None => {
                unchecked = Some(Unchecked::unapplied(
                    entry,
                    "this values file is not in the repository",
                ))
            }
        }
    }
    let inline = options
        .get("valuesObject")
        .map(to_block)
        .or_else(|| options.text_at("values").map(Into::into));
    release.values.extend(inline.map(HelmValues::Text));
    for parameter in options.items_at("parameters") {
        let Some(name) = parameter.text_at("name") else {
            continue;
        };
        let assignment = format!("{name}={}", parameter.text_at("value").unwrap_or_default());
        release.values.push(HelmValues::Set {
            assignment,
            as_string: parameter.get("forceString").is_some_and(is_truthy),
        });
    }
    match unchecked {
        Some(unchecked) => ObjectSource::Unbuilt(unchecked, vec![ObjectSource::Helm(release)]),
        None => ObjectSource::Helm(release),
    }
}
