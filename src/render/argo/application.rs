//! An Application, whose sources are kustomizations, charts or plain folders
//! (`reposerver/repository/repository.go`).

use std::collections::BTreeSet;
use std::sync::Arc;

use globset::Glob;

use super::helm_source::helm_source;
use crate::files::{Located, TreePath};
use crate::install::mentions_install;
use crate::kube::template::{is_on, is_placeholder, is_truthy};
use crate::render::helm::{HelmRelease, PublishedChart};
use crate::render::kustomize::{Kustomization, Kustomizer, set_pairs};
use crate::render::{DeployerContext, Deployment, Inputs, ObjectSource, Unchecked, Use, Workspace};
use crate::yaml::{Dialect, Node};

pub fn application(context: &DeployerContext, object: &Node) -> Deployment {
    let mut deployment = Deployment::default();
    for source in sources_of(object) {
        deployment.targets_install |= source.get("kustomize").is_some_and(mentions_install);
        if let Err(unchecked) = add_source(context, object, source, &mut deployment)
            && (source.get("kustomize").is_some_and(mentions_install)
                || sources_of(object).len() == 1)
        {
            deployment
                .sources
                .push(ObjectSource::Unbuilt(unchecked, Vec::new()));
        }
    }
    deployment
}

/// `sources` makes Argo CD ignore `source`, and a hydrator's source takes the place of both.
pub fn sources_of(application: &Node) -> &[Node] {
    if let Some(source) = application.at("spec.sourceHydrator.drySource") {
        return std::slice::from_ref(source);
    }
    match application.items_at("spec.sources") {
        [] => application
            .at("spec.source")
            .map_or(&[], std::slice::from_ref),
        several => several,
    }
}

/// Fails if the source is no folder of this repository.
fn add_source(
    context: &DeployerContext,
    application: &Node,
    source: &Node,
    deployment: &mut Deployment,
) -> Result<(), Unchecked> {
    let (kustomizer, workspace) = (context.kustomizer, context.workspace);
    let url = source.get("repoURL");
    // An OCI source has the chart's name at the end of its URL.
    let chart = source
        .get("chart")
        .or(url.filter(|url| url.as_str().is_some_and(|url| url.starts_with("oci://"))));
    let repository = || url.and_then(Node::text).unwrap_or_default().into();
    if let Some(chart) = chart
        .and_then(|chart| PublishedChart::named(chart, source.get("targetRevision"), repository))
    {
        let built = helm_source(context, chart.into_release(), application, source);
        let obstacle = deployment.check_fields("ApplicationSource", source).err();
        deployment.sources.push(built.unless(obstacle));
        return Ok(());
    }
    let foreign_url =
        url.filter(|url| context.catalog.is_ours(url.as_str().unwrap_or_default()) == Some(false));
    if foreign_url.is_none() && source.get("chart").is_none() {
        deployment
            .choice
            .add_revision(source.get("targetRevision"), source);
    }
    let Some(path) = source.get("path") else {
        return Ok(());
    };
    if let Some(url) = foreign_url {
        return Err(Unchecked::unapplied(
            url,
            "its source is another repository",
        ));
    }
    let folder = TreePath::default().join(&path.text().unwrap_or_default());
    let inputs = &mut deployment.inputs;
    let found = folder.map(|path| inputs.locate(&workspace.files, &path, Use::Sought));
    let Some(Ok(Located::Folder(folder))) = found else {
        if is_placeholder(path) {
            let cause = "its `path` is not in this repository";
            return Err(Unchecked::unapplied(path, cause));
        }
        return Err(Unchecked::no_such_path(path));
    };
    let (source, mut obstacle) =
        match with_source_files(workspace, application, source, &folder, deployment) {
            Ok(merged) => (merged, None),
            Err(unchecked) => (source.clone(), Some(unchecked)),
        };
    // A `directory` that sets nothing is dropped (`NormalizeSource` in `util/argo/argo.go`).
    let is_plain = source
        .get("directory")
        .is_some_and(|directory| directory.children().any(is_truthy));
    let release = HelmRelease::at(workspace, &folder, &mut deployment.inputs);
    let kustomization = context
        .kustomizer
        .file_in(&folder, &mut deployment.inputs)
        .ok()
        .flatten();
    let built = match (release, kustomization) {
        _ if is_plain => ObjectSource::Files(directory(
            workspace,
            &folder,
            &source,
            &mut deployment.inputs,
        )),
        // With both, the kustomization wins (`util/app/discovery/discovery.go`).
        (release, Some(file)) if release.is_none() || source.get("helm").is_none() => {
            deployment
                .sources
                .extend(release.map(|release| ObjectSource::PassedOver(release.chart)));
            ObjectSource::Kustomize(overridden(kustomizer, &file, &source), None)
        }
        (Some(release), _) => helm_source(context, release, application, &source),
        _ => ObjectSource::Files(directory(
            workspace,
            &folder,
            &source,
            &mut deployment.inputs,
        )),
    };
    if let Err(unchecked) = deployment.check_fields("ApplicationSource", &source) {
        deployment.inputs.add_folder(&folder);
        obstacle = Some(unchecked);
    }
    deployment.sources.push(built.unless(obstacle));
    Ok(())
}

/// `.argocd-source.yaml`, and then the one for this Application, are merge patches on the source
/// (`mergeSourceParameters`).
fn with_source_files(
    workspace: &Workspace,
    application: &Node,
    source: &Node,
    folder: &TreePath,
    deployment: &mut Deployment,
) -> Result<Node, Unchecked> {
    let mut merged = source.clone();
    let name = application.text_at("metadata.name").unwrap_or_default();
    // Outside Argo CD's own namespace, the name has the Application's namespace before it (`InstanceName`).
    let namespace = application
        .text_at("metadata.namespace")
        .unwrap_or_default();
    let own_file = folder.child(&format!(".argocd-source-{namespace}_{name}.yaml"));
    let own = match deployment
        .inputs
        .locate(&workspace.files, &own_file, Use::Sought)
    {
        Ok(_) if namespace != "argocd" => format!("-{namespace}_{name}"),
        _ => format!("-{name}"),
    };
    for suffix in [String::new(), own] {
        let path = folder.child(&format!(".argocd-source{suffix}.yaml"));
        let found = deployment.inputs.locate(&workspace.files, &path, Use::Read);
        if let Ok(Located::File(file)) = found {
            deployment.has_overrides = true;
            for patch in workspace.documents(&file, Dialect::Kubectl)? {
                deployment.targets_install |= mentions_install(&patch);
                deployment.definition.push(patch.clone());
                merge_json(&mut merged, &patch);
            }
        }
    }
    Ok(merged)
}

/// RFC 7386. A null stays, which reads as no value.
fn merge_json(base: &mut Node, patch: &Node) {
    if !base.is_map() || !patch.is_map() {
        return base.clone_from(patch);
    }
    for (key, value) in patch.entries() {
        merge_json(base.slot(key), value);
    }
}

/// Argo CD edits the kustomization and then builds it (`Build` in `util/kustomize/kustomize.go`). So
/// the prefix, suffix and namespace replace the file's own, and patches and components follow its own.
fn overridden(kustomizer: &Kustomizer, file: &TreePath, source: &Node) -> Arc<Kustomization> {
    let mut written = kustomizer.kustomization(file);
    let Some(overrides) = source.get("kustomize") else {
        return written;
    };
    let kustomization = Arc::make_mut(&mut written);
    kustomization.is_edited = true;
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) = overrides.get(key) {
            *kustomization.settings.slot(key) = value.clone();
        }
    }
    for kind in ["Labels", "Annotations"] {
        let (key, force) = (format!("common{kind}"), format!("forceCommon{kind}"));
        for (name, value) in overrides.entries_at(&key) {
            let own = kustomization.settings.get(&key);
            if own.is_some_and(|own| own.get(name).is_some()) && !is_on(overrides, &force) {
                let cause = format!("the kustomization sets `{name}` too; add `{force}: true`");
                let defect = Unchecked::fails(value, cause);
                kustomization.defect.get_or_insert(defect);
            }
        }
        set_pairs(&mut kustomization.settings, &key, overrides.get(&key));
    }
    kustomization.add_patches(&kustomizer.workspace, overrides.items_at("patches"));
    kustomization.add_components(&kustomizer.workspace, overrides);
    written
}

fn directory(
    workspace: &Workspace,
    folder: &TreePath,
    source: &Node,
    inputs: &mut Inputs,
) -> Vec<TreePath> {
    let glob = |key| Some(Glob::new(&source.text_at(key)?).ok()?.compile_matcher());
    let (include, exclude) = (glob("directory.include"), glob("directory.exclude"));
    let recurses = is_on(source, "directory.recurse");
    let taken = workspace.files.find(folder, |file| {
        let name = file.path.below(folder).unwrap_or_default();
        (recurses || !name.contains('/'))
            && file.path.has_extension(&["yaml", "yml", "json", "jsonnet"])
            && include.as_ref().is_none_or(|glob| glob.is_match(name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
    });
    let mut files = BTreeSet::new();
    for path in taken {
        // A link is read at its target, which is where an edit shows.
        let Ok(Located::File(real)) = inputs.locate(&workspace.files, path, Use::Resource) else {
            continue;
        };
        files.insert(real);
    }
    files.into_iter().collect()
}
