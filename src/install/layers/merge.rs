//! One file over the ones before it: `operator/pkg/util/merge_iop.go` at 1.18.7, and `operator/pkg/values/map.go` at 1.28.10.

use std::collections::{HashMap, HashSet};

use crate::yaml::Node;

/// Which istioctl merges: 1.24 gave it new code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Old,
    New,
}

/// The lists that old code merges, with the key that tells their items apart. Without one, the items are single values.
const MERGED_LISTS: [(&str, Option<&str>); 14] = [
    ("components.ingressGateways", Some("name")),
    ("components.egressGateways", Some("name")),
    ("values.gateways.istio-ingressgateway.ports", Some("name")),
    (
        "values.gateways.istio-ingressgateway.secretVolumes",
        Some("name"),
    ),
    (
        "values.gateways.istio-ingressgateway.meshExpansionPorts",
        Some("name"),
    ),
    ("values.gateways.istio-egressgateway.ports", Some("name")),
    (
        "values.gateways.istio-egressgateway.secretVolumes",
        Some("name"),
    ),
    ("meshConfig.extensionProviders", Some("name")),
    ("meshConfig.configSources", Some("address")),
    ("meshConfig.certificates", Some("secretName")),
    ("meshConfig.trustDomainAliases", None),
    ("meshConfig.defaultServiceExportTo", None),
    ("meshConfig.defaultVirtualServiceExportTo", None),
    ("meshConfig.defaultDestinationRuleExportTo", None),
];

/// The mappings that old code replaces whole.
const REPLACED_MAPS: [&str; 4] = [
    "meshConfig.defaultConfig.tracing",
    "meshConfig.defaultConfig.gatewayTopology",
    "meshConfig.defaultConfig.sds",
    "values.gateways.istio-ingressgateway.cpu",
];

/// Both are mappings. `path` leads to them, and has a dot before each key.
pub fn over(base: &mut Node, layer: &Node, path: &str, engine: Engine) {
    for (key, value) in layer.entries() {
        let path = format!("{path}.{key}");
        let is = |known: &str| engine == Engine::Old && is_at(&path, known);
        let list_key = MERGED_LISTS
            .iter()
            .find(|(known, _)| is(known))
            .map(|&(_, key)| key);
        match (base.get(key), list_key) {
            // New code keeps a null as a value, but for a `spec` with nothing under it.
            _ if value.is_null() && path == ".spec" => {}
            _ if value.is_null() && engine == Engine::Old => {
                base.delete(key, &value.origin.at_label())
            }
            (Some(old), _)
                if old.is_map() && value.is_map() && !REPLACED_MAPS.into_iter().any(is) =>
            {
                over(base.slot(key), value, &path, engine)
            }
            (Some(old), Some(list_key)) if old.is_list() && value.is_list() => {
                *base.slot(key) = merged_list(old, value, list_key, &path)
            }
            _ => base.replace(key, value.clone()),
        }
    }
    base.take_origin_of(layer);
}

fn is_at(path: &str, known: &str) -> bool {
    let under_spec = path.strip_prefix(".spec.").unwrap_or_default();
    under_spec == known
        || (known.starts_with("meshConfig") && under_spec.strip_prefix("values.") == Some(known))
}

/// In the order of a strategic merge patch, which `--set` counts its indexes in: an item that only the base has
/// comes first only if the base has it before the layer's next one.
fn merged_list(base: &Node, layer: &Node, key: Option<&str>, path: &str) -> Node {
    let identity = |item: &Node| {
        key.map_or(Some(item), |key| item.get(key))
            .and_then(Node::text)
            .map(String::from)
    };
    let positions: HashMap<_, usize> = base.items().iter().map(identity).zip(0..).collect();
    let layered: HashSet<_> = layer.items().iter().map(identity).collect();
    let mut others = base
        .items()
        .iter()
        .enumerate()
        .filter(|(_, item)| !layered.contains(&identity(item)))
        .peekable();
    let mut items = Vec::new();
    for item in layer.items() {
        let mut merged = item.clone();
        if let Some(&position) = positions.get(&identity(item)) {
            while let Some((_, other)) = others.next_if(|&(index, _)| index < position) {
                items.push(other.clone());
            }
            if item.is_map() {
                merged = base.items()[position].clone();
                over(&mut merged, item, path, Engine::Old);
            }
        }
        items.push(merged);
    }
    items.extend(others.map(|(_, other)| other.clone()));
    Node::list(items).with_origin(layer.origin.clone())
}
