//! `iop-lint plan`.

use serde_json::json;

use crate::harness::sandbox::{Sandbox, annotated, assert_holds, gateway, pilot, shipped, text};

fn sandbox(new: &str) -> Sandbox {
    Sandbox::with(&[
        ("new/iop.yaml", new),
        ("old/iop.yaml", &gateway(2)),
        ("live.yaml", &shipped("examples/live.yaml")),
    ])
}

#[test]
fn the_outcome_follows_the_annotation_the_baseline_and_the_snapshot() {
    let (change, live, both) = (
        "--base-dir old",
        "--live live.yaml",
        "--base-dir old --live live.yaml",
    );
    let cases = [
        (gateway(2), "", "unenforced"),
        (gateway(2), live, "drifted"),
        (gateway(3), change, "ignored"),
        (gateway(5), both, "caught-up"),
        (annotated(&gateway(3)), change, "applied"),
        (annotated(&gateway(3)), both, "overwrites"),
        (annotated(&gateway(5)), live, "unchanged"),
        (
            gateway(2).replace("- name: istio-egressgateway", "- name: out"),
            change,
            "created",
        ),
    ];
    for (new, flags, expected) in cases {
        let plan = sandbox(&new)
            .report(&format!("plan new {flags}"))
            .expect_status(0)
            .json();
        let field = &plan["operators"][0]["workloads"][0]["fields"][0];
        assert_eq!(
            [text(&field["field"]), text(&field["outcome"])],
            ["replicas", expected]
        );
    }
}

#[test]
fn the_json_has_all_three_values() {
    let plan = sandbox(&gateway(3))
        .report("plan new --base-dir old --live live.yaml")
        .json();
    let workload = &plan["operators"][0]["workloads"][0];
    let name =
        json!({"kind": "Deployment", "namespace": "istio-system", "name": "istio-egressgateway"});
    let leaf = json!({"path": [], "outcome": "ignored", "certain": true, "before": 2, "after": 3, "live": 5, "manager": null});
    assert_eq!(
        [&workload["workload"], &workload["fields"][0]["leaves"][0]],
        [&name, &leaf]
    );
}

#[test]
fn a_long_value_gets_a_line_of_its_own() {
    let sandbox = Sandbox::with(&[(
        "iop.yaml",
        &pilot("tolerations: [{key: dedicated, operator: Exists}]"),
    )]);
    let rows = "    ? tolerations  -       (below)   -     not enforced\n        \
                proposed  [{key: dedicated, operator: Exists}]\n";
    assert_holds(&sandbox.lint("plan").stdout, &[rows]);
}

#[test]
fn what_could_not_be_planned_is_said_in_every_format() {
    let sandbox = sandbox(&gateway("{{ pods }}"));
    for format in ["human", "markdown"] {
        assert_holds(
            &sandbox.lint(&format!("plan new --format {format}")).stdout,
            &["Not planned: new/iop.yaml"],
        );
    }
    assert_eq!(
        sandbox.report("plan new").json()["unchecked"][0]["rule"],
        "unchecked"
    );
}

#[test]
fn chinese_values_keep_the_columns_aligned() {
    let repository =
        Sandbox::committed(&[("iop.yaml", &pilot("nodeSelector: {a: 网关节点, b: edge}"))]);
    repository.write("iop.yaml", pilot("nodeSelector: {a: x, b: x}"));
    let rows = [
        "nodeSelector.a  网关节点  x ",
        "nodeSelector.b  edge      x ",
    ];
    assert_holds(&repository.lint("plan --base HEAD").stdout, &rows);
}
