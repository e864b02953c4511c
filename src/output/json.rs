//! The JSON report. Its fields may be added to, but never removed or retyped.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::text::pretty_json;
use super::{Report, history};
use crate::analysis::{CoveredFile, Reported};
use crate::finding::Severity;
use crate::istio::Field;
use crate::kube::WorkloadId;
use crate::yaml::Node;

#[derive(Serialize)]
struct Document<'a> {
    version: u8,
    findings: Vec<Record<'a>>,
    accepted: Vec<AcceptedRecord<'a>>,
    summary: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Vec<Json>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<Json>>,
}

#[derive(Serialize)]
struct AcceptedRecord<'a> {
    #[serde(flatten)]
    finding: Record<'a>,
    reason: &'a str,
}

#[derive(Serialize)]
pub(super) struct Record<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    help: String,
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    operator: Option<&'a str>,
    release: Option<&'a str>,
    chart: Option<&'a str>,
    root: Option<&'a str>,
    cluster: Option<&'a str>,
    command: Option<String>,
    workload: Option<&'a WorkloadId>,
    field: Option<Field>,
    key: Option<String>,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
    live: Option<&'a Node>,
    fingerprint: &'a str,
}

pub fn render(report: &Report) -> String {
    let summary = &report.summary;
    let mut summary = json!({
        "mode": summary.mode_name(),
        "files": summary.files,
        "operators": summary.counts.operators,
        "releases": summary.counts.releases,
        "snapshots": summary.snapshots(),
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "suppressed": summary.counts.suppressed,
        "not_checked": summary.not_checked(),
        "policy_notes": summary.policy_notes(),
    });
    let past = report.summary.history.as_ref();
    if let Some(past) = past {
        summary["commits"] = past.commits.into();
        summary["unjudged_commits"] = past.unjudged_commits.into();
    }
    pretty_json(&Document {
        version: 1,
        history: past.map(|past| past.edits.iter().map(history::json).collect()),
        findings: report.findings.par_iter().map(record).collect(),
        accepted: report
            .accepted
            .iter()
            .map(|one| AcceptedRecord {
                finding: record(&one.reported),
                reason: &one.reason,
            })
            .collect(),
        summary,
        coverage: report
            .summary
            .coverage
            .as_ref()
            .map(|coverage| coverage.files.iter().map(covered).collect()),
    })
}

pub(super) fn record(reported: &Reported) -> Record<'_> {
    let finding = &reported.finding;
    Record {
        rule: reported.rule.id,
        severity: reported.severity,
        message: &finding.message,
        help: finding.help_text(),
        path: &reported.path,
        line: reported.start.line,
        column: reported.start.column,
        end_line: reported.end.line,
        end_column: reported.end.column,
        operator: reported.operator.as_deref(),
        release: reported.release.as_ref().map(|(name, _)| name.as_str()),
        chart: reported.release.as_ref().map(|&(_, chart)| chart),
        root: reported.root.as_ref().map(|root| root.path.as_str()),
        cluster: reported.cluster.as_deref(),
        command: finding.command(),
        workload: finding.workload.as_ref(),
        field: finding.field,
        key: finding.key(),
        before: finding.before.as_ref(),
        after: finding.after.as_ref(),
        live: finding.live.as_ref(),
        fingerprint: &reported.fingerprint,
    }
}
fn covered(file: &CoveredFile) -> Json {
    json!({"path": file.path, "status": file.status.name(), "roots": file.roots})
}
