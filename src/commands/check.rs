//! `iop-lint [PATH]...`: the findings, and whether they fail the run.

use super::plan::plans_of;
use super::request::Request;
use super::run::{Judged, Run};
use crate::analysis::{Coverage, Findings, JudgedRoot, Tracing};
use crate::config::FailOn;
use crate::error::Result;
use crate::finding::Severity;
use crate::output::Report;
use crate::output::plan::PlanReport;
use crate::rules::Mode;

pub use super::hook::brief_report;

/// The plan comes from the same pass, so that no chart or command is run again for it.
pub fn report(run: &Run, with_plan: bool) -> Result<(Report, Option<PlanReport>)> {
    let (judged, mut summary) = run.judge(Tracing::ForFindings, |analysis, mut result| {
        let root = JudgedRoot::of(&result);
        let plans = if with_plan {
            plans_of(analysis, &mut result, run.mode)
        } else {
            Vec::new()
        };
        (root, result.findings, plans)
    })?;
    let (mut all, mut operators, mut coverage) =
        (Findings::default(), Vec::new(), Coverage::default());
    for Judged {
        session,
        roots,
        loose,
    } in judged
    {
        let (mut covered, mut strays) = (Vec::new(), Vec::new());
        for (root, findings, plans) in roots {
            covered.push(root);
            all.add(findings);
            operators.extend(plans);
        }
        for (file, findings) in loose {
            strays.extend((!findings.gaps.is_empty()).then_some(file));
            all.add(findings);
        }
        if run.is_verbose {
            coverage.add(&session.analysis, &session.comparison, &covered, &strays);
        }
    }
    let plan = with_plan.then(|| PlanReport {
        operators,
        unplanned: Report::new(all.gaps, Vec::new(), summary.clone()),
        is_summary: false,
    });
    summary.coverage = run.is_verbose.then_some(coverage);
    Ok((Report::new(all.reported, all.accepted, summary), plan))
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
