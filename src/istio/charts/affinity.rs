//! A gateway's affinity, which its chart builds from selectors, architectures and anti-affinity terms
//! (`manifests/charts/gateways/istio-ingress/templates/_affinity.tpl`).

use serde_json::{Value as Json, json};

use crate::istio::charts::ChartRelease;
use crate::yaml::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn of_gateway(chart: &ChartRelease) -> Node {
    let mut affinity = Node::empty_map();
    let mut put = |path: String, json: Json, from: &Node| {
        *affinity.slot_at(&path) = Node::from(&json).map_origins(&|_| from.origin.derived());
    };
    let one_of =
        |key: &str, values: Vec<&str>| json!({"key": key, "operator": "In", "values": values});

    let arch = chart.truthy("global.arch");
    let weights = sorted(arch)
        .into_iter()
        .filter_map(|(name, weight)| Some((name, weight.parse::<u64>().ok()?)));
    let weights: Vec<(&str, u64)> = weights.filter(|&(_, weight)| weight > 0).collect();
    let selector = chart.first_truthy(&[".nodeSelector", "global.defaultNodeSelector"]);
    if let Some(from) = selector.or(arch) {
        let names: Vec<&str> = weights.iter().map(|&(name, _)| name).collect();
        let mut on_arch = Vec::new();
        // 1.13 alone writes an expression for each architecture.
        if chart.release.is_since(13) && !chart.release.is_since(14) {
            on_arch.extend(
                names
                    .iter()
                    .map(|name| one_of("kubernetes.io/arch", vec![name])),
            );
        } else if arch.is_some() {
            on_arch.push(one_of("kubernetes.io/arch", names));
        }
        let on_labels = sorted(selector)
            .into_iter()
            .map(|(key, value)| one_of(key, vec![&value]));
        let expressions: Json = on_arch.into_iter().chain(on_labels).collect();
        put(
            format!("nodeAffinity.{REQUIRED}.nodeSelectorTerms"),
            json!([{"matchExpressions": expressions}]),
            from,
        );
    }
    if let Some(arch) = arch {
        let prefer = |&(name, weight): &(&str, u64)| {
            let expression = one_of("kubernetes.io/arch", vec![name]);
            json!({"weight": weight, "preference": {"matchExpressions": [expression]}})
        };
        put(
            format!("nodeAffinity.{PREFERRED}"),
            weights.iter().map(prefer).collect(),
            arch,
        );
    }
    if let Some(terms) = chart.truthy(".podAntiAffinityLabelSelector") {
        let required = |item: &Node| {
            let mut term = anti_affinity_term(item);
            if chart.release.is_since(11) {
                term["namespaces"] = comma_list(item, "namespaces");
            }
            term
        };
        put(
            format!("podAntiAffinity.{REQUIRED}"),
            terms.items().iter().map(required).collect(),
            terms,
        );
    }
    if let Some(terms) = chart.truthy(".podAntiAffinityTermLabelSelector") {
        let preferred =
            |item: &Node| json!({"weight": 100, "podAffinityTerm": anti_affinity_term(item)});
        put(
            format!("podAntiAffinity.{PREFERRED}"),
            terms.items().iter().map(preferred).collect(),
            terms,
        );
    }
    affinity
}

/// Templates range over a map in the order of its keys.
fn sorted(map: Option<&Node>) -> Vec<(&str, String)> {
    let entries = map.into_iter().flat_map(Node::entries);
    let mut entries: Vec<_> = entries
        .filter_map(|(key, value)| Some((&**key, value.text()?.into_owned())))
        .collect();
    entries.sort();
    entries
}

fn anti_affinity_term(item: &Node) -> Json {
    let expression = json!({
        "key": item.text_at("key"),
        "operator": item.text_at("operator"),
        "values": comma_list(item, "values"),
    });
    json!({"labelSelector": {"matchExpressions": [expression]}, "topologyKey": item.text_at("topologyKey")})
}

fn comma_list(item: &Node, key: &str) -> Json {
    item.text_at(key)
        .map_or(Json::Null, |text| text.split(',').collect())
}
