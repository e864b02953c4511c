//! The files that no root accounts for, and that cannot be ruled out.
//!
//! A file that looks like an install is a root of its own. These do not: they cannot be read,
//! or they matter only to a chart.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::comparison::{Comparison, Task};
use super::side::{OldSide, Side};
use super::stray_values::InstallCharts;
use super::template_variables::Templates;
use crate::files::{ReadError, TreePath};
use crate::kube::template::{MIN_ENCODED_WORD, is_base64};
use crate::render::helm::search_archive;
use crate::render::{Unchecked, UncheckedKind, Use, start_of};
use crate::rules::Mode;
use crate::yaml::{Dialect, Node};

pub fn find(comparison: &Comparison) -> Vec<(TreePath, Unchecked)> {
    let new = &*comparison.new;
    let files = new.files();
    let mut found: BTreeMap<&TreePath, Unchecked> = BTreeMap::new();
    if comparison.task.mode() == Mode::Audit {
        let garbled = files.unreadable().map(|(path, _)| path);
        for path in files
            .opaque_files()
            .into_iter()
            .chain(garbled)
            .filter(|path| path.is_manifest())
        {
            found.extend(
                new.workspace()
                    .obstacle(path)
                    .map(|unchecked| (path, unchecked)),
            );
        }
    }
    if let Some(old) = comparison.parents.first() {
        let (charts, templates) = (InstallCharts::of(new), LazyCell::new(|| Templates::of(new)));
        for path in &old.changed {
            let unchecked = match old.unreadable.get(path) {
                Some(error) => Some(Unchecked::unreadable(path, error)),
                None if path.is_prose() => None,
                None if files.tree().entry(path).is_none() => charts.deleted_values(path, old),
                None => unreadable(path, new, old)
                    .or_else(|| charts.stray_values(path, new, old))
                    .or_else(|| templates.variables_in(path, new, old)),
            };
            found.extend(unchecked.map(|unchecked| (path, unchecked)));
        }
    }
    found.retain(|path, _| {
        path.is_covered_by(&comparison.scope) && !files.selection().is_excluded(path)
    });
    if found.is_empty() {
        return Vec::new();
    }
    // A root that reads the file says itself what it makes of it.
    let inputs = new.roots.all().iter().flat_map(|root| root.inputs.files());
    let read: HashSet<&TreePath> = inputs
        .filter(|&(_, how)| how == Use::Read)
        .map(|(path, _)| path)
        .collect();
    // With such a name, the old side of a file cannot be opened.
    let has_no_old_side = |path: &TreePath| path.is_garbled() && comparison.task == Task::Change;
    found.retain(|path, _| !read.contains(path) || has_no_old_side(path));
    found
        .into_iter()
        .map(|(path, unchecked)| (path.clone(), unchecked))
        .collect()
}

fn unreadable(path: &TreePath, new: &Side, old: &OldSide) -> Option<Unchecked> {
    let workspace = new.workspace();
    if path.is_archive() {
        let cause = "it is in a packed chart that no chart or release here uses";
        return search_archive(workspace, path)
            .ok()?
            .then(|| Unchecked::new(UncheckedKind::Lookalike, start_of(path), cause));
    }
    if !path.is_manifest() {
        let error = workspace.files.scanned(path)?.summary.as_ref().err()?;
        return (path.is_generator() && **error != ReadError::Missing)
            .then(|| Unchecked::unreadable(path, error));
    }
    workspace.files.scanned(path)?;
    workspace.obstacle(path).or_else(|| {
        // transcrypt and the like store base64, which YAML takes for one long string.
        let is_ciphertext = |side: &Side| match side
            .workspace()
            .documents(path, Dialect::Kubectl)
            .as_deref()
        {
            Ok([only]) => Node::as_str(only).is_some_and(is_encoded),
            _ => false,
        };
        let is_hidden = !workspace.files.names_install_kind(path)
            && workspace.files.has_text(path, |text| !text.contains(": "))
            && is_ciphertext(new)
            && (is_ciphertext(&old.side)
                || old.side.files().source(path).is_err()
                || old.side.workspace().concerns_install(path));
        is_hidden.then(|| {
            Unchecked::unreadable(
                path,
                "it is encoded; it may be encrypted, or behind a git filter",
            )
        })
    })
}

fn is_encoded(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.any(|word| word.len() >= MIN_ENCODED_WORD && word.bytes().all(is_base64))
}
