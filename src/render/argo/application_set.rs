//! An ApplicationSet, as the Applications that it generates.

use super::application::{application, sources_of};
use super::generators::{Element, MAX_APPLICATIONS, as_glob, expand, too_many};
use super::parameters::{fill, matching_folders};
use crate::files::{KUSTOMIZATION_NAMES, TreePath};
use crate::install::mentions_install;
use crate::render::{DeployerContext, Deployment, Inputs, ObjectSource, Unchecked, Use};
use crate::yaml::Node;

/// One Application of a set.
pub struct Generated {
    pub name: String,
    pub application: Node,
    /// Whether it stands for the Applications of clusters that only Argo CD can list.
    pub is_for_several: bool,
    pub deployment: Deployment,
    /// Whether it deploys its folder with no setting of its own.
    pub is_plain: bool,
}

pub fn application_set(context: &DeployerContext, object: &Node) -> Vec<Generated> {
    let Some(template) = object.at("spec.template") else {
        return Vec::new();
    };
    let mut inputs = Inputs::default();
    let patch = object.at("spec.templatePatch");
    let unapplied = patch.map(|at| Unchecked::unapplied(at, "`templatePatch` is not applied"));
    let (elements, obstacle) = match elements(context, object, &mut inputs) {
        Ok(elements) => (elements, unapplied),
        Err(unchecked) => (vec![Element::default()], Some(unchecked)),
    };
    let mut generated = Vec::new();
    for element in elements {
        let mut filled = template.clone();
        fill(&mut filled, &element.parameters);
        let mut one = generate(context, &filled, obstacle.as_ref());
        one.deployment.targets_install |= object
            .at("spec.templatePatch")
            .is_some_and(mentions_install);
        // Without the elements, any of the generator's files may be the cause.
        if obstacle.is_some() {
            one.deployment.inputs.extend_as(&inputs, Use::Read);
        }
        for file in &element.files {
            one.deployment.inputs.add(file, Use::Read);
        }
        one.deployment.anchors.extend(element.files);
        generated.push(one);
    }
    generated
}

fn elements(
    context: &DeployerContext,
    object: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let mut all = Vec::new();
    for generator in object.items_at("spec.generators") {
        all.extend(expand(context, generator, inputs)?);
        if all.len() > MAX_APPLICATIONS {
            return Err(too_many(generator));
        }
    }
    if object.items_at("spec.generators").is_empty() {
        all.push(Element::default());
    }
    Ok(all)
}

pub fn generate(
    context: &DeployerContext,
    filled: &Node,
    obstacle: Option<&Unchecked>,
) -> Generated {
    let overrides = || {
        sources_of(filled)
            .iter()
            .flat_map(|source| ["kustomize", "helm", "plugin"].map(|key| source.get(key)))
            .flatten()
    };
    let is_unfilled = |node: &&Node| node.as_str().is_some_and(|text| text.contains("{{"));
    let unknown_path = sources_of(filled)
        .iter()
        .filter_map(|source| source.get("path"))
        .find(is_unfilled);
    let mut deployment = application(context, filled);
    if let Some(path) = unknown_path {
        // Each folder that it may stand for is an input, and none of them is only a base.
        deployment.sources.clear();
        let pattern = as_glob(path.as_str().unwrap_or_default());
        for folder in matching_folders(context.workspace, &pattern) {
            let mut inner = Node::default();
            *inner.slot_at("spec.source.path") = folder.as_str().into();
            let inner = application(context, &inner);
            deployment.sources.extend(inner.sources);
        }
    }
    let is_plain = overrides().next().is_none()
        && obstacle.is_none()
        && deployment.doubts.is_empty()
        && !deployment.has_overrides;
    let unknown = overrides()
        .flat_map(Node::descendants)
        .find(is_unfilled)
        .or(if is_plain { None } else { unknown_path });
    let unknown = unknown
        .map(|at| Unchecked::unapplied(at, "this takes a parameter that only Argo CD can fill in"));
    if let Some(unchecked) = obstacle.cloned().or(unknown) {
        deployment.sources = vec![ObjectSource::Unbuilt(
            unchecked,
            std::mem::take(&mut deployment.sources),
        )];
    }
    let paths = sources_of(filled)
        .iter()
        .filter_map(|source| TreePath::default().join(source.str_at("path")?));
    deployment
        .anchors
        .extend(paths.map(|folder| folder.child(KUSTOMIZATION_NAMES[0])));
    Generated {
        name: filled.text_at("metadata.name").unwrap_or_default().into(),
        application: filled.clone(),
        is_for_several: is_for_several(filled, unknown_path),
        deployment,
        is_plain,
    }
}

/// A destination that is still a parameter is any number of clusters, unless each has a folder of its own name.
fn is_for_several(application: &Node, unknown_path: Option<&Node>) -> bool {
    let destination = ["name", "server"].map(|key| {
        application
            .at("spec.destination")
            .and_then(|all| all.str_at(key))
    });
    let mut unknown = destination
        .into_iter()
        .flatten()
        .filter(|text| text.contains("{{"))
        .peekable();
    let path = unknown_path.and_then(Node::as_str).unwrap_or_default();
    let bare = path.replace([' ', '.'], "");
    let is_named_after_cluster = bare.contains("{{name}}") || bare.contains("{{nameNormalized}}");
    unknown.peek().is_some() && !is_named_after_cluster && !unknown.any(|text| path.contains(text))
}
