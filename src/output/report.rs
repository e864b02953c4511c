//! The findings of a run, in order, with the phrases that several formats share.

use super::links::Links;
use super::text::{printable, printable_lines};
use crate::analysis::{Accepted, Reported, Summary};
use crate::finding::Severity;

impl Reported {
    /// The message with its root, for formats that have no other place for that.
    pub fn headline(&self) -> String {
        let root = self
            .cluster
            .as_ref()
            .map(|name| format!(" [{}: {name}]", self.word_for_cluster()))
            .unwrap_or_default();
        printable(&format!("{}{root}", self.finding.message))
    }

    /// `root`, until the config gives it another name.
    pub(super) fn word_for_cluster(&self) -> &'static str {
        if self.cluster == self.root.as_ref().map(ToString::to_string) {
            "root"
        } else {
            "cluster"
        }
    }

    pub(super) fn description(&self) -> String {
        format!(
            "{}\nhelp: {}",
            self.headline(),
            printable_lines(&self.finding.help_text())
        )
    }

    pub fn location(&self) -> String {
        format!(
            "{}:{}:{}",
            printable(&self.path),
            self.start.line,
            self.start.column
        )
    }
}

/// The sorted findings of a run, with its summary.
pub struct Report {
    pub findings: Vec<Reported>,
    pub accepted: Vec<Accepted>,
    pub summary: Summary,
    pub links: Links,
}

impl Report {
    /// Sorts the findings, so that the output is the same for any number of threads.
    pub fn new(mut findings: Vec<Reported>, mut accepted: Vec<Accepted>, summary: Summary) -> Self {
        fn order(reported: &Reported) -> impl Ord + use<'_> {
            let finding = &reported.finding;
            let (start, cluster) = (reported.start, (&reported.root, &finding.workload));
            let place = (&reported.path, start.line, reported.rule.id, start.column);
            (place, cluster, &reported.fingerprint)
        }
        findings.sort_by(|a, b| order(a).cmp(&order(b)));
        accepted.sort_by(|a, b| order(&a.reported).cmp(&order(&b.reported)));
        Self {
            findings,
            accepted,
            summary,
            links: Links::default(),
        }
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
