//! `iop-lint plan`: what happens to each workload field.

mod human;
mod json;
mod markdown;
mod rows;
mod upgrade;

pub use upgrade::UpgradePlan;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::Report;
use super::json::record as finding_record;
use super::markdown::{escape, within_limit};
use super::text::{Ink, Palette, pretty_json};
use crate::analysis::RootName;
use crate::finding::wording::counted;
use crate::plan::{Outcome, Plan, StatedVersion};
use rows::look;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlanFormat {
    #[default]
    Human,
    Json,
    Markdown,
}

pub struct OperatorPlan {
    pub name: Option<String>,
    pub path: String,
    pub root: Option<RootName>,
    pub has_baseline: bool,
    pub version: Option<StatedVersion>,
    pub upgrade: Option<UpgradePlan>,
    pub plan: Plan,
}

pub struct PlanReport {
    pub operators: Vec<OperatorPlan>,
    /// The findings that say what could not be planned.
    pub unplanned: Report,
}

impl PlanReport {
    pub fn render(&self, format: PlanFormat, palette: Palette) -> String {
        let unplanned = self
            .unplanned
            .findings
            .iter()
            .map(|reported| format!("{}: {}", reported.location(), reported.headline()));
        let summary = &self.unplanned.summary;
        match format {
            PlanFormat::Human => {
                let tables = self
                    .operators
                    .iter()
                    .map(|operator| human::table(operator, palette));
                let closing = [
                    palette.paint(Ink::Bold, &self.totals()) + "\n",
                    summary.not_checked_lines(),
                ];
                tables
                    .chain(closing)
                    .chain(unplanned.map(|line| format!("Not planned: {line}\n")))
                    .collect()
            }
            PlanFormat::Markdown => {
                let unplanned = unplanned.map(|line| format!("- Not planned: {}\n", escape(&line)));
                format!(
                    "### {}\n\n{}",
                    self.totals(),
                    within_limit(self.operators.iter().map(markdown::table).chain(unplanned))
                )
            }
            PlanFormat::Json => pretty_json(&json!({
                "version": 1,
                "operators": self.operators.iter().map(json::record).collect::<Json>(),
                "unchecked": self.unplanned.findings.iter().map(finding_record).collect::<Vec<_>>(),
                "summary": {
                    "mode": summary.mode_name(),
                    "operators": summary.tally.operators,
                    "snapshots": summary.snapshots(),
                    "not_checked": summary.not_checked(),
                },
            })),
        }
    }

    fn totals(&self) -> String {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        let leaves = self
            .operators
            .iter()
            .flat_map(|operator| operator.plan.fields())
            .flat_map(|(_, field)| &field.leaves);
        for leaf in leaves {
            *counts.entry(leaf.outcome).or_default() += 1;
        }
        let name = |outcome| {
            if outcome == Outcome::Overwrites {
                "overwritten"
            } else {
                look(outcome).2
            }
        };
        let upgrades = self
            .operators
            .iter()
            .filter_map(|operator| operator.upgrade.as_ref());
        let mut parts: Vec<String> = upgrade::totals(upgrades).into_iter().collect();

        parts.extend(
            counts
                .into_iter()
                .rev()
                .map(|(outcome, count)| format!("{count} {}", name(outcome))),
        );
        let parts = if parts.is_empty() {
            "no values to change".into()
        } else {
            parts.join(", ")
        };
        format!(
            "Plan for {}: {parts}.",
            counted(self.operators.len(), "IstioOperator")
        )
    }
}
