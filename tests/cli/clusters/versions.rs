//! Finding the mesh version, what each version does with an edit, and `--upgrade-to`.

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{
    NOTHING, Sandbox, annotated, assert_holds, gateway, pilot, shipped, text,
};

const LOGGED: &str = "  meshConfig: {accessLogFile: /dev/stdout}\n";

fn operator(spec: &str) -> String {
    format!(
        "kind: IstioOperator\nmetadata: {{name: mesh, namespace: istio-system}}\nspec: {spec}\n"
    )
}

fn istiod(name: &str, tag: &str) -> String {
    let container = json!({"name": "discovery", "image": format!("example.com/pilot:{tag}"), "resources": {"requests": {"cpu": "500m", "memory": "2Gi"}}});
    let spec = json!({"strategy": {"rollingUpdate": {"maxSurge": "100%"}}, "template": {"spec": {"containers": [container]}}});
    format!(
        "---\n{}\n",
        json!({"kind": "Deployment", "metadata": {"name": name, "namespace": "istio-system"}, "spec": spec})
    )
}

fn change(old: &str, new: &str, live: &str) -> Sandbox {
    let sandbox = Sandbox::committed(&[("iop.yaml", old)]);
    sandbox.write("iop.yaml", new);
    sandbox.write("../live.yaml", live);
    sandbox
}

fn outcomes(plan: &Json) -> Vec<String> {
    let workloads = plan["operators"][0]["workloads"].as_array().unwrap().iter();
    let fields = workloads.flat_map(|workload| workload["fields"].as_array().unwrap());
    let changed = fields.filter(|field| field["outcome"] != "unchanged");
    changed
        .map(|field| format!("{} {}", text(&field["field"]), text(&field["outcome"])))
        .collect()
}

#[test]
fn the_version_is_the_first_that_is_stated() {
    let found = |spec: &str, flags: &str| {
        let live = istiod("istiod", "1.9.1")
            + &istiod("istiod-blue", "1.10.1")
            + &istiod("istiod-1-15-7-r3", "1.11.1");
        let sandbox = Sandbox::with(&[
            ("iop.yaml", &operator(spec)),
            ("../live.yaml", &live),
            ("../config.yaml", "mesh-version: 1.20"),
        ]);
        let plan = &sandbox
            .report(&format!("plan --live ../live.yaml {flags}"))
            .json()["operators"][0];
        format!(
            "{} {}",
            text(&plan["mesh_version"]),
            text(&plan["mesh_version_source"])
        )
    };
    let all =
        "{tag: 1.13.9, revision: 1-15-7-r3, values: {global: {tag: 1.8.6-r1-20220512225026}}}";
    assert_eq!(
        found(all, "--config ../config.yaml --mesh-version 1.22"),
        "1.22 --mesh-version"
    );
    assert_eq!(found(all, "--config ../config.yaml"), "1.20 config");
    assert_eq!(found(all, ""), "1.13.9 spec.tag");
    assert_eq!(
        found(&all.replace("1.13.9", "latest"), ""),
        "1.8.6-r1 spec.values.global.tag"
    );
    assert_eq!(
        found("{revision: 1-15-7-r3}", ""),
        "1.15.7-r3 spec.revision"
    );
    assert_eq!(found("{revision: blue}", ""), "1.10.1 snapshot");
    assert_eq!(found("{}", ""), "1.9.1 snapshot");
}

#[test]
fn a_newer_minor_is_said_to_be_modelled_as_the_newest() {
    let sandbox = Sandbox::with(&[("iop.yaml", &operator("{tag: 1.40.0}"))]);
    assert_holds(
        &sandbox.lint("").stdout,
        &["how Istio 1.40 differs from 1.31"],
    );
}

#[test]
fn the_snapshot_settles_whether_reconciling_is_paused() {
    let live = |pause: &str| {
        let copy = gateway(2).replacen(
            "metadata:\n",
            &format!("metadata:\n  annotations: {{install.istio.io/ignoreReconcile: '{pause}'}}\n"),
            1,
        );
        format!("{}---\n{copy}", shipped("examples/live.yaml"))
    };
    let severities = |pause, flags: &str| -> Vec<String> {
        let findings = change(&gateway(2), &(gateway(2) + LOGGED), &live(pause))
            .report(&format!("--base HEAD {flags}"))
            .findings();
        findings
            .iter()
            .map(|finding| format!("{} {}", text(&finding["rule"]), text(&finding["severity"])))
            .collect()
    };
    assert_eq!(
        severities("true", "--mesh-version 1.18.7-r4"),
        ["reconcile-paused warning"]
    );
    assert_eq!(severities("true", "--mesh-version 1.18.7-r3"), NOTHING);
    assert_eq!(
        severities("true", "--mesh-version 1.18.7-r4 --live ../live.yaml"),
        ["reconcile-paused error"]
    );
    assert_eq!(
        severities("false", "--mesh-version 1.18.7-r4 --live ../live.yaml"),
        NOTHING
    );
}

#[test]
fn an_edit_that_is_paused_or_unread_has_no_effect_in_a_plan() {
    let sandbox = change(&annotated(&gateway(2)), &annotated(&gateway(3)), "");
    let planned = |version| {
        outcomes(
            &sandbox
                .report(&format!("plan --base HEAD --mesh-version {version}"))
                .json(),
        )
    };
    assert_eq!(planned("1.18.7-r3"), ["replicas applied"]);
    assert_eq!(planned("1.18.7-r4"), ["replicas no-effect"]);
    assert_eq!(planned("1.28.2-r1"), ["replicas no-effect"]);
}

#[test]
fn a_workload_may_carry_the_revision_in_its_name() {
    for name in [
        "istio-egressgateway-1-15-7-r3",
        "istio-egressgateway-1-15-7-r3-istio-system",
    ] {
        let live = shipped("examples/live.yaml").replace("istio-egressgateway", name);
        let sandbox = change(&gateway(2), &gateway(3), &live);
        let flags = "--live ../live.yaml --mesh-version 1.15.7-r3";
        let finding = sandbox
            .report(&format!("--base HEAD {flags}"))
            .only_finding();
        assert_eq!(
            (&finding["workload"]["name"], &finding["live"]),
            (&name.into(), &5.into())
        );
        assert_holds(
            &text(&finding["help"]),
            &[&format!("scale deployment/{name} ")],
        );
        sandbox.lint(&format!("adopt {flags}")).expect_status(0);
        assert_holds(&sandbox.read("iop.yaml"), &["replicaCount: 5"]);
    }
}

#[test]
fn a_default_of_the_version_before_is_no_console_edit() {
    let [old, new] =
        ["1.18.7", "1.23.2"].map(|tag| operator(&format!("{{profile: minimal, tag: {tag}}}")));
    let sandbox = change(&old, &new, &istiod("istiod", "1.18.7"));
    assert_eq!(
        sandbox
            .report("--base HEAD --policy istio --live ../live.yaml")
            .rules(),
        NOTHING
    );
    // Where the cluster runs the new version already, somebody has removed istiod's toleration.
    let sandbox = change(&new, &new, &istiod("istiod", "1.23.2"));
    assert_eq!(
        sandbox.report("--policy istio --live ../live.yaml").rules(),
        ["console-overwrite"]
    );
}

#[test]
fn on_1_8_a_removal_is_ignored_whatever_the_policy() {
    let sandbox = change(
        &pilot("nodeSelector: {a: b, c: d}"),
        &pilot("nodeSelector: {a: b}"),
        "",
    );
    let finding = sandbox
        .report("--base HEAD --policy istio --mesh-version 1.8.6")
        .only_finding();
    assert_eq!(
        (&finding["rule"], &finding["severity"]),
        (&"ignored-edit".into(), &"warning".into())
    );
    assert_eq!(
        sandbox
            .report("--base HEAD --policy istio --mesh-version 1.9.9")
            .rules(),
        NOTHING
    );
}

fn lost_keys(spec: &str, versions: &str) -> Vec<String> {
    let findings = Sandbox::with(&[("iop.yaml", &operator(spec))])
        .report(versions)
        .findings();
    let lost = findings
        .iter()
        .filter(|finding| finding["rule"] == "lost-on-upgrade");
    lost.map(|finding| text(&finding["key"])).collect()
}

#[test]
fn asm_1_28_keeps_only_what_the_vendor_lists() {
    let spec = "{hub: example.com, components: {
        pilot: {k8s: {nodeSelector: {a: b}, env: [{name: A, value: a}]}},
        cni: {enabled: true, k8s: {env: [{name: A, value: a}]}},
        ingressGateways: [{name: off, enabled: false, k8s: {service: {type: NodePort}}}],
        egressGateways: [{name: out, enabled: true, k8s: {readinessProbe: {initialDelaySeconds: 1, periodSeconds: 2}}}]},
      values: {pilot: {autoscaleMin: 1, env: {PILOT_ENABLE_INBOUND_PASSTHROUGH: 'false'}}, telemetry: {enabled: false}}}";
    let lost = [
        "spec.hub",
        "spec.components.pilot.k8s.env[A]",
        "spec.components.egressGateways[out].k8s.readinessProbe.periodSeconds",
    ];
    assert_eq!(
        lost_keys(spec, "--mesh-version 1.18.7-r3 --upgrade-to 1.28.2-r1"),
        lost
    );
    assert_eq!(
        lost_keys(spec, "--mesh-version 1.18.7-r3 --upgrade-to 1.28"),
        lost
    );
    assert_eq!(
        lost_keys(spec, "--mesh-version 1.15.7-r3 --upgrade-to 1.18.7-r3"),
        NOTHING
    );
}

#[test]
fn a_key_field_that_the_workload_lacks_is_lost() {
    let sandbox = change(&gateway(2), &gateway(2), &shipped("examples/live.yaml"));
    let findings = sandbox
        .report("--live ../live.yaml --mesh-version 1.18.7-r3 --upgrade-to 1.28.2-r1")
        .expect_status(1)
        .findings();
    let count = findings
        .iter()
        .find(|finding| finding["field"] == "replicas")
        .unwrap();
    assert_holds(
        &text(&count["help"]),
        &["before the upgrade", "iop-lint adopt"],
    );
}

#[test]
fn upstream_1_24_reads_some_settings_differently() {
    for (spec, key) in [
        ("{namespace: mesh}", "spec.namespace"),
        (
            "{components: {ingressGateways: [{name: edge, enabled: true}]}}",
            "spec.components.ingressGateways",
        ),
        (
            "{profile: empty, components: {egressGateways: [{name: out}]}}",
            "spec.components.egressGateways[out]",
        ),
        (
            "{components: {pilot: {k8s: {replicaCount: 0}}}, values: {pilot: {autoscaleEnabled: false}}}",
            "spec.components.pilot.k8s.replicaCount",
        ),
        (
            "{components: {pilot: {k8s: {nodeSelector: {a: b}}}}, values: {pilot: {nodeSelector: {a: c}}}}",
            "spec.values.pilot.nodeSelector.a",
        ),
        (
            "{revision: default, components: {pilot: {k8s: {nodeSelector: {a: b}}}}}",
            "spec.components.pilot.k8s.nodeSelector.a",
        ),
        (
            "{values: {gateways: {istio-ingressgateway: {labels: {a: b}}}}}",
            "spec.values.gateways.istio-ingressgateway.labels.a",
        ),
        (
            "{values: {global: {jwtPolicy: first-party-jwt}}}",
            "spec.values.global.jwtPolicy",
        ),
        ("{profile: external}", "spec.profile"),
        (
            "{compatibilityVersion: '1.20'}",
            "spec.compatibilityVersion",
        ),
    ] {
        assert_eq!(
            lost_keys(
                spec,
                "--policy istio --mesh-version 1.21.6 --upgrade-to 1.24.2"
            ),
            [key]
        );
    }
    let unharmed = "{profile: demo, values: {cni: {repair: {labelPods: true}}}, components: {cni: {enabled: true}}}";
    assert_eq!(
        lost_keys(
            unharmed,
            "--policy istio --mesh-version 1.12 --upgrade-to 1.31"
        ),
        NOTHING
    );
}

#[test]
fn an_upgrade_reports_only_what_the_new_version_alone_refuses() {
    let sandbox = Sandbox::with(&[("iop.yaml", &operator("{resourceSuffix: a, typo: b}"))]);
    let finding = sandbox
        .report("--mesh-version 1.23.6 --upgrade-to 1.24.2")
        .only_finding();
    assert_eq!(
        (&finding["rule"], &finding["key"]),
        (&"unknown-field".into(), &"spec.resourceSuffix".into())
    );
}

#[test]
fn an_upgrade_needs_a_known_version_and_a_later_one() {
    let sandbox = Sandbox::with(&[("iop.yaml", &operator("{}"))]);
    sandbox
        .lint("--upgrade-to 1.24")
        .expect_refusal(&["iop.yaml", "--mesh-version"]);
    sandbox
        .lint("--upgrade-to 1.18.7-r2 --mesh-version 1.18.7-r3")
        .expect_refusal(&["older", "1.18.7-r3"]);
    sandbox
        .lint("--upgrade-to next")
        .expect_refusal(&["not a mesh version"]);
    sandbox
        .lint("adopt --upgrade-to 1.24")
        .expect_refusal(&["a check or a plan"]);
}
