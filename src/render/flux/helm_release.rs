//! Flux's HelmRelease, which is a root when its chart is a folder of this repository.

use crate::files::TreePath;
use crate::render::helm::{HelmRelease, HelmValues};
use crate::render::mention::mentions_mesh;
use crate::render::{Deployment, ObjectSource, Unchecked, Workspace};
use crate::yaml::{Node, to_block};

pub fn helm_release(workspace: &Workspace, object: &Node) -> Deployment {
    let mut deployment = Deployment::default();
    let Some(spec) = object.get("spec") else {
        return deployment;
    };
    let is_from_git = spec.str_at("chart.spec.sourceRef.kind") == Some("GitRepository");
    let folder = spec
        .str_at("chart.spec.chart")
        .and_then(|chart| TreePath::default().join(chart));
    let release = match folder {
        Some(folder) if is_from_git => HelmRelease::at(workspace, &folder, &mut deployment.inputs),
        _ => None,
    };
    let Some(mut release) = release else {
        if let Some(renderers) = spec.get("postRenderers") {
            let unchecked = Unchecked::unapplied(
                renderers,
                "the chart that these patch is not in this repository",
            );
            deployment
                .sources
                .push(ObjectSource::Unbuilt(unchecked, Vec::new()));
            deployment.names_operator = mentions_mesh(renderers);
        }
        return deployment;
    };
    release.name = spec
        .text_at("releaseName")
        .or_else(|| object.text_at("metadata.name"))
        .map(Into::into);
    release.namespace = spec
        .text_at("targetNamespace")
        .or_else(|| object.text_at("metadata.namespace"))
        .map(Into::into);
    for path in spec
        .items_at("chart.spec.valuesFiles")
        .iter()
        .filter_map(Node::as_str)
    {
        release
            .values
            .extend(TreePath::default().join(path).map(HelmValues::File));
    }
    release.values.extend(
        spec.get("values")
            .map(|values| HelmValues::Text(to_block(values))),
    );
    let mut source = ObjectSource::Helm(release);
    if let Some((key, feature)) = ["valuesFrom", "postRenderers"]
        .iter()
        .find_map(|key| Some((key, spec.get(key)?)))
    {
        let unchecked =
            Unchecked::unapplied(feature, format!("a HelmRelease's `{key}` is not applied"));
        source = ObjectSource::Unbuilt(unchecked, vec![source]);
    }
    deployment.sources.push(source);
    deployment
}
