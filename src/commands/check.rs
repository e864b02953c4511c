//! `iop-lint [PATH]...`: the findings, and whether they fail the run.

use super::request::Request;
use super::run::Run;
use crate::config::FailOn;
use crate::error::Result;
use crate::finding::Severity;
use crate::output::Report;
use crate::rules::Mode;

pub use super::hook::is_silent;

pub fn report(run: &Run) -> Result<Report> {
    let (judged, summary) = run.judge(|_, result| result.findings)?;
    Ok(Report::new(
        judged
            .into_iter()
            .flat_map(|one| one.roots)
            .flatten()
            .collect(),
        summary,
    ))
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
