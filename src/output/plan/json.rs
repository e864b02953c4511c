//! The plan as JSON. Its fields may be added to, but never removed or retyped.
//!
//! The records borrow from the plan, since a copy of a large one as a JSON tree would not fit in memory.

use serde::Serialize;
use serde_json::Value as Json;

use super::{InstallPlan, UpgradePlan};
use crate::istio::Field;
use crate::kube::WorkloadId;
use crate::output::json::Record;
use crate::plan::{FieldPlan, LeafPlan, Outcome, WorkloadPlan};
use crate::yaml::Node;

#[derive(Serialize)]
pub(super) struct Document<'a> {
    pub version: u8,
    pub operators: Vec<OperatorRecord<'a>>,
    pub releases: Vec<OperatorRecord<'a>>,
    pub unchecked: Vec<Record<'a>>,
    pub summary: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<Json>,
}

#[derive(Serialize)]
pub(super) struct OperatorRecord<'a> {
    operator: Option<&'a str>,
    release: Option<&'a str>,
    chart: Option<&'a str>,
    path: &'a str,
    root: Option<&'a str>,
    cluster: Option<&'a str>,
    mesh_version: Option<String>,
    mesh_version_source: Option<&'a str>,
    policy: &'a str,
    policy_source: &'a str,
    upgrade: Option<&'a UpgradePlan>,
    enforced: bool,
    was_enforced: bool,
    changes: Vec<super::changes::ChangeRecord<'a>>,
    workloads: Vec<WorkloadRecord<'a>>,
    removed: &'a [WorkloadId],
}

#[derive(Serialize)]
struct WorkloadRecord<'a> {
    workload: &'a WorkloadId,
    created: bool,
    in_snapshot: bool,
    fields: Vec<FieldRecord<'a>>,
}

#[derive(Serialize)]
struct FieldRecord<'a> {
    field: Field,
    outcome: Outcome,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
    /// False for a count that is declared, and that the manifest does not get.
    rendered: bool,
    live: Option<&'a Node>,
    leaves: Vec<LeafRecord<'a>>,
}

#[derive(Serialize)]
struct LeafRecord<'a> {
    path: Vec<&'a str>,
    outcome: Outcome,
    certain: bool,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
    live: Option<&'a Node>,
    manager: Option<&'a str>,
}

pub(super) fn record(operator: &InstallPlan) -> OperatorRecord<'_> {
    OperatorRecord {
        operator: operator
            .name
            .as_deref()
            .filter(|_| operator.chart.is_none()),
        release: operator.chart.and(operator.name.as_deref()),
        chart: operator.chart,
        path: &operator.path,
        root: operator.root.as_ref().map(|root| root.path.as_str()),
        cluster: operator.cluster.as_deref(),
        mesh_version: operator.version.map(|stated| stated.version.to_string()),
        mesh_version_source: operator.version.map(|stated| stated.source),
        policy: &operator.policy.policy.name,
        policy_source: operator.policy.source.name(),
        upgrade: operator.upgrade.as_ref(),
        enforced: operator.plan.is_enforced,
        was_enforced: operator.plan.was_enforced,
        changes: super::changes::records(operator),
        workloads: operator.plan.workloads.iter().map(workload).collect(),
        removed: &operator.plan.removed,
    }
}

fn workload(workload: &WorkloadPlan) -> WorkloadRecord<'_> {
    WorkloadRecord {
        workload: &workload.id,
        created: workload.is_created,
        in_snapshot: workload.is_in_snapshot,
        fields: workload
            .fields
            .iter()
            .map(|one| field(workload, one))
            .collect(),
    }
}

fn field<'a>(workload: &WorkloadPlan, field: &'a FieldPlan) -> FieldRecord<'a> {
    FieldRecord {
        rendered: field.field != Field::Replicas || workload.is_count_rendered,
        field: field.field,
        outcome: field.outcome,
        before: field.before.as_ref(),
        after: field.after.as_ref(),
        live: field.live.as_ref(),
        leaves: field.leaves.iter().map(leaf).collect(),
    }
}

fn leaf(leaf: &LeafPlan) -> LeafRecord<'_> {
    LeafRecord {
        path: leaf.path.iter().map(|key| &**key).collect(),
        outcome: leaf.outcome,
        certain: !leaf.is_doubtful(),
        before: leaf.before.as_ref().map(|leaf| &leaf.node),
        after: leaf.after.as_ref().map(|leaf| &leaf.node),
        live: leaf.live_value().map(|leaf| &leaf.node),
        manager: leaf.manager.as_deref(),
    }
}
