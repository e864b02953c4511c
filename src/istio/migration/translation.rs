//! The releases for one IstioOperator, at the same version of Istio.

use super::carrier::{Carrier, EXTRAS};
use super::fates::{self, Fate};
use super::release::{NewRelease, remove_at};
use super::{gateway, overlays, shape};
use crate::istio::charts::{ChartRelease, chosen};
use crate::istio::component::{Component, Role};
use crate::istio::effects::Effect;
use crate::istio::mesh::Mesh;
use crate::istio::operator::spelling::field;
use crate::istio::version::MeshVersion;
use crate::istio::workload::Count;
use crate::kube::template::is_truthy;
use crate::yaml::Node;
use crate::yaml::merge::merge;

/// An IstioOperator as Helm releases.
pub struct Translation {
    /// In the order in which they are installed.
    pub releases: Vec<NewRelease>,
    /// For each of the operator's charts, the settings that no shape shows.
    pub(super) extras: Vec<Vec<Node>>,
    /// Every setting, with what becomes of it and why.
    pub fates: Vec<(Node, Fate, String)>,
}

impl Translation {
    /// `version` is a patch release.
    pub fn of(mesh: &Mesh, version: MeshVersion) -> Self {
        let carriers: Vec<Carrier> = mesh
            .rendered_components()
            .enumerate()
            .map(|(index, (component, _))| carry(mesh, component, index, version))
            .collect();
        let fates = fates::of(mesh, &carriers);
        let (mut releases, extras): (Vec<NewRelease>, _) = carriers
            .into_iter()
            .map(|carrier| (carrier.release, carrier.extras))
            .unzip();
        // A gateway's pods need istiod, and with ambient the node agents too.
        releases.sort_by_key(|release| release.role == Role::Gateway);
        releases
            .retain(|release| !(release.role == Role::RemotePilot && mesh.release.is_rewritten()));
        Self {
            releases,
            extras,
            fates,
        }
    }
}

fn carry(mesh: &Mesh, component: &Component, index: usize, version: MeshVersion) -> Carrier {
    let old = &mesh.charts[index];
    let role = old.role.successor();
    let name = match role {
        Role::Base | Role::Cni => format!("istio-{}", role.chart()),
        Role::Pilot | Role::RemotePilot => old.revisioned(role.chart()),
        _ => old.name.clone(),
    };
    let workload = mesh.workload_of(index);
    let mut carrier = Carrier {
        chart: ChartRelease::bare(role, old.release),
        release: NewRelease {
            role,
            version,
            name,
            namespace: old.namespace.clone(),
            values: Node::empty_map(),
            patches: Vec::new(),
            manifests: Vec::new(),
        },
        workload: workload.map(|workload| workload.id.clone()),
        container: workload
            .and_then(|workload| workload.main_container())
            .map(|name| name.to_string())
            .unwrap_or_default(),
        extras: Vec::new(),
        lost: Vec::new(),
    };
    let shape = workload.map(|workload| shape::of(workload, old));
    match workload {
        Some(workload) if role == Role::Gateway => gateway::carry(&mut carrier, old, workload),
        _ => carrier.release.values = own_values(old, &carrier.chart, version),
    }
    if workload.is_some_and(|workload| workload.k8s_missed_by.is_none()) {
        carry_k8s(&mut carrier, mesh, &component.k8s, old);
    }
    for overlay in component.k8s.items_at("overlays") {
        for patch in overlay.items_at("patches") {
            if !matches!(mesh.effects().of(patch), Some(Effect::None(_))) {
                overlays::carry(&mut carrier, overlay, patch);
            }
        }
    }
    if let Some(shape) = &shape {
        carrier.match_shape(shape);
    }
    if role != Role::RemotePilot {
        drop_unused(&mut carrier.release);
    }
    carrier
}

/// The keys of `k8s` that no shape shows.
fn carry_k8s(carrier: &mut Carrier, mesh: &Mesh, k8s: &Node, old: &ChartRelease) {
    let is_gateway = old.role.is_gateway();
    let live = |key| {
        field(k8s, key).filter(|value| {
            is_truthy(value) && !matches!(mesh.effects().of(value), Some(Effect::None(_)))
        })
    };
    for (key, parent, paths) in EXTRAS {
        let value = match live(key) {
            Some(part) if is_gateway && key == "readinessProbe" => {
                let mut probe = gateway::readiness_probe();
                merge(&mut probe, part);
                Some(probe)
            }
            Some(value) => Some(value.clone()),
            None => gateway::chart_value(key, old).filter(|_| is_gateway),
        };
        value.inspect(|value| carrier.carry(key, parent, paths, value));
    }
    if let Some(selector) = live("podDisruptionBudget").and_then(|budget| budget.get("selector")) {
        carrier.patch_companion("PodDisruptionBudget", "spec.selector", selector);
    }
    if old.role == Role::Pilot {
        carrier.extras.extend(
            ["serviceAnnotations", "service"]
                .into_iter()
                .filter_map(live)
                .cloned(),
        );
        match live("serviceAnnotations") {
            Some(annotations) if carrier.chart.reads(".serviceAnnotations") => {
                carrier.release.set(".serviceAnnotations", annotations)
            }
            Some(annotations) => {
                carrier.patch_companion("Service", "metadata.annotations", annotations)
            }
            None => {}
        }
        live("service").inspect(|service| carrier.patch_companion("Service", "spec", service));
    }
}

/// What the operator gives a chart that is also published, less what that chart has anyway or does not read.
fn own_values(old: &ChartRelease, bare: &ChartRelease, version: MeshVersion) -> Node {
    let mut given = Node::empty_map();
    for layer in &old.layers {
        merge(&mut given, layer);
    }
    let mut choices = Node::empty_map();
    for (choice, name) in chosen(&given, old.release) {
        *choices.slot_at(&choice.path) = name.clone();
    }
    let usual = ChartRelease::new(
        old.role,
        &old.name,
        &old.namespace,
        old.release,
        vec![choices.clone()],
    );
    let mut values = choices;
    let mut pending = vec![(Vec::new(), &given)];
    while let Some((keys, node)) = pending.pop() {
        if node.is_map() && !node.is_empty() {
            let below: Vec<_> = node
                .entries()
                .map(|(key, child)| ([&keys[..], &[&**key]].concat(), child))
                .collect();
            pending.extend(below.into_iter().rev());
            continue;
        }
        let default = usual.seen_at(&keys);
        let is_blank = !is_truthy(node) && !node.origin.is_declared() && default.is_none();
        // A tag that stayed in the values would hold the images back when the chart's version is raised.
        let is_own_tag = matches!(keys[..], ["global", "tag"] | ["tag"])
            && node.text().is_some_and(|tag| tag == version.to_string());
        if !keys.is_empty()
            && bare.takes(&keys)
            && default != Some(node)
            && !is_blank
            && !is_own_tag
        {
            *keys
                .iter()
                .fold(&mut values, |parent, key| parent.slot(key)) = node.clone();
        }
    }
    values
}

/// Takes out the values that do nothing in this release, although another chart of the operator may have used them.
fn drop_unused(release: &mut NewRelease) {
    let mesh = release.mesh();
    for setting in mesh.settings() {
        let keys = Mesh::value_keys(setting);
        let is_overruled = keys.last() == Some(&"replicaCount")
            && mesh
                .workloads
                .iter()
                .any(|workload| workload.count == Count::Autoscaled);
        let is_unused = matches!(mesh.effects().of(setting), Some(Effect::None(_)));
        // In the mesh config, an empty mapping chooses a provider.
        let is_choice =
            setting.is_map() && keys.first() == Some(&"meshConfig") && release.role == Role::Pilot;
        if is_overruled || (is_unused && !is_choice) {
            remove_at(&mut release.values, &keys);
        }
    }
}
