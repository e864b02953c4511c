//! The rows of a plan's table, which the human and Markdown forms share.

use super::InstallPlan;
use super::upgrade::SettingRow;
use crate::finding::wording::{leaf_name, named_or_counted, values};
use crate::istio::{Field, modelled_as};
use crate::output::text::{Color, printable};
use crate::plan::{
    FieldPlan, LeafPlan, Live, Outcome, Pause, Reconciler, StatedVersion, WorkloadPlan,
};
use crate::yaml::{Span, Text};

pub(super) const HEADINGS: [&str; 4] = ["field", "before", "proposed", "live"];

pub(super) struct Row {
    pub outcome: Outcome,
    pub cells: [String; 4],
    pub verdict: String,
    /// The edit, else the declaration.
    pub at: Option<Span>,
}

pub(super) fn look(outcome: Outcome) -> (&'static str, Color, &'static str) {
    match outcome {
        Outcome::Unchanged => (" ", Color::Dim, "unchanged"),
        Outcome::Kept => ("=", Color::Dim, "kept as it is"),
        Outcome::CaughtUp => ("=", Color::Green, "already live"),
        Outcome::Created => ("+", Color::Green, "created"),
        Outcome::Applied => ("~", Color::Green, "applied"),
        Outcome::NoEffect => ("?", Color::Yellow, "without effect"),
        Outcome::Unenforced => ("?", Color::Yellow, "not enforced"),
        Outcome::Drifted => ("?", Color::Yellow, "drifted"),
        Outcome::PendingRollout => ("~", Color::Yellow, "rolled out at last"),
        Outcome::Overwrites => ("!", Color::Red, "overwritten"),
        Outcome::Ignored => ("x", Color::Red, "ignored"),
    }
}

impl InstallPlan {
    /// `group` has all that share its table.
    pub(super) fn title(&self, group: &[&Self]) -> String {
        let root = match (&self.cluster, self.root.as_ref().map(ToString::to_string)) {
            _ if group.len() > 1 => format!(
                ", clusters {}",
                named_or_counted(
                    group
                        .iter()
                        .map(|one| one.cluster_or_path().into())
                        .collect()
                )
            ),
            (Some(name), root) if root.as_ref() != Some(name) => format!(", cluster {name}"),
            (_, root) => root
                .map(|root| format!(", root {root}"))
                .unwrap_or_default(),
        };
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

    pub fn cluster_or_path(&self) -> &str {
        self.cluster.as_deref().unwrap_or(&self.path)
    }

    pub(super) fn change_of_owner(&self) -> Option<&'static str> {
        match (self.plan.was_enforced, self.plan.is_enforced) {
            (true, false) => Some(
                "the owner of the key fields changes from git to the console: later edits in git will be ignored",
            ),
            (false, true) => Some(
                "the owner of the key fields changes from the console to git: console edits will be overwritten",
            ),
            _ => None,
        }
    }

    /// The plan of a change is about what it edits, rolls out or puts at risk.
    pub(super) fn is_about(&self, leaf: &LeafPlan) -> bool {
        let is_standing = matches!(
            leaf.outcome,
            Outcome::Unchanged | Outcome::Kept | Outcome::Unenforced | Outcome::Drifted
        );
        !(self.is_of_change && is_standing)
    }

    /// Each workload that is worth listing, with its rows.
    pub(super) fn tables(&self) -> Vec<(&WorkloadPlan, Vec<Row>)> {
        let workloads = self.plan.workloads.iter();
        let mut tables: Vec<_> = workloads
            .map(|workload| (workload, self.rows(workload)))
            .collect();
        tables.retain(|(workload, rows)| {
            !self.is_of_change || workload.is_created || !rows.is_empty()
        });
        tables
    }

    pub(super) fn settings(&self) -> &[SettingRow] {
        self.upgrade
            .as_ref()
            .map_or(&[], |upgrade| &upgrade.settings)
    }

    fn rows(&self, workload: &WorkloadPlan) -> Vec<Row> {
        let fields = workload.fields.iter();
        let leaves = fields.flat_map(|field| field.leaves.iter().map(move |leaf| (field, leaf)));
        leaves
            .filter(|(_, leaf)| leaf.outcome != Outcome::Unchanged && self.is_about(leaf))
            .map(|(field, leaf)| self.row(workload, field, leaf))
            .collect()
    }

    pub(super) fn row(&self, workload: &WorkloadPlan, field: &FieldPlan, leaf: &LeafPlan) -> Row {
        let [before, proposed, live] =
            values([leaf.before.as_ref(), leaf.after.as_ref(), leaf.live_value()]);
        let before = if self.has_baseline && !workload.is_created {
            before
        } else {
            "-".into()
        };
        let live = if matches!(leaf.live, Live::Unknown) {
            "-".into()
        } else {
            live
        };
        let outcome = match leaf.outcome {
            Outcome::Overwrites => format!("overwrites a {}", self.policy.policy.manual_edit),
            other => look(other).2.into(),
        };
        let doubt = if leaf.is_doubtful() { ", probably" } else { "" };
        let writer = match &leaf.manager {
            _ if leaf.is_unsynced => "; not synced".into(),
            _ if leaf.is_never_applied && leaf.outcome == Outcome::Drifted => {
                "; git's value was never applied".into()
            }
            Some(name) if leaf.outcome != Outcome::Applied && !leaf.may_be_from_git() => {
                format!("; {name} wrote the live value")
            }
            _ => String::new(),
        };
        Row {
            outcome: leaf.outcome,
            at: leaf.at.focus(),
            cells: [
                leaf_name(field.field, &field_path(field, leaf)),
                before,
                proposed,
                live,
            ]
            .map(|cell| printable(&cell)),
            verdict: printable(&format!("{outcome}{doubt}{writer}")),
        }
    }
}

/// An affinity's keys are too long for a table, and its first tells enough.
fn field_path(field: &FieldPlan, leaf: &LeafPlan) -> Vec<Text> {
    let shorten = |key: &Text| {
        key.strip_suffix("DuringSchedulingIgnoredDuringExecution")
            .map_or_else(|| key.clone(), Into::into)
    };
    let is_affinity = field.field == Field::Affinity;
    let depth = if is_affinity { 2 } else { usize::MAX };
    leaf.path.iter().take(depth).map(shorten).collect()
}

pub(super) fn remark(workload: &WorkloadPlan, rows: &[Row]) -> &'static str {
    match rows {
        _ if workload.is_created => ": created",
        [] => ": no changes",
        _ => "",
    }
}
