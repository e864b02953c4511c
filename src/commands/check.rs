//! `iop-lint [PATH]...`: the findings, and whether they fail the run.

use super::request::Request;
use super::run::{Judged, Run};
use crate::analysis::{Coverage, JudgedRoot};
use crate::config::FailOn;
use crate::error::Result;
use crate::finding::Severity;
use crate::output::Report;
use crate::rules::Mode;

pub use super::hook::brief_report;

pub fn report(run: &Run) -> Result<Report> {
    let (judged, mut summary) =
        run.judge(|_, result| (JudgedRoot::of(&result), (result.findings, result.accepted)))?;
    let (mut findings, mut accepted, mut coverage) = (Vec::new(), Vec::new(), Coverage::default());
    for Judged { session, roots } in judged {
        let (roots, found): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        for (open, answered) in found {
            findings.extend(open);
            accepted.extend(answered);
        }
        if run.is_verbose {
            coverage.add(&session.analysis, &session.comparison, &roots);
        }
    }
    summary.coverage = run.is_verbose.then_some(coverage);
    Ok(Report::new(findings, accepted, summary))
}

pub fn fails(request: &Request, flag: Option<FailOn>, report: &Report) -> bool {
    let usual = if request.baseline.mode() == Mode::Audit {
        FailOn::Warning
    } else {
        FailOn::Error
    };
    match flag.or(request.config.fail_on).unwrap_or(usual) {
        FailOn::Never => false,
        FailOn::Error => report.count(Severity::Error) > 0,
        FailOn::Warning => !report.findings.is_empty(),
    }
}
