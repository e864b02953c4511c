//! Finds the value of a chart that feeds a part of the IstioOperator, and sets it for one cluster.
//!
//! Helm does not say which that is. So each value that equals the part is tried, and the chart is rendered to see.

use std::collections::HashSet;

use super::goal::AdoptionGoal;
use super::own_patch::{deployer, folder_source, lay_over, only_document};
use crate::analysis::Side;
use crate::edit::Draft;
use crate::kube::object::DeployerKind;
use crate::render::helm::HelmRelease;
use crate::render::{Root, RootKind};
use crate::yaml::{Node, Splice, diff, pointer};

/// Each try runs Helm.
const MAX_TRIES: usize = 24;

/// The splices that settle the first difference, and bring no new one.
pub fn next_splices(
    draft: &Draft,
    root: &Root,
    goal: &AdoptionGoal,
    current: &Node,
) -> Option<Vec<Splice>> {
    let [release] = &root.releases[..] else {
        return None;
    };
    let differences = diff::differences(current, &goal.desired);
    let open: HashSet<&str> = differences
        .iter()
        .map(|difference| difference.pointer.as_str())
        .collect();
    let layers = layers_of(&draft.side, release);
    let mut tries = Vec::new();
    // A chart may print a whole mapping of its values, so the parts around the difference are tried after it.
    for (old, new) in parts_along(current, &goal.desired, &differences.first()?.pointer)
        .into_iter()
        .rev()
    {
        for layer in layers.iter().rev() {
            tries.extend(
                with_one_replaced(layer, old, new)
                    .into_iter()
                    .map(|changed| (layer, changed)),
            );
        }
    }
    tries
        .into_iter()
        .take(MAX_TRIES)
        .find_map(|(layer, changed)| {
            let splices = set_for_cluster(&draft.side, root, release, layer, &changed)?;
            let rendered = goal.render(&draft.with(splices.clone()).side);
            let result = goal.pick(&rendered)?;
            let left = diff::differences(&result, &goal.desired);
            (left.len() < open.len()
                && left
                    .iter()
                    .all(|difference| open.contains(difference.pointer.as_str())))
            .then_some(splices)
        })
}

/// The chart's own values, and those that the release gives it as mappings.
fn layers_of(side: &Side, release: &HelmRelease) -> Vec<Node> {
    let defaults = release.chart.folder.child("values.yaml");
    let files = [&defaults].into_iter().chain(release.value_files());
    let mut layers: Vec<Node> = files.filter_map(|file| only_document(side, file)).collect();
    layers.extend(release.inline_values().cloned());
    layers
}

/// What both documents have at each step of the pointer, outermost first.
fn parts_along<'a>(mut old: &'a Node, mut new: &'a Node, path: &str) -> Vec<(&'a Node, &'a Node)> {
    let mut parts = Vec::new();
    for token in path.split('/').skip(1).map(pointer::unescape) {
        let child = |node: &'a Node| {
            node.get(&token)
                .or_else(|| node.items().get(token.parse::<usize>().ok()?))
        };
        let Some(children) = child(old).zip(child(new)) else {
            break;
        };
        parts.push(children);
        (old, new) = children;
    }
    parts
}

/// A copy of `tree` for each place in it that has `old`, with `new` in that one place.
fn with_one_replaced(tree: &Node, old: &Node, new: &Node) -> Vec<Node> {
    if tree == old || (tree.text().is_some() && tree.text() == old.text()) {
        return vec![new.clone()];
    }
    let mut copies = Vec::new();
    for (index, child) in tree.children().enumerate() {
        for changed in with_one_replaced(child, old, new)
            .into_iter()
            .take(MAX_TRIES)
        {
            let mut copy = tree.clone();
            if let Some(slot) = copy.children_mut().nth(index) {
                *slot = changed;
            }
            copies.push(copy);
        }
    }
    copies
}

/// Writes how `changed` differs from `layer` into the values that the cluster gives last.
fn set_for_cluster(
    side: &Side,
    root: &Root,
    release: &HelmRelease,
    layer: &Node,
    changed: &Node,
) -> Option<Vec<Splice>> {
    let last_file = release
        .value_files()
        .last()
        .filter(|_| release.inline_values().next().is_none());
    let host = match (root.kind, last_file) {
        (RootKind::Chart | RootKind::Argo, Some(file)) => only_document(side, file)?,
        (RootKind::Chart, None) => only_document(side, &release.chart.folder.child("values.yaml"))?,
        (RootKind::Flux | RootKind::Argo, _) => deployer(root)?.clone(),
        _ => return None,
    };
    let mut wanted = host.clone();
    let values = match DeployerKind::of(&host) {
        None => &mut wanted,
        Some(DeployerKind::HelmRelease) => wanted.slot_at("spec.values"),
        // `valuesObject` would hide whatever `values` sets, and rendering shows only its effect on the IstioOperator.
        Some(DeployerKind::Application) => folder_source(&mut wanted)
            .filter(|source| source.at("helm.values").is_none())?
            .slot_at("helm.valuesObject"),
        Some(_) => return None,
    };
    lay_over(values, layer, changed, false);
    diff::splices(&diff::differences(&host, &wanted))
}
