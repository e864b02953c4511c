//! `--live` and `snapshot`, on the exports of a real API server.

use crate::harness::sandbox::{
    NOTHING, Outcome, Run, Sandbox, annotated, assert_holds, gateway, shipped, text,
};

pub fn export(name: &str) -> String {
    shipped(&format!("tests/fixtures/live/{name}"))
}

/// The exports' operator declares a count under an autoscaler, and the stored snapshot only gets older.
pub fn cluster(operator: &str, export: &str) -> Sandbox {
    let config = "live: live.yaml\nrules: {replicas-under-autoscaler: off}\nmax-snapshot-age: 200y";
    Sandbox::with(&[
        (".iop-lint.yaml", config),
        ("iop.yaml", operator),
        ("live.yaml", export),
    ])
}

pub fn stale_example() -> String {
    let stamp = "{iop-lint/snapshot-format: '1', iop-lint/snapshot-time: '2020-01-01T00:00:00Z'}";
    format!(
        "{}metadata: {{annotations: {stamp}}}",
        shipped("examples/live.yaml")
    )
}

fn conflicts(outcome: &Outcome) -> Vec<String> {
    let findings = outcome
        .findings()
        .into_iter()
        .filter(|finding| !finding["workload"].is_null());
    let words = ["/severity", "/rule", "/workload/name", "/field"];
    findings
        .map(|finding| {
            words
                .map(|word| text(finding.pointer(word).unwrap()))
                .join(" ")
        })
        .collect()
}

fn trimmed(export: &str) -> String {
    Sandbox::new()
        .program("snapshot")
        .run_with(export)
        .expect_status(0)
        .stdout
}

#[test]
fn what_the_server_and_the_autoscaler_change_is_no_drift() {
    for name in ["in-sync.plain.yaml", "routine.yaml", "routine.json"] {
        assert_eq!(
            cluster(&export("iop.yaml"), &export(name))
                .report("")
                .rules(),
            NOTHING,
            "{name}"
        );
        let takeover = cluster(&annotated(&export("iop.yaml")), &export(name));
        takeover.write("../old.yaml", export("iop.yaml"));
        assert_eq!(
            takeover.report("iop.yaml --base-dir ../old.yaml").rules(),
            NOTHING,
            "{name}"
        );
    }
}

#[test]
fn console_edits_are_drift_where_kept_and_lost_where_written() {
    let outcome = cluster(&export("iop.yaml"), &export("console-edits.yaml")).report("");
    let expected = [
        "error console-overwrite istio-ingressgateway image",
        "warning live-drift istiod resources",
        "warning live-drift istiod tolerations",
        "warning console-overwrite istiod env",
        "error console-overwrite istio-ingressgateway autoscaling",
        "warning live-drift istio-egressgateway replicas",
        "warning live-drift istio-egressgateway affinity",
    ];
    assert_eq!(conflicts(&outcome), expected);
    let scaled = &outcome.findings()[5];
    assert_eq!([&scaled["after"], &scaled["live"]], [2, 5]);
    assert_holds(&text(&scaled["message"]), &["written by kubectl"]);
}

#[test]
fn an_annotation_set_in_the_cluster_overwrites_and_what_rests_on_a_default_only_warns() {
    let outcome = cluster(&export("iop.yaml"), &export("iop-edited.plain.yaml")).report("");
    assert_eq!(
        outcome
            .rules()
            .iter()
            .filter(|rule| *rule == "operator-drift")
            .count(),
        2
    );
    let expected = [
        "error console-overwrite istio-egressgateway replicas",
        "warning console-overwrite istio-egressgateway strategy",
        "warning console-overwrite istio-cni-node updateStrategy",
    ];
    assert_holds(&conflicts(&outcome).join("\n"), &expected);
}

#[test]
fn a_trimmed_snapshot_gives_the_same_findings() {
    let report = |snapshot: &str| cluster(&export("iop.yaml"), snapshot).report("").findings();
    for name in [
        "routine.json",
        "console-edits.yaml",
        "iop-edited.plain.yaml",
    ] {
        assert_eq!(
            report(&trimmed(&export(name))),
            report(&export(name)),
            "{name}"
        );
    }
    assert_eq!(
        report(&export("format-1.yaml")),
        report(&export("console-edits.yaml"))
    );
}

#[test]
fn trimming_again_changes_nothing_not_even_the_age() {
    let snapshot = trimmed(&export("format-1.yaml"));
    assert_holds(&snapshot, &["snapshot-time: '2026-12-25T08:33:05Z'"]);
    assert_eq!(trimmed(&snapshot), snapshot);
}

#[test]
fn no_secret_comes_out() {
    let export = "
kind: Secret
metadata: {name: token}
stringData: {token: hunter2}
---
kind: IstioOperator
metadata: {name: mesh, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}
spec: {values: {pilot: {env: {DECLARED: old}}}}
---
kind: Deployment
metadata: {name: istiod, namespace: istio-system, resourceVersion: hunter2}
status: {message: hunter2}
spec:
  template:
    spec:
      containers:
        - {name: discovery, args: [hunter2], env: [{name: TOKEN, value: hunter2}, {name: DECLARED, value: kept}]}
";
    let snapshot = trimmed(export);
    assert!(!snapshot.contains("hunter2"), "{snapshot}");
    assert_holds(&snapshot, &["value: kept", "name: TOKEN"]);
}

#[test]
fn a_stale_snapshot_does_not_excuse_an_edit() {
    let sandbox = Sandbox::with(&[("old.yaml", &gateway(2)), ("new.yaml", &gateway(5))]);
    let rules = |snapshot: &str| {
        sandbox.write("snapshots/live.yaml", snapshot);
        sandbox
            .report("new.yaml --base-dir old.yaml --live snapshots/live.yaml")
            .rules()
    };
    assert_eq!(rules(&trimmed(&shipped("examples/live.yaml"))), NOTHING);
    assert_eq!(rules(&stale_example()), ["stale-snapshot", "ignored-edit"]);
}

#[test]
fn a_snapshot_that_cannot_be_used_is_refused_with_the_way_to_make_one() {
    let other_mesh = shipped("examples/live.yaml").replace("istio-system", "other");
    for (export, cause) in [
        ("items: [", "live.yaml"),
        ("", "live.yaml"),
        (&other_mesh, "another mesh"),
    ] {
        cluster(&gateway(2), export)
            .lint("")
            .expect_refusal(&[cause, "kubectl get"]);
    }
    Sandbox::new()
        .lint("--live missing.yaml")
        .expect_refusal(&["missing.yaml", "kubectl get"]);
    Sandbox::new()
        .program("snapshot")
        .run_with("items: [")
        .expect_refusal(&["kubectl get"]);
    let future = export("format-1.yaml").replace("snapshot-format: '1'", "snapshot-format: '2'");
    cluster(&gateway(2), &future)
        .lint("")
        .expect_refusal(&["live.yaml", "format"]);
}

#[test]
fn one_snapshot_cannot_be_of_two_clusters() {
    let sandbox = cluster(&gateway(2), &shipped("examples/live.yaml"));
    sandbox.write("west/iop.yaml", gateway(2));
    sandbox
        .lint("")
        .expect_refusal(&["two clusters", "overrides"]);
}

#[test]
fn the_plan_and_the_finding_agree_on_what_is_uncertain() {
    let live = "kind: Deployment\nmetadata: {name: istiod, namespace: istio-system}
spec: {template: {spec: {containers: [{name: discovery, env: [{name: A, value: console}]}]}}}";
    let iop = crate::harness::sandbox::pilot("env: [{name: A, value: git}]");
    let sandbox = Sandbox::with(&[("iop.yaml", &iop), ("../live.yaml", live)]);
    let flags = "--live ../live.yaml --mesh-version 1.18.7";
    assert_holds(
        &sandbox.lint(flags).stdout,
        &["may lose a console edit: env.A"],
    );
    assert_holds(
        &sandbox.lint(&format!("plan {flags}")).stdout,
        &["overwrites a console edit, probably"],
    );
}

#[test]
fn an_export_too_large_to_plan_is_refused_by_name() {
    let labels: Vec<String> = (0..150_001).map(|index| format!("k{index}: v")).collect();
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    let pod = format!(
        "nodeSelector: {{{}}}\n          containers:",
        labels.join(", ")
    );
    sandbox.write(
        "../live.yaml",
        shipped("examples/live.yaml").replace("containers:", &pod),
    );
    let refusal = sandbox.lint("--live ../live.yaml").expect_status(2).stderr;
    assert_holds(&refusal, &["live.yaml", "limit of 150000 values"]);
}
