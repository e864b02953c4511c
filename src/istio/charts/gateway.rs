//! The objects of the chart `gateway` (`manifests/charts/gateway/templates`). The operator uses two older charts instead.

use super::objects::Objects;
use super::values::ChartRelease;
use crate::istio::field::Field;
use crate::kube::WorkloadKind;
use crate::kube::object::env_variable;
use crate::kube::template::{as_printed, is_truthy};
use crate::yaml::{Node, Value};

const COPIED: [Field; 5] = [
    Field::Strategy,
    Field::NodeSelector,
    Field::Affinity,
    Field::Tolerations,
    Field::PodAnnotations,
];
/// The ports of a gateway between networks.
const NETWORK_PORTS: [(&str, i64); 4] = [
    ("status-port", 15021),
    ("tls", 15443),
    ("tls-istiod", 15012),
    ("tls-webhook", 15017),
];

pub fn render(chart: &ChartRelease) -> Objects {
    let read = |path: &str| chart.truthy(path).filter(|_| chart.reads(path));
    let is_daemon_set = read("kind").and_then(Node::as_str) == Some("DaemonSet");
    let kind = if is_daemon_set {
        WorkloadKind::DaemonSet
    } else {
        WorkloadKind::Deployment
    };
    let name = chart
        .truthy("name")
        .and_then(Node::text)
        .unwrap_or(chart.name.as_str().into());
    let mut objects = Objects::bare(kind, &chart.namespace, &name);
    let label = |key: &str, usual: &str| {
        chart
            .get("labels")
            .and_then(|labels| labels.get(key))
            .cloned()
            .unwrap_or_else(|| usual.into())
    };
    objects.labels = Node::map([
        ("app", label("app", &name)),
        (
            "istio",
            label("istio", name.strip_prefix("istio-").unwrap_or(&name)),
        ),
    ]);
    for field in COPIED {
        if let Some(value) = read(field.name()) {
            *objects.manifest.slot_at(field.location(kind)) = value.clone();
        }
    }
    add_scaling(&mut objects, chart, is_daemon_set);
    add_service(&mut objects, chart);

    let mut env = Vec::from_iter(read("networkGateway").map(|network| {
        env_variable(
            "ISTIO_META_REQUESTED_NETWORK_VIEW",
            network.clone().with_origin(network.origin.as_cause()),
        )
    }));
    let variables = read("env").into_iter().flat_map(Node::entries);
    env.extend(
        variables
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| env_variable(name, as_printed(value))),
    );
    env.extend_from_slice(read("envVarFrom").map_or(&[], Node::items));
    let resources = chart.get("resources").cloned().unwrap_or_default();
    // istiod chooses the image when it injects the pod.
    let mut containers = vec![Node::map([
        ("name", "istio-proxy".into()),
        ("image", "auto".into()),
        ("resources", resources),
        ("env", Node::list(env)),
    ])];
    containers.extend_from_slice(read("additionalContainers").map_or(&[], Node::items));
    *objects.manifest.slot_at("spec.template.spec.containers") = Node::list(containers);
    objects
}

fn add_scaling(objects: &mut Objects, chart: &ChartRelease, is_daemon_set: bool) {
    let is_autoscaled = chart.truthy("autoscaling.enabled").is_some();
    if is_autoscaled && !is_daemon_set {
        let bound = |key: &'static str| {
            (
                key,
                chart
                    .get("autoscaling")
                    .and_then(|all| all.get(key))
                    .cloned()
                    .unwrap_or_default(),
            )
        };
        objects.autoscaler = Some(Node::map([(
            "spec",
            Node::map(["minReplicas", "maxReplicas"].map(bound)),
        )]));
    }
    // As for istiod, a declared count is kept under an autoscaler, since a change to it is an edit.
    if let Some(count) = chart
        .get("replicaCount")
        .filter(|count| !is_autoscaled || (count.origin.is_declared() && !is_daemon_set))
    {
        let drops_zero = chart.release.is_since(19) && !chart.release.is_since(26);
        objects.dropped_zero = (drops_zero && !is_truthy(count)).then(|| count.origin.clone());
        objects.dropped_count = is_autoscaled.then(|| count.origin.clone());
        *objects.manifest.slot_at("spec.replicas") = count.clone();
    }
    let fewest = chart.get(if is_autoscaled {
        "autoscaling.minReplicas"
    } else {
        "replicaCount"
    });
    let budget = chart
        .truthy("podDisruptionBudget")
        .filter(|_| chart.reads("podDisruptionBudget") && chart.allows_budget(fewest));
    objects.budget = budget.map(|spec| Node::map([("spec", spec.clone())]));
}

fn add_service(objects: &mut Objects, chart: &ChartRelease) {
    let Some(values) = chart
        .get("service")
        .filter(|values| values.str_at("type") != Some("None"))
    else {
        return;
    };
    let is_balanced = values.str_at("type") == Some("LoadBalancer");
    let mut spec = Node::empty_map();
    for (key, value) in values.entries() {
        let is_printed = match &**key {
            "annotations" | "selectorLabels" => false,
            "allocateLoadBalancerNodePorts" | "loadBalancerClass" => is_balanced,
            _ => is_truthy(value),
        };
        if is_printed && chart.reads(&format!("service.{key}")) {
            *spec.slot(key) = value.clone();
        }
    }
    if chart.truthy("networkGateway").is_some() {
        *spec.slot("ports") = network_ports(chart);
    }
    let declared = spec.entries().filter(|(_, value)| value.has_declared());
    objects.service = Some(Node::map([(
        "spec",
        Node::map(declared.map(|(key, value)| (key.clone(), value.clone()))),
    )]));
    let annotations = values.get("annotations").cloned().unwrap_or_default();
    objects.whole_service = Some(Node::map([
        ("metadata", Node::map([("annotations", annotations)])),
        ("spec", spec),
    ]));
}

fn network_ports(chart: &ChartRelease) -> Node {
    let own = chart
        .get("networkGatewayPorts")
        .filter(|_| chart.reads("networkGatewayPorts"));
    Node::list(NETWORK_PORTS.map(|(name, number)| {
        let part = |key| {
            own.and_then(|all| all.get(name)?.get(key))
                .cloned()
                .unwrap_or(Node::new(Value::Int(number)))
        };
        Node::map([
            ("name", name.into()),
            ("port", part("port")),
            ("targetPort", part("targetPort")),
        ])
    }))
}
