//! What an Application passes down to the Flux and Argo CD objects in a plain folder that it deploys.
//!
//! Nothing builds such a folder, so the walk takes its objects as they are written, without a parent.

use std::collections::{BTreeSet, HashMap};

use super::candidate::Candidate;
use crate::files::TreePath;
use crate::render::{ObjectSource, Use};

/// Gives each candidate the revisions and the unknown fields of the Applications above it.
pub fn inherit(candidates: &mut [Candidate]) {
    let mut deployed_by: HashMap<&TreePath, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        for source in candidate.sources() {
            if let ObjectSource::Files(files) = source {
                for file in files {
                    deployed_by.entry(file).or_default().push(index);
                }
            }
        }
    }
    let mut inherited = Vec::new();
    for child in 0..candidates.len() {
        for parent in parents_of(child, candidates, &deployed_by) {
            let Candidate { id, deployment, .. } = &candidates[parent];
            if let Some(deployer) = &deployment.deployer {
                let revisions = deployer.choice.revisions.clone();
                let unknown_fields = deployment.unknown_fields.clone();
                inherited.push((child, id.file.clone(), revisions, unknown_fields));
            }
        }
    }
    for (child, parent_file, revisions, unknown_fields) in inherited {
        let candidate = &mut candidates[child];
        candidate.inherit(&revisions, &unknown_fields);
        candidate.deployment.inputs.add(&parent_file, Use::Context);
    }
}

/// At any level above `child`. An Application often deploys its own folder, and is not its own parent.
fn parents_of(
    child: usize,
    candidates: &[Candidate],
    deployed_by: &HashMap<&TreePath, Vec<usize>>,
) -> BTreeSet<usize> {
    let (mut parents, mut pending) = (BTreeSet::new(), vec![child]);
    while let Some(index) = pending.pop() {
        let Candidate { id, deployment, .. } = &candidates[index];
        // The anchors hold the files of the objects whose builds gave this one.
        for file in deployment.anchors.iter().chain([&id.file]) {
            for &parent in deployed_by.get(file).into_iter().flatten() {
                if parent != child && parents.insert(parent) {
                    pending.push(parent);
                }
            }
        }
    }
    parents
}
