//! The entries of `overrides` that match no root, so that some cluster is judged without its settings.

use super::comparison::Comparison;
use super::state::Analysis;
use crate::files::{Globs, TreePath};
use crate::finding::wording::listed;
use crate::render::{Root, Unchecked, UncheckedKind};
use crate::rules::Mode;
use crate::yaml::Dialect;

/// A stand-in root for the config. Only an audit of the config's whole folder can tell.
pub fn find(analysis: &Analysis, comparison: &Comparison) -> Option<Root> {
    let (places, side) = (&analysis.places, &comparison.new);
    let config = places.in_tree(analysis.settings.config.as_ref()?)?;
    if comparison.mode != Mode::Audit || !config.parent().is_covered_by(&comparison.scope) {
        return None;
    }
    let (files, roots) = (&side.workspace().files, side.roots.all());
    let is_alive = |globs: &Globs| {
        let is_excluded =
            |path: &TreePath| globs.matches(places, path) && files.selection().is_excluded(path);
        roots
            .iter()
            .flat_map(Root::anchors)
            .any(|path| globs.matches(places, path))
            || (files.selection().excludes_any()
                && files.list(&config.parent()).iter().any(is_excluded))
    };
    let overrides = analysis
        .settings
        .clusters
        .iter()
        .filter_map(|(globs, _)| globs.as_ref());
    let dead: Vec<usize> = overrides
        .enumerate()
        .filter(|(_, globs)| !is_alive(globs))
        .map(|(index, _)| index)
        .collect();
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
        doubts.push(Unchecked::new(
            UncheckedKind::DeadOverride,
            at,
            cause.clone(),
        ));
    }
    Root::unchecked(&side.kustomizer, &config, doubts)
}
