//! Where the settings of an IstioOperator go that are no chart's values.

use super::overlay::{keys_of, patch_segments};
use super::spelling::field;
use crate::istio::component::Component;
use crate::istio::effects::{Effect, Effects, Reason, Unused};
use crate::istio::mesh::Mesh;
use crate::istio::tables::Place;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// These decide which objects there are.
const OF_SPEC: [&str; 4] = [
    "profile",
    "namespace",
    "installPackagePath",
    "defaultRevision",
];
/// The values that the operator's own code reads (`operator/pkg/name/name.go`, `operator/cmd/mesh/install.go`).
const OWN_VALUES: [&str; 10] = [
    "cni.enabled",
    "gateways.istio-egressgateway.enabled",
    "gateways.istio-ingressgateway.enabled",
    "global.istioNamespace",
    "global.network",
    "global.operatorManageWebhooks",
    "pilot.enabled",
    "defaultRevision",
    "revision",
    "sidecarInjectorWebhook.enableNamespacesByDefault",
];
/// The keys of `k8s` that patch the workload, each with its path (`KubernetesMapping` in `operator/pkg/translate/translate.go`).
const OF_WORKLOAD: [(&str, &str); 12] = [
    ("affinity", "spec.template.spec.affinity"),
    ("env", "spec.template.spec.containers.env"),
    (
        "imagePullPolicy",
        "spec.template.spec.containers.imagePullPolicy",
    ),
    ("nodeSelector", "spec.template.spec.nodeSelector"),
    ("podAnnotations", "spec.template.metadata.annotations"),
    ("priorityClassName", "spec.template.spec.priorityClassName"),
    (
        "readinessProbe",
        "spec.template.spec.containers.readinessProbe",
    ),
    ("replicaCount", "spec.replicas"),
    ("resources", "spec.template.spec.containers.resources"),
    ("securityContext", "spec.template.spec.securityContext"),
    ("strategy", "spec.strategy"),
    ("tolerations", "spec.template.spec.tolerations"),
];
/// The other keys, each with the kind and the path that it patches.
const OF_COMPANIONS: [(&str, &str, &str); 4] = [
    ("hpaSpec", "HorizontalPodAutoscaler", "spec"),
    ("podDisruptionBudget", "PodDisruptionBudget", "spec"),
    ("service", "Service", "spec"),
    ("serviceAnnotations", "Service", "metadata.annotations"),
];

/// Each key of a component's `k8s`, with the place that it patches.
fn k8s_places(component: &Component) -> impl Iterator<Item = (&'static str, Place)> {
    let kind = component.role.kind().name();
    let of_workload = OF_WORKLOAD.map(|(key, path)| (key, kind, path));
    let all = of_workload.into_iter().chain(OF_COMPANIONS);
    all.map(|(key, kind, path)| (key, Place::new(kind, "*", path)))
}

pub fn note_places(mesh: &Mesh, effects: &mut Effects) {
    let Some(spec) = mesh.install.get("spec") else {
        return;
    };
    let own_values = OWN_VALUES
        .iter()
        .filter_map(|path| spec.get("values")?.at(path));
    for setting in OF_SPEC
        .iter()
        .filter_map(|key| field(spec, key))
        .chain(own_values)
    {
        effects.feed(setting, None, [Place::EVERYTHING]);
    }
    for (index, (component, _)) in mesh.rendered_components().enumerate() {
        let entry = &component.declared;
        for setting in ["name", "enabled", "namespace"]
            .iter()
            .filter_map(|key| entry.get(key))
        {
            effects.feed(setting, Some(index), [Place::EVERYTHING]);
        }
        let Some(k8s) = entry.get("k8s") else {
            continue;
        };
        for (key, place) in k8s_places(component) {
            for setting in field(k8s, key).into_iter().flat_map(Node::leaves) {
                effects.feed(setting, Some(index), [place.clone()]);
            }
        }
        for overlay in k8s.items_at("overlays") {
            let [kind, name] =
                ["kind", "name"].map(|key| overlay.text_at(key).unwrap_or_default().into_owned());
            for patch in overlay.items_at("patches") {
                let path = keys_of(&patch_segments(patch))
                    .trim_end_matches('.')
                    .to_owned();
                let place = Place {
                    kind: kind.clone().into(),
                    name: name.clone().into(),
                    path: path.into(),
                };
                effects.feed(patch, Some(index), [place]);
            }
        }
    }
}

/// Notes the values that a component's `k8s` replaces in every place where a chart prints them.
pub fn note_displaced(mesh: &Mesh, effects: &mut Effects) {
    let components: Vec<&Component> = mesh
        .rendered_components()
        .map(|(component, _)| component)
        .collect();
    for setting in mesh
        .install
        .at("spec.values")
        .into_iter()
        .flat_map(Node::leaves)
    {
        let Some(Effect::Feeds { targets, leaves }) = effects.of(setting) else {
            continue;
        };
        let winners = targets
            .iter()
            .map(|target| patched_over(components[target.chart?], &target.place, setting));
        if let Some([winner, ..]) = winners.collect::<Option<Vec<&Node>>>().as_deref()
            && leaves.is_empty()
            && winner.origin.key != setting.origin.key
        {
            let reason = if *winner == setting {
                Reason::Redundant
            } else {
                Reason::Overridden(winner.origin.clone())
            };
            effects.displace(Unused::new(setting, reason));
        }
    }
}

/// What `k8s` puts at the place where a chart prints a setting.
fn patched_over<'a>(component: &'a Component, place: &Place, setting: &Node) -> Option<&'a Node> {
    let (key, below) = k8s_places(component).find_map(|(key, patched)| {
        let below = place.path.strip_prefix(&*patched.path)?;
        // Variables are merged by name, so they replace no more than their own.
        (patched.kind == place.kind && key != "env").then_some((key, below))
    })?;
    let mut node = field(&component.k8s, key)?;
    for step in below.split('.').filter(|step| !step.is_empty()) {
        if node.is_map() {
            node = node.get(step)?;
        }
    }
    if node.is_map() {
        node = node.get(setting.origin.key.last_key()?)?;
    }
    Some(node).filter(|node| is_truthy(node) && !node.is_map())
}
