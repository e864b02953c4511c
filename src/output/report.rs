//! The findings of a run, in order, with the phrases that several formats share.

use super::text::{printable, printable_lines};
use crate::analysis::{Reported, Summary};
use crate::finding::Severity;

impl Reported {
    /// The message with its root, for formats that have no other place for that.
    pub(super) fn headline(&self) -> String {
        let root = self
            .root
            .as_ref()
            .map(|root| format!(" [root: {root}]"))
            .unwrap_or_default();
        printable(&format!("{}{root}", self.finding.message))
    }

    pub(super) fn description(&self) -> String {
        format!(
            "{}\nhelp: {}",
            self.headline(),
            printable_lines(&self.finding.help_text())
        )
    }

    pub(super) fn location(&self) -> String {
        format!(
            "{}:{}:{}",
            printable(&self.path),
            self.start.line,
            self.start.column
        )
    }
}

pub struct Report {
    pub findings: Vec<Reported>,
    pub summary: Summary,
}

impl Report {
    /// Sorts the findings, so that the output is the same for any number of threads.
    pub fn new(mut findings: Vec<Reported>, summary: Summary) -> Self {
        fn order(reported: &Reported) -> impl Ord + use<'_> {
            let finding = &reported.finding;
            (
                &reported.path,
                reported.start.line,
                reported.rule.id,
                reported.start.column,
                &reported.root,
                &finding.workload,
                &reported.fingerprint,
            )
        }
        findings.sort_by(|a, b| order(a).cmp(&order(b)));
        Self { findings, summary }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|reported| reported.severity == severity)
            .count()
    }

    /// Errors before warnings, for places that show only the first few.
    pub(super) fn worst_first(&self) -> impl Iterator<Item = &Reported> {
        let of = |severity| {
            self.findings
                .iter()
                .filter(move |reported| reported.severity == severity)
        };
        of(Severity::Error).chain(of(Severity::Warning))
    }
}
