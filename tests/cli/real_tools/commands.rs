//! Runs the suggested commands against a real API server, for seeded sets of old, wanted and live values.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::harness::api_server::ApiServer;
use crate::harness::sandbox::{Sandbox, text};

struct Target {
    kind: &'static str,
    name: &'static str,
    container: &'static str,
    /// Its key under `spec.components`.
    component: &'static str,
    rollout: &'static str,
}

const TARGETS: [Target; 2] = [
    Target {
        kind: "Deployment",
        name: "istiod",
        container: "discovery",
        component: "pilot",
        rollout: "strategy",
    },
    Target {
        kind: "DaemonSet",
        name: "istio-cni-node",
        container: "install-cni",
        component: "cni",
        rollout: "updateStrategy",
    },
];

fn one_of(rng: &mut Rng, options: Json) -> Json {
    rng.choice(options.as_array().unwrap()).unwrap().clone()
}

/// Each key gets one of its options, and is left out if that is null.
fn some_of(rng: &mut Rng, options: Json) -> Json {
    let picked = options
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, options)| (key.clone(), one_of(rng, options.clone())));
    picked.filter(|(_, value)| !value.is_null()).collect()
}

/// Valid values for every key field, spelt as the API server returns them.
fn values(rng: &mut Rng, target: &Target) -> Json {
    let rolling = |surge: Json, unavailable: Json| json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}});
    let rollouts = match target.kind {
        "Deployment" => {
            json!([{"type": "Recreate"}, rolling(0.into(), 1.into()), rolling(1.into(), 0.into()), rolling(1.into(), 1.into()), rolling("50%".into(), 1.into())])
        }
        _ => json!([
            rolling(0.into(), 1.into()),
            rolling(0.into(), "10%".into()),
            rolling(1.into(), 0.into()),
            rolling(2.into(), 0.into())
        ]),
    };
    let (required, preferred) = (
        "requiredDuringSchedulingIgnoredDuringExecution",
        "preferredDuringSchedulingIgnoredDuringExecution",
    );
    let term = |key| json!({"matchExpressions": [{"key": key, "operator": "Exists"}]});
    let affinity = json!({
        "nodeAffinity": [null, {required: {"nodeSelectorTerms": [term("a")]}}, {preferred: [{"weight": 1, "preference": term("b")}]},
            {required: {"nodeSelectorTerms": [term("c")]}, preferred: [{"weight": 2, "preference": term("b")}]}],
        "podAntiAffinity": [null, {required: [{"topologyKey": "zone", "labelSelector": {}}]}, {required: [{"topologyKey": "host", "labelSelector": {}}]}],
    });
    let secret = |optional: Json| json!({"valueFrom": {"secretKeyRef": some_of(&mut Rng::new(), json!({"name": ["s"], "key": ["k"], "optional": [optional]}))}});
    let variable = json!([null, {"value": "a"}, {"value": "it's 2"}, secret(Json::Null), secret(true.into()),
        {"valueFrom": {"configMapKeyRef": {"name": "c", "key": "k"}}}, {"valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}]);
    let mut env = Vec::new();
    for (name, item) in some_of(rng, json!({"A": variable, "B": variable}))
        .as_object_mut()
        .unwrap()
    {
        item["name"] = name.as_str().into();
        env.push(item.clone());
    }
    let resources = json!([
        {"requests": {"cpu": "1", "memory": "1Gi"}},
        {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"cpu": "1", "memory": "2Gi"}},
        {"requests": {"cpu": "3", "memory": "1Gi"}, "limits": {"cpu": "4"}},
        {"requests": {"cpu": "1", "memory": "3Gi", "ephemeral-storage": "1Gi"}, "limits": {"cpu": "4", "memory": "4Gi"}},
    ]);
    json!({
        "replicas": if target.kind == "Deployment" { rng.u8(1..5).into() } else { Json::Null },
        target.rollout: one_of(rng, rollouts),
        "nodeSelector": some_of(rng, json!({"pool": [null, "a", "b"], "example.com/fast": [null, "true", "7"]})),
        "affinity": some_of(rng, affinity),
        "tolerations": one_of(rng, json!([[], [{"key": "a", "value": "1"}], [{"key": "b", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}]])),
        "resources": one_of(rng, resources),
        "env": env,
    })
}

fn operator(target: &Target, namespace: &str, values: &Json) -> String {
    let patch =
        json!({"path": format!("spec.{}", target.rollout), "value": values[target.rollout]});
    let mut k8s = json!({"replicaCount": values["replicas"], "overlays": [{"kind": target.kind, "name": target.name, "patches": [patch]}]});
    for field in [
        "nodeSelector",
        "affinity",
        "tolerations",
        "resources",
        "env",
    ] {
        k8s[field] = values[field].clone();
    }
    let spec = json!({
        "profile": "empty",
        "namespace": namespace,
        "components": {target.component: {"enabled": true, "k8s": k8s}},
        "values": {"pilot": {"autoscaleEnabled": false}},
    });
    // The operator takes these without their quotes, and the API server does not.
    json!({"kind": "IstioOperator", "spec": spec})
        .to_string()
        .replace("\"true\"", "true")
        .replace("\"7\"", "7")
}

fn manifest(target: &Target, namespace: &str, values: &Json) -> Json {
    let container = json!({"name": target.container, "image": "example.com/mesh", "resources": values["resources"], "env": values["env"]});
    let bystander = json!({"name": "bystander", "image": "example.com/other", "env": [{"name": "A", "value": "own"}]});
    let pod = json!({"nodeSelector": values["nodeSelector"], "affinity": values["affinity"], "tolerations": values["tolerations"], "containers": [bystander, container]});
    let labels = json!({"app": "mesh"});
    let mut spec = json!({"selector": {"matchLabels": labels}, target.rollout: values[target.rollout], "template": {"metadata": {"labels": labels}, "spec": pod}});
    if target.kind == "Deployment" {
        spec["replicas"] = values["replicas"].clone();
    }
    json!({"apiVersion": "apps/v1", "kind": target.kind, "metadata": {"name": target.name, "namespace": namespace}, "spec": spec})
}

type Leaves = BTreeMap<String, Json>;

/// A list is one leaf, and so is a variable.
fn flatten(path: &str, value: &Json, leaves: &mut Leaves) {
    match value {
        Json::Object(entries) if !path.contains(" env ") => {
            for (key, child) in entries {
                flatten(&format!("{path} {key}"), child, leaves);
            }
        }
        Json::Array(items) if path.ends_with(" containers") || path.ends_with(" env") => {
            for item in items {
                let own = [&item["value"], &item["valueFrom"], item]
                    .into_iter()
                    .find(|part| !part.is_null())
                    .unwrap();
                flatten(&format!("{path} {}", text(&item["name"])), own, leaves);
            }
        }
        Json::Null => {}
        Json::Bool(_) | Json::Number(_) => {
            drop(leaves.insert(path.into(), value.to_string().into()))
        }
        _ => drop(leaves.insert(path.into(), value.clone())),
    }
}

fn of_object(object: &Json) -> Leaves {
    let mut leaves = Leaves::new();
    flatten("spec", &object["spec"], &mut leaves);
    leaves
}

/// One side of a finding, with the paths of an object.
fn of_finding(finding: &Json, side: &str) -> Leaves {
    let (field, mut leaves) = (text(&finding["field"]), Leaves::new());
    match field.as_str() {
        "resources" | "env" => {
            for (container, value) in finding[side].as_object().into_iter().flatten() {
                flatten(
                    &format!("spec template spec containers {container} {field}"),
                    value,
                    &mut leaves,
                );
            }
        }
        "nodeSelector" | "affinity" | "tolerations" => flatten(
            &format!("spec template spec {field}"),
            &finding[side],
            &mut leaves,
        ),
        _ => flatten(&format!("spec {field}"), &finding[side], &mut leaves),
    }
    leaves
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
fn each_command_is_accepted_and_leaves_gits_value_and_all_else_as_it_was() {
    let server = ApiServer::start();
    let seeds = std::env::var("IOP_LINT_CASES").map_or(80, |count| count.parse().unwrap());
    let (mut fields_tried, mut widened) = (BTreeSet::new(), 0);
    for seed in 0..seeds {
        let (rng, namespace) = (&mut Rng::with_seed(seed), format!("seed-{seed}"));
        let target = &TARGETS[usize::from(seed % 3 == 0)];
        let [old, new, live] = [(); 3].map(|()| values(rng, target));
        let created = server
            .send("create", &manifest(target, &namespace, &live))
            .expect_status(0);
        let [old, new] = [old, new].map(|values| operator(target, &namespace, &values));
        let sandbox = Sandbox::with(&[
            ("old.json", &old),
            ("new.json", &new),
            ("../live.json", &created.stdout),
        ]);
        let report = sandbox
            .report("new.json --base-dir old.json --live ../live.json --mesh-version 1.18.7-r3");

        let (mut expected, mut may_follow_git) = (of_object(&created.json()), BTreeMap::new());
        for finding in report
            .findings()
            .iter()
            .filter(|finding| finding["rule"] == "ignored-edit")
        {
            let help = text(&finding["help"]);
            let command = help
                .lines()
                .find(|line| line.starts_with("    kubectl "))
                .unwrap_or_else(|| panic!("seed {seed}: {help}"));
            let outcome = server.shell(command);
            assert_eq!(
                (outcome.status, &*outcome.stderr),
                (0, ""),
                "seed {seed}: {command}"
            );
            let [before, after, live] =
                ["before", "after", "live"].map(|side| of_finding(finding, side));
            let is_widened = help.contains("it also sets");
            for path in before.keys().chain(after.keys()).chain(live.keys()) {
                if before.get(path) != after.get(path) {
                    expected.remove(path);
                    expected.extend(after.get(path).map(|value| (path.clone(), value.clone())));
                } else if is_widened {
                    may_follow_git.insert(path.clone(), after.get(path).cloned());
                }
            }
            widened += usize::from(is_widened);
            fields_tried.insert(text(&finding["field"]));
        }
        let found =
            of_object(&server.send("get", &created.json()).expect_status(0).json()["items"][0]);
        for path in expected.keys().chain(found.keys()) {
            let follows_git = may_follow_git
                .get(path)
                .is_some_and(|value| value.as_ref() == found.get(path));
            assert!(
                follows_git || found.get(path) == expected.get(path),
                "seed {seed}: {path} is {:?}, not {:?}\n{}",
                found.get(path),
                expected.get(path),
                report.stdout
            );
        }
    }
    assert_eq!(fields_tried.len(), 8, "{fields_tried:?}");
    assert!(widened > 0, "no case needed a second value");
}
