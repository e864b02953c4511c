//! The roots that only the config can tell of: commands, and layers.

use std::collections::HashMap;
use std::sync::Arc;

use super::candidate::Candidate;
use crate::files::TreePath;
use crate::render::{Layers, ObjectSource, RootKind, Use, Workspace, input_files};
use crate::yaml::Node;

pub fn all(workspace: &Workspace) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for command in &workspace.options.commands {
        let source = ObjectSource::Command(Arc::clone(command), input_files(workspace, command));
        candidates.push(Candidate::of_source(
            RootKind::Command,
            &command.config,
            command.name.clone(),
            source,
        ));
    }
    let mut ending_in: HashMap<_, usize> = HashMap::new();
    for layers in &workspace.listed.layers {
        *ending_in.entry(layers.files.last()).or_default() += 1;
    }
    for layers in &workspace.listed.layers {
        // On a side that lacks the last file, this cluster is not there yet.
        let Some(last) = layers
            .files
            .last()
            .filter(|last| workspace.files.tree().entry(last).is_some())
        else {
            continue;
        };
        let is_shared = ending_in.get(&Some(last)) != Some(&1);
        let name = if is_shared {
            distinction(layers)
        } else {
            String::new()
        };
        let mut candidate = Candidate::of_source(
            RootKind::Layers,
            last,
            name,
            ObjectSource::Layers(Arc::clone(layers)),
        );
        // An edit to the entry is an edit to the root, and any other edit to the config is none.
        let files = layers.files.iter().map(TreePath::as_str);
        let entry = files
            .chain(layers.set.iter().map(String::as_str))
            .map(Node::from);
        candidate.deployment.definition.push(Node::list(entry));
        candidate
            .deployment
            .inputs
            .add(&layers.config, Use::Context);
        if is_shared {
            candidate.deployment.anchors.clone_from(&layers.files);
        }
        candidates.push(candidate);
    }
    for candidate in &mut candidates {
        candidate.deployment.targets_install = true;
    }
    candidates
}

/// What tells it from other layers that end in the same file.
fn distinction(layers: &Layers) -> String {
    let count = layers.files.len().saturating_sub(1);
    let earlier = layers.files[..count].iter().map(TreePath::as_str);
    earlier
        .chain(layers.set.iter().map(String::as_str))
        .collect::<Vec<_>>()
        .join(", ")
}
