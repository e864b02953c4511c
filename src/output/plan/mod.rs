//! `iop-lint plan`: what happens to each workload field.

mod changes;
mod clusters;
mod hover;
mod human;
mod install;
mod json;
mod markdown;
mod rows;
mod script;
mod upgrade;

pub use hover::{Hovered, hover};
pub use install::{InstallPlan, Step};
pub use upgrade::UpgradePlan;

use std::collections::BTreeMap;

use serde_json::json;

use super::Report;
use super::json::record as finding_record;
use super::markup::{MAX_BYTES, escape, within_limit};
use super::text::{Color, Palette, pretty_json};
use crate::analysis::Counts;
use crate::finding::wording::counted;
use crate::plan::Outcome;
use rows::look;

/// A format of `plan`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PlanFormat {
    #[default]
    Human,
    Json,
    Markdown,
    Script,
}

/// All that `plan` prints.
pub struct PlanReport {
    pub operators: Vec<InstallPlan>,
    /// The findings that say what could not be planned.
    pub unplanned: Report,
    /// Whether to show one row for each cluster, in place of each field.
    pub is_summary: bool,
}

impl PlanReport {
    pub fn render(&self, format: PlanFormat, palette: Palette) -> String {
        let unplanned = self.unplanned_lines();
        let summary = &self.unplanned.summary;
        match format {
            PlanFormat::Script => script::render(&self.operators, unplanned),
            PlanFormat::Human => {
                let mut out = if self.is_summary {
                    clusters::human(&self.operators, summary, palette)
                } else {
                    human::tables(&self.operators, palette)
                        + &palette.paint(Color::Bold, &palette.wrap(&self.totals(), 2))
                        + "\n"
                };
                out += &palette.wrap(&summary.closing_lines(), 2);
                out.extend(unplanned.map(|line| format!("Not planned: {line}\n")));
                out
            }
            PlanFormat::Markdown => self.markdown(MAX_BYTES),
            PlanFormat::Json => pretty_json(&self.json()),
        }
    }

    /// Whether any workload, or who owns its key fields, is going to change or fail to.
    pub(super) fn has_changes(&self) -> bool {
        self.operators.iter().any(|operator| {
            let mut tables = operator.tables().into_iter();
            let has_rows = tables.any(|(workload, rows)| workload.is_created || !rows.is_empty());
            has_rows
                || !operator.changes.is_empty()
                || !operator.plan.removed.is_empty()
                || operator.change_of_owner().is_some()
        })
    }

    pub(super) fn markdown(&self, max_bytes: usize) -> String {
        let unplanned = self
            .unplanned_lines()
            .map(|line| format!("- Not planned: {}\n", escape(&line)));
        if self.is_summary {
            return within_limit(
                clusters::markdown(&self.operators, &self.unplanned.summary)
                    .into_iter()
                    .chain(unplanned),
                max_bytes,
            );
        }
        let operators = self.operators.iter();
        let tables = operators.map(|operator| markdown::table(operator, &self.unplanned.links));
        format!(
            "### {}\n\n{}",
            self.totals(),
            within_limit(tables.chain(unplanned), max_bytes)
        )
    }

    fn unplanned_lines(&self) -> impl Iterator<Item = String> {
        let findings = self.unplanned.findings.iter();
        findings.map(|reported| format!("{}: {}", reported.location(), reported.headline()))
    }

    fn json(&self) -> json::Document<'_> {
        let summary = &self.unplanned.summary;
        let records = |are_releases: bool| {
            self.operators
                .iter()
                .filter(|plan| plan.chart.is_some() == are_releases)
                .map(json::record)
                .collect()
        };
        json::Document {
            version: 1,
            operators: records(false),
            releases: records(true),
            unchecked: self.unplanned.findings.iter().map(finding_record).collect(),
            summary: json!({
                "mode": summary.mode_name(),
                "operators": summary.counts.operators,
                "releases": summary.counts.releases,
                "snapshots": summary.snapshots(),
                "not_checked": summary.not_checked(),
                "policy_notes": summary.policy_notes(),
            }),
            clusters: self.is_summary.then(|| clusters::json(&self.operators)),
        }
    }

    fn totals(&self) -> String {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        for operator in &self.operators {
            for leaf in operator
                .plan
                .fields()
                .flat_map(|(_, field)| &field.leaves)
                .filter(|leaf| operator.is_about(leaf))
            {
                *counts.entry(leaf.outcome).or_default() += 1;
            }
        }
        let operators = self.operators.iter();
        let upgrades = operators.filter_map(|operator| operator.upgrade.as_ref());
        let mut parts: Vec<String> = upgrade::totals(upgrades).into_iter().collect();

        parts.extend(
            counts
                .into_iter()
                .rev()
                .map(|(outcome, count)| format!("{count} {}", look(outcome).2)),
        );
        let removed: usize = self
            .operators
            .iter()
            .map(|operator| operator.plan.removed.len())
            .sum();
        let owner_changes = self
            .operators
            .iter()
            .filter(|operator| operator.change_of_owner().is_some())
            .count();
        parts.extend((removed > 0).then(|| format!("{} removed", counted(removed, "workload"))));
        parts.extend(
            (owner_changes > 0).then(|| format!("{} of owner", counted(owner_changes, "change"))),
        );
        let parts = match (changes::totals(&self.operators), parts.join(", ")) {
            (Some(edits), values) if values.is_empty() => edits,
            (Some(edits), values) => format!("{edits}; of the workloads' values, {values}"),
            (None, values) if values.is_empty() => "no values to change".into(),
            (None, values) => values,
        };
        let releases = self
            .operators
            .iter()
            .filter(|plan| plan.chart.is_some())
            .count();
        let counts = Counts {
            operators: self.operators.len() - releases,
            releases,
            ..Counts::default()
        };
        format!("Plan for {}: {parts}.", counts.describe_installs())
    }
}
