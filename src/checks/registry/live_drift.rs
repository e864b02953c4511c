use crate::checks::wording::{conflicts, meanings};
use crate::checks::{Finding, Mode, Scene, kubectl};
use crate::plan::{FieldPlan, Outcome, WorkloadPlan};

pub fn check(scene: &Scene) -> Vec<Finding> {
    if scene.mode != Mode::Audit {
        return Vec::new();
    }
    scene.each(|subject| subject.plan.fields().filter_map(|(workload, field)| finding(workload, field)))
}

fn finding(workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Drifted);
    let first = leaves.first()?;
    let help = format!(
        "write the cluster's value into git with `iop-lint adopt` and the same snapshot,\n\
         or give the workload git's value:\n    {}",
        kubectl::command(&workload.id, plan, &leaves)
    );
    let finding = Finding::new(
        &first.at,
        format!("{} is not what git says: {}", workload.id, conflicts(plan.field, &leaves)),
    );
    Some(
        finding
            .label("the operator keeps the cluster's value")
            .help(help)
            .planned(&workload.id, plan)
            .offending(meanings(&leaves)),
    )
}
