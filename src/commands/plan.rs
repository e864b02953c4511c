//! `iop-lint plan`: what happens to each workload field.

use super::run::Run;
use crate::error::Result;
use crate::output::Report;
use crate::output::plan::{OperatorPlan, PlanReport, UpgradePlan};

pub fn report(run: &Run) -> Result<PlanReport> {
    let (judged, summary) = run.judge(|analysis, mut result| {
        let mut plans = Vec::new();
        for (mut iop, rendered) in result.iops.into_iter().zip(&result.rendered.iops) {
            // The upgrade that removes the operator writes no workload, so its settings are the whole plan.
            if iop.upgrade.is_some() && !iop.plan.has_operator() {
                iop.plan.workloads.clear();
            }
            plans.push(OperatorPlan {
                name: iop.name(),
                path: analysis.places.shown(&rendered.file),
                root: analysis.root_name(result.root),
                has_baseline: !iop.parents.is_empty(),
                version: iop.own_version,
                upgrade: iop
                    .upgrade
                    .map(|upgrade| UpgradePlan::of(&analysis.places, upgrade)),
                plan: iop.plan,
            });
        }
        result
            .findings
            .retain(|reported| reported.finding.limits_plan);
        (plans, result.findings)
    })?;
    let (mut operators, mut unplanned) = (Vec::new(), Vec::new());
    for (plans, findings) in judged.into_iter().flat_map(|one| one.roots) {
        operators.extend(plans);
        unplanned.extend(findings);
    }
    Ok(PlanReport {
        operators,
        unplanned: Report::new(unplanned, summary),
    })
}
