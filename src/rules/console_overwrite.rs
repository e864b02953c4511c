use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::conflicts;
use crate::plan::{Certainty, FieldPlan, Outcome, WorkloadPlan};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each_field(|iop, workload, field| {
        let finding = finding(iop, workload, field)?;
        context.concerns(iop).then_some(finding)
    })
}

fn finding(install: &InstallChange, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let (policy, is_operator) = (install.cluster.policy, install.document().is_operator());
    let mut leaves = plan.leaves_that(Outcome::Overwrites);
    leaves.sort_by_key(|leaf| !leaf.is_declared());
    let first = leaves.first()?;
    let label = match (first.certainty, &first.after) {
        (Certainty::DependsOnChart, _) if !is_operator => {
            "not declared, so Helm writes its chart's default"
        }
        _ if !is_operator => "Helm writes this value",
        (Certainty::DependsOnVersion, _) => {
            "written or kept, depending on the mesh's exact version (--mesh-version)"
        }
        (Certainty::DependsOnChart, Some(_)) => {
            "not declared, so the operator writes its chart's default"
        }
        (Certainty::DependsOnChart, None) => {
            "not declared; the addition may survive, depending on how the operator writes"
        }
        _ => "the operator writes this value",
    };
    let how = if is_operator && plan.protection.is_tracked(plan.field) {
        " with `iop-lint adopt` and the same snapshot"
    } else {
        ""
    };
    let verb = if first.is_doubtful() { "may" } else { "will" };
    let message = format!(
        "{} {verb} lose a {}: {}",
        workload.id,
        policy.manual_edit,
        conflicts(plan.field, &leaves)
    );
    let finding = Finding::new(&first.at, message)
        .label(label)
        .help(format!(
            "keep the cluster's value by writing it into git{how},"
        ))
        .help("or let git win, and say so with `# iop-lint: accept <reason>`");
    let finding = finding.always_reported();
    Some(finding.planned(&workload.id, plan, &leaves))
}
