//! `--since`: which merged edits never took effect.

use super::run::Run;
use crate::analysis::History;
use crate::error::Result;
use crate::output::Report;

pub fn report(run: &Run) -> Result<Report> {
    // git starts on each log while today's side is surveyed.
    let mut logs = Vec::new();
    for session in run.sessions() {
        if let Some(past) = &session.past {
            logs.push((session, past.log()?));
        }
    }
    let mut summary = run.survey()?;
    // The survey is an audit, and what comments silence there is no part of this report.
    summary.counts.suppressed = 0;
    let (mut history, mut findings) = (History::default(), Vec::new());
    for (session, log) in logs {
        let (more, pending) = session.analysis.history(&session.comparison, log)?;
        history.add(more);
        findings.extend(pending);
    }
    summary.history = Some(history);
    Ok(Report::new(findings, Vec::new(), summary))
}
