//! The model against what upstream's charts render (`tests/fixtures/upstream`).

use serde_json::{Value as Json, json};

use super::*;
use crate::kube::{Iop, quantity};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/fixtures/upstream/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn model(spec: &Node, version: &str) -> Mesh {
    let declared = spec.map_origins(&|_| {
        crate::yaml::Origin::rendered(crate::yaml::Source::new("", vec![]).span(0..0))
    });
    Mesh::of(
        &Iop::new(Node::map([("spec", declared)])),
        version.parse().ok(),
    )
}

fn role_of(workload: &str) -> Role {
    Role::ALL
        .into_iter()
        .find(|role| role.default_name() == workload)
        .unwrap()
}

fn rendered(mesh: Mesh, role: Role) -> Option<Workload> {
    mesh.workloads
        .into_iter()
        .find(|workload| workload.component.as_ref().unwrap().role == role)
}

fn enable(spec: &mut Node, role: Role) {
    let entry = json!({"name": role.default_name(), "enabled": true});
    *spec.slot("components").slot(role.key()) = Node::from(&if role.is_gateway() {
        json!([entry])
    } else {
        entry
    });
}

fn as_manifest(row: &Json) -> Node {
    let containers = row["containers"].as_object().unwrap().iter().map(|(name, container)| {
        let env = container["env"].as_object().unwrap().iter();
        let env = env.map(|(name, value)| json!({"name": name, if value.is_object() { "valueFrom" } else { "value" }: value}));
        json!({"name": name, "resources": container["resources"], "env": env.collect::<Json>()})
    });
    let mut pod = row.clone();
    pod["containers"] = containers.collect();
    let mut spec = row.clone();
    spec["template"] = json!({"spec": pod});
    Node::from(&json!({"kind": row["kind"], "metadata": row, "spec": spec}))
}

#[test]
fn every_profile_gives_upstreams_defaults() {
    let table = fixture("defaults.jsonl");
    for line in table.lines() {
        let row: Json = serde_json::from_str(line).unwrap();
        let (version, case) = (row["version"].as_str().unwrap(), &line[..80]);
        let role = Role::ALL
            .into_iter()
            .find(|role| row["component"] == role.key())
            .unwrap();
        let mut spec = Node::from(&json!({"profile": row["profile"]}));
        assert_eq!(
            rendered(model(&spec, version), role).is_some(),
            row["enabled"] == true,
            "{case}"
        );

        if row["enabled"] == false {
            enable(&mut spec, role);
        }
        let Some(ours) = rendered(model(&spec, version), role) else {
            assert!(row["kind"].is_null(), "{case}");
            continue;
        };
        let theirs = Workload::read(&as_manifest(&row), None, None).unwrap();
        assert_eq!(ours.id, theirs.id, "{case}");
        assert_eq!(
            ours.field(Field::Replicas),
            theirs.field(Field::Replicas),
            "{case}"
        );
        for field in Field::ALL.into_iter().filter(|&field| field <= Field::Env) {
            assert_eq!(
                ours.leaves(field),
                theirs.leaves(field),
                "{field} of {case}"
            );
        }
    }
    assert_eq!(table.lines().count(), 233);
}

/// Values to try at a path, of which one must change the field.
fn candidates(path: &str, condition: &str) -> Vec<Json> {
    if let Some((_, example)) = condition.split_once("e.g. ") {
        return vec![example.into()];
    }
    let term = json!([{"key": "a", "operator": "In", "values": "b", "topologyKey": "c"}]);
    match path.rsplit('.').next().unwrap() {
        "resources" => vec![json!({"requests": {"cpu": "7"}})],
        "defaultResources" => vec![json!({"requests": {"ephemeral-storage": "7Gi"}})],
        "env" | "proxyMetadata" | "nodeSelector" | "defaultNodeSelector" | "podAnnotations" => {
            vec![json!({"ANY_KEY": "x"})]
        }
        "tolerations" | "defaultTolerations" => vec![json!([{"key": "x"}])],
        "affinity" => {
            vec![json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": term}})]
        }
        "podAntiAffinityLabelSelector" | "podAntiAffinityTermLabelSelector" => vec![term],
        "arch" => vec![json!({"arm64": 3})],
        "updateStrategy" => vec![json!({"rollingUpdate": {"maxUnavailable": 7}})],
        "envVarFrom" => {
            vec![json!([{"name": "ANY_KEY", "valueFrom": {"fieldRef": {"fieldPath": "x"}}}])]
        }
        "additionalContainers" | "initContainers" => {
            vec![json!([{"name": "ANY_NAME", "resources": {"limits": {"cpu": 1}}}])]
        }
        "redirectMode" => vec!["ebpf".into()],
        _ => vec!["x7".into(), false.into()],
    }
}

/// The part of the workload that a row's `workload_field` names.
fn observe(workload: Option<Workload>, target: &str) -> String {
    let Some(workload) = workload else {
        return "absent".into();
    };
    let parts: Vec<&str> = target
        .split(['.', '[', ']'])
        .filter(|part| !part.is_empty())
        .collect();
    let (field, leaf) = match parts[..] {
        ["(name)" | "(exists)"] => return workload.id.name,
        [.., "containers", container, "env", name] => (Field::Env, vec![container, name]),
        [.., "containers", container, "resources"] => (Field::Resources, vec![container]),
        [.., name] => (Field::named(name).unwrap(), vec![]),
        [] => panic!("an empty field"),
    };
    let leaves = workload
        .leaves(field)
        .into_iter()
        .filter(|(path, _)| leaf.iter().zip(path).all(|(a, b)| *a == &**b));
    let meanings: Vec<_> = leaves
        .map(|(path, leaf)| (path, leaf.canonical().to_owned()))
        .collect();
    format!(
        "{meanings:?} {:?}",
        (field == Field::Replicas).then_some(workload.count)
    )
}

/// Whether the observed `result` holds the value that was given, or what a switch is meant to give.
fn shows(result: &str, given: &Json, path: &str) -> bool {
    let given = Node::from(given);
    match path.rsplit('.').next().unwrap() {
        "injectionTemplate" | "runAsRoot" | "shareHostNetworkNamespace" => result == "[] None",
        "resourceScope" => result == "absent",
        "enabled" if path.contains("istiodRemote") => result == "absent",
        "enabled" if path == "cni.repair.enabled" && result == "[] None" => true,
        "enabled" if path == "cni.taint.enabled" => result.contains("taint-controller"),
        "autoscaleEnabled" => result.ends_with("Some(Fixed)"),
        "logAsJson" if result.contains("LOG_FORMAT") => result.contains("json"),
        "redirectMode" => result.contains("true"),
        // These choose a bundle of values, which the table does not list.
        "profile" | "platform" | "compatibilityVersion" => result != "[] None",
        _ => given.descendants().filter_map(Node::text).all(|text| {
            let amount = quantity::thousandths(&text).map(|amount| amount.to_string());
            result.contains(&*text) || amount.is_some_and(|amount| result.contains(&amount))
        }),
    }
}

fn meet_condition(spec: &mut Node, role: Role, condition: &str) {
    let own = spec.slot("values").slot_at(role.values_path());
    match condition {
        "autoscaleEnabled=false" => *own.slot("autoscaleEnabled") = Node::from(&json!(false)),
        "replicaCount is set" => *own.slot("replicaCount") = Node::from(&json!(3)),
        "component resources=null" => *own.slot("resources") = Node::default(),
        "cni.ambient.enabled=true" => *own.slot_at("ambient.enabled") = Node::from(&json!(true)),
        _ => {}
    }
}

#[test]
fn every_value_reaches_the_field_that_it_reaches_upstream() {
    let table = fixture("values-to-fields.tsv");
    let (mut agreed, mut init_containers, mut wrong) = (0, 0, Vec::new());
    for row in table.lines().skip(1) {
        let [version, path, workload, target, condition, under, _] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        // No policy protects an init container, so they are not modelled.
        if target.contains("initContainers") {
            init_containers += 1;
            continue;
        }
        let role = role_of(workload);
        let mut before = Node::empty_map();
        enable(&mut before, role);
        meet_condition(&mut before, role, condition);
        let seen = |spec: &Node| observe(rendered(model(spec, version), role), target);
        let mut results = Vec::new();
        for value in candidates(path, condition) {
            let mut after = before.clone();
            *after.slot(under).slot_at(path) = (&value).into();
            if seen(&after) != seen(&before) {
                results.push((value, seen(&after)));
            }
        }
        let agrees = match results.first() {
            None => condition.starts_with("masked"),
            Some((value, result)) => !condition.starts_with("masked") && shows(result, value, path),
        };
        if agrees {
            agreed += 1
        } else {
            wrong.push(format!("{row} {:?}", results.first()))
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!((agreed, init_containers), (851, 12));
}
