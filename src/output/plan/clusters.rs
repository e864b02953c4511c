//! `plan --summary`: one row for each cluster.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::InstallPlan;
use crate::analysis::Summary;
use crate::finding::wording::roughly;
use crate::output::markup::{self, escape};
use crate::output::text::{Color, Palette, column_widths, padded, printable};
use crate::plan::{LeafPlan, Live, Outcome};

fn headings(summary: &Summary) -> [String; 7] {
    let enforced = if summary.has_key_fields {
        "annotation"
    } else {
        "enforced"
    };
    let edits = format!("{}s", summary.manual_edit());
    [
        "cluster",
        "version",
        enforced,
        "snapshot",
        "never applied",
        &edits,
        "at risk",
    ]
    .map(String::from)
}

struct Row<'a> {
    name: &'a str,
    version: Option<String>,
    enforced: usize,
    has_key_fields: bool,
    operators: usize,
    snapshot_age: Option<Duration>,
    /// Of fields: never applied, edited in the console, and about to be overwritten. Unknown with no snapshot.
    counts: [Option<usize>; 3],
}

fn rows(operators: &[InstallPlan]) -> Vec<Row<'_>> {
    let mut by_cluster: IndexMap<&str, Vec<&InstallPlan>> = IndexMap::new();
    for operator in operators {
        by_cluster
            .entry(operator.cluster_or_path())
            .or_default()
            .push(operator);
    }
    by_cluster
        .into_iter()
        .map(|(name, operators)| row(name, &operators))
        .collect()
}

fn row<'a>(name: &'a str, operators: &[&InstallPlan]) -> Row<'a> {
    let snapshot_age = operators
        .iter()
        .filter_map(|operator| operator.snapshot_age)
        .max();
    let count = |is_counted: fn(&LeafPlan) -> bool| {
        let fields = operators.iter().flat_map(|operator| operator.plan.fields());
        snapshot_age.map(|_| {
            fields
                .filter(|(_, field)| field.leaves.iter().any(is_counted))
                .count()
        })
    };
    Row {
        name,
        version: operators
            .iter()
            .find_map(|operator| Some(operator.version?.version.to_string())),
        enforced: operators
            .iter()
            .filter(|operator| operator.plan.is_enforced)
            .count(),
        has_key_fields: operators
            .iter()
            .any(|operator| operator.policy.policy.has_key_fields()),
        operators: operators.len(),
        snapshot_age,
        counts: [
            count(|leaf| leaf.is_never_applied && leaf.outcome != Outcome::Applied),
            count(|leaf| {
                matches!(leaf.live, Live::Other(_))
                    && !leaf.is_never_applied
                    && leaf.outcome != Outcome::Applied
            }),
            count(|leaf| leaf.outcome == Outcome::Overwrites),
        ],
    }
}

impl Row<'_> {
    fn cells(&self) -> [String; 7] {
        let annotation = match self.enforced {
            _ if !self.has_key_fields => "always".into(),
            0 => "off".into(),
            all if all == self.operators => "on".into(),
            some => format!("on for {some} of {}", self.operators),
        };
        let [never_applied, console_edits, at_risk] = self
            .counts
            .map(|count| count.map_or("?".into(), |count| count.to_string()));
        let snapshot = self
            .snapshot_age
            .map_or("no snapshot".into(), |age| format!("{} old", roughly(age)));
        let version = self.version.clone().unwrap_or_else(|| "unknown".into());
        [
            printable(self.name),
            version,
            annotation,
            snapshot,
            never_applied,
            console_edits,
            at_risk,
        ]
    }
}

pub fn human(operators: &[InstallPlan], summary: &Summary, palette: Palette) -> String {
    let headings = headings(summary).map(|heading| heading.to_uppercase());
    let rows = rows(operators).iter().map(Row::cells).collect::<Vec<_>>();
    let widths = column_widths(rows.iter().chain([&headings]));
    let lines = rows
        .iter()
        .map(|cells| format!("{}\n", padded(cells, &widths).trim_end()));
    palette.paint(Color::Dim, padded(&headings, &widths).trim_end())
        + "\n"
        + &lines.collect::<String>()
}

/// As lines.
pub fn markdown(operators: &[InstallPlan], summary: &Summary) -> Vec<String> {
    let mut lines = vec![markup::heading(
        &headings(summary).each_ref().map(String::as_str),
    )];
    for cluster in rows(operators) {
        lines.push(markup::row(cluster.cells().map(|cell| escape(&cell))));
    }
    lines.push("\n".into());
    lines
}

pub fn json(operators: &[InstallPlan]) -> Json {
    let record = |row: &Row| {
        json!({
            "cluster": row.name,
            "version": row.version,
            "enforced": row.enforced == row.operators,
            "snapshot_age_seconds": row.snapshot_age.map(|age| age.as_secs()),
            "never_applied": row.counts[0],
            "console_edits": row.counts[1],
            "at_risk": row.counts[2],
        })
    };
    rows(operators).iter().map(record).collect()
}
