//! Where the settings of an IstioOperator go that are no chart's values.

use super::overlay::{keys_of, patch_segments};
use super::spelling::field;
use crate::istio::effects::Effects;
use crate::istio::mesh::Mesh;
use crate::istio::tables::Place;
use crate::yaml::Node;

/// These decide which objects there are.
const OF_SPEC: [&str; 4] = [
    "profile",
    "namespace",
    "installPackagePath",
    "defaultRevision",
];
/// Stands for a Deployment or a DaemonSet, whichever the chart renders.
const WORKLOAD: &str = "";

/// Each key of `k8s`, with the kind and the path that it patches (`KubernetesMapping` in `operator/pkg/translate/translate.go`).
const K8S: [(&str, &str, &str); 16] = [
    ("affinity", WORKLOAD, "spec.template.spec.affinity"),
    ("env", WORKLOAD, "spec.template.spec.containers.env"),
    ("hpaSpec", "HorizontalPodAutoscaler", "spec"),
    (
        "imagePullPolicy",
        WORKLOAD,
        "spec.template.spec.containers.imagePullPolicy",
    ),
    ("nodeSelector", WORKLOAD, "spec.template.spec.nodeSelector"),
    (
        "podAnnotations",
        WORKLOAD,
        "spec.template.metadata.annotations",
    ),
    ("podDisruptionBudget", "PodDisruptionBudget", "spec"),
    (
        "priorityClassName",
        WORKLOAD,
        "spec.template.spec.priorityClassName",
    ),
    (
        "readinessProbe",
        WORKLOAD,
        "spec.template.spec.containers.readinessProbe",
    ),
    ("replicaCount", WORKLOAD, "spec.replicas"),
    (
        "resources",
        WORKLOAD,
        "spec.template.spec.containers.resources",
    ),
    (
        "securityContext",
        WORKLOAD,
        "spec.template.spec.securityContext",
    ),
    ("service", "Service", "spec"),
    ("serviceAnnotations", "Service", "metadata.annotations"),
    ("strategy", WORKLOAD, "spec.strategy"),
    ("tolerations", WORKLOAD, "spec.template.spec.tolerations"),
];

pub fn note_places(mesh: &Mesh, effects: &mut Effects) {
    let Some(spec) = mesh.install.get("spec") else {
        return;
    };
    for setting in OF_SPEC.iter().filter_map(|key| field(spec, key)) {
        effects.feed(setting, None, [Place::EVERYTHING]);
    }
    // The operator makes one release of each component that is on, in order.
    let enabled = mesh.components.iter().filter(|component| component.enabled);
    for (index, component) in enabled.enumerate() {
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
        for (key, kind, path) in K8S {
            let kind = if kind == WORKLOAD {
                component.role.kind().name()
            } else {
                kind
            };
            for setting in field(k8s, key).into_iter().flat_map(Node::leaves) {
                effects.feed(setting, Some(index), [Place::new(kind, "*", path)]);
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
