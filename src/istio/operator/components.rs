//! The components that an IstioOperator has, once it is laid over its profile.

use foldhash::HashMap;

use super::spelling::field;
use crate::istio::component::{Component, Role};
use crate::istio::facts::IstioRelease;
use crate::kube::template::is_truthy;
use crate::yaml::{Node, Value};

const DEFAULT_NAMESPACE: &str = "istio-system";

pub fn all(declared: &Node, spec: &Node, release: &IstioRelease) -> Vec<Component> {
    let mut components = Vec::new();
    for role in Role::ALL
        .into_iter()
        .filter(|&role| role != Role::Ztunnel || release.is_since(18))
    {
        let entries = |spec: &Node| match spec
            .get("components")
            .and_then(|all| field(all, role.key()))
        {
            Some(list) if role.is_gateway() => list.items().to_vec(),
            None if role.is_gateway() => Vec::new(),
            entry => vec![entry.cloned().unwrap_or_default()],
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

fn is_enabled(role: Role, name: &str, entry: &Node, spec: &Node, release: &IstioRelease) -> bool {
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
fn namespace(entry: &Node, spec: &Node, release: &IstioRelease) -> String {
    let of_spec = if release.is_rewritten() {
        None
    } else {
        spec.text_at("namespace")
    };
    entry
        .text_at("namespace")
        .or(of_spec)
        .or_else(|| spec.text_at("values.global.istioNamespace"))
        .unwrap_or(DEFAULT_NAMESPACE.into())
        .into()
}
