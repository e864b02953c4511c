//! The `kubectl` command in the help of `ignored-edit`, as a shell splits it.
#![cfg(unix)]

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{ANNOTATION, Run, Sandbox, assert_holds, gateway, pilot, text};

fn arguments(old: &str, new: &str) -> Vec<String> {
    let sandbox = Sandbox::with(&[("old/iop.yaml", old), ("new/iop.yaml", new)]);
    let help = text(
        &sandbox
            .report("new --base-dir old --mesh-version 1.18.7-r3")
            .only_finding()["help"],
    );
    assert_holds(&help, &["iop-lint: accept", ANNOTATION]);
    let command = help
        .lines()
        .find(|line| line.trim_start().starts_with("kubectl "))
        .unwrap();
    let script = format!("kubectl() {{ printf '%s\\n' \"$@\"; }}\n{command}");
    sandbox
        .command("sh")
        .run_with(&script)
        .expect_status(0)
        .stdout
        .lines()
        .map(Into::into)
        .collect()
}

fn patch(old: &str, new: &str) -> Json {
    let words = arguments(&pilot(old), &pilot(new));
    assert_eq!(
        words[..words.len() - 1],
        ["-n", "istio-system", "patch", "deployment/istiod", "-p"]
    );
    serde_json::from_str::<Json>(&words[5]).unwrap()["spec"].clone()
}

#[test]
fn a_count_is_scaled() {
    let expected = [
        "-n",
        "istio-system",
        "scale",
        "deployment/istio-egressgateway",
        "--replicas=3",
    ];
    assert_eq!(arguments(&gateway(2), &gateway(3)), expected);
}

#[test]
fn a_patch_has_only_the_changed_leaves_and_null_for_a_removed_one() {
    let changed = patch(
        "nodeSelector: {a: b, c: d, e: f}",
        "nodeSelector: {a: b, c: x}",
    );
    assert_eq!(
        changed["template"]["spec"],
        json!({"nodeSelector": {"c": "x", "e": null}})
    );
    let surge = patch(
        "strategy: {rollingUpdate: {maxSurge: 1}}",
        "strategy: {rollingUpdate: {maxSurge: 2}}",
    );
    assert_eq!(
        surge,
        json!({"strategy": {"rollingUpdate": {"maxSurge": 2}}})
    );
}

#[test]
fn a_patch_names_the_container() {
    let containers = |old, new| patch(old, new)["template"]["spec"]["containers"].clone();
    let resized = json!([{"name": "discovery", "resources": {"limits": {"memory": "2Gi"}}}]);
    assert_eq!(
        containers(
            "resources: {limits: {memory: 1Gi}}",
            "resources: {limits: {memory: 2Gi}}"
        ),
        resized
    );
    let removed = json!([{"name": "discovery", "env": [{"name": "A", "$patch": "delete"}]}]);
    assert_eq!(containers("env: [{name: A, value: a}]", "env: []"), removed);
}

#[test]
fn no_command_is_given_where_none_is_safe() {
    let autoscaled = |count| {
        pilot(&format!(
            "{count}\nhpaSpec: {{minReplicas: 6, maxReplicas: 10}}"
        ))
    };
    let limit = |cpu| pilot(&format!("resources: {{limits: {{cpu: '{cpu}'}}}}"));
    for (old, new, why) in [
        (
            autoscaled("replicaCount: 6"),
            autoscaled(""),
            "leaves the count to the autoscaler",
        ),
        (
            autoscaled("replicaCount: 6"),
            autoscaled("replicaCount: 2"),
            "minimum of 6",
        ),
        (limit("1"), limit("${CPU}"), "placeholder"),
        (limit("1"), limit("100m"), "a request above its limit"),
    ] {
        let sandbox = Sandbox::with(&[("old/iop.yaml", &old), ("new/iop.yaml", &new)]);
        let findings = sandbox.report("new --base-dir old").findings();
        let help = text(
            &findings
                .iter()
                .find(|finding| finding["rule"] == "ignored-edit")
                .unwrap()["help"],
        );
        assert!(help.contains(why) && !help.contains("kubectl"), "{help}");
    }
}

#[test]
fn a_value_is_never_code() {
    let value = "it's $(exit 3); `exit 3` \"\\\n";
    let changed = patch(
        "nodeSelector: {a: b}",
        &format!("nodeSelector: {{a: {}}}", json!(value)),
    );
    assert_eq!(changed["template"]["spec"]["nodeSelector"]["a"], value);
}
