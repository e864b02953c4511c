//! What will happen to the values under one key, in each cluster, as Markdown.

use std::collections::BTreeSet;

use super::InstallPlan;
use super::rows::HEADINGS;
use crate::finding::wording::{first_few, named_or_counted};
use crate::output::markup::{self, escape};
use crate::plan::LeafPlan;
use crate::yaml::KeyPath;

const MAX_ROWS: usize = 40;

/// One install that has the key under the pointer.
pub struct Hovered {
    pub plan: InstallPlan,
    pub key: KeyPath,
    /// All places that the key feeds, also those that no plan compares.
    pub places: BTreeSet<String>,
}

/// `None` if the key feeds nothing.
pub fn hover(installs: &[Hovered]) -> Option<String> {
    let mut timings: indexmap::IndexMap<String, Vec<String>> = indexmap::IndexMap::new();
    for Hovered { plan, key, .. } in installs {
        for change in plan
            .changes
            .iter()
            .filter(|change| key.ancestors().any(|own| *own == change.key))
        {
            timings
                .entry(super::changes::sentence(change))
                .or_default()
                .push(plan.cluster_or_path().into());
        }
    }
    let line = |(when, clusters): (String, Vec<String>)| {
        format!(
            "In {}, this edit {}.\n\n",
            escape(&named_or_counted(clusters)),
            escape(&when)
        )
    };
    let text =
        timings.into_iter().map(line).collect::<String>() + &fed(installs).unwrap_or_default();
    (!text.is_empty()).then_some(text)
}

fn fed(installs: &[Hovered]) -> Option<String> {
    let mut rows = Vec::new();
    for Hovered {
        plan: operator,
        key,
        ..
    } in installs
    {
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
    if !rows.is_empty() {
        return Some(heading + &first_few(rows, MAX_ROWS).concat());
    }
    let places: BTreeSet<&String> = installs
        .iter()
        .flat_map(|install| &install.places)
        .collect();
    let items: Vec<String> = places
        .into_iter()
        .map(|place| format!("- {}\n", escape(place)))
        .collect();
    (!items.is_empty()).then(|| format!("Feeds:\n\n{}", first_few(items, MAX_ROWS).concat()))
}
