//! Which policy a run with no flags takes, and what it says of that.

use crate::harness::sandbox::{ANNOTATION, NOTHING, Sandbox, assert_holds, pilot};

/// `spec` is one more line under `spec`.
fn on_pool(pool: &str, spec: &str) -> String {
    pilot(&format!("nodeSelector: {{pool: {pool}}}")) + "  " + spec + "\n"
}

fn edited(spec: &str) -> Sandbox {
    let sandbox = Sandbox::committed(&[("iop.yaml", &on_pool("a", spec))]);
    sandbox.write("iop.yaml", on_pool("b", spec));
    sandbox
}

#[track_caller]
fn choice(sandbox: &Sandbox, flags: &str) -> String {
    let plan = sandbox.report(&format!("plan {flags}")).json();
    let [policy, source] = ["policy", "policy_source"].map(|key| &plan["operators"][0][key]);
    format!("{}: {}", policy.as_str().unwrap(), source.as_str().unwrap())
}

#[test]
fn the_first_sign_decides() {
    for (spec, expected) in [
        ("", "huawei-asm: assumed"),
        ("hub: registry.example.com/istio", "huawei-asm: assumed"),
        ("hub: istio-mirror.example.com", "huawei-asm: assumed"),
        ("hub: docker.io/istio", "istio: the hub docker.io/istio"),
        ("tag: 1.24.0", "istio: the version 1.24.0"),
        ("hub: team.azurecr.io/mesh", "istio: `azurecr.io`"),
        (
            "values: {pilot: {podAnnotations: {iam.gke.io/account: a}}}",
            "istio: `gke.io`",
        ),
        (
            "hub: docker.io/istio\n  tag: 1.18.7-r1",
            "huawei-asm: the version 1.18.7-r1",
        ),
        (
            "tag: 1.25.0\n  hub: swr.cn-north-4.myhuaweicloud.com/asm",
            "huawei-asm: `huaweicloud`",
        ),
    ] {
        let sandbox = edited(spec);
        assert_eq!(choice(&sandbox, ""), expected);
        let rules = sandbox.report("--base HEAD").rules();
        assert_eq!(
            rules == ["ignored-edit"],
            expected.starts_with("huawei-asm"),
            "{spec}"
        );
    }
}

#[test]
fn the_old_side_and_the_snapshot_show_signs_too() {
    let upstream = on_pool("a", "hub: docker.io/istio");
    let misspelt = ANNOTATION
        .replace("asm.huaweicloud.com", "example.com")
        .to_lowercase();
    let annotated = upstream.replace(
        "istio-system}",
        &format!("istio-system, annotations: {{{misspelt}: 'false'}}}}"),
    );
    let sandbox = Sandbox::committed(&[("iop.yaml", &annotated)]);
    sandbox.write("iop.yaml", &upstream);
    assert_eq!(
        choice(&sandbox, "--base HEAD"),
        "huawei-asm: the annotation"
    );

    sandbox.commit();
    sandbox.write(
        "../live.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: istiod, namespace: istio-system},
          spec: {template: {spec: {containers: [{name: discovery, image: 'istio/pilot:1.18.7-r3'}]}}}}",
    );
    assert_eq!(
        choice(&sandbox, "--live ../live.yaml"),
        "huawei-asm: the version 1.18.7-r3"
    );
}

#[test]
fn a_flag_beats_the_config_and_both_beat_the_signs() {
    let sandbox = edited("tag: 1.18.7-r1");
    sandbox.write(".iop-lint.yaml", "policy: istio");
    assert_eq!(choice(&sandbox, ""), "istio: config");
    assert_eq!(
        choice(&sandbox, "--policy huawei-asm"),
        "huawei-asm: --policy"
    );
    assert!(
        !sandbox
            .lint("--policy huawei-asm")
            .stdout
            .contains("the policy")
    );
}

#[test]
fn the_summary_names_an_inferred_policy_only_where_it_decides() {
    assert_holds(
        &edited("").lint("--base HEAD").stdout,
        &[
            "Assumed the policy huawei-asm, since nothing shows the vendor. For upstream Istio, use --policy istio.\n",
        ],
    );
    let sandbox = edited("hub: docker.io/istio");
    let note = "Chose the policy istio from the hub docker.io/istio. For Huawei Cloud ASM, use --policy huawei-asm.\n";
    assert_holds(&sandbox.lint("--base HEAD").stdout, &[note]);
    assert_eq!(
        sandbox
            .lint("--pre-commit iop.yaml")
            .expect_status(0)
            .stdout,
        note
    );

    sandbox.write(
        "iop.yaml",
        on_pool(
            "a",
            "hub: docker.io/istio\n  meshConfig: {enableTracing: true}",
        ),
    );
    assert_eq!(
        sandbox
            .lint("--pre-commit iop.yaml")
            .expect_status(0)
            .stdout,
        ""
    );
}

#[test]
fn a_history_is_judged_by_the_signs_of_today() {
    let sandbox = edited("");
    sandbox.commit();
    assert_eq!(sandbox.report("--since HEAD~1").rules(), ["ignored-edit"]);
    sandbox.write("iop.yaml", on_pool("b", "hub: docker.io/istio"));
    sandbox.commit();
    assert_eq!(sandbox.report("--since HEAD~2").rules(), NOTHING);
}

#[test]
fn upstream_users_hear_nothing_of_the_console() {
    let sandbox = Sandbox::with(&[
        ("iop.yaml", &crate::harness::sandbox::gateway(3)),
        (
            "../live.yaml",
            &crate::harness::sandbox::shipped("examples/live.yaml"),
        ),
    ]);
    for command in [
        "",
        "plan",
        "plan --summary",
        "adopt --diff",
        "--format markdown",
    ] {
        for live in ["", "--live ../live.yaml"] {
            let outcome = sandbox.lint(&format!("{command} --policy istio {live}"));
            let text = (outcome.stdout + &outcome.stderr)
                .to_lowercase()
                .replace("console-overwrite", "");
            assert!(
                !text.contains("console") && !text.contains("annotation"),
                "{text}"
            );
        }
    }
}
