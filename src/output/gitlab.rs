//! GitLab's Code Quality report.

use serde_json::{Value as Json, json};

use super::Report;
use super::text::pretty_json;
use crate::analysis::Reported;
use crate::finding::Severity;

pub fn render(report: &Report) -> String {
    pretty_json(&report.findings.iter().map(issue).collect::<Json>())
}

fn issue(reported: &Reported) -> Json {
    json!({
        // The widget shows only the description.
        "description": format!("{}: {}", reported.rule.id, reported.headline()),
        "check_name": reported.rule.id,
        "fingerprint": reported.fingerprint,
        "severity": if reported.severity == Severity::Error { "major" } else { "minor" },
        "location": {"path": reported.repository_path, "lines": {"begin": reported.start.line}},
    })
}
