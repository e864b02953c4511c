//! What the roots of one side rest on, in the terms in which a commit is tested.

use crate::analysis::side::Side;
use crate::analysis::template_variables::Templates;
use crate::files::TreePath;
use crate::prefilter::Watched;
use crate::render::{Inputs, Root, RootKind, Use};
use crate::yaml::Node;

pub fn watched(side: &Side, is_watched: impl Fn(&Root) -> bool) -> Watched {
    let (mut watched, mut inputs) = (Watched::default(), Inputs::default());
    for root in side.roots.all().iter().filter(|root| is_watched(root)) {
        inputs.extend(&root.inputs);
        for path in steering_files(root) {
            inputs.add(&path, Use::Read);
            watched.files.insert(path);
        }
        // A file that is a mere resource of one root can be the context of another.
        let files = root.inputs.files().filter(|&(_, how)| how != Use::Resource);
        watched.files.extend(files.map(|(path, _)| path.clone()));
        watched.has_charts |= !root.releases.is_empty();
        watched.has_patterns |= matches!(root.kind, RootKind::Argo | RootKind::Command);
        let mut charts = root.releases.iter().map(|release| &release.chart);
        watched.takes_loose_files |= charts.any(|chart| !chart.install_files.is_empty());
    }
    watched.takes_loose_files |= !Templates::of(side).is_empty();
    let steering = &side.roots.steering;
    for (path, how) in inputs.files() {
        if how <= Use::Resource && !steering.inputs.has(path) {
            watched.context.insert(path.clone());
        }
    }
    watched.folders.clone_from(inputs.folders());
    watched.names.clone_from(&steering.names);
    watched.listed_folders.clone_from(&steering.listed_folders);
    watched.has_variable_path = steering.has_variable_path;
    watched.has_patched_path = steering.has_patched_path;
    watched
}

/// Those of its inputs that hold its deployers, the objects above them, or what they refer to.
fn steering_files(root: &Root) -> Vec<TreePath> {
    // The build above it fails, and any of its files may be the cause.
    if root.has_doubts() {
        return root.inputs.paths().cloned().collect();
    }
    let mut files = root.anchors().to_vec();
    files.extend(
        root.all_deployers()
            .map(|deployer| deployer.id.file.clone()),
    );
    let nodes = root.definition.iter().flat_map(Node::descendants);
    let mut written_in: Vec<&str> = nodes.filter_map(|node| node.origin.path()).collect();
    written_in.dedup();
    files.extend(written_in.into_iter().map(TreePath::new));
    files
}
