//! The outcome of each leaf of each workload.

use std::collections::{BTreeSet, HashSet};

use super::cluster_context::{Pause, Reconciler};
use super::{
    Certainty, FieldPlan, LeafPlan, Live, Model, Outcome, Plan, PlanInputs, WorkloadPlan, locate,
    stated_version,
};
use crate::istio::{
    Count, Field, Leaf, LeafPath, Leaves, Mesh, WITH_MERGE_PATCH, Workload, leaves_along,
    modelled_as, on_version,
};
use crate::kube::equality::pruned;
use crate::kube::template::is_encrypted;
use crate::live::snapshot::LiveWorkload;
use crate::policy::{AnnotationState, Protection};
use crate::secret;
use crate::yaml::{Node, Text};

/// What all workloads of one IstioOperator have in common.
struct Shared<'a> {
    pub inputs: &'a PlanInputs<'a>,
    pub reconciler: Reconciler,
    pub is_enforced: bool,
    /// The snapshot's own IstioOperator.
    pub applied: Option<Model>,
    /// The old side on the versions that the cluster may still run.
    pub former: Vec<Model>,
}

impl Plan {
    pub fn of(inputs: &PlanInputs) -> Self {
        let PlanInputs {
            new,
            parents,
            cluster,
            ..
        } = *inputs;
        let (policy, live_operator) = (cluster.policy, cluster.live_operator(&new.document));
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
        let reconciler = cluster.reconciler(new, parents);
        let shared = Shared {
            inputs,
            reconciler,
            is_enforced: policy.annotation_state(decider) == AnnotationState::On
                && !matches!(reconciler, Reconciler::Absent(_)),
            applied: live_operator.map(|document| cluster.model(document)),
            former: on_former_versions(inputs),
        };
        let first = parents.first().into_iter();
        let old = first.flat_map(|old| &old.mesh.workloads);
        Self {
            reconciler,
            is_enforced: shared.is_enforced,
            was_enforced: match parents.first() {
                Some(old) if is_mentioned && !matches!(reconciler, Reconciler::Absent(_)) => {
                    policy.annotation_state(&old.document) == AnnotationState::On
                }
                _ => shared.is_enforced,
            },
            workloads: new
                .mesh
                .workloads
                .iter()
                .map(|new| workload(&shared, new))
                .collect(),
            removed: old
                .filter(|old| new.counterpart(&old.id).is_none())
                .map(|old| old.id.clone())
                .collect(),
        }
    }
}

/// One workload, as each side has it.
struct Sides<'a> {
    shared: &'a Shared<'a>,
    inputs: &'a PlanInputs<'a>,
    new: &'a Workload,
    /// The old side's comes first; then those of any other side that a value may go back to.
    olds: Vec<(&'a Model, &'a Workload)>,
    live: Option<&'a LiveWorkload>,
    is_created: bool,
}

/// One field's leaves on each of those sides.
struct Columns {
    field: Field,
    protection: Protection,
    new: Leaves,
    olds: Vec<Leaves>,
    applied: Option<Leaves>,
    former: Vec<Leaves>,
    live: Option<Leaves>,
}

impl Columns {
    /// Whether the cluster's value at this path is secret. A reference to one is not.
    fn is_secret(&self, path: &[Text], found: &Leaf) -> bool {
        let is_reference = self.field == Field::Env && found.node.is_map();
        let mut sides = [&self.new]
            .into_iter()
            .chain(&self.olds)
            .chain(&self.applied);
        !is_reference
            && sides.any(|leaves| leaves_along(leaves, path).any(Leaf::is_kept_out_of_git))
    }
}

fn workload(shared: &Shared, new: &Workload) -> WorkloadPlan {
    let inputs = shared.inputs;
    let counterpart = |model| Some((model, Model::counterpart(model, &new.id)?));
    let mut olds: Vec<_> = inputs.parents.iter().filter_map(counterpart).collect();
    match inputs.shipped.map(counterpart) {
        Some(Some(shipped)) if !olds.is_empty() => olds.push(shipped),
        // It has not shipped yet, so it will be created with whatever it ends up with.
        Some(None) => olds.clear(),
        _ => {}
    }
    let is_swapped = olds.is_empty()
        && inputs
            .parents
            .iter()
            .any(|old| old.workload(&new.id).is_some());
    let live = inputs
        .cluster
        .snapshot
        .as_ref()
        .and_then(|snapshot| snapshot.workload(&new.id));
    let live = live.filter(|live| !is_swapped || live.workload.id == new.id);
    let is_created = olds.is_empty() && !inputs.parents.is_empty() && live.is_none();
    let sides = Sides {
        shared,
        inputs,
        new,
        olds,
        live,
        is_created,
    };
    let fields = Field::ALL
        .into_iter()
        .filter(|&field| field.exists_on(new.id.kind))
        .filter_map(|field| sides.field(field));
    WorkloadPlan {
        id: new.id.clone(),
        count: new.count,
        is_count_rendered: new.is_count_rendered,
        is_created,
        is_in_snapshot: live.is_some(),
        fields: fields.collect(),
    }
}

impl Sides<'_> {
    fn field(&self, field: Field) -> Option<FieldPlan> {
        let has_others = self.live.is_some() || !self.olds.is_empty();
        if !has_others && !self.new.field(field)?.has_declared() {
            return None;
        }
        let leaves_of = |workload: &Workload| workload.leaves_as(self.new.id.kind, field);
        let leaves_in = |model: &Model| model.workload(&self.new.id).map(leaves_of);
        let cluster = self.inputs.cluster;
        let columns = Columns {
            field,
            protection: cluster
                .policy
                .protection(&self.new.id, field, cluster.version),
            new: leaves_of(self.new),
            olds: self.olds.iter().map(|(_, old)| leaves_of(old)).collect(),
            applied: self.shared.applied.as_ref().and_then(leaves_in),
            former: self.shared.former.iter().filter_map(leaves_in).collect(),
            live: self.live.map(|live| leaves_of(&live.workload)),
        };
        let first = columns.olds.first().into_iter();
        let paths: BTreeSet<&LeafPath> = first
            .chain([&columns.new])
            .chain(&columns.live)
            .flat_map(Leaves::keys)
            .collect();
        let leaves: Vec<LeafPlan> = paths
            .into_iter()
            .filter_map(|path| self.leaf(&columns, path))
            .collect();
        Some(FieldPlan {
            field,
            protection: columns.protection,
            outcome: leaves.iter().map(|leaf| leaf.outcome).max()?,
            before: self.olds.first().and_then(|(_, old)| old.shown(field)),
            after: self.new.shown(field),
            live: self
                .live
                .and_then(|live| shown_live(live.workload.shown(field)?, &columns, &leaves)),
            leaves,
        })
    }

    fn leaf(&self, columns: &Columns, path: &LeafPath) -> Option<LeafPlan> {
        let (field, after) = (columns.field, columns.new.get(path));
        let is_edited = self.is_edited(columns, path);
        let live = self.live(columns, path, is_edited);
        let (outcome, certainty) = self.outcome(columns, path, is_edited, &live)?;
        let before = columns.olds.first().and_then(|old| old.get(path));
        let at = match (self.olds.first(), after.and_then(Leaf::declared_at)) {
            (Some(&old), _) if is_edited => {
                locate::edit(old, (self.inputs.new, self.new), field, [after, before])
            }
            (_, Some(origin)) => origin.clone(),
            (_, None) => locate::undeclared(self.inputs.new, self.new, field),
        };
        let manager = match (self.live, &live) {
            (Some(workload), Live::Other(Some(_))) => workload.manager(field, path),
            _ => None,
        };
        let mut leaf = LeafPlan {
            path: path.clone(),
            outcome,
            certainty,
            is_edited,
            is_never_applied: false,
            is_unsynced: false,
            before: before.cloned(),
            after: after.cloned(),
            live,
            manager,
            at,
        };
        leaf.is_never_applied = self.is_never_applied(field, &leaf);
        if outcome == Outcome::Overwrites && leaf.is_never_applied {
            leaf.outcome = Outcome::PendingRollout;
        }
        Some(leaf)
    }

    fn is_never_applied(&self, field: Field, leaf: &LeafPlan) -> bool {
        let (Some(edits), Live::Other(found)) = (self.inputs.past_edits, &leaf.live) else {
            return false;
        };
        let former = edits.former_values(&self.new.id, field, &leaf.path);
        leaf.may_be_from_git()
            && former
                .iter()
                .any(|value| is_met(field, value.as_ref(), found.as_ref()))
    }

    /// A revert matches an old snapshot even if the cluster has since been given the value in between.
    fn is_snapshot_overtaken(&self, field: Field) -> bool {
        let (Some(edits), Some(taken)) =
            (self.inputs.past_edits, self.inputs.cluster.snapshot_time())
        else {
            return false;
        };
        edits.may_be_newer(&self.new.id, field, taken)
    }

    /// `None` for a leaf that is not worth listing.
    fn outcome(
        &self,
        columns: &Columns,
        path: &LeafPath,
        is_edited: bool,
        live: &Live,
    ) -> Option<(Outcome, Certainty)> {
        let (outcome, certainty) = self.outcome_if_reconciled(columns, path, is_edited, live)?;
        let is_written = outcome == Outcome::Created || (is_edited && outcome == Outcome::Applied);
        Some(match self.shared.reconciler {
            Reconciler::Absent(_) => {
                let outcome = match live {
                    _ if outcome == Outcome::CaughtUp => outcome,
                    _ if is_edited || is_written => Outcome::NoEffect,
                    Live::Other(_) => Outcome::Kept,
                    _ => Outcome::Unchanged,
                };
                (outcome, Certainty::Certain)
            }
            Reconciler::Paused(Pause::ByRoutine) if is_written => {
                (Outcome::NoEffect, Certainty::DependsOnPause)
            }
            Reconciler::Paused(_) if is_written => (Outcome::NoEffect, Certainty::Certain),
            _ => (outcome, certainty),
        })
    }

    fn outcome_if_reconciled(
        &self,
        columns: &Columns,
        path: &LeafPath,
        is_edited: bool,
        live: &Live,
    ) -> Option<(Outcome, Certainty)> {
        let field = columns.field;
        let is_declared = columns.new.get(path).and_then(Leaf::declared_at).is_some();
        let is_kept = columns.protection != Protection::None && !self.shared.is_enforced;
        let is_surely_kept = is_kept && columns.protection == Protection::Key;
        let outcome = match live {
            Live::Same if is_edited && self.inputs.is_fresh => {
                if is_kept && self.is_snapshot_overtaken(field) {
                    return Some((Outcome::Ignored, Certainty::DependsOnSnapshot));
                }
                Outcome::CaughtUp
            }
            _ if is_edited && is_kept => Outcome::Ignored,
            _ if is_edited && self.lingers(field, path) => {
                return Some((Outcome::Ignored, Certainty::DependsOnWriteMethod));
            }
            Live::Other(found) => {
                let is_in = |leaves: &Leaves| is_met(field, leaves.get(path), found.as_ref());
                // Whether git, or the cluster's own IstioOperator, had the cluster's value before.
                let was_asked_for = columns.olds.iter().chain(&columns.applied).any(is_in);
                match is_surely_kept {
                    true if was_asked_for || is_declared => Outcome::Drifted,
                    true => Outcome::Kept,
                    false if was_asked_for || columns.former.iter().any(is_in) => Outcome::Applied,
                    // Helm leaves alone what its manifest does not have.
                    false
                        if !self.inputs.new.document.is_operator()
                            && !self.new.written_leaves(field).contains_key(path) =>
                    {
                        Outcome::Kept
                    }
                    false => Outcome::Overwrites,
                }
            }
            _ if is_edited && field == Field::Replicas && self.new.count != Count::Fixed => {
                Outcome::NoEffect
            }
            _ if is_edited => Outcome::Applied,
            _ if !is_declared => return None,
            _ if self.is_created => Outcome::Created,
            _ if is_surely_kept && self.live.is_none() => Outcome::Unenforced,
            _ => Outcome::Unchanged,
        };
        let certainty = match outcome {
            Outcome::Ignored | Outcome::Overwrites if is_kept && !is_surely_kept => {
                Certainty::DependsOnVersion
            }
            Outcome::Overwrites if !is_declared => Certainty::DependsOnChart,
            _ => Certainty::Certain,
        };
        Some((outcome, certainty))
    }

    /// 1.8 updates with a JSON merge patch of the new manifest. That replaces the list of containers, and removes
    /// nothing else (`operator/pkg/helmreconciler/apply.go` in istio/istio 1.8.6).
    fn lingers(&self, field: Field, path: &LeafPath) -> bool {
        let is_merged = match field {
            Field::Replicas => self.new.count == Count::Fixed,
            Field::PodAnnotations => true,
            _ => field.is_compared_whole() && !field.is_per_container(),
        };
        is_merged
            && WITH_MERGE_PATCH.contains(self.inputs.cluster.version) == Some(true)
            && !self.new.written_leaves(field).contains_key(path)
    }

    fn is_edited(&self, columns: &Columns, path: &LeafPath) -> bool {
        let after = columns.new.get(path);
        // Without its autoscaler, a declared count starts to be written although it stays the same.
        let takes_effect = |old: &Workload| {
            columns.field == Field::Replicas
                && (old.count, self.new.count) == (Count::Autoscaled, Count::Fixed)
                && after.is_some_and(|leaf| leaf.declared_at().is_some())
        };
        let differs = |(&(_, old), leaves): (&(&Model, &Workload), &Leaves)| {
            // Nothing can be said of an encrypted value, and the rule `unchecked` says that.
            let is_hidden = after
                .into_iter()
                .chain(leaves.get(path))
                .any(|leaf| leaf.node.has_any(is_encrypted));
            !is_hidden
                && self.shares_container(old, columns.field, path)
                && (leaves.get(path) != after || takes_effect(old))
        };
        !self.olds.is_empty() && self.olds.iter().zip(&columns.olds).all(differs)
    }

    /// A container that only one side has is created or removed whole, like a workload.
    fn shares_container(&self, other: &Workload, field: Field, path: &LeafPath) -> bool {
        if !field.is_per_container() || self.new.assumed {
            return true;
        }
        path.first()
            .is_none_or(|name| self.new.has_container(name) && other.has_container(name))
    }

    fn live(&self, columns: &Columns, path: &LeafPath, is_edited: bool) -> Live {
        let (field, after) = (columns.field, columns.new.get(path));
        let Some((live, leaves)) = self.live.zip(columns.live.as_ref()) else {
            return Live::Unknown;
        };
        let found = leaves.get(path);
        if !live.shows(field, path)
            || !self.shares_container(&live.workload, field, path)
            || leaves_along(leaves, path)
                .chain(leaves_along(&columns.new, path))
                .any(Leaf::is_unknown)
        {
            return Live::Unknown;
        }
        if is_met(field, after, found) {
            return Live::Same;
        }
        let is_declared =
            |leaf: Option<&Leaf>| leaf.is_some_and(|leaf| leaf.declared_at().is_some());
        let was_declared =
            is_edited && is_declared(columns.olds.first().and_then(|old| old.get(path)));
        let is_compared =
            (field.is_compared_whole() && !self.new.assumed) || is_declared(after) || was_declared;
        let is_autoscaled = field == Field::Replicas
            && (self.new.count, live.workload.count) != (Count::Fixed, Count::Fixed);
        match found {
            _ if !is_compared || is_autoscaled => Live::Unknown,
            Some(found) if columns.is_secret(path, found) => Live::Other(Some(found.concealed())),
            _ => Live::Other(found.cloned()),
        }
    }
}

fn is_met(field: Field, wanted: Option<&Leaf>, found: Option<&Leaf>) -> bool {
    match (wanted, found) {
        (Some(wanted), Some(found)) => wanted.is_met_by(field, found),
        _ => wanted.is_none() && found.is_none(),
    }
}

/// The cluster's field as a report may show it. Variables and annotations that nobody declared may hold secrets.
fn shown_live(mut shown: Node, columns: &Columns, leaves: &[LeafPlan]) -> Option<Node> {
    let is_free_form = matches!(columns.field, Field::Env | Field::PodAnnotations);
    let compared = leaves
        .iter()
        .filter(|leaf| !matches!(leaf.live, Live::Unknown));
    let compared: BTreeSet<&LeafPath> = compared.map(|leaf| &leaf.path).collect();
    for (path, leaf) in columns.live.iter().flatten() {
        let is_left_out = is_free_form && !compared.contains(path);
        if (is_left_out || columns.is_secret(path, leaf))
            && let Some(node) = path
                .iter()
                .try_fold(&mut shown, |node, key| node.get_mut(key))
        {
            *node = if is_left_out {
                Node::default()
            } else {
                secret::conceal(node)
            };
        }
    }
    pruned(&shown)
}

/// The old side on each other version that the cluster may still run, whose defaults are no console edits.
fn on_former_versions(inputs: &PlanInputs) -> Vec<Model> {
    let PlanInputs {
        new,
        parents,
        cluster,
        ..
    } = *inputs;
    let Some(snapshot) = &cluster.snapshot else {
        return Vec::new();
    };
    let old = &parents.first().unwrap_or(new).document;
    let stated = [old]
        .into_iter()
        .chain(cluster.live_operator(old))
        .filter_map(|document| Mesh::stated_version(document));
    let versions = stated
        .map(|(version, _)| version)
        .chain(stated_version::running_version(old, snapshot));
    let mut seen = HashSet::from([modelled_as(cluster.version)]);
    let others = versions.filter(|&version| seen.insert(modelled_as(Some(version))));
    others
        .map(|version| cluster.on(version).model(&on_version(old, version)))
        .collect()
}
