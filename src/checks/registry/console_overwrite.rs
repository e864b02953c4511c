use crate::checks::wording::{conflicts, meanings};
use crate::checks::{Finding, Scene};
use crate::plan::{FieldPlan, Outcome, Protection, WorkloadPlan};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        let (concerns, is_enforced) = (scene.concerns(subject), subject.plan.is_enforced);
        subject
            .plan
            .fields()
            .filter(move |_| concerns)
            .filter_map(move |(workload, field)| finding(workload, field, is_enforced))
    })
}

fn finding(workload: &WorkloadPlan, plan: &FieldPlan, is_enforced: bool) -> Option<Finding> {
    let mut leaves = plan.leaves_that(Outcome::Overwrites);
    leaves.sort_by_key(|leaf| !leaf.is_declared());
    let first = leaves.first()?;
    let is_unsure = plan.protection == Protection::Unsure && !is_enforced;
    let label = match &first.after {
        _ if is_unsure => "written or kept, depending on the mesh's exact version (--mesh-version)",
        _ if first.is_declared() => "the operator writes this value",
        Some(_) => "not declared, so the operator writes its chart's default",
        None => "not declared; the addition may survive, depending on how the operator writes",
    };
    let remedy = match plan.field.is_compared_whole() || plan.protection != Protection::None {
        true => "keep the cluster's value by writing it into git with `iop-lint adopt` and the same snapshot",
        false => "keep the cluster's value by writing it into git",
    };
    let is_doubtful = is_unsure || !first.is_declared();
    let verb = if is_doubtful { "may" } else { "will" };
    let finding = Finding::new(
        &first.at,
        format!("{} {verb} lose a console edit: {}", workload.id, conflicts(plan.field, &leaves)),
    )
    .label(label)
    .help(format!("{remedy},\nor let git win, and say so with `# iop-lint: accept <reason>`"));
    Some(finding.planned(&workload.id, plan).offending(meanings(&leaves)).doubtful(is_doubtful).repeated())
}
