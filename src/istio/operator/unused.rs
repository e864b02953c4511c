//! Why a setting of an IstioOperator reaches no workload.

use std::cell::LazyCell;

use super::declarations::Declaration;
use super::releases::chart_keys;
use crate::istio::charts::ChartRelease;
use crate::istio::component::{Component, Role};
use crate::istio::effects::{Effect, Effects, Reason, Unused};
use crate::istio::field::Field;
use crate::istio::leaves::{Leaf, LeafPath};
use crate::istio::mesh::Mesh;
use crate::istio::workload::{Count, Workload};
use crate::kube::WorkloadKind;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

pub fn note_unused(mesh: &Mesh, effects: &mut Effects) {
    // Gateways come first, since the `global` defaults are meant for them.
    let mut workloads: Vec<(usize, &Workload)> = mesh.workloads.iter().enumerate().collect();
    workloads.sort_by_key(|(_, workload)| !workload.role().is_some_and(Role::is_gateway));
    for (index, workload) in workloads {
        let mut found = unfed(mesh, workload, effects);
        found.extend(second_budget_limit(workload));
        for unused in found {
            effects.note(Unused {
                workload: Some(index),
                ..unused
            });
        }
    }
    for (index, (component, chart)) in mesh.rendered_components().enumerate() {
        note_unread(mesh, component, effects);
        note_absent_objects(mesh, component, index, effects);
        super::overlay_targets::note_misses(component, chart, effects);
    }
    for (index, component) in mesh.components.iter().enumerate() {
        if !component.enabled && component.declared.is_map() {
            effects.note(Unused::new(
                &component.declared,
                Reason::ComponentOff(index),
            ));
        }
    }
}

/// Notes the values that no chart has taken, and that the chart of a component which is off would.
pub fn note_switched_off(mesh: &Mesh, effects: &mut Effects) {
    let off = (0..).zip(&mesh.components).filter(|(_, one)| !one.enabled);
    let bare = |role| LazyCell::new(move || ChartRelease::bare(role, mesh.release));
    let charts = Vec::from_iter(off.map(|(index, one)| (index, bare(one.role))));
    for setting in mesh.settings() {
        if effects.knows(setting) {
            continue;
        }
        let keys = chart_keys(setting);
        if keys.is_empty() {
            continue;
        }
        let takes = |chart: &ChartRelease| {
            chart.takes(&keys) || (chart.role == Role::Ztunnel && keys[0] == "ztunnel")
        };
        if let Some((index, chart)) = charts.iter().find(|(_, chart)| takes(chart)) {
            let reason = match chart.default_at(&keys) {
                Some(default) if default == setting => Reason::Redundant,
                _ => Reason::ComponentOff(*index),
            };
            effects.note(Unused::new(setting, reason));
        }
    }
}

/// `k8s` patches what the chart renders, and creates nothing.
fn note_absent_objects(mesh: &Mesh, component: &Component, chart: usize, effects: &mut Effects) {
    let Some(workload) = mesh.workload_of(chart) else {
        return;
    };
    let is_deployment = workload.id.kind == WorkloadKind::Deployment;
    let has_service = is_deployment && (workload.service.is_some() || !component.role.is_gateway());
    for (key, kind, is_rendered) in [
        (
            "podDisruptionBudget",
            "PodDisruptionBudget",
            workload.budget.is_some(),
        ),
        ("hpaSpec", "HorizontalPodAutoscaler", is_deployment),
        ("service", "Service", has_service),
        ("serviceAnnotations", "Service", has_service),
    ] {
        let setting = component.declared.get("k8s").and_then(|k8s| k8s.get(key));
        if let Some(setting) = setting.filter(|setting| !is_rendered && is_truthy(setting)) {
            effects.note(Unused::new(setting, Reason::NoObject { kind, chart }));
        }
    }
}

/// The values that are meant for a field of this workload, and that feed no workload.
fn unfed(mesh: &Mesh, workload: &Workload, effects: &Effects) -> Vec<Unused> {
    let mut found = Vec::new();
    for declaration in workload.declarations(&mesh.install) {
        let field = declaration.field;
        // Of these two only what is declared is modelled, so nothing can be said of what reaches them.
        if declaration.is_switch()
            || matches!(field, Field::Service | Field::PodAnnotations)
            || !field.exists_on(workload.id.kind)
        {
            continue;
        }
        let leaves = LazyCell::new(|| workload.leaves(field));
        let default = declaration.values_path(workload).and_then(|(parent, key)| {
            mesh.default_at(&Vec::from_iter(parent.split('.').chain([key])))
        });
        for (path, node) in declaration.values() {
            let is_dropped_zero = |effect| matches!(effect, Effect::None(unused) if matches!(unused.reason, Reason::ZeroDropped));
            if effects.feeds(node) || effects.of(node).is_some_and(is_dropped_zero) {
                continue;
            }
            let below_container = usize::from(field.is_per_container());
            let rival = leaves
                .iter()
                .find(|(own, _)| own.get(below_container..) == Some(&path))
                .map(|(_, leaf)| leaf);
            let default = default.map(|whole| {
                path.iter()
                    .try_fold(whole, |node, key| node.get(key))
                    .unwrap_or(whole)
            });
            let own = Leaf::new(field, node);
            let asks_for_nothing =
                !(is_truthy(node) || (field == Field::Env && declaration.node.is_list()));
            let reason = if asks_for_nothing
                || rival == Some(&own)
                || default.is_some_and(|default| Leaf::new(field, default) == own)
            {
                Reason::Redundant
            } else {
                explain(workload, &declaration, &path, rival)
            };
            found.push(Unused {
                field: Some(declaration.intended_field(workload)),
                ..Unused::new(node, reason)
            });
        }
    }
    found
}

/// `rival` is what the workload has at that path instead.
fn explain(
    workload: &Workload,
    declaration: &Declaration,
    path: &LeafPath,
    rival: Option<&Leaf>,
) -> Reason {
    let field = declaration.intended_field(workload);
    if let (Some(revision), None) = (&workload.k8s_missed_by, declaration.feed) {
        return Reason::MisleadingRevision(revision.clone());
    } else if let Some(role) = workload.role()
        && field == Field::Autoscaling
        && workload.count != Count::Autoscaled
    {
        return Reason::AutoscalingOff(role);
    } else if field == Field::Resources
        && path
            .first()
            .is_some_and(|key| !matches!(&**key, "limits" | "requests" | "claims"))
    {
        return Reason::NotAnAmount;
    }
    if let Some(leaf) = rival {
        return leaf.declared_at().map_or_else(
            || Reason::Preset(leaf.clone()),
            |winner| Reason::Overridden(winner.clone()),
        );
    }
    let mut affinity = workload
        .field(field)
        .filter(|_| field == Field::Affinity)
        .into_iter()
        .flat_map(Node::descendants);
    let other_affinity = affinity.find(|part| !part.is_map() && part.origin.is_declared());
    let winner = workload
        .overlay_on(field)
        .or(other_affinity.map(|part| &part.origin));
    winner.map_or(Reason::NotRead, |winner| Reason::Overridden(winner.clone()))
}

fn second_budget_limit(workload: &Workload) -> Option<Unused> {
    let declared = workload
        .component
        .as_ref()?
        .declared
        .at("k8s.podDisruptionBudget")?;
    let least = declared.get("minAvailable")?;
    let most = declared.get("maxUnavailable")?;
    let is_dropped = workload.budget.as_ref()?.get("minAvailable").is_none() && is_truthy(least);
    is_dropped.then(|| Unused::new(least, Reason::SecondBudgetLimit(most.origin.clone())))
}

/// Settings that are valid, or look it, and that no version maps to anything.
fn note_unread(mesh: &Mesh, component: &Component, effects: &mut Effects) {
    let mut note = |setting: Option<&Node>, reason| {
        if let Some(setting) = setting.filter(|setting| is_truthy(setting)) {
            effects.note(Unused::new(setting, reason));
        }
    };
    for path in ["k8s.volumes", "k8s.volumeMounts"] {
        note(component.declared.at(path), Reason::NotMapped);
    }
    if !component.role.is_gateway() {
        return;
    }
    let image = LazyCell::new(|| {
        let mut workloads = mesh.workloads.iter();
        let workload = workloads.find(|workload| workload.id.name == component.name)?;
        workload.field(Field::Image)?.children().next()
    });
    for part in ["hub", "tag"] {
        let differs = |own: &&Node| image.is_some_and(|image| own.text() != image.text_at(part));
        note(
            component.declared.get(part).filter(differs),
            Reason::GatewayImage(part),
        );
    }
    if ![Role::Ingress, Role::Egress]
        .map(Role::default_name)
        .contains(&component.name.as_str())
    {
        let gateways = mesh.install.at("spec.values.gateways");
        note(
            gateways.and_then(|all| all.get(&component.name)),
            Reason::GatewayName(component.role),
        );
    }
}
