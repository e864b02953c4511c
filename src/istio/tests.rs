use serde_json::{Value as Json, json};

use super::*;
use crate::install::Install;
use crate::kube::quantity;
use crate::yaml::{Dialect, Node, Source, parse};

/// An IstioOperator with this flow-style `spec`, as the renderer would hand it over.
pub fn operator(spec: &str) -> Install {
    let source = Source::new(
        "iop.yaml",
        format!("kind: IstioOperator\nspec: {{{spec}}}").into(),
    );
    Install::operator(parse(&source, Dialect::Kubectl).unwrap().remove(0))
}

fn mesh(spec: &str, version: &str) -> Mesh {
    Mesh::of(&operator(spec), version.parse().ok())
}

fn names(spec: &str, version: &str) -> Vec<String> {
    mesh(spec, version)
        .workloads
        .iter()
        .map(|workload| workload.id.to_string())
        .collect()
}

fn shown(spec: &str, version: &str, name: &str, field: Field) -> Json {
    let workloads = mesh(spec, version).workloads;
    workloads
        .iter()
        .find(|workload| workload.id.name == name)
        .unwrap()
        .shown(field)
        .unwrap_or_default()
        .to_json()
}

#[test]
fn a_setting_outside_the_key_fields_has_its_object_and_path() {
    let spec = "meshConfig: {accessLogFile: a}, values: {pilot: {podLabels: {a: b}}, global: {proxy: {logLevel: debug}, own: 1}}, \
                components: {pilot: {k8s: {priorityClassName: high}}}";
    let mesh = mesh(spec, "1.23");
    let fed = |path: &str| Vec::from_iter(mesh.places_fed_by(mesh.install.at(path).unwrap()));
    assert_eq!(
        fed("spec.meshConfig.accessLogFile"),
        ["data.mesh in the ConfigMap of istiod"]
    );
    assert_eq!(
        fed("spec.values.pilot.podLabels.a"),
        ["spec.template.metadata.labels in the Deployment of istiod"]
    );
    assert_eq!(
        fed("spec.components.pilot.k8s.priorityClassName"),
        ["spec.template.spec.priorityClassName in the Deployment of istiod"]
    );
    assert!(
        fed("spec.values.global.proxy.logLevel")
            .contains(&"the proxies that istiod injects".into())
    );
    let own = mesh
        .effects()
        .of(mesh.install.at("spec.values.global.own").unwrap());
    assert!(matches!(
        own,
        Some(Effect::None(Unused {
            reason: Reason::Unread,
            ..
        }))
    ));
}

#[test]
fn gateways_merge_by_name_until_the_rewrite() {
    let spec = "profile: default, components: {ingressGateways: [{name: edge}]}";
    assert_eq!(
        names(spec, "1.23"),
        ["deployment/istiod", "deployment/istio-ingressgateway"]
    );
    assert_eq!(
        names(spec, "1.28"),
        ["deployment/istiod", "deployment/edge"]
    );
}

#[test]
fn values_beat_k8s_only_for_an_old_istiod() {
    let spec = "components: {pilot: {k8s: {replicaCount: 2}}, ingressGateways: [{name: edge, enabled: true, k8s: {replicaCount: 2}}]},
        values: {pilot: {replicaCount: 3}, gateways: {istio-ingressgateway: {replicaCount: 3}}}";
    assert_eq!(shown(spec, "1.18", "istiod", Field::Replicas), 3);
    assert_eq!(shown(spec, "1.28", "istiod", Field::Replicas), 2);
    assert_eq!(shown(spec, "1.18", "edge", Field::Replicas), 2);
}

#[test]
fn istiod_keeps_its_own_toleration_only_when_the_chart_adds_to_it() {
    let own = json!({"key": "cni.istio.io/not-ready", "operator": "Exists"});
    let spec = "values: {pilot: {tolerations: [{key: a}]}}";
    assert_eq!(
        shown(spec, "1.28", "istiod", Field::Tolerations),
        json!([own, {"key": "a"}])
    );
    assert_eq!(
        shown(spec, "1.23", "istiod", Field::Tolerations),
        json!([{"key": "a"}])
    );
}

#[test]
fn only_the_last_overlay_for_an_object_counts_until_the_rewrite() {
    let overlay = |key| {
        format!(
            "{{kind: Deployment, name: istiod, patches: [{{path: spec.template.spec.nodeSelector.{key}, value: x}}]}}"
        )
    };
    let spec = format!(
        "components: {{pilot: {{k8s: {{overlays: [{}, {}]}}}}}}",
        overlay("a"),
        overlay("b")
    );
    assert_eq!(
        shown(&spec, "1.18", "istiod", Field::NodeSelector),
        json!({"b": "x"})
    );
    assert_eq!(
        shown(&spec, "1.28", "istiod", Field::NodeSelector),
        json!({"a": "x", "b": "x"})
    );
}

#[test]
fn an_overlay_can_swap_the_kind_delete_and_embed_yaml() {
    let spec =
        "profile: minimal, components: {pilot: {k8s: {overlays: [{kind: Deployment, name: istiod, patches: [
        {path: kind, value: DaemonSet}, {path: spec.strategy},
        {path: 'spec.template.spec.containers[0].resources', value: 'limits: {cpu: 1}'}]}]}}}";
    assert_eq!(names(spec, "1.18"), ["daemonset/istiod"]);
    assert_eq!(
        shown(spec, "1.18", "istiod", Field::Resources),
        json!({"discovery": {"limits": {"cpu": 1}}})
    );
}

#[test]
fn each_leaf_knows_who_chose_it() {
    let mesh = mesh(
        "profile: demo, components: {pilot: {k8s: {resources: {limits: {cpu: 1}}}}}",
        "1.18",
    );
    let origins: Vec<_> = (mesh.workloads[0].leaves(Field::Resources).into_values())
        .map(|leaf| {
            (
                leaf.node.origin.is_declared(),
                leaf.node.origin.key.to_string(),
            )
        })
        .collect();
    let from_profile = (false, "spec.profile".to_owned());
    assert_eq!(
        origins,
        [
            (
                true,
                "spec.components.pilot.k8s.resources.limits.cpu".into()
            ),
            from_profile.clone(),
            from_profile
        ]
    );
}

#[test]
fn meaning_ignores_order_and_defaults_but_not_an_empty_selector() {
    let leaves = |k8s: &str, field| {
        mesh(
            &format!("components: {{pilot: {{k8s: {{{k8s}}}}}}}"),
            "1.18",
        )
        .workloads[0]
            .leaves(field)
    };
    assert_eq!(
        leaves(
            "tolerations: [{key: a, operator: Equal, value: ''}, {key: b}]",
            Field::Tolerations
        ),
        leaves("tolerations: [{key: b}, {key: a}]", Field::Tolerations)
    );
    assert_eq!(
        leaves("strategy: {type: RollingUpdate}", Field::Strategy),
        leaves("", Field::Strategy)
    );
    let term = |selector| {
        leaves(
            &format!("affinity: {{podAffinity: {{x: [{{topologyKey: k, {selector}}}]}}}}"),
            Field::Affinity,
        )
    };
    assert_ne!(term("namespaceSelector: {}"), term("namespaces: []"));
    assert_eq!(term(""), term("namespaces: []"));
}

#[test]
fn no_quantity_path_or_version_panics() {
    let samples = [
        "1.5Gi",
        "-2e3",
        "v1.18.7-r3",
        r"spec.template.spec.containers.[name:discovery].env[-1].a\.b.[:x+]",
    ];
    let manifest = mesh("", "1.18").workloads.remove(0).manifest;
    for (_, mut rng) in crate::testing::cases(5000) {
        let sample = crate::testing::pick(&mut rng, &samples);
        let text = String::from_utf8_lossy(&crate::testing::mutate(&mut rng, sample.as_bytes()))
            .into_owned();
        if let Some(amount) = quantity::thousandths(&text) {
            assert_eq!(
                quantity::thousandths(&format!("{amount}m")),
                Some(amount),
                "{text}"
            );
        }
        if let Ok(version) = text.parse::<MeshVersion>() {
            assert_eq!(version.to_string().parse(), Ok(version), "{text}");
        }
        let (segments, value) = (crate::install::operator_path::parse(&text), Node::from("x"));
        let patch = crate::install::operator_path::Patch {
            segments: &segments,
            value: rng.bool().then_some(&value),
            origin: &value.origin,
            trusting: rng.bool(),
        };
        if let Err(miss) = patch.apply(&mut manifest.clone()) {
            assert!(miss.segment < segments.len(), "{text}");
        }
    }
}
