//! Each refusal that `rejected-setting` foretells, confirmed by a real API server.

use serde_json::{Value as Json, json};

use crate::harness::api_server::ApiServer;
use crate::harness::sandbox::Sandbox;

/// As the charts write them, as far as the checks go.
fn object(kind: &str) -> Json {
    let labels = json!({"app": "edge"});
    let container = json!({"name": "proxy", "image": "example.com/proxy", "resources": {"limits": {"memory": "1024Mi"}}});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let (version, spec) = match kind {
        "Deployment" => (
            "apps/v1",
            json!({"selector": {"matchLabels": labels}, "template": template, "strategy": {"rollingUpdate": {"maxSurge": "100%"}}}),
        ),
        "DaemonSet" => (
            "apps/v1",
            json!({"selector": {"matchLabels": labels}, "template": template, "updateStrategy": {"rollingUpdate": {"maxUnavailable": 1}}}),
        ),
        "Service" => ("v1", json!({"ports": [{"name": "http2", "port": 80}]})),
        "HorizontalPodAutoscaler" => (
            "autoscaling/v2",
            json!({"maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "edge"}}),
        ),
        _ => ("policy/v1", json!({"minAvailable": 1})),
    };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": "edge", "namespace": "default"}, "spec": spec})
}

struct Case {
    /// The `k8s` block of a gateway, or for a DaemonSet that of the CNI.
    k8s: Json,
    kind: &'static str,
    /// What that block does to the object: the path under `spec`, and its value.
    path: &'static str,
    value: Json,
    /// What the server says.
    refusal: &'static str,
}

fn cases() -> Vec<Case> {
    let case = |k8s, kind, path, value, refusal| Case {
        k8s,
        kind,
        path,
        value,
        refusal,
    };
    let overlay = |kind, name, path, value: Json| json!({"overlays": [{"kind": kind, "name": name, "patches": [{"path": path, "value": value}]}]});
    let tolerations = |item: Json, refusal| {
        case(
            json!({"tolerations": [item]}),
            "Deployment",
            "template.spec.tolerations",
            json!([item]),
            refusal,
        )
    };
    let ports = |list: Json, refusal| {
        case(
            json!({"service": {"ports": list}}),
            "Service",
            "ports",
            list,
            refusal,
        )
    };
    let zero = json!({"maxSurge": 0, "maxUnavailable": "0%"});
    let metrics =
        json!([{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}]);
    vec![
        case(
            json!({"resources": {"requests": {"memory": "2Gi"}}}),
            "Deployment",
            "container.resources.requests.memory",
            json!("2Gi"),
            "less than or equal to memory limit",
        ),
        case(
            json!({"strategy": {"rollingUpdate": zero}}),
            "Deployment",
            "strategy.rollingUpdate",
            zero,
            "may not be 0",
        ),
        case(
            json!({"strategy": {"type": "Recreate"}}),
            "Deployment",
            "strategy.type",
            json!("Recreate"),
            "may not be specified when strategy",
        ),
        case(
            json!({"replicaCount": 2}),
            "DaemonSet",
            "replicas",
            json!(2),
            "not declared in schema",
        ),
        case(
            json!({"strategy": {"type": "RollingUpdate"}}),
            "DaemonSet",
            "strategy.type",
            json!("RollingUpdate"),
            "not declared in schema",
        ),
        case(
            overlay(
                "DaemonSet",
                "istio-cni-node",
                "spec.updateStrategy.rollingUpdate.maxSurge",
                json!(1),
            ),
            "DaemonSet",
            "updateStrategy.rollingUpdate.maxSurge",
            json!(1),
            "may not be set when maxUnavailable is non-zero",
        ),
        tolerations(
            json!({"key": "a", "operator": "Exists", "value": "b"}),
            "value must be empty",
        ),
        tolerations(json!({"effect": "NoSchedule"}), "operator must be Exists"),
        tolerations(
            json!({"key": "a", "tolerationSeconds": 5}),
            "effect must be 'NoExecute'",
        ),
        case(
            json!({"env": [{"name": "POD_NAME", "value": "a"}]}),
            "Deployment",
            "container.env",
            json!([{"name": "POD_NAME", "value": "a", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]),
            "may not be specified when `value`",
        ),
        case(
            json!({"label": null}),
            "Deployment",
            "selector.matchLabels.istio",
            json!("edge"),
            "immutable",
        ),
        ports(
            json!([{"name": "a", "port": 2000}, {"name": "b", "port": 2000, "targetPort": 2001}]),
            "duplicate entries",
        ),
        ports(
            json!([{"name": "a", "port": 2000}, {"name": "a", "port": 2001}]),
            "Duplicate value",
        ),
        ports(
            json!([{"name": "a", "port": 2000}, {"port": 2001}]),
            "name: Required value",
        ),
        case(
            json!({"service": {"ports": [{"name": "a", "port": 2000}, {"name": "b", "port": 2001, "targetPort": 2000}]}}),
            "Deployment",
            "container.ports",
            json!([{"containerPort": 2000}, {"containerPort": 2000}]),
            "duplicate entries",
        ),
        case(
            json!({"hpaSpec": {"minReplicas": 6}}),
            "HorizontalPodAutoscaler",
            "minReplicas",
            json!(6),
            "greater than or equal to `minReplicas`",
        ),
        case(
            json!({"hpaSpec": {"metrics": metrics}}),
            "HorizontalPodAutoscaler",
            "metrics",
            metrics,
            "not declared in schema",
        ),
        case(
            json!({"podDisruptionBudget": {"maxUnavailable": 0}}),
            "PodDisruptionBudget",
            "maxUnavailable",
            json!(0),
            "cannot be both set",
        ),
        case(
            overlay(
                "Deployment",
                "edge",
                "spec.template.spec.containers.[name:istio-proxy].args",
                json!("--verbose"),
            ),
            "Deployment",
            "container.args",
            json!("--verbose"),
            "expected list",
        ),
        case(
            overlay(
                "Deployment",
                "edge",
                "spec.template.metadata.labels.fast",
                json!(true),
            ),
            "Deployment",
            "template.metadata.labels.fast",
            json!(true),
            "expected string",
        ),
    ]
}

fn operator(case: &Case, k8s: &Json) -> String {
    let mut entry = json!({"name": "edge", "enabled": true, "k8s": k8s});
    // A label stands beside `k8s`.
    if k8s.get("label").is_some() {
        entry = json!({"name": "edge", "enabled": true, "label": {"istio": "edge"}});
    }
    let components = match case.kind {
        "DaemonSet" => json!({"cni": {"enabled": true, "k8s": k8s}}),
        _ => json!({"ingressGateways": [entry]}),
    };
    json!({"kind": "IstioOperator", "spec": {"profile": "empty", "components": components}})
        .to_string()
}

#[test]
fn each_of_these_is_a_rejected_setting() {
    for case in cases() {
        let sandbox = Sandbox::with(&[
            ("old.json", &operator(&case, &json!({}))),
            ("new.json", &operator(&case, &case.k8s)),
        ]);
        let findings = sandbox
            .report("new.json --base-dir old.json --policy istio --mesh-version 1.23.6")
            .findings();
        let errors: Vec<&Json> = findings
            .iter()
            .filter(|finding| finding["severity"] == "error")
            .map(|finding| &finding["rule"])
            .collect();
        assert_eq!(errors, ["rejected-setting"], "{}", case.k8s);
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
fn the_api_server_refuses_each_of_them() {
    let server = ApiServer::start();
    for case in cases() {
        let mut object = object(case.kind);
        server.send("apply --server-side", &object).expect_status(0);
        let (mut slot, path) = match case.path.strip_prefix("container.") {
            Some(path) => (
                &mut object["spec"]["template"]["spec"]["containers"][0],
                path,
            ),
            None => (&mut object["spec"], case.path),
        };
        for key in path.split('.') {
            slot = &mut slot[key];
        }
        *slot = case.value;
        let outcome = server.send("apply --server-side", &object);
        assert!(
            outcome.status == 1 && outcome.stderr.contains(case.refusal),
            "{}: {}",
            case.k8s,
            outcome.stderr
        );
    }
}
