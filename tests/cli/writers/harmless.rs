//! A write changes only what it means to, and a command is safe to paste.

use crate::harness::sandbox::{Run, Sandbox, assert_holds, gateway, shipped, text};

const COUNT: &str = "spec.components.egressGateways.0.k8s.replicaCount";

fn with_live(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::committed(files);
    sandbox.write("../live.yaml", shipped("examples/live.yaml"));
    sandbox
}

#[track_caller]
fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn adopt_scales_no_other_deployment() {
    let kustomization = format!(
        "resources: [iop.yaml, billing.yaml]
replacements: [{{source: {{kind: IstioOperator, fieldPath: {COUNT}}}, targets: [{{select: {{kind: Deployment}}, fieldPaths: [spec.replicas]}}]}}]"
    );
    let sandbox = with_live(&[
        ("kustomization.yaml", &kustomization),
        ("iop.yaml", &gateway(2)),
        (
            "billing.yaml",
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: billing}, spec: {replicas: 1}}",
        ),
    ]);
    sandbox
        .lint("adopt --live ../live.yaml")
        .expect_refusal(&["the Deployment billing would change too"]);
    assert_untouched(&sandbox);
}

#[test]
#[ignore = "needs helm"]
fn adopt_spares_another_chart_that_takes_the_same_values() {
    let chart = "{apiVersion: v2, name: any, version: 1.0.0}";
    let sandbox = with_live(&[
        (
            ".iop-lint.yaml",
            "helm: [{chart: mesh, values: [prod.yaml]}, {chart: shop, values: [prod.yaml]}]",
        ),
        ("prod.yaml", "pods: 2\n"),
        ("mesh/Chart.yaml", chart),
        (
            "mesh/templates/iop.yaml",
            &gateway("{{ .Values.pods }}").replace("memory: 1Gi", "memory: 2Gi"),
        ),
        ("shop/Chart.yaml", chart),
        (
            "shop/templates/shop.yaml",
            "kind: Deployment\nmetadata: {name: shop}\nspec:\n  replicas: {{ .Values.pods }}\n",
        ),
    ]);
    sandbox
        .lint("adopt --patch --live ../live.yaml")
        .expect_refusal(&["the Deployment shop would change too"]);
    assert_untouched(&sandbox);
}

#[test]
fn a_folder_that_a_set_sends_to_several_clusters_is_shared() {
    for (generator, is_shared) in [
        ("list: {elements: [{name: prod}]}", false),
        ("list: {elements: [{name: prod}, {name: dev}]}", true),
        ("clusters: {}", true),
    ] {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: mesh}}\nspec:
  generators: [{{{generator}}}]
  template: {{metadata: {{name: '{{{{name}}}}'}}, spec: {{source: {{path: mesh}}, destination: {{name: '{{{{name}}}}'}}}}}}"
        );
        let sandbox = with_live(&[("set.yaml", &set), ("mesh/iop.yaml", &gateway(2))]);
        sandbox.lint("adopt --live ../live.yaml").expect_status(0);
        assert_eq!(
            sandbox.read("mesh/iop.yaml") == gateway(2),
            is_shared,
            "{generator}"
        );
    }
}

#[test]
fn fix_breaks_no_overlay() {
    let misspelt = gateway(2).replace("replicaCount", "replicaCoun");
    let overlay = |operation: &str, key: &str| {
        format!(
            "resources: [../base]\npatches: [{{target: {{kind: IstioOperator}}, patch: '[{{op: {operation}, path: /spec/components/egressGateways/0/k8s/{key}, value: 5}}]'}}]"
        )
    };
    for (prod, complaint) in [
        (overlay("remove", "replicaCoun"), "it would no longer build"),
        (
            overlay("test", "replicaCoun").replace("value: 5", "value: 2"),
            "it would no longer build",
        ),
        (overlay("add", "replicaCount"), ""),
    ] {
        let sandbox = Sandbox::committed(&[
            ("base/iop.yaml", &misspelt),
            ("base/kustomization.yaml", "resources: [iop.yaml]"),
            ("dev/kustomization.yaml", "resources: [../base]"),
            ("prod/kustomization.yaml", &prod),
        ]);
        assert_holds(&sandbox.lint("--fix dev").stderr, &[complaint]);
        assert_eq!(
            sandbox.read("base/iop.yaml") == gateway(2),
            complaint.is_empty(),
            "{prod}"
        );
    }
}

#[test]
fn console_only_needs_the_whole_history() {
    let sandbox = with_live(&[("iop.yaml", &gateway(5))]);
    sandbox.write("iop.yaml", gateway(8));
    sandbox.commit();
    sandbox.git(&format!(
        "clone -q --depth 1 file://{} ../shallow",
        sandbox.path("").display()
    ));
    sandbox
        .lint("adopt ../shallow --console-only --live ../live.yaml")
        .expect_refusal(&["whole history", "--unshallow"]);
    sandbox
        .lint("adopt --console-only --live ../live.yaml")
        .expect_status(0);
    assert_holds(&sandbox.read("iop.yaml"), &["replicaCount: 8"]);
}

#[test]
fn adopt_names_the_console_edits_that_it_leaves() {
    let sandbox = with_live(&[("iop.yaml", &gateway(2))]);
    sandbox.write(
        "../live.yaml",
        shipped("examples/live.yaml").replace(":1.18.7-r3", ":1.18.7-r3-hotfix"),
    );
    let outcome = sandbox
        .lint("adopt --enforce --live ../live.yaml")
        .expect_status(0);
    assert_holds(
        &outcome.stderr,
        &[
            "will lose a console edit",
            "image.tag is 1.18.7-r3 in git and '1.18.7-r3-hotfix'",
        ],
    );
}

#[test]
fn an_upgrade_has_a_command_only_for_an_edit_that_was_never_applied() {
    for (first, has_command) in [(5, true), (4, false)] {
        let sandbox = with_live(&[("iop.yaml", &gateway(first))]);
        sandbox.write("iop.yaml", gateway(2));
        sandbox.commit();
        let findings = sandbox
            .report("--upgrade-to 1.28.2-r1 --live ../live.yaml")
            .findings();
        let count = findings
            .iter()
            .find(|one| one["field"] == "replicas")
            .unwrap();
        assert_eq!(count["command"].is_string(), has_command, "{count}");
    }
}

#[test]
fn the_help_beside_a_command_names_the_live_value() {
    let sandbox = with_live(&[("iop.yaml", &gateway(2))]);
    sandbox.write("iop.yaml", gateway(3));
    let finding = sandbox
        .report("--base HEAD --live ../live.yaml")
        .only_finding();
    assert_holds(
        &text(&finding["help"]),
        &[
            "--replicas=3",
            "replicas is 5 in the cluster",
            "iop-lint adopt",
        ],
    );
}

#[test]
fn a_command_keeps_the_order_of_variables_and_holds_no_placeholder() {
    let with_env = |env: &str| gateway(format!("2\n          env: [{env}]"));
    let sandbox = Sandbox::committed(&[("iop.yaml", &with_env("{name: HOST, value: a}"))]);
    let after = with_env("{name: HOST, value: a}, {name: ADDRESS, value: '$(HOST):80'}");
    sandbox.write("iop.yaml", &after);
    let command = || sandbox.report("--base HEAD").only_finding()["command"].clone();
    assert_holds(
        &text(&command()),
        &[r#""$setElementOrder/env":[{"name":"HOST"},{"name":"ADDRESS"}]"#],
    );

    sandbox.write("iop.yaml", gateway(2) + "  namespace: ${NS}\n");
    sandbox.commit();
    sandbox.write("iop.yaml", gateway(3) + "  namespace: ${NS}\n");
    assert!(command().is_null());
}

#[test]
fn a_script_is_refused_unless_each_cluster_has_its_own_context() {
    let sandbox = Sandbox::committed(&[
        ("prod/iop.yaml", &gateway(2)),
        ("dev/iop.yaml", &gateway(2)),
    ]);
    sandbox.write("dev/iop.yaml", gateway(3));
    for (overrides, complaint) in [
        ("{paths: [prod], context: prod}", "it has no `context`"),
        (
            "{paths: [prod, dev], context: prod}",
            "share the context prod",
        ),
    ] {
        sandbox.write(".iop-lint.yaml", format!("overrides: [{overrides}]"));
        sandbox
            .lint("plan --base HEAD --format script")
            .expect_refusal(&[complaint]);
        sandbox
            .lint("--base HEAD --output plan-script=../edits.sh")
            .expect_refusal(&[complaint]);
    }
}

#[test]
fn output_overwrites_no_input_even_when_the_run_fails_or_is_skipped() {
    let sandbox = with_live(&[
        ("iop.yaml", &gateway(2)),
        (".iop-lint.yaml", "live: ../live.yaml"),
    ]);
    for file in ["iop.yaml", ".iop-lint.yaml", "../live.yaml"] {
        let before = sandbox.read(file);
        for mode in ["", "--staged", "--base no-such-revision"] {
            sandbox
                .lint(&format!("{mode} --output json={file}"))
                .expect_status(2);
            assert_eq!(sandbox.read(file), before);
        }
    }
}

#[test]
fn a_failed_run_leaves_no_earlier_report_in_any_format() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    let formats = "human short json github sarif gitlab junit markdown comment plan-human plan-json plan-markdown plan-script";
    let outputs: String = formats
        .split(' ')
        .map(|format| format!(" --output {format}={format}.json"))
        .collect();
    for count in [2, 3] {
        sandbox.write("iop.yaml", gateway(count));
        for _ in 0..2 {
            assert!(sandbox.lint(&format!("--base HEAD{outputs}")).status < 2);
        }
        sandbox
            .lint(&format!("--base no-such-revision{outputs}"))
            .expect_status(2);
        for format in formats.split(' ') {
            assert_eq!(
                std::fs::read_to_string(sandbox.path(&format!("{format}.json")))
                    .unwrap_or_default(),
                ""
            );
        }
    }
    assert_eq!(sandbox.lint("--output sarif=-").json()["version"], "2.1.0");
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_no_temporary_file() {
    let config =
        "commands: [{name: slow, inputs: [in], run: [sh, -c, 'kill -TERM $PPID; exec sleep 20']}]";
    let sandbox = Sandbox::with(&[
        (".iop-lint.yaml", config),
        ("in", ""),
        ("../temporary/.keep", ""),
    ]);
    sandbox
        .program("--exec")
        .env("TMPDIR", sandbox.path("../temporary"))
        .run()
        .expect_status(130);
    assert_eq!(
        std::fs::read_dir(sandbox.path("../temporary"))
            .unwrap()
            .count(),
        1
    );
}
