//! `layers` in the config: files and `--set` flags, merged as each istioctl does.

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{Sandbox, assert_holds, gateway, shipped};

fn layered(base: &str, over: &str, set: &[&str]) -> Sandbox {
    let config = format!(
        "layers: [{}]",
        json!({"files": ["base.yaml", "prod.yaml"], "set": set})
    );
    Sandbox::committed(&[
        ("base.yaml", base),
        ("prod.yaml", &format!("spec: {over}\n")),
        (".iop-lint.yaml", &config),
    ])
}

/// A field of each workload, by name.
fn planned(sandbox: &Sandbox, version: &str, field: &str) -> Json {
    let plan = sandbox
        .report(&format!("plan --mesh-version {version}"))
        .json();
    let workloads = plan["operators"][0]["workloads"].as_array().unwrap().iter();
    let value = |workload: &Json| {
        let found = workload["fields"]
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["field"] == field);
        (
            workload["workload"]["name"].as_str().unwrap().to_owned(),
            found.map_or(Json::Null, |one| one["after"].clone()),
        )
    };
    workloads.map(value).collect()
}

#[test]
fn gateways_merge_by_name_until_1_24() {
    let sandbox = layered(
        &gateway(2),
        "{components: {egressGateways: [{name: other, enabled: true}]}}",
        &[],
    );
    assert_eq!(
        planned(&sandbox, "1.23", "replicas"),
        json!({"istio-egressgateway": 2, "other": null})
    );
    assert_eq!(
        planned(&sandbox, "1.24", "replicas"),
        json!({"other": null})
    );
    let upgrade = sandbox.lint("--policy istio --mesh-version 1.23 --upgrade-to 1.24");
    assert_holds(
        &upgrade.stdout,
        &["deployment/istio-egressgateway is deleted", "prod.yaml:1"],
    );
}

#[test]
fn a_null_deletes_from_the_file_before_until_1_24_and_then_from_the_chart() {
    let base = "kind: IstioOperator\nspec: {profile: minimal, components: {pilot: {k8s: {resources: {requests: {cpu: 5m, memory: 5Mi}}}}}}";
    let sandbox = layered(
        base,
        "{components: {pilot: {k8s: {resources: {requests: {cpu: null}}}}}}",
        &[],
    );
    let requests = |version| {
        planned(&sandbox, version, "resources")["istiod"]["discovery"]["requests"].clone()
    };
    assert_eq!(requests("1.23"), json!({"cpu": "500m", "memory": "5Mi"}));
    assert_eq!(requests("1.24"), json!({"memory": "5Mi"}));
}

#[test]
fn set_beats_the_files_and_is_typed_as_istioctl_types_it() {
    let own = "components.egressGateways[name:istio-egressgateway].k8s";
    let flags = [
        format!("{own}.replicaCount=7"),
        format!(r"{own}.nodeSelector.example\.com/pool=a\,b"),
        format!("{own}.resources.limits.cpu=2"),
    ];
    let sandbox = layered(&gateway(2), "{}", &flags.each_ref().map(String::as_str));
    assert_eq!(
        planned(&sandbox, "1.23", "replicas"),
        json!({"istio-egressgateway": 7})
    );
    assert_eq!(
        planned(&sandbox, "1.23", "nodeSelector"),
        json!({"istio-egressgateway": {"example.com/pool": "a,b"}})
    );
    assert_eq!(
        sandbox.report("--policy istio").places(),
        [".iop-lint.yaml:1 unknown-field"]
    );
}

#[test]
fn a_set_that_cannot_work_is_reported() {
    let sandbox = layered(
        &gateway(2),
        "{}",
        &["components.egressGateways[name:absent].enabled=true"],
    );
    assert_eq!(sandbox.report("").places(), [".iop-lint.yaml:1 unchecked"]);
    layered(&gateway(2), "{}", &["hub"])
        .lint("")
        .expect_refusal(&["layers", "`hub` is not of the form `path=value`"]);
    Sandbox::with(&[(".iop-lint.yaml", "layers: [{files: [absent.yaml]}]")])
        .lint("")
        .expect_refusal(&["layers", "absent.yaml"]);
}

#[test]
fn adopt_writes_to_the_layer_that_wins() {
    let over = |count| {
        format!(
            "{{components: {{egressGateways: [{{name: istio-egressgateway, k8s: {{replicaCount: {count}}}}}]}}}}"
        )
    };
    let sandbox = layered(&gateway(2), &over(3), &[]);
    sandbox.write("../live.yaml", shipped("examples/live.yaml"));
    sandbox.lint("adopt --live ../live.yaml").expect_status(0);
    assert_holds(&sandbox.read("prod.yaml"), &[&over(5)]);
    assert_holds(&sandbox.read("base.yaml"), &["replicaCount: 2"]);
}
