use crate::checks::wording::{in_cluster, leaf_name, listed, meanings, value};
use crate::checks::{Finding, Scene, Subject, kubectl};
use crate::mesh::{Count, Field};
use crate::plan::{FieldPlan, LeafPlan, Outcome, Protection, WorkloadPlan};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        subject.plan.fields().filter_map(move |(workload, field)| finding(subject, workload, field))
    })
}

fn finding(subject: &Subject, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Ignored);
    let first = leaves.first()?;
    let is_unsure = plan.protection == Protection::Unsure;
    let change =
        |leaf: &&LeafPlan| format!("{}: {}", leaf_name(plan.field, &leaf.path), value(leaf.after.as_ref()));
    let verb = if is_unsure { "may not" } else { "will not" };
    let message = match leaves.iter().all(|leaf| leaf.after.is_none()) {
        true => format!(
            "{} {verb} lose {}",
            workload.id,
            listed(leaves.iter().map(|leaf| leaf_name(plan.field, &leaf.path)), ", ")
        ),
        false => format!("{} {verb} get {}", workload.id, listed(leaves.iter().map(change), ", ")),
    };
    let was = if first.before == first.after {
        "was autoscaled".into()
    } else {
        format!("was {}", value(first.before.as_ref()))
    };
    let label = format!(
        "{was}; the operator keeps {}",
        in_cluster(first).unwrap_or_else(|| "the cluster's value".into())
    );

    let mut help = format!(
        "change the workload itself, and accept this edit with `# iop-lint: accept <reason>`:\n    {}\n\
         or let this resource own every key field, which overwrites console edits (check with --live):\n    {}",
        kubectl::command(&workload.id, plan, &leaves),
        subject.annotation(true),
    );
    if plan.field == Field::Replicas && workload.count == Count::Autoscaled {
        help += "\nan autoscaler owns the count, so the annotation alone will not do, and scaling by hand will not last:\n\
                 set `hpaSpec.minReplicas` instead, or `autoscaleEnabled: false` in the values";
    }
    if is_unsure {
        help += "\nwhether `env` is kept depends on the mesh's exact version: give it, as in --mesh-version 1.18.7-r3";
    }
    Some(
        Finding::new(&first.at, message)
            .label(label)
            .help(help)
            .planned(&workload.id, plan)
            .offending(meanings(&leaves))
            .doubtful(is_unsure),
    )
}
