//! Which components an IstioOperator has, once it is laid over its profile.

use std::collections::HashMap;

use super::facts::Release;
use super::merge::{merge, merge_by_name, strip_nulls};
use super::spelling::field;
use crate::kube::WorkloadKind;
use crate::kube::object::env_variable;
use crate::kube::template::is_truthy;
use crate::yaml::{Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Pilot,
    Ingress,
    Egress,
    Cni,
    Ztunnel,
}

impl Role {
    pub const ALL: [Self; 5] = [
        Self::Pilot,
        Self::Ingress,
        Self::Egress,
        Self::Cni,
        Self::Ztunnel,
    ];

    /// Its key under `spec.components`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Pilot => "pilot",
            Self::Ingress => "ingressGateways",
            Self::Egress => "egressGateways",
            Self::Cni => "cni",
            Self::Ztunnel => "ztunnel",
        }
    }

    /// Its path under `spec.values`. All gateways of one direction share it.
    pub fn values_path(self) -> &'static str {
        match self {
            Self::Ingress => "gateways.istio-ingressgateway",
            Self::Egress => "gateways.istio-egressgateway",
            _ => self.key(),
        }
    }

    pub fn default_name(self) -> &'static str {
        match self {
            Self::Pilot => "istiod",
            Self::Ingress => "istio-ingressgateway",
            Self::Egress => "istio-egressgateway",
            Self::Cni => "istio-cni-node",
            Self::Ztunnel => "ztunnel",
        }
    }

    pub fn is_gateway(self) -> bool {
        matches!(self, Self::Ingress | Self::Egress)
    }

    pub fn kind(self) -> WorkloadKind {
        if matches!(self, Self::Cni | Self::Ztunnel) {
            WorkloadKind::DaemonSet
        } else {
            WorkloadKind::Deployment
        }
    }
}

#[derive(Clone)]
pub struct Component {
    pub role: Role,
    /// A gateway's own name, else the role's default.
    pub name: String,
    pub enabled: bool,
    pub namespace: String,
    /// Its entry as the IstioOperator has it; null if it has none.
    pub declared: Node,
    /// Its entry over the profile's.
    pub(super) merged: Node,
    /// The `k8s` of that.
    pub k8s: Node,
}

/// The `spec` laid over its profile, which is itself laid over `default`
/// (`operator/pkg/util/merge_iop.go`).
pub(super) fn over_profile(declared: &Node, release: &Release) -> Node {
    let mut spec = Node::empty_map();
    for layer in release.profile("default") {
        lay_over(&mut spec, layer, false);
    }
    if let Some(choice) = declared.get("profile")
        && let Some(name) = choice.as_str().filter(|&name| name != "default")
    {
        for layer in release.profile(name) {
            lay_over(
                &mut spec,
                &layer.map_origins(&|_| choice.origin.as_cause()),
                false,
            );
        }
    }
    let mut declared = declared.clone();
    if !release.is_rewritten() {
        // Old code reads the spec into typed structs, where a null is the same as no value.
        strip_nulls(&mut declared);
        copy_pilot_values(&mut declared, release);
    }
    lay_over(&mut spec, &declared, release.is_rewritten());
    spec
}

fn lay_over(spec: &mut Node, layer: &Node, replace_gateways: bool) {
    for (key, node) in layer
        .entries()
        .filter(|(key, node)| &***key != "components" && !node.is_null())
    {
        merge(spec.slot(key), node);
    }
    for role in Role::ALL {
        let Some(entry) = layer
            .get("components")
            .and_then(|all| field(all, role.key()))
        else {
            continue;
        };
        let slot = spec.slot("components").slot(role.key());
        if role.is_gateway() && entry.is_list() && replace_gateways {
            *slot = entry.clone();
        } else if role.is_gateway() && entry.is_list() {
            merge_by_name(slot, entry);
        } else if !role.is_gateway() && entry.is_map() {
            merge(slot, entry);
        }
    }
}

/// Old operators copy some of `values.pilot` onto `components.pilot.k8s` before all else, so for
/// istiod alone the values win (`operator/pkg/translate/translate_value.go`).
fn copy_pilot_values(spec: &mut Node, release: &Release) {
    const UNTIL_1_13: [(&str, &str); 2] = [
        ("autoscaleMin", "hpaSpec.minReplicas"),
        ("autoscaleMax", "hpaSpec.maxReplicas"),
    ];
    const COPIED: [(&str, &str); 8] = [
        ("replicaCount", "replicaCount"),
        ("resources", "resources"),
        ("nodeSelector", "nodeSelector"),
        ("tolerations", "tolerations"),
        ("podAnnotations", "podAnnotations"),
        ("rollingMaxSurge", "strategy.rollingUpdate.maxSurge"),
        (
            "rollingMaxUnavailable",
            "strategy.rollingUpdate.maxUnavailable",
        ),
        ("env", "env"),
    ];
    let Some(values) = spec.at("values.pilot").cloned() else {
        return;
    };
    let copies_bounds =
        !release.is_since(14) && values.get("autoscaleEnabled").is_none_or(is_truthy);
    let bounds = UNTIL_1_13.into_iter().filter(|_| copies_bounds);
    for (from, to) in COPIED.into_iter().chain(bounds) {
        let is_set = |value: &&Node| is_truthy(value) || from.starts_with("rolling");
        let Some(value) = values.get(from).filter(is_set) else {
            continue;
        };
        let target = spec.slot_at("components.pilot.k8s").slot_at(to);
        if from == "env" {
            for (name, value) in value.entries() {
                target.push(env_variable(name, value.clone()));
            }
        } else {
            merge(target, value);
        }
    }
}

pub(super) fn all(declared: &Node, spec: &Node, release: &Release) -> Vec<Component> {
    let mut components = Vec::new();
    for role in Role::ALL
        .into_iter()
        .filter(|&role| role != Role::Ztunnel || release.is_since(18))
    {
        let entries = |spec: &Node| {
            let node = spec
                .get("components")
                .and_then(|all| field(all, role.key()))
                .cloned()
                .unwrap_or_default();
            if role.is_gateway() {
                node.items().to_vec()
            } else {
                vec![node]
            }
        };
        let name_of = |entry: &Node| {
            if role.is_gateway() {
                entry.text_at("name").map(String::from)
            } else {
                Some(role.default_name().into())
            }
        };
        let mut own: HashMap<_, _> = entries(declared)
            .into_iter()
            .map(|entry| (name_of(&entry), entry))
            .collect();
        for merged in entries(spec) {
            let Some(name) = name_of(&merged) else {
                continue;
            };
            components.push(Component {
                role,
                enabled: is_enabled(role, &name, &merged, spec, release),
                namespace: namespace(&merged, spec, release),
                declared: own.remove(&Some(name.clone())).unwrap_or_default(),
                k8s: merged.get("k8s").cloned().unwrap_or_default(),
                name,
                merged,
            });
        }
    }
    components
}

fn is_enabled(role: Role, name: &str, entry: &Node, spec: &Node, release: &Release) -> bool {
    // A placeholder counts as on, so that the component is judged.
    let switch = |node: &Node| match &node.value {
        Value::Str(text) => !text.eq_ignore_ascii_case("false"),
        _ => is_truthy(node),
    };
    let own = entry.get("enabled").map(switch);
    let in_values = spec
        .get("values")
        .and_then(|values| values.at(role.values_path())?.get("enabled"));
    let by_values = if role.is_gateway() {
        in_values.map(switch)
    } else {
        None
    };
    if release.is_rewritten() {
        by_values == Some(true) || own.unwrap_or(entry.is_map())
    } else if name == role.default_name() {
        by_values.or(own).unwrap_or(false)
    } else {
        own.unwrap_or(false)
    }
}

/// `operator/pkg/name/name.go`. The new code no longer reads `spec.namespace`
/// (`operator/pkg/component/component.go` at 1.28.10).
fn namespace(entry: &Node, spec: &Node, release: &Release) -> String {
    let of_spec = if release.is_rewritten() {
        None
    } else {
        spec.text_at("namespace")
    };
    entry
        .text_at("namespace")
        .or(of_spec)
        .or_else(|| spec.text_at("values.global.istioNamespace"))
        .or_else(|| release.defaults.text_at("global.istioNamespace"))
        .unwrap_or_default()
        .into()
}
