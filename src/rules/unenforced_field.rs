use super::context::{InstallChange, Mode, RuleContext};
use crate::finding::Finding;
use crate::plan::{FieldPlan, Outcome, WorkloadPlan};
use crate::policy::AnnotationState;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each_field(|iop, workload, field| finding(context.mode, iop, workload, field))
}

fn finding(
    mode: Mode,
    iop: &InstallChange,
    workload: &WorkloadPlan,
    plan: &FieldPlan,
) -> Option<Finding> {
    let is_due = mode == Mode::Audit || iop.parents.is_empty();
    let is_settled = iop.cluster.policy.annotation_state(iop.document()) == AnnotationState::Off;
    if !is_due || is_settled || plan.outcome != Outcome::Unenforced {
        return None;
    }
    let leaves = plan.leaves_that(Outcome::Unenforced);
    let message = format!(
        "the operator does not enforce the {} that git declares for {}",
        plan.field, workload.id
    );
    let finding = Finding::new(&leaves.first()?.at, message)
        .label("used only when the workload is created")
        .help(format!(
            "let this resource own every key field, which overwrites console edits (check with --live):\n    {}",
            iop.annotation(true)
        ))
        .help(format!("or record that the console owns them:\n    {}", iop.annotation(false)));
    Some(finding.planned(&workload.id, plan, &leaves))
}
