//! Findings as the diagnostics of each file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gen_lsp_types::{Code, Diagnostic, DiagnosticSeverity, Range};

use super::positions::Encoding;
use crate::analysis::Reported;
use crate::commands::CachedAudit;
use crate::finding::Severity;
use crate::host::absolute;
use crate::output::Cause;

pub fn by_file(audit: &CachedAudit, encoding: Encoding) -> BTreeMap<PathBuf, Vec<Diagnostic>> {
    let (report, mut files) = (audit.report(), BTreeMap::<&str, Vec<Diagnostic>>::new());
    for cause in report.causes_by_line() {
        files
            .entry(&cause.first().path)
            .or_default()
            .push(of_cause(&cause, encoding));
    }
    files
        .into_iter()
        .map(|(shown, all)| (file_of(audit, shown), all))
        .collect()
}

pub fn file_of(audit: &CachedAudit, shown: &str) -> PathBuf {
    absolute(&audit.places().working_directory, shown.as_ref())
}

pub fn range_of(reported: &Reported, encoding: Encoding) -> Range {
    reported
        .finding
        .at
        .focus()
        .map(|span| encoding.range(span.source(), span.range()))
        .unwrap_or_default()
}

fn of_cause(cause: &Cause, encoding: Encoding) -> Diagnostic {
    let first = cause.first();
    let mut lines = vec![cause.message.clone()];
    lines.extend(
        cause
            .clusters()
            .iter()
            .map(|(word, names)| format!("{word}: {names}")),
    );
    lines.push(format!("help: {}", cause.help()));
    Diagnostic {
        code: Some(Code::String(first.rule.id.into())),
        ..new(range_of(first, encoding), first.severity, lines.join("\n"))
    }
}

pub fn new(range: Range, severity: Severity, message: String) -> Diagnostic {
    let severity = match severity {
        Severity::Error => DiagnosticSeverity::Error,
        Severity::Warning => DiagnosticSeverity::Warning,
    };
    Diagnostic {
        range,
        severity: Some(severity),
        code: None,
        code_description: None,
        source: Some("iop-lint".into()),
        message: message.into(),
        tags: None,
        related_information: None,
        data: None,
    }
}
