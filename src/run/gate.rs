//! Whether a change can feed an IstioOperator at all, decided without a scan of the tree.
//!
//! Flux and Argo CD objects can have any file name, so finding the roots takes a scan. Most commits
//! are about something else, and should not pay for it.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::mesh::{Field, Workload, WorkloadId};
use crate::render::objects;
use crate::source::{Diff, Marks, Tree, paths};
use crate::yaml::{Dialect, Node, Source, parse};

/// A workload that is deployed apart from any kustomization is a mesh's only if it has one of these in its name or namespace.
const MESH_WORDS: [&str; 3] = ["istio", "gateway", "ztunnel"];
/// Past this many changed files, the scan is the cheaper way to find out.
const MAX_CHANGES: usize = 2_000;

/// `tracked` lists the new side's files.
pub fn can_matter(diff: &Diff, tree: &dyn Tree, tracked: &[&str]) -> bool {
    if diff.old.len() > MAX_CHANGES {
        return true;
    }
    let charts: HashSet<&str> = tracked
        .iter()
        .filter(|path| paths::file_name(path) == paths::CHART_NAME)
        .map(|path| paths::parent(path))
        .collect();
    let mut resized = HashSet::new();
    for (path, old) in &diff.old {
        let name = paths::file_name(path);
        let steers_a_build = paths::is_kustomization(path)
            || name == paths::CHART_NAME
            || name == ".sourceignore"
            || name.starts_with(".argocd-source");
        if steers_a_build || paths::ancestors(path).any(|folder| charts.contains(folder)) {
            return true;
        }
        if !paths::is_manifest(path) {
            continue;
        }
        let sides = [
            old.as_ref().map_or(Ok(Vec::new()), |old| old.read()),
            tree.entry(path).map_or(Ok(Vec::new()), |_| tree.read(path)),
        ];
        // A file that is too large to hold is left to the scan, which searches it as a stream.
        let [Ok(old), Ok(new)] = sides else { return true };
        let marks = [&old, &new].map(|bytes| Marks::of(bytes));
        if marks.iter().any(|marks| marks.is_subject() || marks.deployer) {
            return true;
        }
        let [old, new] = [old, new].map(|bytes| documents(path, bytes));
        // What is no Kubernetes object may be a JSON patch, or some chart's values.
        let may_be_input = |document: &Node| {
            document.items().iter().any(|item| item.get("op").is_some())
                || (!charts.is_empty() && document.get("kind").is_none())
        };
        if old.iter().chain(&new).any(may_be_input) {
            return true;
        }
        let before = key_fields(&old);
        for (id, _) in key_fields(&new).into_iter().filter(|(id, fields)| before.get(id) != Some(fields)) {
            if MESH_WORDS.iter().any(|word| id.name.contains(word) || id.namespace.contains(word)) {
                return true;
            }
            resized.insert(path.as_str());
        }
    }
    let folders: HashSet<&str> = resized.iter().map(|path| paths::parent(path)).collect();
    tracked.par_iter().any(|path| match paths::is_kustomization(path) {
        true => tree.read(path).is_ok_and(|bytes| uses_a_change(path, bytes, diff, &resized)),
        false => {
            folders.contains(paths::parent(path))
                && paths::is_manifest(path)
                && tree.read(path).is_ok_and(|bytes| Marks::of(&bytes).operator)
        }
    })
}

fn documents(path: &str, bytes: Vec<u8>) -> Vec<Node> {
    parse(&Source::new(path, bytes), Dialect::Kubectl).unwrap_or_default()
}

/// What could make each workload a second writer.
fn key_fields(documents: &[Node]) -> BTreeMap<WorkloadId, Vec<Option<Node>>> {
    let workloads = objects::deployed(documents).filter_map(|object| Workload::read(&object, None, None));
    let fields = |workload: &Workload| {
        Field::ALL
            .into_iter()
            .filter(|&field| field <= Field::Env)
            .map(|field| workload.shown(field))
            .collect()
    };
    workloads.map(|workload| (workload.id.clone(), fields(&workload))).collect()
}

/// A changed file that is only a resource cannot reach an IstioOperator, unless something copies from it.
fn uses_a_change(kustomization: &str, bytes: Vec<u8>, diff: &Diff, resized: &HashSet<&str>) -> bool {
    let source = Source::new(kustomization, bytes);
    let text = source.text();
    if text.contains("replacements") || text.contains("transformers") {
        return true;
    }
    if !diff.old.keys().any(|path| text.contains(paths::file_name(path))) {
        return false;
    }
    let Ok(documents) = parse(&source, Dialect::Kubectl) else { return true };
    documents.iter().flat_map(Node::entries).any(|(key, value)| {
        let paths =
            value.descendants().filter_map(|node| paths::join(paths::parent(kustomization), node.as_str()?));
        let mut changed = paths.filter(|path| diff.old.contains_key(path));
        changed.any(|path| {
            let is_plain_edit = diff.old.get(&path).is_some_and(Option::is_some)
                && !diff.deleted.contains(&path)
                && paths::is_manifest(&path);
            &**key != "resources" || !is_plain_edit || resized.contains(path.as_str())
        })
    })
}
