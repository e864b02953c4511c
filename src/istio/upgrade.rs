//! The declared settings that one upstream version reads differently from another.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::component::{Component, Role};
use super::effects::{Effect, Unused};
use super::facts::IstioRelease;
use super::field::Field;
use super::leaves::Leaf;
use super::mesh::Mesh;
use super::operator::spelling;
use super::workload::{Count, Workload};
use crate::install::Install;
use crate::istio::charts::{bundle, chosen};
use crate::kube::WorkloadId;
use crate::kube::template::is_truthy;
use crate::yaml::{KeyPath, Node, Origin};

/// Why a setting stops having its effect.
#[derive(Clone)]
pub enum Loss {
    /// It no longer reaches this workload. Another setting may win instead.
    Unread {
        workload: WorkloadId,
        winner: Option<Origin>,
    },
    /// No chart uses it any more.
    Unused(Unused),
    /// It names a profile, or a version to stay compatible with, that is gone.
    NoSuchChoice,
    /// The workloads move to this namespace.
    Moved(String),
    /// The list of gateways replaces the profile's, which had this one.
    GatewayDropped(WorkloadId),
    /// An entry without `enabled` was off, and now gives this workload.
    TurnedOn(WorkloadId),
    /// A count of zero stood for no count, and is now written.
    ScaledToZero(WorkloadId),
}

/// `old` and `new` are what the install gives on the two versions.
pub fn losses(operator: &Install, old: &Mesh, new: &Mesh) -> Vec<(Node, Loss)> {
    if !operator.is_operator() {
        return retired(old, new);
    }
    let mut losses = Vec::new();
    let [before, after] = [old, new].map(by_component);
    for (key, was) in &before {
        match after.get(key) {
            Some(now) => losses.extend(of_workload(operator, was, now)),
            None => losses.extend(dropped_gateway(operator, was)),
        }
    }
    for (key, now) in &after {
        if let Some(Component { declared, .. }) = &now.component
            && !before.contains_key(key)
            && declared.is_map()
            && declared.get("enabled").is_none()
        {
            losses.push((declared.clone(), Loss::TurnedOn(now.id.clone())));
        }
    }
    if let Some(spec) = operator.get("spec") {
        losses.extend(gone_choices(spec, old.release, new.release));
    }
    losses.extend(retired(old, new));
    // A shared setting loses its effect once, however many workloads it had.
    let mut seen = HashSet::new();
    losses.retain(|(setting, _)| seen.insert(setting.origin.key.clone()));
    losses
}

/// A workload's namespace and name can change with the version, but its component cannot.
fn by_component(mesh: &Mesh) -> IndexMap<(Role, &str), &Workload> {
    let mut workloads = IndexMap::new();
    for workload in &mesh.workloads {
        if let Some(component) = workload.component.as_ref().filter(|_| !workload.assumed) {
            workloads.insert((component.role, component.name.as_str()), workload);
        }
    }
    workloads
}

fn of_workload(operator: &Install, was: &Workload, now: &Workload) -> Vec<(Node, Loss)> {
    let mut losses = Vec::new();
    if was.id.namespace != now.id.namespace
        && let Some(namespace) = operator.at("spec.namespace")
    {
        losses.push((namespace.clone(), Loss::Moved(now.id.namespace.clone())));
    }
    if (was.count, now.count) == (Count::DroppedZero, Count::Fixed)
        && let Some(zero) = now.field(Field::Replicas).filter(|count| !is_truthy(count))
    {
        losses.push((zero.clone(), Loss::ScaledToZero(now.id.clone())));
    }
    let unread = |setting: &Node, winner: Option<&Origin>| {
        let winner = winner.or(now.k8s_missed_by.as_ref()).cloned();
        let workload = was.id.clone();
        (setting.clone(), Loss::Unread { workload, winner })
    };
    for (key, label) in was.labels.entries() {
        if label.origin.is_declared() && now.labels.get(key) != Some(label) {
            losses.push(unread(label, None));
        }
    }
    let settings = was.declarations(operator);
    let direct: HashSet<&KeyPath> = settings
        .iter()
        .filter(|setting| !setting.is_switch())
        .map(|setting| &setting.node.origin.key)
        .collect();
    for field in Field::ALL {
        let leaves = now.leaves(field);
        for (path, leaf) in was.leaves(field) {
            let Some(origin) = leaf.declared_at() else {
                continue;
            };
            // A value that a chart puts in a variable may still work by another route, such as a ConfigMap.
            let is_indirect =
                field == Field::Env && !origin.key.ancestors().any(|key| direct.contains(key));
            let rival = leaves.get(&path);
            let winner = rival.and_then(Leaf::declared_at);
            if !is_indirect
                && rival != Some(&leaf)
                && winner.is_none_or(|winner| winner.key != origin.key)
            {
                losses.push(unread(
                    &leaf.node.clone().with_origin(origin.clone()),
                    winner,
                ));
            }
        }
    }
    losses
}

fn dropped_gateway(operator: &Install, was: &Workload) -> Option<(Node, Loss)> {
    let component = was
        .component
        .as_ref()
        .filter(|component| component.role.is_gateway())?;
    let list = spelling::field(operator.at("spec.components")?, component.role.key())?;
    Some((list.clone(), Loss::GatewayDropped(was.id.clone())))
}

/// What some chart read, and none reads now. A default that is written out asks for nothing.
fn retired(old: &Mesh, new: &Mesh) -> Vec<(Node, Loss)> {
    let mut losses = Vec::new();
    for unused in new.effects().unused() {
        let setting = &unused.setting;
        if unused.is_about_chart()
            && matches!(old.effects().of(setting), Some(Effect::Feeds { .. }))
            && !old.is_chart_default(setting)
            && !setting.is_empty()
        {
            losses.push((setting.clone(), Loss::Unused(unused.clone())));
        }
    }
    losses
}

fn gone_choices(
    spec: &Node,
    old: &'static IstioRelease,
    new: &'static IstioRelease,
) -> Vec<(Node, Loss)> {
    let mut gone = Vec::new();
    if let Some(name) = spec.str_at("profile")
        && old.profiles.get(name).is_some()
        && new.profiles.get(name).is_none()
    {
        gone.extend(spec.get("profile"));
    }
    for values in [spec].into_iter().chain(spec.get("values")) {
        for (choice, name) in chosen(values, old) {
            if !choice.prefix.is_empty()
                && bundle(choice, name, old).is_some()
                && bundle(choice, name, new).is_none()
            {
                gone.push(name);
            }
        }
    }
    gone.into_iter()
        .map(|choice| (choice.clone(), Loss::NoSuchChoice))
        .collect()
}
