//! GitLab's Code Quality report.

use serde_json::{Value as Json, json};

use super::text::pretty_json;
use super::{Entry, Report};
use crate::finding::Severity;

pub fn render(report: &Report) -> String {
    pretty_json(&report.entries.iter().map(issue).collect::<Json>())
}

fn issue(entry: &Entry) -> Json {
    json!({
        // The widget shows only the description.
        "description": format!("{}: {}", entry.rule.id, entry.headline()),
        "check_name": entry.rule.id,
        "fingerprint": entry.fingerprint,
        "severity": if entry.severity == Severity::Error { "major" } else { "minor" },
        "location": {"path": entry.repository_path, "lines": {"begin": entry.start.line}},
    })
}
