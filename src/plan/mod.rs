//! Old, new and live workloads plus the policy, to one outcome for each field. Nothing here does I/O.
//!
//! The rules, `plan` and `adopt` all read these outcomes.

mod compare;
mod locate;
mod model;
mod policy;
#[cfg(test)]
mod property_tests;

use serde::Serialize;

use crate::istio::{Count, Field, Leaf, LeafPath, MeshVersion, Workload};
use crate::kube::WorkloadId;
use crate::live::snapshot::Snapshot;
use crate::yaml::{Node, Origin, Text};

pub use model::Model;
pub use policy::{AnnotationState, PAUSE_ANNOTATION, Policy, Protection};

/// Everything that decides what happens to one IstioOperator's workloads.
#[derive(Clone, Copy)]
pub struct PlanInputs<'a> {
    pub new: &'a Model,
    /// The old side, and while merging the other parent. A value equal to any of them is no edit.
    pub parents: &'a [Model],
    /// In the hook, the IstioOperator as it last shipped. Going back to that is no edit either.
    pub shipped: Option<&'a Model>,
    pub snapshot: Option<&'a Snapshot>,
    /// A stale snapshot still shows drift, but excuses no edit.
    pub is_fresh: bool,
    pub policy: &'static Policy,
    pub version: Option<MeshVersion>,
}

pub struct Plan {
    /// Whether the operator writes key fields too.
    pub is_enforced: bool,
    /// In the order of the new side's workloads.
    pub workloads: Vec<WorkloadPlan>,
    pub removed: Vec<WorkloadId>,
}

pub struct WorkloadPlan {
    pub id: WorkloadId,
    pub count: Count,
    /// Only the new side of a change has it, so it is created with its values.
    pub is_created: bool,
    pub is_in_snapshot: bool,
    /// The fields that are declared, edited or other than in the cluster.
    pub fields: Vec<FieldPlan>,
}

pub struct FieldPlan {
    pub field: Field,
    pub protection: Protection,
    /// The gravest of its leaves' outcomes.
    pub outcome: Outcome,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub live: Option<Node>,
    pub leaves: Vec<LeafPlan>,
}

pub struct LeafPlan {
    pub path: LeafPath,
    pub outcome: Outcome,
    pub certainty: Certainty,
    pub before: Option<Leaf>,
    pub after: Option<Leaf>,
    pub live: Live,
    /// Who wrote the cluster's value, if that is recorded.
    pub manager: Option<String>,
    /// The edit, else the declaration, else the nearest place where one could go.
    pub at: Origin,
}

/// What the cluster has at one leaf.
pub enum Live {
    /// There is no snapshot, or it cannot speak for this leaf.
    Unknown,
    /// The new value.
    Same,
    /// Another value, or none.
    Other(Option<Leaf>),
}

/// How far an outcome can be relied on. Findings and plans word it and grade it, but never decide it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// Whether the operator keeps the field depends on a part of the version that is unknown.
    DependsOnVersion,
    /// It rests on upstream's charts, and the vendor's may differ.
    DependsOnChart,
}

/// From the most harmless to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Declared, and either written by the operator or already in the cluster.
    Unchanged,
    /// The cluster has its own value, which contradicts nothing and stays.
    Kept,
    /// Edited to the value that the cluster has.
    CaughtUp,
    Created,
    Applied,
    /// A count that the operator would write, if an autoscaler or a zero did not keep it out.
    NoEffect,
    /// Declared, but the operator keeps whatever the cluster has, and we cannot see that.
    Unenforced,
    /// The cluster has another value, and keeps it.
    Drifted,
    /// The operator will replace a value that somebody set in the cluster.
    Overwrites,
    /// Edited, and the operator keeps the cluster's value.
    Ignored,
}

impl Plan {
    pub fn of(inputs: &PlanInputs) -> Self {
        let PlanInputs {
            new,
            parents,
            policy,
            ..
        } = *inputs;
        let live_operator = inputs
            .snapshot
            .and_then(|snapshot| snapshot.operator(&new.document));
        // An annotation that was set only in the cluster survives a sync that does not mention it.
        let is_mentioned = parents
            .iter()
            .chain([new])
            .any(|model| policy.annotation_state(&model.document) != AnnotationState::Absent);
        let decider = if is_mentioned {
            &new.document
        } else {
            live_operator.unwrap_or(&new.document)
        };
        let is_enforced = policy.annotation_state(decider) == AnnotationState::On;
        let applied = live_operator.map(|document| Model::new(document, inputs.version));
        let plan = |workload: &Workload| {
            compare::workload(inputs, workload, applied.as_ref(), is_enforced)
        };
        let old = parents
            .first()
            .into_iter()
            .flat_map(|old| &old.mesh.workloads);
        Self {
            is_enforced,
            workloads: new.mesh.workloads.iter().map(plan).collect(),
            removed: old
                .filter(|old| new.workload(&old.id).is_none())
                .map(|old| old.id.clone())
                .collect(),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&WorkloadPlan, &FieldPlan)> {
        self.workloads
            .iter()
            .flat_map(|workload| workload.fields.iter().map(move |field| (workload, field)))
    }
}

impl FieldPlan {
    /// The leaves with this outcome, in the order of their lines, and removals last.
    pub fn leaves_that(&self, outcome: Outcome) -> Vec<&LeafPlan> {
        let mut leaves: Vec<&LeafPlan> = self
            .leaves
            .iter()
            .filter(|leaf| leaf.outcome == outcome)
            .collect();
        leaves.sort_by_key(|leaf| {
            (
                leaf.after.is_none(),
                leaf.at
                    .span
                    .as_ref()
                    .map(|span| (span.path(), span.range().start)),
            )
        });
        leaves
    }
}

impl LeafPlan {
    pub fn is_doubtful(&self) -> bool {
        self.certainty != Certainty::Certain
    }

    pub fn is_declared(&self) -> bool {
        self.after
            .as_ref()
            .is_some_and(|leaf| leaf.declared_at().is_some())
    }

    /// The path to delete so that this leaf goes and no empty parent is left, given the field as it should be.
    pub fn removal(&self, remaining: Option<&Node>) -> &[Text] {
        let Some(mut node) = remaining else {
            return &[];
        };
        for (depth, key) in self.path.iter().enumerate() {
            match node.get(key) {
                Some(child) => node = child,
                None => return &self.path[..=depth],
            }
        }
        &self.path
    }
}
