//! A patch that only one cluster has, in its kustomization, its Flux or Argo CD object, or its last layer.

use std::collections::HashMap;

use super::goal::AdoptionGoal;
use crate::analysis::Side;
use crate::files::TreePath;
use crate::install::OPERATOR_KIND;
use crate::kube::object::DeployerKind;
use crate::render::{Root, RootKind};
use crate::yaml::{Dialect, Node, Provenance, Source, Splice, Style, diff, parse, to_block};

/// The first line of the patch, by which the next run finds it.
const MARKER: &str = "# Written by iop-lint adopt";

pub fn splices(
    side: &Side,
    root: &Root,
    goal: &AdoptionGoal,
    current: &Node,
) -> Option<Vec<Splice>> {
    let host = match root.kind {
        RootKind::Kustomization | RootKind::Layers => only_document(side, &root.id.file)?,
        RootKind::Flux | RootKind::Argo => deployer(root)?.clone(),
        _ => return None,
    };
    let mut wanted = host.clone();
    if root.kind == RootKind::Layers {
        lay_over(
            &mut wanted,
            current,
            &goal.desired,
            !goal.cluster.is_rewritten(),
        );
    } else {
        add_patch(patches_of(&mut wanted)?, current, &goal.desired);
    }
    diff::splices(&diff::differences(&host, &wanted))
}

pub fn only_document(side: &Side, file: &TreePath) -> Option<Node> {
    let workspace = side.workspace();
    let mut documents = workspace
        .documents(&workspace.files.real_path(file), Dialect::Kubectl)
        .ok()?;
    documents.pop().filter(|_| documents.is_empty())
}

/// The root's own Flux or Argo CD object. An Application that a set generates has no text of its own.
pub fn deployer(root: &Root) -> Option<&Node> {
    let mut definition = root.definition.iter();
    let object = definition.rfind(|object| DeployerKind::of(object).is_some())?;
    let kind = object.get("kind")?;
    let is_written = kind.origin.provenance == Provenance::Written
        && kind.origin.span.as_ref()?.text().trim_matches(['"', '\'']) == kind.as_str()?;
    is_written.then_some(object)
}

/// The one source of an Application that is a folder.
pub fn folder_source(application: &mut Node) -> Option<&mut Node> {
    if application.items_at("spec.sources").is_empty() {
        return application.at_mut("spec.source");
    }
    let mut folders = application
        .at_mut("spec.sources")?
        .items_mut()?
        .iter_mut()
        .filter(|source| source.get("path").is_some());
    folders.next().filter(|_| folders.next().is_none())
}

/// The list of patches that is applied last.
fn patches_of(host: &mut Node) -> Option<&mut Node> {
    match DeployerKind::of(host) {
        None => Some(host.slot("patches")),
        Some(DeployerKind::FluxKustomization) => Some(host.slot_at("spec.patches")),
        Some(DeployerKind::Application) => Some(folder_source(host)?.slot_at("kustomize.patches")),
        Some(DeployerKind::ApplicationSet) => None,
        Some(DeployerKind::HelmRelease) => {
            let renderers = host.slot_at("spec.postRenderers");
            if renderers.items().is_empty() {
                renderers.push(Node::empty_map());
            }
            Some(
                renderers
                    .items_mut()?
                    .last_mut()?
                    .slot_at("kustomize.patches"),
            )
        }
    }
}

fn add_patch(patches: &mut Node, current: &Node, desired: &Node) {
    let mut target = Node::map([("kind", Node::from(OPERATOR_KIND))]);
    if let Some(name) = current.at("metadata.name") {
        *target.slot("name") = name.detached();
    }
    // A JSON patch would have to know whether there are annotations yet, and a merge patch need not.
    if current.get("spec") == desired.get("spec") {
        let mut patch = Node::empty_map();
        for path in ["apiVersion", "kind", "metadata.name"] {
            *patch.slot_at(path) = current.at(path).map(Node::detached).unwrap_or_default();
        }
        lay_over(&mut patch, current, desired, false);
        return patches.push(Node::map([("target", target), ("patch", literal(&patch))]));
    }
    let is_ours =
        |entry: &Node| entry.get("target") == Some(&target) && earlier_operations(entry).is_some();
    let position = patches.items().iter().position(is_ours);
    let mut operations = position
        .and_then(|at| earlier_operations(&patches.items()[at]))
        .unwrap_or_default();
    add_operations(&mut operations, current, desired);
    let patch = literal(&Node::list(operations));
    match position.zip(patches.items_mut()) {
        Some((at, entries)) => *entries[at].slot("patch") = patch,
        None => patches.push(Node::map([("target", target), ("patch", patch)])),
    }
}

fn earlier_operations(entry: &Node) -> Option<Vec<Node>> {
    let text = entry
        .str_at("patch")
        .filter(|text| text.starts_with(MARKER))?;
    let list = parse(&Source::new("", text.into()), Dialect::Kubectl)
        .ok()?
        .pop()
        .filter(Node::is_list)?;
    Some(list.items().to_vec())
}

/// The JSON patch from `current` to `desired`, after those operations that are there.
pub fn add_operations(operations: &mut Vec<Node>, current: &Node, desired: &Node) {
    let mut positions: HashMap<String, usize> = HashMap::new();
    for (at, operation) in operations.iter().enumerate() {
        positions.extend(operation.str_at("path").map(|path| (path.into(), at)));
    }
    for difference in diff::differences(current, desired) {
        // A gateway is addressed by its position, so the build is to fail if the base puts another one there.
        if let Some((path, name)) = gateway_name(current, &difference.pointer)
            && positions.insert(path.clone(), operations.len()).is_none()
        {
            operations.push(Node::map([
                ("op", "test".into()),
                ("path", path.into()),
                ("value", name.detached()),
            ]));
        }
        let operation = difference.operation();
        let earlier = positions
            .get(&difference.pointer)
            .and_then(|&at| operations.get_mut(at));
        if operation.str_at("op") == Some("remove")
            && earlier
                .as_ref()
                .is_some_and(|earlier| earlier.str_at("op") == Some("add"))
        {
            // What the patch itself added need not be added in the first place.
            let is_inside =
                |path: &str| format!("{path}/").starts_with(&format!("{}/", difference.pointer));
            operations
                .iter_mut()
                .filter(|one| one.str_at("path").is_some_and(is_inside))
                .for_each(|one| *one = Node::default());
            continue;
        }
        match earlier.filter(|earlier| {
            earlier.get("value").is_some() && operation.str_at("op") == Some("replace")
        }) {
            Some(earlier) => {
                *earlier.slot("value") = operation.get("value").cloned().unwrap_or_default()
            }
            None => operations.push(operation),
        }
    }
    operations.retain(|operation| !operation.is_null());
}

/// For a pointer into a gateway, the pointer to its name, and that name.
fn gateway_name<'a>(operator: &'a Node, pointer: &str) -> Option<(String, &'a Node)> {
    let mut steps = pointer.strip_prefix("/spec/components/")?.split('/');
    let (list, index) = steps.next().zip(steps.next())?;
    let gateway = operator
        .at("spec.components")?
        .get(list)?
        .items()
        .get(index.parse::<usize>().ok()?)?;
    Some((
        format!("/spec/components/{list}/{index}/name"),
        gateway.get("name")?,
    ))
}

fn literal(patch: &Node) -> Node {
    let mut text = Node::from(format!("{MARKER}\n{}", to_block(patch).trim_end()));
    text.origin.style = Style::BlockScalar;
    text
}

/// Gives `layer` what turns `current` into `desired` when it is merged over that. A list is replaced whole,
/// unless it holds gateways and they merge by name.
pub fn lay_over(layer: &mut Node, current: &Node, desired: &Node, merges_gateways: bool) {
    for (key, new) in desired.entries() {
        match current.get(key) {
            Some(old) if old == new => {}
            Some(old) if old.is_map() && new.is_map() => {
                lay_over(layer.slot(key), old, new, merges_gateways)
            }
            Some(old) if merges_gateways && old.is_list() && key.ends_with("gressGateways") => {
                for (index, gateway) in new.items().iter().enumerate() {
                    let old = old.items().get(index).cloned().unwrap_or_default();
                    if let Some(name) = gateway.str_at("name").filter(|_| old != *gateway) {
                        lay_over(layer.slot(key).named_slot(name), &old, gateway, false);
                    }
                }
            }
            _ => *layer.slot(key) = new.clone(),
        }
    }
    for (key, _) in current
        .entries()
        .filter(|(key, _)| desired.get(key).is_none())
    {
        *layer.slot(key) = Node::default();
    }
}
