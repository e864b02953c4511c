//! Flux's Kustomization, which edits the kustomization at its `path` and builds that
//! (`kustomize/kustomize_generator.go` in fluxcd/pkg).

use std::sync::Arc;

use super::listing::Listing;
use crate::files::{Located, TreePath};
use crate::install::mentions_install;
use crate::kube::template::is_placeholder;
use crate::render::deployment::Lookup;
use crate::render::kustomize::{Kustomization, Reference};
use crate::render::patterns::possible_roots;
use crate::render::post_build::PostBuild;
use crate::render::{DeployerContext, Deployment, Inputs, ObjectSource, Unchecked, Use, Workspace};
use crate::yaml::{Node, Source};

/// The keys of `spec` whose items follow the kustomization's own.
const APPENDED: [&str; 4] = [
    "components",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
];
/// The keys of `spec` that replace one of the kustomization's, each with that key.
const REPLACED: [(&str, &str); 3] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
];

pub fn kustomization(context: &DeployerContext, object: &Node) -> Deployment {
    let (kustomizer, mut deployment) = (context.kustomizer, Deployment::default());
    let Some(spec) = object.get("spec") else {
        return deployment;
    };
    let patches = ["patches", "patchesStrategicMerge", "patchesJson6902"].map(|key| spec.get(key));
    deployment.targets_install = patches.into_iter().flatten().any(mentions_install);
    let source_ref = spec.get("sourceRef").cloned().unwrap_or_default();
    let is_ours = context.is_our_source(object, &source_ref, &mut deployment);
    let path = TreePath::default().join(
        spec.str_at("path")
            .unwrap_or_default()
            .trim_start_matches('/'),
    );
    let at = spec.get("path").unwrap_or(spec);
    // A source cannot always be told from its name, so a folder that exists here is taken for the one
    // that is meant. The top exists everywhere, so that takes more.
    let cause = match path.map(|path| {
        deployment
            .inputs
            .locate(&kustomizer.workspace.files, &path, Use::Sought)
    }) {
        _ if is_ours == Some(false) => "its source is another repository",
        Some(Ok(Located::Folder(folder))) if is_ours == Some(true) || !folder.is_top() => {
            let source = context.git_source(object, &source_ref, &mut deployment);
            let ignore = source.str_at("spec.ignore").unwrap_or_default();
            let edited = edited(context, &folder, spec, ignore, &mut deployment.inputs);
            let post_build = post_build(context, object, spec, &mut deployment);
            deployment
                .sources
                .push(ObjectSource::Kustomize(edited, Some(post_build)));
            return deployment;
        }
        Some(Ok(Located::Folder(_))) => {
            let post_build = post_build(context, object, spec, &mut deployment);
            deployment.targets_install |= fills_a_placeholder(&kustomizer.workspace, &post_build);
            "its source may or may not be this repository"
        }
        _ if is_placeholder(at) => {
            deployment.possible_roots =
                possible_roots(context.workspace, at.as_str().unwrap_or_default());
            deployment.choice.path_settings.push(at.clone());
            "its `path` has a variable that is not set in this repository"
        }
        _ if source_ref
            .str_at("kind")
            .is_some_and(|kind| kind != "GitRepository") =>
        {
            "its `path` is not in this repository"
        }
        _ => {
            deployment.give_up(Unchecked::no_such_path(at));
            return deployment;
        }
    };
    deployment.give_up(Unchecked::unapplied(at, cause));
    deployment
}

/// Whether some install in the tree uses one of these variables.
fn fills_a_placeholder(workspace: &Workspace, post_build: &PostBuild) -> bool {
    let uses_one = |source: Arc<Source>| {
        let mut names = post_build.names();
        names.any(|name| source.text().contains(&format!("${{{name}")))
    };
    let install_candidates = workspace.files.install_candidates().into_iter();
    let mut files = install_candidates.filter(|file| workspace.files.names_install_kind(file));
    post_build.names().next().is_some()
        && files.any(|file| workspace.files.source(file).is_ok_and(uses_one))
}

/// Later sources of variables win, and inline ones win over all.
fn post_build(
    context: &DeployerContext,
    object: &Node,
    spec: &Node,
    deployment: &mut Deployment,
) -> PostBuild {
    let mut post_build = PostBuild {
        spec: spec.clone(),
        variables: Vec::new(),
        has_unseen: false,
        ambiguity: None,
    };
    for reference in spec.items_at("postBuild.substituteFrom") {
        match context.find(object, reference, "ConfigMap", deployment) {
            Lookup::Found(config) => post_build.variables.push(context.catalog.data_of(&config)),
            Lookup::Missing => post_build.has_unseen = true,
            Lookup::Ambiguous => {
                post_build.has_unseen = true;
                let cause =
                    "several objects have this name, and nothing tells whose variables are meant";
                post_build.ambiguity = Some(Unchecked::unapplied(reference, cause));
            }
        }
    }
    post_build
        .variables
        .extend(spec.at("postBuild.substitute").cloned());
    post_build
}

fn edited(
    context: &DeployerContext,
    folder: &TreePath,
    spec: &Node,
    ignore: &str,
    inputs: &mut Inputs,
) -> Arc<Kustomization> {
    let (kustomizer, workspace) = (context.kustomizer, context.workspace);
    let mut top = match kustomizer.file_in(folder, inputs) {
        Ok(Some(file)) => kustomizer.kustomization(&file),
        Ok(None) => Arc::new(generated(context, folder, spec, ignore)),
        Err(cause) => {
            let defect = Unchecked::fails(spec, format!("`{folder}` cannot be built: {cause}"));
            Arc::new(Kustomization {
                defect: Some(defect),
                ..generated(context, folder, spec, ignore)
            })
        }
    };
    let mut keys = APPENDED.into_iter().chain(REPLACED.map(|(key, _)| key));
    if !keys.any(|key| spec.get(key).is_some()) {
        return top;
    }
    let kustomization = Arc::make_mut(&mut top);
    kustomization.is_edited = true;
    kustomization.add_components(workspace, spec);
    kustomization.add_patches(workspace, spec.items_at("patches"));
    // The fields of v1beta2, which hold a patch as YAML instead of a string.
    for patch in spec.items_at("patchesStrategicMerge") {
        kustomization.add_patches(workspace, &[Node::map([("patch", patch.clone())])]);
    }
    kustomization.add_patches(workspace, spec.items_at("patchesJson6902"));
    for (from, to) in REPLACED {
        if let Some(value) = spec.get(from) {
            *kustomization.settings.slot(to) = value.clone();
        }
    }
    top
}

/// The kustomization that Flux writes for a folder that has none.
fn generated(
    context: &DeployerContext,
    folder: &TreePath,
    spec: &Node,
    ignore: &str,
) -> Kustomization {
    let (workspace, key) = (context.workspace, (folder.clone(), ignore.to_owned()));
    let list = || Arc::new(Listing::of(workspace, folder, ignore));
    let listing = context.catalog.listings.get_or_make(&key, list);
    let mut kustomization = Kustomization {
        folder: folder.clone(),
        inputs: listing.inputs.clone(),
        ..Kustomization::default()
    };
    for target in &listing.targets {
        let written = spec.get("path").unwrap_or(spec).clone();
        let target = target.clone();
        kustomization.add_resource(workspace, Reference { written, target });
    }
    kustomization
}
