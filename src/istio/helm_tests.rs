//! The model of a release against real Helm on upstream's charts. `ISTIO_GIT` names a clone of istio/istio with its tags.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::install::Release;
use crate::kube::equality::canonical;
use crate::testing::upstream::{Charts, helm_template, kustomized};
use crate::yaml::{Dialect, Node, Source, parse};

const VERSIONS: [&str; 9] = [
    "1.12.9", "1.16.7", "1.20.8", "1.22.3", "1.23.6", "1.24.2", "1.26.8", "1.28.10", "1.30.3",
];

/// For each value that is tried, a few settings. Each is also tried under the chart's prefix.
fn pool() -> Vec<(&'static str, Vec<Json>)> {
    let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}});
    vec![
        ("replicaCount", vec![json!(0), json!(1), json!(3)]),
        ("autoscaleEnabled", vec![json!(false), json!(true)]),
        ("autoscaleMin", vec![json!(0), json!(2)]),
        ("autoscaleMax", vec![json!(7)]),
        ("cpu.targetAverageUtilization", vec![json!(60)]),
        ("autoscaling.enabled", vec![json!(false), json!(true)]),
        ("autoscaling.minReplicas", vec![json!(2)]),
        ("autoscaling.maxReplicas", vec![json!(7)]),
        ("pdb.minAvailable", vec![json!(2)]),
        ("pdb.maxUnavailable", vec![json!(1)]),
        ("podDisruptionBudget.minAvailable", vec![json!(2)]),
        (
            "global.defaultPodDisruptionBudget.enabled",
            vec![json!(false)],
        ),
        ("rollingMaxSurge", vec![json!("50%")]),
        ("rollingMaxUnavailable", vec![json!(2)]),
        ("strategy.rollingUpdate.maxSurge", vec![json!(2)]),
        (
            "updateStrategy.rollingUpdate.maxUnavailable",
            vec![json!(3)],
        ),
        ("nodeSelector.pool", vec![json!("mesh")]),
        ("global.defaultNodeSelector.pool", vec![json!("all")]),
        (
            "tolerations",
            vec![json!([{"key": "mesh", "operator": "Exists"}])],
        ),
        ("affinity", vec![affinity]),
        ("resources.requests.cpu", vec![json!("70m")]),
        ("resources.limits.memory", vec![json!("3Gi")]),
        ("global.defaultResources.requests.cpu", vec![json!("20m")]),
        ("env.OWN", vec![json!("a")]),
        ("traceSampling", vec![json!(5)]),
        ("kind", vec![json!("DaemonSet")]),
        ("name", vec![json!("istio-own")]),
        ("resourceName", vec![json!("own")]),
        ("labels.istio", vec![json!("own")]),
        ("revision", vec![json!("canary")]),
        ("profile", vec![json!("demo"), json!("ambient")]),
        ("global.istioNamespace", vec![json!("mesh")]),
        ("global.network", vec![json!("east")]),
        ("global.hub", vec![json!("example.com/a")]),
        ("hub", vec![json!("example.com/b")]),
        ("image", vec![json!("example.com/c/d:1")]),
        ("networkGateway", vec![json!("east")]),
        ("service.type", vec![json!("ClusterIP"), json!("None")]),
        ("service.loadBalancerClass", vec![json!("own")]),
        (
            "service.ports",
            vec![json!([{"name": "db", "port": 5432, "targetPort": 5432}])],
        ),
        (
            "global.proxy.tracer",
            vec![json!("zipkin"), json!("datadog")],
        ),
        ("global.tracer.zipkin.address", vec![json!("zipkin:9411")]),
        ("taint.name", vec![json!("own")]),
        ("istiodRemote.enabled", vec![json!(true)]),
    ]
}

fn mesh_of(role: Role, version: &str, values: &Json) -> Mesh {
    let source = Source::new("values.yaml", values.to_string().into());
    let release = Release {
        chart: role.chart().into(),
        version: version.into(),
        name: "mine".into(),
        namespace: Some("istio-system".into()),
        values: parse(&source, Dialect::Kubectl).unwrap().remove(0),
        ..Release::default()
    };
    Mesh::of(&release.into(), None)
}

fn set(values: &mut Json, path: &str, value: Json) {
    *path.split('.').fold(values, |node, key| &mut node[key]) = value;
}

fn each_release(check: impl Fn(&Path, Role, &str) -> Vec<String> + Sync) {
    let failures: Vec<String> = VERSIONS
        .par_iter()
        .flat_map_iter(|version| {
            let charts = Charts::unpack(version);
            let roles = Role::PUBLISHED
                .into_iter()
                .filter(|role| charts.folder(role.chart()).is_dir());
            let failures = roles.flat_map(|role| {
                check(&charts.folder(role.chart()), role, version)
                    .into_iter()
                    .map(move |text| format!("{} {version}: {text}", role.chart()))
            });
            failures.collect::<Vec<_>>()
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Without the copies of the values that istiod's ConfigMaps have.
fn without_echoes(mut objects: Vec<Node>) -> Vec<Node> {
    for data in objects
        .iter_mut()
        .filter_map(|object| object.get_mut("data"))
    {
        for key in ["values", "merged-values", "original-values"] {
            data.remove(key);
        }
    }
    objects
}

/// Fails if the values that the model calls unused change what Helm prints.
fn check_unused(folder: &Path, mesh: &Mesh, values: &Json, objects: Vec<Node>) -> Option<String> {
    let mut used = Node::from(values);
    for unused in mesh
        .effects()
        .unused()
        .filter(|unused| unused.is_about_chart())
    {
        let keys = Mesh::value_keys(&unused.setting);
        if let Some(Effect::None(_)) = mesh.effects().of(&unused.setting) {
            // A mapping that is left empty could itself count as set.
            for depth in (0..keys.len()).rev() {
                let parent = keys[..depth]
                    .iter()
                    .try_fold(&mut used, |node, key| node.get_mut(key))
                    .unwrap();
                if depth + 1 == keys.len() || parent.get(keys[depth]).is_some_and(Node::is_empty) {
                    parent.remove(keys[depth]);
                }
            }
        }
    }
    let is_same = helm_template(folder, "mine", &used.to_json()).map(without_echoes)
        == Some(without_echoes(objects));
    (!is_same).then(|| format!("{values} differs from {}", used.to_json()))
}

#[test]
#[ignore = "needs helm, and ISTIO_GIT"]
fn no_value_that_is_called_unread_changes_the_output() {
    each_release(|folder, role, version| {
        // Every path that any chart of any version reads or has a default for.
        let (chart, mut values) = (
            &mesh_of(role, version, &json!({})).charts[0],
            Node::empty_map(),
        );
        let rows = Role::PUBLISHED
            .into_iter()
            .flat_map(|role| tables::rows(tables::of_chart(role)));
        for row in rows.filter(|row| row.section != "schema" && !row.path.is_empty()) {
            if !chart.takes(&Vec::from_iter(row.path.split('.'))) {
                *values.slot_at(row.path) = "probe".into();
            }
        }
        let render = |values: &Json| helm_template(folder, "mine", values).map(without_echoes);
        let usual = render(&json!({}));
        if render(&values.to_json()) == usual {
            return Vec::new();
        }
        let parts = values
            .entries()
            .map(|(key, part)| json!({&**key: part.to_json()}));
        let culprits = Vec::from_iter(parts.filter(|part| render(part) != usual));
        vec![format!(
            "unread values change the output: {}",
            Json::from(culprits)
        )]
    });
}

/// The leaves of a workload and of its companions, by name.
fn leaves_of(
    workload: &Workload,
    ports: Option<&Node>,
    budget: Option<&Node>,
) -> BTreeMap<String, String> {
    let mut leaves = BTreeMap::from([(
        "id".into(),
        format!("{}/{}", workload.id.namespace, workload.id),
    )]);
    for field in Field::ALL {
        let is_left_out = matches!(field, Field::Image | Field::PodAnnotations | Field::Service)
            || (field == Field::Replicas && workload.count == Count::Autoscaled);
        for (path, leaf) in workload.leaves(field).into_iter().filter(|_| !is_left_out) {
            let value = if workload.count == Count::DroppedZero && field == Field::Replicas {
                Leaf::new(field, &"1".into()).canonical().to_owned()
            } else {
                leaf.canonical().to_owned()
            };
            if field != Field::Autoscaling || path[0].ends_with("Replicas") {
                leaves.insert(format!("{field} {}", path.join(".")), value);
            }
        }
    }
    leaves.extend(ports.map(|ports| {
        (
            "ports".into(),
            canonical(&Node::list(
                ports
                    .items()
                    .iter()
                    .filter_map(|port| port.get("port").cloned()),
            )),
        )
    }));
    for key in ["minAvailable", "maxUnavailable"] {
        leaves.extend(budget.and_then(|budget| Some((key.into(), canonical(budget.get(key)?)))));
    }
    leaves
}

#[test]
#[ignore = "needs helm, and ISTIO_GIT"]
fn random_values_give_the_workloads_that_helm_gives() {
    each_release(|folder, role, version| {
        let (mut failures, mut compared) = (Vec::new(), 0);
        for (_, mut random) in crate::testing::cases(12) {
            let mut values = json!({});
            for (path, settings) in pool() {
                if random.u8(0..6) == 0 {
                    let prefix = if random.bool() && !path.starts_with("global") {
                        format!("{}.", role.key())
                    } else {
                        String::new()
                    };
                    set(
                        &mut values,
                        &format!("{prefix}{path}"),
                        random.choice(settings).unwrap(),
                    );
                }
            }
            let Some(objects) = helm_template(folder, "mine", &values) else {
                continue;
            };
            compared += 1;
            let mesh = mesh_of(role, version, &values);
            let of_kind = |kind: &str| {
                objects
                    .iter()
                    .find(|object| object.str_at("kind") == Some(kind))
            };
            let ports = of_kind("Service")
                .and_then(|service| service.at("spec.ports"))
                .filter(|_| role == Role::Gateway);
            let budget = of_kind("PodDisruptionBudget").and_then(|budget| budget.get("spec"));
            let real = objects.iter().find_map(|object| {
                Workload::read(object, of_kind("HorizontalPodAutoscaler"), None)
            });
            let theirs = real
                .map(|workload| leaves_of(&workload, ports, budget))
                .unwrap_or_default();
            let ours = mesh
                .workloads
                .first()
                .map(|workload| leaves_of(workload, workload.ports(), workload.budget.as_ref()))
                .unwrap_or_default();
            for key in theirs
                .keys()
                .chain(ours.keys())
                .filter(|key| theirs.get(*key) != ours.get(*key))
                .take(1)
            {
                failures.push(format!(
                    "{key}: Helm {:?}, model {:?} for {values}",
                    theirs.get(key),
                    ours.get(key)
                ));
            }
            failures.extend(check_unused(folder, &mesh, &values, objects));
        }
        assert!(
            compared > 3,
            "Helm refused most values for {} {version}",
            role.chart()
        );
        failures
    });
}

/// With autoscalers, budgets, labels, variables and overlays beside the key fields.
fn random_operator(random: &mut fastrand::Rng) -> Json {
    let mut operator = crate::testing::operator(random);
    let is_autoscaled = random.bool();
    for (pointer, name, container) in [
        ("/pilot", "istiod", "discovery"),
        ("/ingressGateways/1", "edge", "istio-proxy"),
    ] {
        let patches = json!([
            {"path": "spec.template.spec.nodeSelector.zone", "value": "west"},
            {"path": format!("spec.template.spec.containers.[name:{container}].resources.requests.cpu")},
            {"path": "spec.template.spec.volumes.[-1]", "value": {"name": "own", "emptyDir": {}}},
        ]);
        let more = json!({
            "hpaSpec": {"minReplicas": 2, "maxReplicas": 9},
            "podDisruptionBudget": {"maxUnavailable": 2},
            "env": [{"name": "OWN", "value": "a"}, {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
            "overlays": [{"kind": "Deployment", "name": name, "patches": patches}],
        });
        let k8s = &mut operator["spec"]["components"].pointer_mut(pointer).unwrap()["k8s"];
        k8s.as_object_mut().unwrap().extend(
            crate::testing::some_of(random, more)
                .as_object()
                .unwrap()
                .clone(),
        );
    }
    operator["spec"]["components"]["ingressGateways"][1]["label"] =
        crate::testing::some_of(random, json!({"istio": "edge", "tier": "front"}));
    operator["spec"]["values"]["pilot"]["autoscaleEnabled"] = is_autoscaled.into();
    operator["spec"]["values"]["gateways"]["istio-ingressgateway"]["autoscaleEnabled"] =
        is_autoscaled.into();
    operator
}

#[test]
#[ignore = "needs helm, kustomize and ISTIO_GIT"]
fn migrated_releases_give_the_workloads_that_the_operator_gave() {
    VERSIONS.par_iter().for_each(|version| {
        let charts = Charts::unpack(version);
        for (seed, mut random) in crate::testing::cases(4) {
            let operator = crate::testing::read(&random_operator(&mut random).to_string());
            let mesh = Mesh::of(&operator, version.parse().ok());
            let translation = migration::Translation::of(&mesh, mesh.version());
            assert!(
                translation
                    .fates
                    .iter()
                    .all(|(_, fate, _)| *fate != migration::Fate::Lost),
                "{version}, seed {seed}"
            );
            for release in translation
                .releases
                .iter()
                .filter(|release| release.role.has_workload())
            {
                let rendered = helm_template(
                    &charts.folder(release.role.chart()),
                    &release.name,
                    &release.values.to_json(),
                )
                .unwrap();
                let objects = [
                    kustomized(&rendered, &release.patches),
                    release.manifests.clone(),
                ]
                .concat();
                let of_kind = |kind: &str| {
                    objects
                        .iter()
                        .find(|object| object.str_at("kind") == Some(kind))
                };
                let real = objects
                    .iter()
                    .find_map(|object| {
                        Workload::read(object, of_kind("HorizontalPodAutoscaler"), None)
                    })
                    .unwrap();
                let old = mesh
                    .workloads
                    .iter()
                    .find(|old| old.id.name == real.id.name)
                    .unwrap();
                let ports = old
                    .ports()
                    .and(of_kind("Service"))
                    .and_then(|service| service.at("spec.ports"));
                let mut now = leaves_of(
                    &real,
                    ports,
                    of_kind("PodDisruptionBudget").and_then(|budget| budget.get("spec")),
                );
                let mut before = leaves_of(old, old.ports(), old.budget.as_ref());
                for leaves in [&mut now, &mut before] {
                    // istiod injects a gateway's other variables. The helper renders into istio-system.
                    leaves.retain(|key, _| {
                        key != "id"
                            && (!key.starts_with("env")
                                || key.ends_with(".OWN")
                                || key.ends_with(".NODE"))
                    });
                }
                assert_eq!(now, before, "{} on {version}, seed {seed}", release.name);
                if release.role == Role::Gateway {
                    assert_eq!(
                        real.manifest.at("spec.selector.matchLabels"),
                        Some(&old.labels),
                        "{version}, seed {seed}"
                    );
                }
            }
        }
    });
}
