//! Findings and plans as text, one file for each format.
//!
//! Text from a manifest stays text in all of them: each format escapes it in its own way.

mod github;
mod gitlab;
mod human;
mod json;
mod junit;
mod markdown;
pub mod plan;
mod sarif;
mod snippet;
mod summary;
mod text;

pub use summary::{Baseline, Summary, Tally};
pub use text::{Palette, printable_lines};

use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::yaml::Position;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its source line
    #[default]
    Human,
    /// One line for each finding
    Short,
    Json,
    /// Workflow commands that annotate lines
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitLab Code Quality
    Gitlab,
    Junit,
    /// For a step summary or a comment
    Markdown,
}

/// A finding, placed and graded.
pub struct Entry {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub finding: Finding,
    /// From the working directory.
    pub path: String,
    /// From the top of the repository, as code hosts want it.
    pub repository_path: String,
    pub start: Position,
    pub end: Position,
    pub related_path: Option<String>,
    pub operator: Option<String>,
    pub root: Option<RootName>,
    pub fingerprint: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RootName {
    pub path: String,
    /// Tells apart the roots of one file; may be empty.
    pub object: String,
}

impl std::fmt::Display for RootName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.object.is_empty() {
            out.write_str(&self.path)
        } else {
            write!(out, "{} ({})", self.path, self.object)
        }
    }
}

impl Entry {
    /// The message with its root, for formats that have no other place for that.
    fn headline(&self) -> String {
        let root = self.root.as_ref().map(|root| format!(" [root: {root}]")).unwrap_or_default();
        text::printable(&format!("{}{root}", self.finding.message))
    }

    fn description(&self) -> String {
        format!("{}\nhelp: {}", self.headline(), printable_lines(&self.finding.help_text()))
    }

    fn location(&self) -> String {
        format!("{}:{}:{}", text::printable(&self.path), self.start.line, self.start.column)
    }
}

pub struct Report {
    pub entries: Vec<Entry>,
    pub summary: Summary,
}

impl Report {
    /// Sorts the entries, so that the output is the same for any number of threads.
    pub fn new(mut entries: Vec<Entry>, summary: Summary) -> Self {
        fn order(entry: &Entry) -> impl Ord + use<'_> {
            let finding = &entry.finding;
            (
                &entry.path,
                entry.start.line,
                entry.rule.id,
                entry.start.column,
                &entry.root,
                &finding.workload,
                &entry.fingerprint,
            )
        }
        entries.sort_by(|a, b| order(a).cmp(&order(b)));
        Self { entries, summary }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.entries.iter().filter(|entry| entry.severity == severity).count()
    }

    pub fn render(&self, format: Format, palette: Palette) -> String {
        match format {
            Format::Human => human::full(self, palette),
            Format::Short => human::short(self, palette),
            Format::Json => json::render(self),
            Format::Github => github::render(self),
            Format::Sarif => sarif::render(self),
            Format::Gitlab => gitlab::render(self),
            Format::Junit => junit::render(self),
            Format::Markdown => markdown::render(self),
        }
    }

    /// Errors before warnings, for places that show only the first few.
    fn worst_first(&self) -> impl Iterator<Item = &Entry> {
        let of = |severity| self.entries.iter().filter(move |entry| entry.severity == severity);
        of(Severity::Error).chain(of(Severity::Warning))
    }
}
