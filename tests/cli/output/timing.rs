//! When each edit takes effect, and how the output of many clusters is kept short.

use serde_json::json;

use crate::harness::sandbox::{Sandbox, assert_holds, gateway};

#[test]
fn each_edit_has_its_time_and_its_workloads() {
    let both = ["istiod", "istio-ingressgateway"];
    for (spec, when, rolled) in [
        ("meshConfig: {accessLogEncoding: JSON}", "now", &[][..]),
        (
            "components: {pilot: {k8s: {hpaSpec: {maxReplicas: 9}}}}",
            "now",
            &[],
        ),
        (
            "components: {pilot: {k8s: {env: [{name: A, value: b}]}}}",
            "rollout",
            &["istiod"],
        ),
        (
            "values: {pilot: {podLabels: {team: mesh}}}",
            "rollout",
            &["istiod"],
        ),
        (
            "meshConfig: {defaultConfig: {holdApplicationUntilProxyStarts: true}}",
            "restart",
            &[],
        ),
        ("hub: example.com/mirror", "restart", &both),
        (
            "values: {pilot: {autoscaleEnabled: true, replicaCount: 3}}",
            "never",
            &[],
        ),
        ("values: {cni: {logLevel: warn}}", "never", &[]),
        (
            "components: {pilot: {k8s: {resources: {requests: {cpu: '0.5'}}}}}",
            "never",
            &[],
        ),
    ] {
        let sandbox =
            Sandbox::committed(&[("iop.yaml", "kind: IstioOperator\nspec:\n  tag: 1.20.8\n")]);
        sandbox.write(
            "iop.yaml",
            format!("kind: IstioOperator\nspec:\n  tag: 1.20.8\n  {spec}\n"),
        );
        let plan = sandbox
            .lint("plan --base HEAD --policy istio --format json")
            .json();
        let change = plan["operators"][0]["changes"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone();
        let names = Vec::from_iter(
            change["rolls"]
                .as_array()
                .unwrap()
                .iter()
                .map(|id| &id["name"]),
        );
        assert_eq!(
            json!([change["takes_effect"], names]),
            json!([when, rolled]),
            "{spec}"
        );
    }
}

fn clusters(count: usize) -> Sandbox {
    let sandbox = Sandbox::committed(&[
        ("base/iop.yaml", &gateway(2)),
        ("base/kustomization.yaml", "resources: [iop.yaml]"),
    ]);
    let mut config = String::from("overrides:\n");
    for index in 0..count {
        sandbox.write(
            &format!("c{index}/kustomization.yaml"),
            "resources: [../base]\n",
        );
        config +=
            &format!("  - {{paths: [c{index}], cluster: site-{index}, context: at-{index}}}\n");
    }
    sandbox.write(".iop-lint.yaml", config);
    sandbox
}

#[test]
fn the_plan_names_the_patch_that_masks_an_edit() {
    let sandbox = clusters(2);
    let patch = "patches:\n- target: {kind: IstioOperator}\n  patch: '[{op: replace, path: /spec/components/egressGateways/0/k8s/replicaCount, value: 5}]'\n";
    sandbox.write(
        "c1/kustomization.yaml",
        sandbox.read("c1/kustomization.yaml") + patch,
    );
    sandbox.commit();
    sandbox.write("base/iop.yaml", gateway(3));
    assert_holds(
        &sandbox.lint("plan --base HEAD --cluster site-1").stdout,
        &[
            "replicaCount: 2 -> 3",
            "never takes effect: c1/kustomization.yaml:4 sets it to 5",
        ],
    );
}

#[test]
fn one_edit_on_many_clusters_is_shown_once() {
    let sandbox = clusters(40);
    sandbox.commit();
    sandbox.write("base/iop.yaml", gateway(3));
    insta::assert_snapshot!(
        sandbox.lint("--base HEAD").stdout + &sandbox.lint("plan --base HEAD").stdout
    );
}
