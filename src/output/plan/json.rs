//! One IstioOperator's plan as JSON. Its fields may be added to, but never removed or retyped.

use serde_json::{Value as Json, json};

use super::OperatorPlan;
use crate::istio::Leaf;
use crate::plan::{FieldPlan, LeafPlan, WorkloadPlan};

pub(super) fn record(operator: &OperatorPlan) -> Json {
    json!({
        "operator": operator.name,
        "path": operator.path,
        "root": operator.root.as_ref().map(|root| &root.path),
        "cluster": operator.cluster,
        "mesh_version": operator.version.map(|stated| stated.version.to_string()),
        "mesh_version_source": operator.version.map(|stated| stated.source),
        "upgrade": operator.upgrade,
        "enforced": operator.plan.is_enforced,
        "was_enforced": operator.plan.was_enforced,
        "workloads": operator.plan.workloads.iter().map(workload).collect::<Json>(),
        "removed": operator.plan.removed,
    })
}

fn workload(workload: &WorkloadPlan) -> Json {
    json!({
        "workload": workload.id,
        "created": workload.is_created,
        "in_snapshot": workload.is_in_snapshot,
        "fields": workload.fields.iter().map(field).collect::<Json>(),
    })
}

fn field(field: &FieldPlan) -> Json {
    json!({
        "field": field.field,
        "outcome": field.outcome,
        "before": field.before,
        "after": field.after,
        "live": field.live,
        "leaves": field.leaves.iter().map(leaf).collect::<Json>(),
    })
}

fn leaf(leaf: &LeafPlan) -> Json {
    let value = |leaf: Option<&Leaf>| leaf.map(|leaf| leaf.node.to_json());

    json!({
        "path": leaf.path.iter().map(|key| &**key).collect::<Json>(),
        "outcome": leaf.outcome,
        "certain": !leaf.is_doubtful(),
        "before": value(leaf.before.as_ref()),
        "after": value(leaf.after.as_ref()),
        "live": value(leaf.live_value()),
        "manager": leaf.manager,
    })
}
