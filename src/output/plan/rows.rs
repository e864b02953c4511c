//! The rows of a plan's table, which the human and Markdown forms share.

use super::OperatorPlan;
use super::upgrade::SettingRow;
use crate::finding::wording::{leaf_name, value};
use crate::istio::{Field, modelled_as};
use crate::output::text::{Ink, printable};
use crate::plan::{
    FieldPlan, LeafPlan, Live, Outcome, Pause, Reconciler, StatedVersion, WorkloadPlan,
};
use crate::yaml::Text;

pub(super) const HEADINGS: [&str; 4] = ["field", "before", "proposed", "live"];

pub(super) struct Row {
    pub outcome: Outcome,
    pub cells: [String; 4],
    pub verdict: String,
}

pub(super) fn look(outcome: Outcome) -> (&'static str, Ink, &'static str) {
    match outcome {
        Outcome::Unchanged => (" ", Ink::Dim, "unchanged"),
        Outcome::Kept => ("=", Ink::Dim, "left to the console"),
        Outcome::CaughtUp => ("=", Ink::Green, "already live"),
        Outcome::Created => ("+", Ink::Green, "created"),
        Outcome::Applied => ("~", Ink::Green, "applied"),
        Outcome::NoEffect => ("?", Ink::Yellow, "without effect"),
        Outcome::Unenforced => ("?", Ink::Yellow, "not enforced"),
        Outcome::Drifted => ("?", Ink::Yellow, "drifted"),
        Outcome::PendingRollout => ("~", Ink::Yellow, "rolled out at last"),
        Outcome::Overwrites => ("!", Ink::Red, "overwrites a console edit"),
        Outcome::Ignored => ("x", Ink::Red, "ignored"),
    }
}

impl OperatorPlan {
    pub(super) fn title(&self) -> String {
        let root = self
            .root
            .as_ref()
            .map(|root| format!(", root {root}"))
            .unwrap_or_default();
        let annotation = if self.plan.is_enforced {
            ", annotation on"
        } else {
            ""
        };
        printable(&format!(
            "{} in {}{root}{annotation}",
            self.name.as_deref().unwrap_or("IstioOperator"),
            self.path
        ))
    }

    /// The version, where it came from, and whether anything acts on the IstioOperator.
    pub(super) fn subtitle(&self) -> String {
        let mut line = match self.version {
            Some(StatedVersion { version, source }) => format!("version {version} (from {source})"),
            None => format!("version unknown, modelled as {}", modelled_as(None)),
        };
        if let Some(upgrade) = &self.upgrade {
            line += &format!(", upgraded to {}", upgrade.to);
        }
        line + match self.plan.reconciler {
            Reconciler::Active => "",
            Reconciler::Paused(Pause::ByRoutine) => ", probably paused",
            Reconciler::Paused(_) => ", paused",
            Reconciler::Absent(_) => ", with no operator",
        }
    }

    pub(super) fn settings(&self) -> &[SettingRow] {
        self.upgrade
            .as_ref()
            .map_or(&[], |upgrade| &upgrade.settings)
    }

    pub(super) fn rows(&self, workload: &WorkloadPlan) -> Vec<Row> {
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
            let doubt = if leaf.is_doubtful() { ", probably" } else { "" };
            let writer = match &leaf.manager {
                Some(name) if leaf.outcome != Outcome::Applied => format!(" ({name})"),
                _ => String::new(),
            };
            let verdict = printable(&format!("{}{doubt}{writer}", look(leaf.outcome).2));
            Row {
                outcome: leaf.outcome,
                cells: [
                    leaf_name(field.field, &field_path(field, leaf)),
                    before,
                    proposed,
                    live,
                ]
                .map(|cell| printable(&cell)),
                verdict,
            }
        };
        let leaves = workload
            .fields
            .iter()
            .flat_map(|field| field.leaves.iter().map(move |leaf| (field, leaf)));
        leaves
            .filter(|(_, leaf)| leaf.outcome != Outcome::Unchanged)
            .map(|(field, leaf)| row(field, leaf))
            .collect()
    }
}

/// An affinity's keys are too long for a table, and its first tells enough.
fn field_path(field: &FieldPlan, leaf: &LeafPlan) -> Vec<Text> {
    let shorten = |key: &Text| {
        key.strip_suffix("DuringSchedulingIgnoredDuringExecution")
            .map_or_else(|| key.clone(), Into::into)
    };
    leaf.path
        .iter()
        .take(if field.field == Field::Affinity {
            2
        } else {
            usize::MAX
        })
        .map(shorten)
        .collect()
}

pub(super) fn remark(workload: &WorkloadPlan, rows: &[Row]) -> &'static str {
    match rows {
        _ if workload.is_created => ": created",
        [] => ": no changes",
        _ => "",
    }
}
