//! What a run covered, and what it could not.

use std::ops::AddAssign;

use super::Report;
use crate::finding::Severity;
use crate::finding::wording::counted;

/// What edits were judged against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Baseline {
    None,
    /// An audit in a git work tree.
    Uncommitted,
    Change,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub operators: usize,
    pub suppressed: usize,
    pub without_snapshot: usize,
    /// Of those without a snapshot, the ones that have the annotation.
    pub enforced_blindly: usize,
    /// Workloads that their snapshot lacks.
    pub unseen_workloads: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.operators += other.operators;
        self.suppressed += other.suppressed;
        self.without_snapshot += other.without_snapshot;
        self.enforced_blindly += other.enforced_blindly;
        self.unseen_workloads += other.unseen_workloads;
    }
}

pub struct Summary {
    pub baseline: Baseline,
    /// The files that IstioOperators were read from.
    pub files: usize,
    pub snapshots: usize,
    pub tally: Tally,
}

impl Summary {
    pub fn mode(&self) -> &'static str {
        if self.baseline == Baseline::Change { "change" } else { "audit" }
    }

    /// Each thing that went unchecked, with the way to check it.
    pub fn not_checked(&self) -> Vec<String> {
        let Tally { operators, without_snapshot, enforced_blindly, unseen_workloads, .. } = self.tally;
        let mut notes = Vec::new();
        match self.baseline {
            Baseline::None if operators > 0 => {
                notes.push("edits, with no baseline: use --staged, --base REV or --base-dir DIR".into())
            }
            Baseline::Uncommitted if operators > 0 => notes.push("committed edits: use --base REV".into()),
            _ => {}
        }
        if without_snapshot > 0 {
            let scope = if without_snapshot < operators {
                format!(" for {without_snapshot} of them")
            } else {
                String::new()
            };
            let risk = match enforced_blindly {
                0 => String::new(),
                count => format!("; {} would overwrite them", counted(count, "annotated IstioOperator")),
            };
            notes.push(format!("console conflicts, with no snapshot{scope}: use --live FILE{risk}"));
        }
        if unseen_workloads > 0 {
            notes.push(format!(
                "console conflicts on {} that the snapshot lacks: export every kind and namespace",
                counted(unseen_workloads, "workload")
            ));
        }
        notes
    }

    pub(super) fn not_checked_lines(&self) -> String {
        self.not_checked().iter().map(|note| format!("Not checked: {note}.\n")).collect()
    }
}

impl Report {
    pub(super) fn verdict(&self) -> String {
        let Tally { operators, suppressed, .. } = self.summary.tally;
        let found = [Severity::Error, Severity::Warning]
            .into_iter()
            .map(|severity| (self.count(severity), severity.name()));
        let found: Vec<String> =
            found.filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
        let found = if found.is_empty() { "No findings".into() } else { found.join(" and ") };
        let suppressed = if suppressed > 0 { format!(", {suppressed} suppressed") } else { String::new() };
        let scope = if self.summary.baseline == Baseline::Change { " that the change touches" } else { "" };
        format!("{found} in {}{scope}{suppressed}.", counted(operators, "IstioOperator"))
    }
}
