//! `iop-lint plan`: what happens to each workload field.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::text::{Ink, Palette, pretty_json, printable};
use super::{Report, RootName, json, markdown};
use crate::checks::wording::{leaf_name, value};
use crate::mesh::Leaf;
use crate::plan::{FieldPlan, LeafPlan, Live, Outcome, Plan, Protection, WorkloadPlan};

const HEADINGS: [&str; 4] = ["field", "before", "proposed", "live"];
const MAX_CELL_CHARS: usize = 28;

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

struct Row {
    outcome: Outcome,
    cells: [String; 4],
    verdict: String,
}

fn look(outcome: Outcome) -> (&'static str, Ink, &'static str) {
    match outcome {
        Outcome::Unchanged => (" ", Ink::Dim, "unchanged"),
        Outcome::Kept => ("=", Ink::Dim, "left to the console"),
        Outcome::CaughtUp => ("=", Ink::Green, "already live"),
        Outcome::Created => ("+", Ink::Green, "created"),
        Outcome::Applied => ("~", Ink::Green, "applied"),
        Outcome::NoEffect => ("?", Ink::Yellow, "without effect"),
        Outcome::Unenforced => ("?", Ink::Yellow, "not enforced"),
        Outcome::Drifted => ("?", Ink::Yellow, "drifted"),
        Outcome::Overwrites => ("!", Ink::Red, "overwrites a console edit"),
        Outcome::Ignored => ("x", Ink::Red, "ignored"),
    }
}

impl OperatorPlan {
    fn title(&self) -> String {
        let root = self.root.as_ref().map(|root| format!(", root {root}")).unwrap_or_default();
        let annotation = if self.plan.is_enforced { ", annotation on" } else { "" };
        printable(&format!(
            "{} in {}{root}{annotation}",
            self.name.as_deref().unwrap_or("IstioOperator"),
            self.path
        ))
    }

    fn rows(&self, workload: &WorkloadPlan) -> Vec<Row> {
        let row = |field: &FieldPlan, leaf: &LeafPlan| {
            let proposed = value(leaf.after.as_ref());
            let before = if self.has_baseline && !workload.is_created {
                value(leaf.before.as_ref())
            } else {
                "-".into()
            };
            let live = match &leaf.live {
                Live::Unknown => "-".into(),
                Live::Same => proposed.clone(),
                Live::Other(found) => value(found.as_ref()),
            };
            let is_doubtful = match leaf.outcome {
                Outcome::Overwrites => !leaf.is_declared(),
                outcome => outcome == Outcome::Ignored && field.protection == Protection::Unsure,
            };
            let doubt = if is_doubtful { ", probably" } else { "" };
            let writer = leaf
                .manager
                .as_ref()
                .filter(|_| leaf.outcome != Outcome::Applied)
                .map(|name| format!(" ({name})"));
            let verdict =
                printable(&format!("{}{doubt}{}", look(leaf.outcome).2, writer.unwrap_or_default()));
            Row {
                outcome: leaf.outcome,
                cells: [leaf_name(field.field, &field_path(field, leaf)), before, proposed, live]
                    .map(|cell| printable(&cell)),
                verdict,
            }
        };
        let leaves =
            workload.fields.iter().flat_map(|field| field.leaves.iter().map(move |leaf| (field, leaf)));
        leaves
            .filter(|(_, leaf)| leaf.outcome != Outcome::Unchanged)
            .map(|(field, leaf)| row(field, leaf))
            .collect()
    }

    fn human(&self, palette: Palette) -> String {
        let tables: Vec<(&WorkloadPlan, Vec<Row>)> =
            self.plan.workloads.iter().map(|workload| (workload, self.rows(workload))).collect();
        let headings = HEADINGS.map(str::to_uppercase);
        let all_cells = || tables.iter().flat_map(|(_, rows)| rows).map(|row| &row.cells).chain([&headings]);
        let widths: [usize; 4] = std::array::from_fn(|column| {
            all_cells().map(|cells| clip(cells, column).chars().count()).max().unwrap_or(0)
        });
        let line = |cells: &[String; 4]| {
            (0..4).map(|column| format!("{:1$}  ", clip(cells, column), widths[column])).collect::<String>()
        };

        let mut out = palette.paint(Ink::Bold, &self.title()) + "\n";
        if tables.iter().any(|(_, rows)| !rows.is_empty()) {
            out += &format!("      {}\n", palette.paint(Ink::Dim, &format!("{}OUTCOME", line(&headings))));
        }
        for (workload, rows) in &tables {
            out += &format!(
                "  {}{}\n",
                printable(&workload.id.to_string()),
                palette.paint(Ink::Dim, remark(workload, rows))
            );
            for row in rows {
                let (sign, ink, _) = look(row.outcome);
                out += &format!(
                    "    {} {}{}\n",
                    palette.paint(ink, sign),
                    line(&row.cells),
                    palette.paint(ink, &row.verdict)
                );
            }
        }
        out.extend(
            self.plan.removed.iter().map(|id| {
                format!("  {}{}\n", printable(&id.to_string()), palette.paint(Ink::Red, ": removed"))
            }),
        );
        out + "\n"
    }

    fn markdown(&self) -> String {
        let mut out = format!(
            "**{}**\n\n| workload | {} | outcome |\n|---|---|---|---|---|---|\n",
            markdown::escape(&self.title()),
            HEADINGS.join(" | ")
        );
        let mut add = |name: String, cells: &[String; 4], verdict: &str| {
            let cells =
                std::iter::once(name.as_str()).chain(cells.iter().map(String::as_str)).chain([verdict]);
            out += &format!("| {} |\n", cells.map(markdown::escape).collect::<Vec<_>>().join(" | "));
        };
        for workload in &self.plan.workloads {
            let rows = self.rows(workload);
            rows.iter().for_each(|row| add(workload.id.to_string(), &row.cells, &row.verdict));
            if rows.is_empty() {
                add(
                    workload.id.to_string(),
                    &Default::default(),
                    remark(workload, &rows).trim_start_matches(": "),
                );
            }
        }
        self.plan.removed.iter().for_each(|id| add(id.to_string(), &Default::default(), "removed"));
        out + "\n"
    }

    fn json(&self) -> Json {
        let leaf = |leaf: &LeafPlan| {
            let node = |leaf: Option<&Leaf>| leaf.map(|leaf| leaf.node.to_json());
            let live = match &leaf.live {
                Live::Unknown => None,
                Live::Same => leaf.after.as_ref(),
                Live::Other(found) => found.as_ref(),
            };
            let path: Vec<&str> = leaf.path.iter().map(|key| &**key).collect();
            json!({"path": path, "outcome": leaf.outcome, "before": node(leaf.before.as_ref()), "after": node(leaf.after.as_ref()), "live": node(live), "manager": leaf.manager})
        };
        let field = |field: &FieldPlan| {
            let leaves: Json = field.leaves.iter().map(leaf).collect();
            json!({"field": field.field, "outcome": field.outcome, "before": field.before, "after": field.after, "live": field.live, "leaves": leaves})
        };
        let workload = |workload: &WorkloadPlan| {
            let fields: Json = workload.fields.iter().map(field).collect();
            json!({"workload": workload.id, "created": workload.is_created, "in_snapshot": workload.is_in_snapshot, "fields": fields})
        };
        json!({
            "operator": self.name,
            "path": self.path,
            "root": self.root.as_ref().map(|root| &root.path),
            "enforced": self.plan.is_enforced,
            "workloads": self.plan.workloads.iter().map(workload).collect::<Json>(),
            "removed": self.plan.removed,
        })
    }
}

/// An affinity's keys are too long for a table, and its first tells enough.
fn field_path(field: &FieldPlan, leaf: &LeafPlan) -> Vec<crate::yaml::Text> {
    let shorten = |key: &crate::yaml::Text| {
        key.strip_suffix("DuringSchedulingIgnoredDuringExecution").map_or_else(|| key.clone(), Into::into)
    };
    leaf.path
        .iter()
        .take(if field.field == crate::mesh::Field::Affinity { 2 } else { usize::MAX })
        .map(shorten)
        .collect()
}

/// Names are never cut, and values are.
fn clip(cells: &[String; 4], column: usize) -> String {
    let cell = &cells[column];
    match column > 0 && cell.chars().count() > MAX_CELL_CHARS {
        true => cell.chars().take(MAX_CELL_CHARS - 1).chain(['…']).collect(),
        false => cell.clone(),
    }
}

fn remark(workload: &WorkloadPlan, rows: &[Row]) -> &'static str {
    match rows {
        _ if workload.is_created => ": created",
        [] => ": no changes",
        _ => "",
    }
}

impl PlanReport {
    pub fn render(&self, format: PlanFormat, palette: Palette) -> String {
        let gaps =
            self.gaps.entries.iter().map(|entry| format!("{}: {}", entry.location(), entry.headline()));
        let summary = &self.gaps.summary;
        match format {
            PlanFormat::Human => {
                let tables = self.operators.iter().map(|operator| operator.human(palette));
                let closing = [palette.paint(Ink::Bold, &self.totals()) + "\n", summary.not_checked_lines()];
                tables.chain(closing).chain(gaps.map(|gap| format!("Not planned: {gap}\n"))).collect()
            }
            PlanFormat::Markdown => {
                let gaps = gaps.map(|gap| format!("- Not planned: {}\n", markdown::escape(&gap)));
                format!(
                    "### {}\n\n{}",
                    self.totals(),
                    markdown::within_limit(self.operators.iter().map(OperatorPlan::markdown).chain(gaps))
                )
            }
            PlanFormat::Json => pretty_json(&json!({
                "version": 1,
                "operators": self.operators.iter().map(OperatorPlan::json).collect::<Json>(),
                "unchecked": self.gaps.entries.iter().map(json::record).collect::<Vec<_>>(),
                "summary": {"mode": summary.mode(), "operators": summary.tally.operators, "snapshots": summary.snapshots, "not_checked": summary.not_checked()},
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
        leaves.for_each(|leaf| *counts.entry(leaf.outcome).or_default() += 1);
        let name = |outcome| if outcome == Outcome::Overwrites { "overwritten" } else { look(outcome).2 };
        let parts: Vec<String> =
            counts.into_iter().rev().map(|(outcome, count)| format!("{count} {}", name(outcome))).collect();
        let parts = if parts.is_empty() { "no values to change".into() } else { parts.join(", ") };
        format!(
            "Plan for {}: {parts}.",
            crate::checks::wording::counted(self.operators.len(), "IstioOperator")
        )
    }
}
