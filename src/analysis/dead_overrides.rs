//! The entries of `overrides` that match no root, so that some cluster is judged without its settings.

use std::collections::BTreeSet;

use super::comparison::Comparison;
use super::state::Analysis;
use crate::files::TreePath;
use crate::finding::wording::listed;
use crate::render::{Root, Unchecked, UncheckedKind};
use crate::rules::Mode;
use crate::yaml::Dialect;

/// Each with the config's path. Only an audit of the config's whole folder can tell.
pub fn find(analysis: &Analysis, comparison: &Comparison) -> Option<Vec<(TreePath, Unchecked)>> {
    let (places, side) = (&analysis.places, &comparison.new);
    let config = places.in_tree(analysis.settings.config.as_ref()?)?;
    if comparison.task.mode() != Mode::Audit || !config.parent().is_covered_by(&comparison.scope) {
        return None;
    }
    let (files, roots) = (side.files(), side.roots.all());
    let override_paths = &analysis.settings.override_paths;
    let mut dead: BTreeSet<usize> = (0..analysis.settings.overrides.len()).collect();
    dead = &dead - &override_paths.matching(places, roots.iter().flat_map(Root::anchors));
    // An entry for a cluster that is excluded is no mistake.
    if !dead.is_empty() && files.selection().excludes_any() {
        let mut excluded = files.list(&config.parent());
        excluded.retain(|path| files.selection().is_excluded(path));
        dead = &dead - &override_paths.matching(places, &excluded);
    }
    dead.first()?;
    let documents = side
        .workspace()
        .documents(&config, Dialect::Kustomize)
        .ok()?;
    let cause = match listed(roots.iter().map(|root| analysis.describe(root)), ", ") {
        names if names.is_empty() => "it matches no root, since there is none".into(),
        names => format!("it matches none of the roots, which are {names}"),
    };
    let mut doubts = Vec::new();
    for index in dead {
        let paths = documents
            .first()?
            .items_at("overrides")
            .get(index)?
            .get("paths")?;
        let at = paths.items().first().unwrap_or(paths).origin.focus()?;
        doubts.push((
            config.clone(),
            Unchecked::new(UncheckedKind::DeadOverride, at, cause.clone()),
        ));
    }
    Some(doubts)
}
