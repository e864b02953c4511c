//! Tells without a scan of the tree that no root rests on a change.
//!
//! Flux and Argo CD objects can have any file name, so finding the roots takes a scan. Most commits
//! are about something else, and should not pay for it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::hints::ContentHints;
use super::index::Prefilter;
use super::kustomization::{COPYING_KEYS, paths_in};
use crate::error::Result;
use crate::files::{
    Content, Diff, Entry, FileSummary, Located, SOURCE_IGNORE_NAME, TrackedFile, Tree, TreePath,
    follow_links,
};
use crate::kube::object::is_ordinary;
use crate::yaml::{Dialect, Node, Source, parse};

/// Past this many changed files, the scan is the cheaper way to find out.
const MAX_CHANGES: usize = 2_000;

/// Whether going from the first documents to the second may make a workload a second writer.
pub type Resizes = fn(&[Node], &[Node]) -> bool;

/// False only if no root can rest on the change. `tracked` gives the files of the new side.
pub fn may_matter<'a>(
    prefilter: Prefilter,
    diff: &Diff,
    tree: &dyn Tree,
    tracked: impl FnOnce() -> Result<Cow<'a, [TrackedFile]>>,
    resizes: Resizes,
) -> Result<bool> {
    if prefilter == Prefilter::Off || diff.old.len() > MAX_CHANGES || !diff.unreadable.is_empty() {
        return Ok(true);
    }
    for (path, old) in &diff.old {
        let new = match tree.entry(path) {
            _ if old.as_ref().is_some_and(Content::is_link) => return Ok(true),
            None if diff.deleted.contains(path) => Ok(Vec::new()),
            Some(Entry::File) => tree.read(path),
            _ => return Ok(true),
        };
        let old = old.as_ref().map_or(Ok(Vec::new()), Content::read);
        match [old, new].map(|bytes| inert_documents(path, bytes.ok()?)) {
            [Some(old), Some(new)] if !resizes(&old, &new) => {}
            _ => return Ok(true),
        }
    }
    Ok(may_be_read(diff, tree, &tracked()?))
}

/// The file's objects, if no Flux or Argo CD object can take a patch, a value or a parameter from it:
/// it holds only ordinary objects, or it is no structured data at all.
fn inert_documents(path: &TreePath, bytes: Vec<u8>) -> Option<Vec<Node>> {
    if path.is_kustomization()
        || path.is_chart_file()
        || path.is_archive()
        || path.has_template_suffix()
        || path.file_name() == SOURCE_IGNORE_NAME
    {
        return None;
    }
    // Prose is never taken for an install, but a `.txt` file can still be a patch.
    let signs = ContentHints::of(path, &mut bytes.as_slice()).ok()?.install;
    if (signs.may_concern && !path.has_extension(&["md"]))
        || (signs.may_name_chart && path.has_extension(&["tf"]))
    {
        return None;
    }
    match parse(&Source::new(path.as_str(), bytes), Dialect::Kubectl) {
        Ok(documents) if documents.iter().all(is_ordinary) => Some(documents),

        Ok(documents) if documents.iter().any(Node::is_collection) => None,
        _ if path.is_manifest() => None,
        _ => Some(Vec::new()),
    }
}

/// An inert file can still be read by a kustomization, by a chart or through a link. Those are all
/// known by their name or mode.
fn may_be_read(diff: &Diff, tree: &dyn Tree, tracked: &[TrackedFile]) -> bool {
    let charts: BTreeSet<TreePath> = tracked
        .iter()
        .filter(|file| file.path.is_chart_file())
        .map(|file| file.path.parent())
        .collect();
    let named = names_in_scripts(diff, tree);
    let has_a_say = |file: &TrackedFile| {
        let path = &file.path;
        (file.is_link && leads_to_a_change(tree, path, diff))
            || file.left_out.is_some()
            || (path.is_kustomization() && uses_a_change(tree, path, diff))
            || (!named.is_empty()
                && named.contains(path.file_name())
                && may_give_install(tree, path))
            || (!charts.is_empty() && path.is_covered_by(&charts) && may_give_install(tree, path))
    };
    adds_or_removes_a_folder(diff, tracked) || tracked.par_iter().any(has_a_say)
}

/// The file names in the changed scripts and programs, which may fill in a template of that name.
fn names_in_scripts(diff: &Diff, tree: &dyn Tree) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for path in diff
        .old
        .keys()
        .filter(|path| !path.is_manifest() && !path.is_prose())
    {
        let bytes = tree.read(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
        names.extend(words.filter(|word| word.contains('.')).map(String::from));
    }
    names
}

/// A folder that comes or goes can be the `path` of a deployer, or match a generator.
fn adds_or_removes_a_folder(diff: &Diff, tracked: &[TrackedFile]) -> bool {
    let added = diff.added();
    let mut in_doubt: BTreeSet<TreePath> =
        added.chain(&diff.deleted).map(TreePath::parent).collect();
    for TrackedFile { path, .. } in tracked {
        if in_doubt.is_empty() {
            break;
        }
        if diff.old.get(path).is_none_or(Option::is_some) {
            for folder in path.ancestors() {
                in_doubt.remove(folder);
            }
        }
    }
    !in_doubt.is_empty()
}

/// Through a link, a changed file goes by another name.
fn leads_to_a_change(tree: &dyn Tree, link: &TreePath, diff: &Diff) -> bool {
    match follow_links(tree, link, &mut |_| {}) {
        Ok(Located::File(target) | Located::Folder(target)) => {
            diff.old.keys().any(|path| path.is_within(&target))
        }
        Err(_) => !diff.deleted.is_empty(),
    }
}

/// Any file can be the values of a chart.
fn may_give_install(tree: &dyn Tree, file_of_chart: &TreePath) -> bool {
    let Ok(bytes) = tree.read(file_of_chart) else {
        return true;
    };
    if file_of_chart.is_archive() {
        return true;
    }
    ContentHints::of(file_of_chart, &mut bytes.as_slice())
        .map_or(true, |hints| hints.install.may_concern || hints.deployer)
}

fn uses_a_change(tree: &dyn Tree, kustomization: &TreePath, diff: &Diff) -> bool {
    let Ok(bytes) = tree.read(kustomization) else {
        return true;
    };
    let source = Source::new(kustomization.as_str(), bytes);
    let text = source.text();
    let lower_case = text.to_ascii_lowercase();
    let may_copy = COPYING_KEYS.iter().any(|key| lower_case.contains(key));
    if !may_copy
        && !text.contains('\\')
        && !diff.old.keys().any(|path| text.contains(path.file_name()))
    {
        return false;
    }
    let Ok(documents) = parse(&source, Dialect::Kubectl) else {
        return true;
    };

    for (key, value) in documents.iter().flat_map(Node::entries) {
        if COPYING_KEYS
            .iter()
            .any(|copying| key.eq_ignore_ascii_case(copying))
        {
            return true;
        }
        for path in paths_in(kustomization, value) {
            let Some(old) = diff.old.get(&path) else {
                continue;
            };
            if &**key != "resources" || old.is_none() || diff.deleted.contains(&path) {
                return true;
            }
        }
    }
    false
}
