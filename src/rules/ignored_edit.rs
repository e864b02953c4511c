use super::context::{InstallChange, RuleContext};
use crate::files::Commit;
use crate::finding::Finding;
use crate::finding::wording::{in_cluster, leaf_name, listed, values};
use crate::istio::{Count, Field};
use crate::plan::{Certainty, FieldPlan, LeafPlan, Live, Outcome, WorkloadPlan};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each_field(finding)
}

pub fn finding(iop: &InstallChange, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Ignored);
    let first = leaves.first()?;
    let verb = if first.is_doubtful() {
        "may not"
    } else {
        "will not"
    };
    let mut finding = Finding::new(
        &first.at,
        format!("{} {verb} {}", workload.id, effect(plan.field, &leaves)),
    )
    .label(label(first))
    .set_by_hand(
        "change the workload itself, and accept this edit with `# iop-lint: accept <reason>`",
        iop.manual_step(&workload.id, plan, &leaves),
    );
    if first.certainty == Certainty::DependsOnSnapshot {
        finding = finding.help(
            "or refresh the snapshot: it shows this value, but git's history has a later edit, or ends too soon to tell",
        );
    }
    Some(with_alternatives(finding, iop, workload, plan, &leaves))
}

/// An edit that `commit` made to these leaves, and that nothing has carried out since.
pub fn pending(
    iop: &InstallChange,
    workload: &WorkloadPlan,
    plan: &FieldPlan,
    leaves: &[&LeafPlan],
    commit: &Commit,
) -> Option<Finding> {
    let first = leaves.first()?;
    let verb = if first.is_doubtful() {
        "may not have made"
    } else {
        "did not make"
    };
    let message = format!(
        "commit {} {verb} {} {}",
        commit.short_id(),
        workload.id,
        effect(plan.field, leaves)
    );
    let mut finding = Finding::new(&first.at, message)
        .label(label(first))
        .set_by_hand(
            "change the workload itself",
            iop.manual_step(&workload.id, plan, leaves),
        );
    if !matches!(first.live, Live::Other(_)) || iop.staleness.is_some() {
        finding =
            finding.help("or, if somebody has done that, show it with a fresh snapshot (--live)");
    }
    Some(with_alternatives(finding, iop, workload, plan, leaves))
}

fn label(leaf: &LeafPlan) -> String {
    let was = if leaf.before == leaf.after {
        "autoscaled".into()
    } else {
        edit(leaf).0
    };
    let kept = in_cluster(leaf).unwrap_or_else(|| "the cluster's value".into());
    format!("was {was}; the operator keeps {kept}")
}

/// Adds the remedies other than changing the workload by hand.
fn with_alternatives(
    mut finding: Finding,
    iop: &InstallChange,
    workload: &WorkloadPlan,
    plan: &FieldPlan,
    leaves: &[&LeafPlan],
) -> Finding {
    let is_someone_elses =
        |leaf: &&LeafPlan| matches!(&leaf.live, Live::Other(found) if *found != leaf.before);
    if let Some(leaf) = leaves.iter().copied().find(is_someone_elses) {
        finding = finding.help(format!(
            "({} is {} now; to keep that, run `iop-lint adopt` with the same snapshot instead)",
            leaf_name(plan.field, &leaf.path),
            in_cluster(leaf).unwrap_or_default()
        ));
    }
    let certainty = leaves.first().map(|first| first.certainty);
    finding = if certainty == Some(Certainty::DependsOnWriteMethod) {
        finding
            .help("upstream's 1.8 updates a workload with a merge patch, which cannot remove this")
    } else {
        finding.help(format!(
            "or let this resource own every key field, which overwrites console edits (check with --live):\n    {}",
            iop.annotation(true)
        ))
    };
    if plan.field == Field::Replicas
        && workload.count == Count::Autoscaled
        && iop.cluster.policy.has_key_fields()
    {
        finding = finding.help(
            "an autoscaler owns the count, so the annotation alone will not do, and scaling by hand will not last:\n\
             set `hpaSpec.minReplicas` instead, or `autoscaleEnabled: false` in the values",
        );
    }
    if certainty == Some(Certainty::DependsOnVersion) {
        finding = finding.help(format!(
            "whether `{}` is kept depends on the mesh's exact version: give it, as in --mesh-version 1.18.7-r3",
            plan.field
        ));
    }
    finding.planned(&workload.id, plan, leaves)
}

/// What the edit was meant to do, such as `get replicas: 3`.
fn effect(field: Field, leaves: &[&LeafPlan]) -> String {
    let name = |leaf: &&LeafPlan| leaf_name(field, &leaf.path);
    if leaves.iter().all(|leaf| leaf.after.is_none()) {
        return format!("lose {}", listed(leaves.iter().map(name), ", "));
    }
    let change = |leaf: &&LeafPlan| format!("{}: {}", name(leaf), edit(leaf).1);
    format!("get {}", listed(leaves.iter().map(change), ", "))
}

/// The old value and the new one.
fn edit(leaf: &LeafPlan) -> (String, String) {
    values([leaf.before.as_ref(), leaf.after.as_ref()]).into()
}
