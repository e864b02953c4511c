//! Old, new and live workloads plus the policy, to one outcome for each field. Nothing here does I/O.
//!
//! The rules, `plan` and `adopt` all read these outcomes.

pub mod changes;
mod cluster_context;
mod compare;
mod edits;
mod locate;
mod model;
#[cfg(test)]
mod property_tests;
mod stated_version;
mod upgrade;

use serde::Serialize;

use crate::istio::{Count, Field, Leaf, LeafPath};
use crate::kube::WorkloadId;
use crate::live::managers::is_operator_or_unknown;
use crate::policy::Protection;
use crate::yaml::{Node, Origin, Text};

pub use cluster_context::{ClusterContext, NoOperatorReason, Pause, Reconciler, pause_of};
pub use edits::PastEdits;
pub use locate::first_difference;
pub use model::Model;
pub use stated_version::StatedVersion;
pub use upgrade::{Upgrade, UpgradeOutcome};

/// Everything that decides what happens to one IstioOperator's workloads.
#[derive(Clone, Copy)]
pub struct PlanInputs<'a> {
    pub new: &'a Model,
    /// The old side, and while merging the other parent. A value equal to any of them is no edit.
    pub parents: &'a [Model],
    /// In the hook, the IstioOperator as it last shipped. Going back to that is no edit either.
    pub shipped: Option<&'a Model>,
    pub cluster: &'a ClusterContext,
    /// A stale snapshot still shows drift, but excuses no edit.
    pub is_fresh: bool,
    /// Only once a plan without them has shown that they matter.
    pub past_edits: Option<&'a PastEdits>,
}

/// What happens to each workload of one install.
pub struct Plan {
    pub reconciler: Reconciler,
    /// Whether the operator writes key fields too.
    pub is_enforced: bool,
    /// Whether it did before the change.
    pub was_enforced: bool,
    /// In the order of the new side's workloads.
    pub workloads: Vec<WorkloadPlan>,
    pub removed: Vec<WorkloadId>,
}

/// What happens to the fields of one workload.
pub struct WorkloadPlan {
    pub id: WorkloadId,
    pub count: Count,
    pub is_count_rendered: bool,
    /// Only the new side of a change has it, so it is created with its values.
    pub is_created: bool,
    pub is_in_snapshot: bool,
    /// The fields that are declared, edited or other than in the cluster.
    pub fields: Vec<FieldPlan>,
}

/// What happens to one field, with its old, new and live value.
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

/// What happens to one single value of a field.
pub struct LeafPlan {
    pub path: LeafPath,
    pub outcome: Outcome,
    pub certainty: Certainty,
    pub is_edited: bool,
    /// Whether the cluster's value is one that git once had, and that nobody else is known to have written.
    pub is_never_applied: bool,
    /// Whether Flux or Argo CD holds the edit back. The outcome is then what will happen once it is synced.
    pub is_unsynced: bool,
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
    /// Upstream's 1.8 writes with a patch that cannot remove the value, and the vendor's may differ.
    DependsOnWriteMethod,
    /// The vendor's routine leaves the IstioOperator paused, and nothing shows whether it is.
    DependsOnPause,
    /// The snapshot shows the new value, but it is older than the last edit in git.
    DependsOnSnapshot,
}

/// What happens to a value, from the most harmless to the gravest.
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
    /// An edit that is paused, held back or read by nothing, or a count that an autoscaler or a zero keeps out.
    NoEffect,
    /// Declared, but the operator keeps whatever the cluster has, and we cannot see that.
    Unenforced,
    /// The cluster has another value, and keeps it.
    Drifted,
    /// The operator will replace a value of git's that later edits never managed to replace.
    PendingRollout,
    /// The operator will replace a value that somebody set in the cluster.
    Overwrites,
    /// Edited, and the operator keeps the cluster's value.
    Ignored,
}

impl Plan {
    /// Whether anything reads the IstioOperator. If not, its key fields and annotations mean nothing.
    pub fn has_operator(&self) -> bool {
        !matches!(self.reconciler, Reconciler::Absent(_))
    }

    pub fn field(&self, id: &WorkloadId, field: Field) -> Option<(&WorkloadPlan, &FieldPlan)> {
        let workload = self.workloads.iter().find(|workload| workload.id == *id)?;
        Some((
            workload,
            workload.fields.iter().find(|plan| plan.field == field)?,
        ))
    }

    /// `sent` is the install that the cluster gets in place of the new one.
    pub fn mark_unsynced(&mut self, sent: &Model) {
        for workload in &mut self.workloads {
            for field in &mut workload.fields {
                let leaves = sent
                    .workload(&workload.id)
                    .map(|sent| sent.leaves(field.field))
                    .unwrap_or_default();
                for leaf in field
                    .leaves
                    .iter_mut()
                    .filter(|leaf| leaf.is_edited || workload.is_created)
                {
                    leaf.is_unsynced = leaves.get(&leaf.path) != leaf.after.as_ref();
                }
            }
        }
    }

    /// Turns it into the plan of the next sync, in which the edits that are held back have no effect.
    pub fn apply_holds(&mut self) {
        for field in self
            .workloads
            .iter_mut()
            .flat_map(|workload| &mut workload.fields)
        {
            for leaf in field.leaves.iter_mut().filter(|leaf| leaf.is_unsynced) {
                leaf.outcome = Outcome::NoEffect;
            }
            let outcomes = field.leaves.iter().map(|leaf| leaf.outcome);
            field.outcome = outcomes.max().unwrap_or(field.outcome);
        }
    }

    /// The fields that the policy protects, or would.
    pub fn tracked_fields(&self) -> impl Iterator<Item = (&WorkloadPlan, &FieldPlan)> {
        self.fields().filter(|(_, field)| field.is_tracked())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&WorkloadPlan, &FieldPlan)> {
        self.workloads
            .iter()
            .flat_map(|workload| workload.fields.iter().map(move |field| (workload, field)))
    }
}

impl FieldPlan {
    pub fn is_tracked(&self) -> bool {
        self.protection.is_tracked(self.field)
    }
    /// The leaves with this outcome, in the order of their lines, and removals last.
    pub fn leaves_that(&self, outcome: Outcome) -> Vec<&LeafPlan> {
        let mut leaves: Vec<&LeafPlan> = self
            .leaves
            .iter()
            .filter(|leaf| leaf.outcome == outcome)
            .collect();
        leaves.sort_by_key(|leaf| {
            let span = leaf.at.span.as_ref();
            let place = span.map(|span| (span.path(), span.range().start));
            (leaf.after.is_none(), place)
        });
        leaves
    }
}

impl LeafPlan {
    pub fn is_doubtful(&self) -> bool {
        self.certainty != Certainty::Certain
    }

    /// `None` if it is unknown, or the cluster has none.
    pub fn live_value(&self) -> Option<&Leaf> {
        match &self.live {
            Live::Unknown => None,
            Live::Same => self.after.as_ref(),
            Live::Other(found) => found.as_ref(),
        }
    }

    /// Whether nobody but the operator is recorded as the writer of the cluster's value.
    pub fn may_be_from_git(&self) -> bool {
        is_operator_or_unknown(self.manager.as_deref())
    }

    /// Whether git's value or the cluster's is one that no file may be given.
    pub fn is_secret(&self) -> bool {
        let after = self.after.iter();
        after.chain(self.live_value()).any(Leaf::is_secret)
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
