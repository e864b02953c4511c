//! What the operator's gateway charts give a gateway beside its shape, carried to the chart `gateway`.

use super::carrier::{CONTAINER, Carrier};
use crate::istio::charts::ChartRelease;
use crate::istio::workload::{Count, Workload};
use crate::kube::template::is_truthy;
use crate::yaml::{Node, Value};

/// The values of an old gateway that its shape or this file accounts for.
pub const CARRIED: [&str; 30] = [
    "additionalContainers",
    "autoscaleBehavior",
    "autoscaleEnabled",
    "autoscaleMax",
    "autoscaleMin",
    "configVolumes",
    "cpu",
    "customService",
    "enabled",
    "env",
    "externalTrafficPolicy",
    "injectionTemplate",
    "ipFamilies",
    "ipFamilyPolicy",
    "labels",
    "loadBalancerIP",
    "loadBalancerSourceRanges",
    "memory",
    "name",
    "nodeSelector",
    "podAnnotations",
    "podAntiAffinityLabelSelector",
    "podAntiAffinityTermLabelSelector",
    "ports",
    "runAsRoot",
    "secretVolumes",
    "serviceAccount",
    "serviceAnnotations",
    "topologySpreadConstraints",
    "type",
];

pub fn carry(carrier: &mut Carrier, old: &ChartRelease, workload: &Workload) {
    let release = &mut carrier.release;
    if let Some(revision) = old
        .revision()
        .filter(|revision| revision.as_str() != Some("default"))
    {
        release.set("revision", revision);
    }
    // The load balancer rests on these two, so they are written even where they are the chart's.
    match workload
        .service
        .as_ref()
        .and_then(|service| service.get("spec"))
    {
        Some(service) => {
            release.set(
                "service.type",
                service.get("type").unwrap_or(&"ClusterIP".into()),
            );
            release.set(
                "service.ports",
                &Node::list(
                    service
                        .items_at("ports")
                        .iter()
                        .map(|port| as_rendered(port, old)),
                ),
            );
        }
        None => release.set("service.type", &"None".into()),
    }
    if workload.count != Count::Autoscaled {
        release.set("autoscaling.enabled", &Node::from(false));
    }
    // The name is the gateway's identity in the mesh, which policies refer to.
    release.set(
        "serviceAccount.name",
        &format!("{}-service-account", old.name).into(),
    );
    if let Some(annotations) = old.truthy(".serviceAccount.annotations") {
        release.set("serviceAccount.annotations", annotations);
    }
    if let Some(template) = old
        .truthy(".injectionTemplate")
        .filter(|name| name.as_str() != Some("gateway"))
    {
        release.set(
            "podAnnotations",
            &Node::map([("inject.istio.io/templates", template.clone())]),
        );
    }
    if let Some(platform) = old
        .truthy("global.platform")
        .filter(|_| carrier.chart.reads("platform"))
    {
        release.set("platform", platform);
    }
    if let Some(names) = old.truthy("global.imagePullSecrets") {
        let secrets = Node::list(
            names
                .items()
                .iter()
                .map(|name| Node::map([("name", name.clone())])),
        );
        carrier.carry(
            "imagePullSecrets",
            "spec.template.spec",
            &["imagePullSecrets"],
            &secrets,
        );
    }
    carry_volumes(carrier, old);
}

/// For a port under `k8s` with no target, an old operator writes 0, which Kubernetes reads as the port's own number
/// (`fixMergedObjectWithCustomServicePortOverlay` in `operator/pkg/translate/translate.go`).
fn as_rendered(port: &Node, old: &ChartRelease) -> Node {
    let mut port = port.clone();
    if port.get("targetPort").is_none()
        && port.origin.key.has_key("service")
        && !old.release.is_rewritten()
    {
        *port.slot("targetPort") = Node::new(Value::Int(0));
    }
    if port.str_at("protocol") == Some("TCP") {
        port.remove("protocol");
    }
    port
}

/// The chart's default secrets count too, since a Gateway may name the files that they give.
fn carry_volumes(carrier: &mut Carrier, old: &ChartRelease) {
    let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
    let yes = || Node::from(true);
    for (path, source, from, to) in [
        (".secretVolumes", "secret", "secretName", "secretName"),
        (".configVolumes", "configMap", "configMapName", "name"),
    ] {
        for item in old.get(path).map_or(&[][..], Node::items) {
            let part = |key| item.get(key).cloned().unwrap_or_default();
            volumes.push(Node::map([
                ("name", part("name")),
                (source, Node::map([(to, part(from)), ("optional", yes())])),
            ]));
            if is_truthy(&part("mountPath")) {
                mounts.push(Node::map([
                    ("name", part("name")),
                    ("mountPath", part("mountPath")),
                    ("readOnly", yes()),
                ]));
            }
        }
    }
    for (key, parent, items) in [
        ("volumes", "spec.template.spec", volumes),
        ("volumeMounts", CONTAINER, mounts),
    ] {
        if !items.is_empty() {
            carrier.carry(key, parent, &[key], &Node::list(items));
        }
    }
}

/// What the old chart has at a key of `k8s`, before that is merged in.
pub fn chart_value(key: &str, old: &ChartRelease) -> Option<Node> {
    match key {
        "imagePullPolicy" | "priorityClassName" => old.truthy(&format!("global.{key}")).cloned(),
        "topologySpreadConstraints" => old
            .truthy(".topologySpreadConstraints")
            .filter(|_| old.reads(".topologySpreadConstraints"))
            .cloned(),
        _ => None,
    }
}

/// The old charts' probe. The new chart has none of its own that a part could be merged into.
pub fn readiness_probe() -> Node {
    let probe = serde_json::json!({
        "httpGet": {"path": "/healthz/ready", "port": 15021, "scheme": "HTTP"},
        "failureThreshold": 30, "initialDelaySeconds": 1, "periodSeconds": 2, "successThreshold": 1, "timeoutSeconds": 1,
    });
    Node::from(&probe)
}
