//! What will happen to the values under one key, in each cluster, as Markdown.

use super::InstallPlan;
use super::rows::HEADINGS;
use crate::finding::wording::first_few;
use crate::output::markup::{self, escape};
use crate::plan::LeafPlan;
use crate::yaml::KeyPath;

const MAX_ROWS: usize = 40;

/// `None` if the key feeds no field that is planned.
pub fn hover(plans: &[(InstallPlan, KeyPath)]) -> Option<String> {
    let mut rows = Vec::new();
    for (operator, key) in plans {
        // A list is one leaf, so the key may lie inside a leaf as well as above it.
        let is_fed = |leaf: &&LeafPlan| {
            let is_inside = leaf
                .after
                .iter()
                .flat_map(|after| after.node.descendants())
                .any(|node| node.origin.key == *key);
            is_inside || leaf.at.key.ancestors().any(|above| above == key)
        };
        for (workload, field) in operator.plan.fields() {
            for row in field
                .leaves
                .iter()
                .filter(is_fed)
                .map(|leaf| operator.row(workload, field, leaf))
            {
                let cells = [operator.cluster_or_path().into(), workload.id.to_string()]
                    .into_iter()
                    .chain(row.cells)
                    .chain([row.verdict]);
                rows.push(markup::row(cells.map(|cell| escape(&cell))));
            }
        }
    }
    let heading =
        markup::heading(&[&["cluster", "workload"], &HEADINGS[..], &["outcome"]].concat());
    (!rows.is_empty()).then(|| heading + &first_few(rows, MAX_ROWS).concat())
}
