//! An ApplicationSet, as the Applications that it generates.

use super::application::{application, sources_of};
use super::generators::{Element, MAX_APPLICATIONS, expand, too_many};
use super::parameters::fill;
use crate::files::{KUSTOMIZATION_NAMES, TreePath};
use crate::install::mentions_install;
use crate::render::deployer::SourceChoice;
use crate::render::fields::FieldTable;
use crate::render::patterns::{as_glob, matching_folders, possible_roots};
use crate::render::{DeployerContext, Deployment, Inputs, ObjectSource, Unchecked, Use};
use crate::yaml::{Dialect, Node};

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
    let mut unknown_fields = Vec::new();
    let unapplied = FieldTable::of("ApplicationSet")
        .check(object, &mut unknown_fields)
        .err();
    let (elements, obstacle) = match elements(context, object, &mut inputs) {
        Ok(elements) => (elements, unapplied),
        Err(unchecked) => (vec![Element::default()], Some(unchecked)),
    };
    let mut generated = Vec::new();
    for element in elements {
        let mut filled = template.clone();
        fill(&mut filled, &element.parameters);
        let mut one = generate(context, &filled, obstacle.as_ref());
        one.is_plain &= unknown_fields.is_empty();
        one.deployment
            .unknown_fields
            .extend_from_slice(&unknown_fields);
        note_choices(context, object, &element, &mut one.deployment.choice);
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

/// A git generator reads a revision too, and all generators go into a path that is left unresolved.
fn note_choices(
    context: &DeployerContext,
    set: &Node,
    element: &Element,
    choice: &mut SourceChoice,
) {
    let generators = set.at("spec.generators");
    for git in generators
        .into_iter()
        .flat_map(Node::descendants)
        .filter_map(|node| node.get("git"))
    {
        choice.add_revision(git.get("revision"), git);
    }
    if !choice.path_settings.is_empty() {
        choice.path_settings.extend(generators.cloned());
        for file in &element.files {
            choice
                .path_settings
                .extend(context.workspace.objects(file, Dialect::Kubectl));
        }
    }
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
        deploy_matching_folders(context, filled, path, &mut deployment);
    }
    // A source whose folder was not found has not been checked yet.
    let mut is_followed = true;
    for source in sources_of(filled)
        .iter()
        .filter(|source| source.get("path").is_some_and(|path| is_unfilled(&path)))
    {
        is_followed &= deployment.check_fields("ApplicationSource", source).is_ok();
    }
    // What is left unfilled in the values of Istio's charts is only a placeholder.
    let gives_only_releases = !deployment.sources.is_empty()
        && deployment.sources.iter().all(|source| matches!(source, ObjectSource::Helm(release, _) if release.chart.gives_only_releases()));
    let is_plain = overrides().next().is_none()
        && !gives_only_releases
        && is_followed
        && !deployment
            .sources
            .iter()
            .any(|source| matches!(source, ObjectSource::Unbuilt(_, inner) if !inner.is_empty()))
        && obstacle.is_none()
        && deployment.unknown_fields.is_empty()
        && !deployment.has_overrides;
    let unknown = overrides()
        .flat_map(Node::descendants)
        .find(is_unfilled)
        .or(if is_plain { None } else { unknown_path })
        .filter(|_| !gives_only_releases);
    let unknown = unknown
        .map(|at| Unchecked::unapplied(at, "this takes a parameter that only Argo CD can fill in"));
    if let Some(unchecked) = obstacle.cloned().or(unknown) {
        deployment.give_up(unchecked);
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

/// Each folder that an unresolved path may stand for is an input, and none of them is only a base.
fn deploy_matching_folders(
    context: &DeployerContext,
    filled: &Node,
    path: &Node,
    deployment: &mut Deployment,
) {
    let text = path.as_str().unwrap_or_default();
    let folders = matching_folders(context.workspace, &as_glob(text));
    let mut urls = sources_of(filled)
        .iter()
        .map(|source| source.str_at("repoURL").unwrap_or_default());
    if may_hold_slashes(text) && urls.any(|url| context.catalog.is_ours(url) != Some(false)) {
        deployment.possible_roots = possible_roots(context.workspace, text);
        deployment
            .possible_roots
            .retain(|file| !folders.contains(file.folder()));
    }
    deployment.choice.path_settings.push(path.clone());
    deployment.sources.clear();
    for folder in folders {
        let mut inner = Node::default();
        *inner.slot_at("spec.source.path") = folder.as_str().into();
        deployment
            .sources
            .extend(application(context, &inner).sources);
    }
}

/// A cluster's name, a label's value and a folder's own name have none.
fn may_hold_slashes(path: &str) -> bool {
    let is_one_name = |expression: &str| {
        let name = expression
            .split(['|', '}'])
            .next()
            .unwrap_or_default()
            .trim()
            .trim_start_matches('.');
        ["name", "nameNormalized"].contains(&name)
            || name.contains("metadata.labels")
            || name.contains("basename")
    };
    !path.split("{{").skip(1).all(is_one_name)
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
