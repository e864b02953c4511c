//! Every setting that a change edits, and when the edit takes effect.

use indexmap::IndexMap;

use super::cluster_context::Reconciler;
use super::model::Model;
use super::{Outcome, Plan};
use crate::istio::{Count, Effect, FedLeaf, Field, Mesh, Reason, Timing, Workload};
use crate::kube::WorkloadId;
use crate::yaml::{KeyPath, Node, Origin};

/// One edited setting.
pub struct SettingChange {
    pub key: KeyPath,
    /// The new value, else the old.
    pub at: Origin,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub timing: Timing,
    /// The workloads whose pods are replaced.
    pub rolls: Vec<WorkloadId>,
    /// Why it never takes effect.
    pub reason: Option<String>,
}

/// `sent` is what the cluster gets in place of the new side, if its deployer holds something back.
pub fn changes(old: &Model, new: &Model, plan: &Plan, sent: Option<&Node>) -> Vec<SettingChange> {
    let mut settings: IndexMap<&KeyPath, [Option<&Node>; 2]> = IndexMap::new();
    for (side, model) in [(1, new), (0, old)] {
        for setting in model
            .mesh
            .settings()
            .into_iter()
            .filter(|setting| setting.origin.is_declared() && !setting.is_empty())
        {
            settings.entry(&setting.origin.key).or_default()[side] = Some(setting);
        }
    }
    let mut changes = Vec::new();
    for (key, [before, after]) in settings
        .into_iter()
        .filter(|(_, [before, after])| before != after)
    {
        let Some(setting) = after.or(before) else {
            continue;
        };
        let mut change = SettingChange {
            key: key.clone(),
            at: setting.origin.clone(),
            before: before.cloned(),
            after: after.cloned(),
            timing: Timing::Now,
            rolls: Vec::new(),
            reason: None,
        };
        // What a setting fed before counts if it is removed, or set back to what the mesh has anyway.
        let feeds = |model: &Model, setting: &Node| {
            matches!(model.mesh.effects().of(setting), Some(Effect::Feeds { .. }))
        };
        let (mesh, setting) = match (before, after) {
            (Some(before), _)
                if feeds(old, before) && !after.is_some_and(|after| feeds(new, after)) =>
            {
                (&old.mesh, before)
            }
            (_, Some(after)) => (&new.mesh, after),
            _ => (&old.mesh, setting),
        };
        let is_held = sent
            .is_some_and(|sent| sent.descendants().find(|node| node.origin.key == *key) != after);
        let reason = match plan.reconciler {
            _ if is_held => Some("its deployer does not sync it".into()),
            Reconciler::Paused(_) => Some("the IstioOperator is paused".into()),
            Reconciler::Absent(_) => Some("no operator reads the IstioOperator".into()),
            Reconciler::Active => time(&mut change, setting, mesh, [old, new], plan),
        };
        if reason.is_some() {
            (change.timing, change.rolls, change.reason) = (Timing::Never, Vec::new(), reason);
        }
        changes.push(change);
    }
    changes
}

/// Sets the timing and the workloads that roll, or says why the edit does nothing.
fn time(
    change: &mut SettingChange,
    setting: &Node,
    mesh: &Mesh,
    [old, new]: [&Model; 2],
    plan: &Plan,
) -> Option<String> {
    let (targets, leaves) = match mesh.effects().of(setting)? {
        Effect::Feeds { targets, leaves } => (targets, leaves),
        Effect::None(unused) => return Some(why_unused(&unused.reason, mesh)),
    };
    let stuck = |leaf: &&FedLeaf| why_stuck(&mesh.workloads[leaf.workload], leaf, plan);
    let is_injected = mesh.injects(setting, &targets);
    if !leaves.is_empty() && !is_injected && leaves.iter().all(|leaf| stuck(leaf).is_some()) {
        return leaves.first().and_then(stuck).map(String::from);
    }
    for (index, workload) in mesh.workloads.iter().enumerate() {
        let own_leaves: Vec<&&FedLeaf> = leaves
            .iter()
            .filter(|leaf| leaf.workload == index)
            .collect();
        let mut own_targets = targets
            .iter()
            .filter(|target| target.chart.is_none_or(|own| own == workload.chart))
            .peekable();
        if own_leaves.is_empty() && own_targets.peek().is_none() {
            continue;
        }
        let (Some(was), Some(now)) = (old.counterpart(&workload.id), new.counterpart(&workload.id))
        else {
            continue;
        };
        let has_other_pods = || {
            was.manifest.at("spec.template") != now.manifest.at("spec.template")
                || old.mesh.version() != new.mesh.version()
        };
        let rolls = match own_leaves.is_empty() {
            true => own_targets.any(|target| {
                target.is_in_pod_template() || (target.is_structural() && has_other_pods())
            }),
            false => own_leaves
                .iter()
                .any(|leaf| leaf.field.is_in_pod_template() && stuck(leaf).is_none()),
        };
        if rolls {
            change.rolls.push(workload.id.clone());
        }
    }
    change.timing = match (is_injected, change.rolls.is_empty()) {
        (true, _) => Timing::Restart,
        (false, false) => Timing::Rollout,
        (false, true) => Timing::Now,
    };
    None
}

fn why_stuck(workload: &Workload, leaf: &FedLeaf, plan: &Plan) -> Option<&'static str> {
    let (_, field) = plan.field(&workload.id, leaf.field)?;
    let planned = field.leaves.iter().find(|own| own.path == leaf.path)?;
    match planned.outcome {
        _ if leaf.is_direct && planned.before.is_some() && planned.before == planned.after => {
            Some("the workload has this value anyway")
        }
        Outcome::Ignored => Some("the operator ignores edits to a key field"),
        Outcome::NoEffect
            if leaf.field == Field::Replicas && workload.count == Count::Autoscaled =>
        {
            Some("the autoscaler decides the count")
        }
        Outcome::NoEffect => Some("it does not reach the workload"),
        _ => None,
    }
}

fn why_unused(reason: &Reason, mesh: &Mesh) -> String {
    match reason {
        Reason::Redundant => "the mesh has this value anyway".into(),
        Reason::ComponentOff(index) => {
            format!("the component {} is off", mesh.components[*index].name)
        }
        Reason::Gated { gate, chart } => mesh.with_prefix(&mesh.charts[*chart], &gate.because),
        Reason::AutoscalingOff(_) => "autoscaling is off".into(),
        Reason::Overridden(winner)
        | Reason::PatchReplaced(winner)
        | Reason::OverlaySuperseded(winner)
        | Reason::SecondBudgetLimit(winner)
            if !winner.key.is_empty() =>
        {
            format!("{} wins", winner.key)
        }
        Reason::Overridden(_) | Reason::Preset(_) => {
            "the chart or the profile gives another value".into()
        }
        Reason::NoObject { kind, .. } => format!("the chart renders no {kind}"),
        Reason::OverlayMisses(_) => "the overlay matches nothing".into(),
        _ => "nothing reads it".into(),
    }
}
