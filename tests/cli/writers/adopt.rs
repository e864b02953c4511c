//! `iop-lint adopt`.

use serde_json::Value as Json;

use crate::clusters::live::{cluster, export, stale_example};
use crate::harness::sandbox::{
    ANNOTATION, NOTHING, Run, Sandbox, assert_holds, gateway, shipped, text,
};

fn example(operator: &str) -> Sandbox {
    cluster(operator, &shipped("examples/live.yaml"))
}

#[test]
fn only_the_bytes_of_the_values_change() {
    let before = gateway("2   # by day").replace('\n', "\r\n");
    let sandbox = example(&before);
    sandbox.lint("adopt").expect_status(0);
    assert_eq!(
        sandbox.read("iop.yaml"),
        before.replace("2   #", "5   #").replace("1Gi", "'2Gi'")
    );
}

#[test]
fn after_enforcing_no_key_field_is_overwritten_and_a_second_run_changes_nothing() {
    let sandbox = cluster(&export("iop.yaml"), &export("console-edits.yaml"));
    sandbox.lint("adopt --enforce").expect_status(0);
    let adopted = sandbox.read("iop.yaml");
    assert_holds(&adopted, &[&format!("{ANNOTATION}: 'true'")]);
    let overwritten = sandbox
        .report("")
        .findings()
        .into_iter()
        .filter(|found| found["rule"] == "console-overwrite");
    assert_eq!(
        overwritten
            .map(|found| text(&found["field"]))
            .collect::<Vec<_>>(),
        ["image", "autoscaling"]
    );
    assert_holds(
        &sandbox.lint("adopt --enforce").stderr,
        &["not in a key field", "image"],
    );
    assert_eq!(sandbox.read("iop.yaml"), adopted);
}

#[test]
fn the_diff_writes_nothing_and_applies() {
    let [shown, written] = [(); 2].map(|()| example(&gateway(2)));
    let diff = shown.lint("adopt --enforce --diff").expect_status(0).stdout;
    assert_eq!(shown.read("iop.yaml"), gateway(2));
    shown
        .command("git")
        .arg("apply")
        .run_with(&diff)
        .expect_status(0);
    written.lint("adopt --enforce");
    assert_eq!(shown.read("iop.yaml"), written.read("iop.yaml"));
}

#[test]
fn a_shared_base_is_left_alone_and_the_printed_patch_works() {
    let overlay = "resources: [../base]\n";
    let sandbox = Sandbox::with(&[
        ("base/kustomization.yaml", "resources: [iop.yaml]"),
        ("base/iop.yaml", &gateway(2)),
        ("east/kustomization.yaml", overlay),
        ("west/kustomization.yaml", overlay),
        ("live.yaml", &shipped("examples/live.yaml")),
    ]);
    let patch = sandbox
        .lint("adopt east --live live.yaml")
        .expect_status(0)
        .stdout;
    assert_eq!(sandbox.read("base/iop.yaml"), gateway(2));
    sandbox.write("east/kustomization.yaml", format!("{overlay}{patch}"));
    assert_eq!(sandbox.report("east --live live.yaml").rules(), NOTHING);
    assert_eq!(
        sandbox.report("plan east --live live.yaml").json()["operators"][0]["workloads"][0]["fields"]
            [0]["after"],
        Json::from(5)
    );
}

#[test]
fn a_value_is_written_in_the_patch_that_set_it() {
    let patch = "- {op: add, path: /spec/components/egressGateways/0/k8s/replicaCount, value: 3}\n";
    let base = gateway(2).replace("1Gi", "2Gi");
    let sandbox = example(&base);
    sandbox.write(
        "kustomization.yaml",
        "resources: [iop.yaml]\npatches: [{path: pods.yaml, target: {kind: IstioOperator}}]",
    );
    sandbox.write("pods.yaml", patch);
    sandbox.lint("adopt").expect_status(0);
    assert_eq!(
        [sandbox.read("iop.yaml"), sandbox.read("pods.yaml")],
        [base, patch.replace('3', "5")]
    );
}

#[test]
fn a_stale_snapshot_never_turns_the_annotation_on() {
    let sandbox = Sandbox::with(&[("iop.yaml", &gateway(2)), ("live.yaml", &stale_example())]);
    sandbox
        .lint("adopt --enforce --live live.yaml")
        .expect_refusal(&["stale", "nothing was written"]);
    assert_eq!(sandbox.read("iop.yaml"), gateway(2));
}

#[test]
fn without_a_snapshot_it_is_refused() {
    Sandbox::with(&[("iop.yaml", &gateway(2))])
        .lint("adopt")
        .expect_refusal(&["needs a snapshot", "kubectl get"]);
}

#[test]
fn a_gbk_comment_survives() {
    let with_comments =
        |text: &str| [b"# \xcd\xf8\xb9\xd8\n", text.as_bytes(), b"# \xb3\xf6\n"].concat();
    let sandbox = Sandbox::with(&[
        ("clean/iop.yaml", &gateway(2)),
        ("../live.yaml", &shipped("examples/live.yaml")),
    ]);
    sandbox.write("gbk/iop.yaml", with_comments(&gateway(2)));
    for folder in ["clean", "gbk"] {
        sandbox
            .lint(&format!("adopt {folder} --live ../live.yaml"))
            .expect_status(0);
    }
    let adopted = sandbox.read("clean/iop.yaml");
    assert_ne!(adopted, gateway(2));
    assert_eq!(
        std::fs::read(sandbox.path("gbk/iop.yaml")).unwrap(),
        with_comments(&adopted)
    );
}
