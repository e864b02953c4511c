//! `iop-lint [PATH]...`: the findings, and whether they fail the run.

use super::plan::plans_of;
use super::request::Request;
use super::run::{Judged, Run};
use crate::analysis::{Coverage, JudgedRoot};
use crate::config::FailOn;
use crate::error::Result;
use crate::finding::Severity;
use crate::output::Report;
use crate::output::plan::PlanReport;
use crate::rules::Mode;

pub use super::hook::brief_report;

/// The plan comes from the same pass, so that no chart or command is run again for it.
pub fn report(run: &Run, with_plan: bool) -> Result<(Report, Option<PlanReport>)> {
    let (judged, mut summary) = run.judge(|analysis, mut result| {
        let root = JudgedRoot::of(&result);
        let plans = if with_plan {
            (
                plans_of(analysis, &mut result, run.mode),
                result.unplanned(),
            )
        } else {
            Default::default()
        };
        (root, (result.findings, result.accepted, plans))
    })?;
    let (mut findings, mut accepted, mut operators) = (Vec::new(), Vec::new(), Vec::new());
    let (mut coverage, mut unplanned) = (Coverage::default(), Vec::new());
    for Judged { session, roots } in judged {
        let (roots, found): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        for (open, answered, (plans, gaps)) in found {
            unplanned.extend(gaps);
            findings.extend(open);
            accepted.extend(answered);
            operators.extend(plans);
        }
        if run.is_verbose {
            coverage.add(&session.analysis, &session.comparison, &roots);
        }
    }
    let plan = with_plan.then(|| PlanReport {
        operators,
        unplanned: Report::new(unplanned, Vec::new(), summary.clone()),
        is_summary: false,
    });
    summary.coverage = run.is_verbose.then_some(coverage);
    Ok((Report::new(findings, accepted, summary), plan))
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
