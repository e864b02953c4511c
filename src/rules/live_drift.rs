use super::context::{InstallChange, Mode, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::{conflicts, value};
use crate::plan::{FieldPlan, Outcome, WorkloadPlan};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    if context.mode != Mode::Audit {
        return Vec::new();
    }
    context.each_field(finding)
}

fn finding(iop: &InstallChange, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Drifted);
    let first = leaves.first()?;
    let message = format!(
        "{} differs from git: {}",
        workload.id,
        conflicts(plan.field, &leaves)
    );
    let finding = Finding::new(&first.at, message)
        .label("the operator keeps the cluster's value")
        .help(format!("keep the cluster's value, {}, by writing it into git with `iop-lint adopt` and the same snapshot,", value(first.live_value())))
        .set_by_hand(
            "or give the workload git's value",
            iop.manual_step(&workload.id, plan, &leaves),
        );
    Some(finding.planned(&workload.id, plan, &leaves))
}
