//! The chart release that the operator makes of each component (`TranslateHelmValues` in
//! `operator/pkg/translate/translate.go`, and `operator/pkg/render/manifest.go` from 1.24).

use super::spelling::field;
use crate::istio::Mesh;
use crate::istio::charts::ChartRelease;
use crate::istio::component::{Component, Role};
use crate::istio::facts::IstioRelease;
use crate::kube::WorkloadKind;
use crate::kube::template::{is_on, is_truthy};
use crate::yaml::Node;

/// The keys of `spec` that stand for a value, each with that value's path.
const SHORTHANDS: [(&str, &str); 5] = [
    ("hub", "global.hub"),
    ("tag", "global.tag"),
    ("revision", "revision"),
    ("meshConfig", "meshConfig"),
    ("compatibilityVersion", "compatibilityVersion"),
];

/// The values that every chart is given. Later ones win.
pub fn shared_layers(spec: &Node, release: &IstioRelease) -> Vec<Node> {
    let mut shorthands = Node::empty_map();
    // istiod then leaves the traffic rules of a pod to the CNI agent.
    if let Some(switch) = spec
        .at("components.cni.enabled")
        .filter(|switch| is_truthy(switch))
    {
        let path = if release.is_since(22) {
            "pilot.cni.enabled"
        } else {
            "istio_cni.enabled"
        };
        *shorthands.slot_at(path) = switch.clone();
    }
    for (from, to) in SHORTHANDS {
        if let Some(value) = field(spec, from) {
            *shorthands.slot_at(to) = value.clone();
        }
    }
    [shorthands]
        .into_iter()
        .chain(values_blocks(spec).cloned())
        .collect()
}

/// The keys under which the charts are given a setting, be it a value or a shorthand for one. Empty for any other.
pub fn chart_keys(setting: &Node) -> Vec<&str> {
    if let ["spec", first, below @ ..] = &setting.origin.key.keys()[..]
        && let Some((_, path)) = SHORTHANDS.iter().find(|(key, _)| key == first)
    {
        return path.split('.').chain(below.iter().copied()).collect();
    }
    Mesh::value_keys(setting)
}

pub fn values_blocks(spec: &Node) -> impl Iterator<Item = &Node> {
    ["values", "unvalidatedValues"]
        .into_iter()
        .filter_map(|key| field(spec, key))
}

pub fn of(component: &Component, shared: &[Node], release: &'static IstioRelease) -> ChartRelease {
    let role = component.role;
    let mut layers = shared.to_vec();
    let mut set = |path: &str, value: Option<&Node>| {
        if let Some(value) = value {
            let mut layer = Node::empty_map();
            *layer.slot_at(role.values_path()).slot_at(path) = value.clone();
            layers.push(layer);
        }
    };
    for part in ["hub", "tag"] {
        // Old code lets the values win over the component's entry.
        let is_in_values = |layer: &Node| {
            layer
                .at(role.values_path())
                .is_some_and(|own| is_on(own, part))
        };
        if release.is_rewritten() || !shared.iter().any(is_in_values) {
            set(part, component.merged.get(part));
        }
    }
    if release.is_since(31) {
        for amount in ["resources.limits.cpu", "resources.requests.cpu"] {
            set(amount, component.k8s.at(amount));
        }
    }
    // These three patches give the counts to the chart too, so that it renders a budget.
    if release.is_from(28, 8) && !release.is_since(29) && role.kind() == WorkloadKind::Deployment {
        for (value, key) in [
            ("autoscaleMin", "hpaSpec.minReplicas"),
            ("autoscaleMax", "hpaSpec.maxReplicas"),
            ("replicaCount", "replicaCount"),
        ] {
            set(
                value,
                component.k8s.at(key).filter(|count| is_truthy(count)),
            );
        }
    }
    if role.is_gateway() {
        set("name", component.merged.get("name"));
        let ports = component.k8s.at("service.ports");
        set("ports", ports.filter(|ports| is_truthy(ports)));
        // The entry's `label` takes the place of `labels`. From 1.24 it does so even when it is absent.
        let labels = component
            .merged
            .get("label")
            .filter(|labels| is_truthy(labels));
        if labels.is_some() || release.is_rewritten() {
            set(
                "labels",
                Some(&Node::default().with_origin(component.merged.origin.as_cause())),
            );
        }
        set("labels", labels);
    } else if role == Role::Ztunnel {
        layers = spread_for_ztunnel(&layers, release);
    }
    ChartRelease::new(role, &component.name, &component.namespace, release, layers)
}

/// This chart has no prefix, so the operator spreads `global` and some top-level values under its own.
fn spread_for_ztunnel(layers: &[Node], release: &IstioRelease) -> Vec<Node> {
    let under = |key: &'static str| {
        layers
            .iter()
            .filter_map(move |layer| layer.get(key))
            .cloned()
    };
    // 1.24 spreads nothing unless there are values for ztunnel, and the chart then reads the top level.
    if release.is_rewritten() && !release.is_since(25) && under("ztunnel").next().is_none() {
        return layers.to_vec();
    }
    let is_passed = |key: &str| match key {
        "revision" => release.is_since(20),
        "profile" | "compatibilityVersion" => release.is_since(22),
        _ => release.is_rewritten(),
    };
    let mut top = Node::empty_map();
    for (key, value) in layers.iter().flat_map(Node::entries) {
        if !value.is_map() && is_passed(key) {
            *top.slot(key) = value.clone();
        }
    }
    // From 1.22.4 the chart spreads `global` itself.
    let place = |global| {
        if release.is_from(22, 4) {
            Node::map([("global", global)])
        } else {
            global
        }
    };
    under("global")
        .map(place)
        .chain([top])
        .chain(under("ztunnel"))
        .collect()
}
