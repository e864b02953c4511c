//! One comment for a pull request: the findings, the accepted edits and the plan.

use super::markdown;
use super::plan::PlanReport;
use super::report::Report;

/// GitHub takes 65,536 characters. The rest is for the headings, and for a marker by which to find it again.
const MAX_BYTES: usize = 60_000;
/// However many findings there are, the plan gets this much.
const PLAN_BYTES: usize = 15_000;

/// Empty if there is nothing to say.
pub fn comment(report: &Report, plan: &PlanReport) -> String {
    if report.findings.is_empty() && report.accepted.is_empty() && !plan.has_changes() {
        return String::new();
    }
    let findings = markdown::render(report, MAX_BYTES - PLAN_BYTES);
    let plan = plan.markdown(MAX_BYTES.saturating_sub(findings.len()));
    findings + &plan
}
