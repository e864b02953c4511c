//! Rendered objects without what differs between any operator and any Helm release.

use super::release::{NewRelease, remove_at};
use super::shape;
use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::facts::IstioRelease;
use crate::kube::equality::pruned;
use crate::kube::merge_key;
use crate::kube::quantity::thousandths;
use crate::yaml::{Dialect, Node, Source, Value, parse};

/// The starts of the labels that say who installed an object.
const INSTALLERS_LABELS: [&str; 7] = [
    "app.kubernetes.io/",
    "chart",
    "helm.sh/",
    "heritage",
    "install.operator.istio.io/",
    "operator.istio.io/",
    "release",
];
/// What the injection gives a gateway's pod, and the old charts rendered.
const INJECTED: [&str; 2] = ["securityContext", "terminationGracePeriodSeconds"];
const INJECTED_INTO_PROXY: [&str; 5] = [
    "args",
    "image",
    "ports",
    "readinessProbe",
    "securityContext",
];

/// Each with `kind/name` and its namespace.
pub fn comparable(
    objects: Vec<Node>,
    releases: &[NewRelease],
) -> impl Iterator<Item = ((String, String), Node)> {
    objects.into_iter().filter_map(|mut object| {
        let [kind, name, namespace] = ["kind", "metadata.name", "metadata.namespace"]
            .map(|path| object.text_at(path).unwrap_or_default().into_owned());
        let is_of = |gateway: &&NewRelease| {
            let suffix = name
                .strip_prefix(&gateway.name)
                .filter(|_| gateway.role == Role::Gateway && gateway.namespace == namespace);
            matches!(suffix, Some("" | "-sds" | "-service-account"))
        };
        let gateway = releases.iter().find(is_of);
        // The ConfigMap `values` only echoes them.
        if kind.is_empty()
            || object.at("data.merged-values").is_some()
            || (gateway.is_some() && kind.starts_with("Role"))
        {
            return None;
        }
        object.remove("apiVersion");
        for path in ["metadata.labels", "spec.template.metadata.labels"] {
            if let Some(labels) = object.at_mut(path).and_then(Node::map_mut) {
                labels.entries.retain(|key, _| {
                    gateway.is_none()
                        && !INSTALLERS_LABELS.iter().any(|start| key.starts_with(start))
                });
            }
        }
        if kind == "ConfigMap" {
            parse_data(&mut object, releases.first()?);
        }
        normalise(&mut object, &kind);
        if let Some(gateway) = gateway {
            without_injected(&mut object, gateway);
        }
        Some((
            (format!("{}/{name}", kind.to_lowercase()), namespace),
            pruned(&object)?,
        ))
    })
}

fn parse_data(config_map: &mut Node, release: &NewRelease) {
    for key in ["mesh", "meshNetworks", "values", "config"] {
        let text = config_map.get("data").and_then(|data| data.str_at(key));
        let Some(mut parsed) = text.and_then(|text| {
            parse(&Source::new(key, text.into()), Dialect::Kubectl)
                .ok()?
                .pop()
        }) else {
            continue;
        };
        // The injector is given whole sections of the values, and reads only some.
        if key == "values" {
            let istiod =
                ChartRelease::bare(Role::Pilot, IstioRelease::modelling(Some(release.version)));
            let keyed = parsed.clone().with_keys();
            for leaf in keyed.leaves() {
                let keys = leaf.origin.key.keys();
                if !istiod.is_injected(&keys) || !crate::kube::template::is_truthy(leaf) {
                    remove_at(&mut parsed, &keys);
                }
            }
        }
        *config_map.slot("data").slot(key) = parsed;
    }
}

/// Lists that are merged by a key become mappings by that key, and amounts become numbers.
fn normalise(node: &mut Node, kind: &str) {
    for (key, child) in node.entries_mut() {
        if let Some(by) = merge_key(kind, key).filter(|_| child.is_list()) {
            let mut items = Node::empty_map();
            for item in child.items() {
                *items.slot(&item.text_at(by).unwrap_or_default()) = item.clone();
            }
            *child = items;
        } else if matches!(&**key, "limits" | "requests") {
            for amount in child.children_mut() {
                let exact = amount.text().and_then(|text| thousandths(&text));
                exact.inspect(|exact| amount.value = Node::from(format!("{exact}m")).value);
            }
        } else if &**key == "metrics" && kind == "HorizontalPodAutoscaler" {
            *child = Node::list(child.items().iter().map(shape::in_new_form));
        }
    }
    // These are the API server's defaults.
    if node.str_at("protocol") == Some("TCP") {
        node.remove("protocol");
    }
    if node
        .get("replicas")
        .is_some_and(|count| count.value == Value::Int(1))
    {
        node.remove("replicas");
    }
    if let Some(port) = node
        .get("port")
        .cloned()
        .filter(|_| kind == "Service" && node.get("targetPort").is_none())
    {
        *node.slot("targetPort") = port;
    }
    node.children_mut().for_each(|child| normalise(child, kind));
}

/// Of the lists that the injection adds to, only the items that the release has are compared.
fn without_injected(object: &mut Node, gateway: &NewRelease) {
    // The new chart gives these to the pod, and the old one to the ServiceAccount.
    object.remove("imagePullSecrets");
    let is_own = |name: &str| {
        let has_it = |node: &Node| node.as_str() == Some(name) || node.entry(name).is_some();
        gateway.values.has_any(has_it) || gateway.patches.iter().any(|patch| patch.has_any(has_it))
    };
    let keep_own = |parent: &mut Node, path: &str| {
        if let Some(items) = parent.at_mut(path).and_then(Node::map_mut) {
            items.entries.retain(|name, _| is_own(name));
        }
    };
    keep_own(object, "spec.template.metadata.annotations");
    let Some(pod) = object.at_mut("spec.template.spec") else {
        return;
    };
    for key in INJECTED
        .into_iter()
        .chain(["imagePullSecrets"])
        .filter(|key| *key != "terminationGracePeriodSeconds" || !is_own(key))
    {
        pod.remove(key);
    }
    keep_own(pod, "volumes");
    keep_own(pod, "initContainers");
    if let Some(proxy) = pod.at_mut("containers.istio-proxy") {
        for key in INJECTED_INTO_PROXY {
            proxy.remove(key);
        }
        keep_own(proxy, "env");
        keep_own(proxy, "volumeMounts");
    }
}
