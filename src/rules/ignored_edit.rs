use super::context::{IopChange, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::{in_cluster, leaf_name, listed, value};
use crate::istio::{Count, Field};
use crate::plan::{Certainty, FieldPlan, LeafPlan, Outcome, WorkloadPlan};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each_field(finding)
}

fn finding(iop: &IopChange, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Ignored);
    let first = leaves.first()?;
    let was = if first.before == first.after {
        "autoscaled".into()
    } else {
        value(first.before.as_ref())
    };
    let kept = in_cluster(first).unwrap_or_else(|| "the cluster's value".into());
    let verb = if first.is_doubtful() {
        "may not"
    } else {
        "will not"
    };
    let mut finding = Finding::new(
        &first.at,
        format!("{} {verb} {}", workload.id, effect(plan.field, &leaves)),
    )
    .label(format!("was {was}; the operator keeps {kept}"))
    .set_by_hand(
        "change the workload itself, and accept this edit with `# iop-lint: accept <reason>`",
        iop.by_hand(&workload.id, plan, &leaves),
    );
    finding = if first.certainty == Certainty::DependsOnWriteMethod {
        finding.help("upstream's 1.8 updates a workload with a merge patch, which cannot remove this; no annotation changes that")
    } else {
        finding.help(format!(
            "or let this resource own every key field, which overwrites console edits (check with --live):\n    {}",
            iop.annotation(true)
        ))
    };
    if plan.field == Field::Replicas && workload.count == Count::Autoscaled {
        finding = finding.help(
            "an autoscaler owns the count, so the annotation alone will not do, and scaling by hand will not last:\n\
             set `hpaSpec.minReplicas` instead, or `autoscaleEnabled: false` in the values",
        );
    }
    if first.certainty == Certainty::DependsOnVersion {
        finding = finding.help(format!(
            "whether `{}` is kept depends on the mesh's exact version: give it, as in --mesh-version 1.18.7-r3",
            plan.field
        ));
    }
    Some(finding.planned(&workload.id, plan, &leaves))
}

/// What the edit was meant to do, such as `get replicas: 3`.
fn effect(field: Field, leaves: &[&LeafPlan]) -> String {
    let name = |leaf: &&LeafPlan| leaf_name(field, &leaf.path);
    if leaves.iter().all(|leaf| leaf.after.is_none()) {
        return format!("lose {}", listed(leaves.iter().map(name), ", "));
    }
    let change = |leaf: &&LeafPlan| format!("{}: {}", name(leaf), value(leaf.after.as_ref()));
    format!("get {}", listed(leaves.iter().map(change), ", "))
}
