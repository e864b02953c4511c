//! Whether a change can feed an IstioOperator at all, decided without a scan of the tree.
//!
//! Flux and Argo CD objects can have any file name, so finding the roots takes a scan. Most commits
//! are about something else, and should not pay for it.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::error::Result;
use crate::istio::{Field, Workload};
use crate::kube::{WorkloadId, object};
use crate::plan::Policy;
use crate::source::{Content, Diff, Marks, Tree, paths};
use crate::yaml::{Dialect, Node, Source, parse};

/// A workload that is deployed apart from any kustomization is a mesh's only if
/// it has one of these in its name or namespace.
const MESH_WORDS: [&str; 3] = ["istio", "gateway", "ztunnel"];
/// Past this many changed files, the scan is the cheaper way to find out.
const MAX_CHANGES: usize = 2_000;

/// `list_files` gives the new side's paths, each ended by a zero byte.
pub fn can_matter(diff: &Diff, tree: &dyn Tree, list_files: impl FnOnce() -> Result<String>) -> Result<bool> {
    let Some(edits) = (diff.old.len() <= MAX_CHANGES).then(|| Edits::of(diff, tree)).flatten() else {
        return Ok(true);
    };
    let listing = list_files()?;
    let tracked: Vec<&str> = listing.split_terminator('\0').collect();
    let charts: HashSet<&str> = tracked
        .iter()
        .filter(|path| paths::file_name(path) == paths::CHART_NAME)
        .map(|path| paths::parent(path))
        .collect();
    let is_in_chart = |path: &String| paths::ancestors(path).any(|folder| charts.contains(folder));
    if (edits.may_be_values && !charts.is_empty()) || diff.old.keys().any(is_in_chart) {
        return Ok(true);
    }
    let folders: HashSet<&str> = edits.resized.iter().map(|path| paths::parent(path)).collect();
    let is_operator_beside = |path: &str| {
        folders.contains(paths::parent(path))
            && paths::is_manifest(path)
            && tree.read(path).is_ok_and(|bytes| Marks::of(&bytes).operator)
    };
    Ok(tracked.par_iter().any(|path| match paths::is_kustomization(path) {
        true => tree.read(path).is_ok_and(|bytes| uses_a_change(path, bytes, diff, &edits.resized)),
        false => is_operator_beside(path),
    }))
}

/// What the changed files hold, when none of them matters in itself.
#[derive(Default)]
struct Edits<'a> {
    /// The files in which a workload's key fields change, which may make it a second writer.
    resized: HashSet<&'a str>,
    /// Whether one is no Kubernetes object, and so may be some chart's values.
    may_be_values: bool,
}

impl<'a> Edits<'a> {
    /// `None` if a changed file may matter wherever it lies.
    fn of(diff: &'a Diff, tree: &dyn Tree) -> Option<Self> {
        let mut edits = Self::default();
        for (path, old) in &diff.old {
            let name = paths::file_name(path);
            if paths::defines_root(path) || name == ".sourceignore" || name.starts_with(".argocd-source") {
                return None;
            }
            if paths::is_manifest(path) {
                // A file that is too large to hold is left to the scan, which searches it as a stream.
                let old = old.as_ref().map_or(Ok(Vec::new()), Content::read).ok()?;
                edits.add(path, [old, tree.entry(path).map_or(Ok(Vec::new()), |_| tree.read(path)).ok()?])?;
            }
        }
        Some(edits)
    }

    fn add(&mut self, path: &'a str, sides: [Vec<u8>; 2]) -> Option<()> {
        if sides.iter().map(|bytes| Marks::of(bytes)).any(|marks| marks.is_subject() || marks.deployer) {
            return None;
        }
        let [old, new] = sides.map(|bytes| documents(path, bytes));
        let is_json_patch = |document: &Node| document.items().iter().any(|item| item.get("op").is_some());
        self.may_be_values |= old.iter().chain(&new).any(|document| document.get("kind").is_none());
        let before = key_fields(&old);
        let resized: Vec<_> =
            key_fields(&new).into_iter().filter(|(id, fields)| before.get(id) != Some(fields)).collect();
        self.resized.extend(resized.first().map(|_| path));
        let is_mesh = |id: &WorkloadId| {
            MESH_WORDS.iter().any(|word| id.name.contains(word) || id.namespace.contains(word))
        };
        (!old.iter().chain(&new).any(is_json_patch) && !resized.iter().any(|(id, _)| is_mesh(id)))
            .then_some(())
    }
}

fn documents(path: &str, bytes: Vec<u8>) -> Vec<Node> {
    parse(&Source::new(path, bytes), Dialect::Kubectl).unwrap_or_default()
}

/// What could make each workload a second writer.
fn key_fields(documents: &[Node]) -> BTreeMap<WorkloadId, Vec<Option<Node>>> {
    let workloads =
        object::deployed(documents.to_vec()).filter_map(|object| Workload::read(&object, None, None));
    let fields = |workload: &Workload| {
        Field::ALL
            .into_iter()
            .filter(|&field| field.is_compared_whole() || Policy::is_ever_key(field))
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
