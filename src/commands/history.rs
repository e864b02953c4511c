//! `--since`: which merged edits never took effect.

use super::run::Run;
use crate::analysis::History;
use crate::error::Result;
use crate::output::Report;

pub fn report(run: &Run) -> Result<Report> {
    let (sessions, mut summary) = run.survey()?;
    // The survey is an audit, and what comments silence there is no part of this report.
    summary.counts.suppressed = 0;
    let (mut history, mut findings) = (History::default(), Vec::new());
    for session in sessions {
        if let Some(past) = &session.past {
            let (more, pending) = session.analysis.history(&session.comparison, past.log()?)?;
            history.add(more);
            findings.extend(pending);
        }
    }
    summary.history = Some(history);
    Ok(Report::new(findings, Vec::new(), summary))
}
