//! `iop-lint plan`: what happens to each workload field.

mod human;
mod json;
mod markdown;
mod rows;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::json::record as finding_record;
use super::markdown::{escape, within_limit};
use super::text::{Ink, Palette, pretty_json};
use super::{Report, RootName};
use crate::finding::wording::counted;
use crate::plan::{Outcome, Plan};
use rows::look;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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
    pub plan: Plan,
}

pub struct PlanReport {
    pub operators: Vec<OperatorPlan>,
    /// The findings that say what could not be planned.
    pub gaps: Report,
}

impl PlanReport {
    pub fn render(&self, format: PlanFormat, palette: Palette) -> String {
        let gaps =
            self.gaps.entries.iter().map(|entry| format!("{}: {}", entry.location(), entry.headline()));
        let summary = &self.gaps.summary;
        match format {
            PlanFormat::Human => {
                let tables = self.operators.iter().map(|operator| human::table(operator, palette));
                let closing = [palette.paint(Ink::Bold, &self.totals()) + "\n", summary.not_checked_lines()];
                tables.chain(closing).chain(gaps.map(|gap| format!("Not planned: {gap}\n"))).collect()
            }
            PlanFormat::Markdown => {
                let gaps = gaps.map(|gap| format!("- Not planned: {}\n", escape(&gap)));
                format!(
                    "### {}\n\n{}",
                    self.totals(),
                    within_limit(self.operators.iter().map(markdown::table).chain(gaps))
                )
            }
            PlanFormat::Json => pretty_json(&json!({
                "version": 1,
                "operators": self.operators.iter().map(json::record).collect::<Json>(),
                "unchecked": self.gaps.entries.iter().map(finding_record).collect::<Vec<_>>(),
                "summary": {
                    "mode": summary.mode(),
                    "operators": summary.tally.operators,
                    "snapshots": summary.snapshots,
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
        let name = |outcome| if outcome == Outcome::Overwrites { "overwritten" } else { look(outcome).2 };
        let parts: Vec<String> =
            counts.into_iter().rev().map(|(outcome, count)| format!("{count} {}", name(outcome))).collect();
        let parts = if parts.is_empty() { "no values to change".into() } else { parts.join(", ") };
        format!("Plan for {}: {parts}.", counted(self.operators.len(), "IstioOperator"))
    }
}
