//! No output, command, fingerprint or written file carries a secret. Every secret here has `hush` in it.

use crate::harness::sandbox::{NOTHING, Run, Sandbox, assert_holds, gateway, shipped};

const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: mesh, namespace: flux-system}
spec:
  path: ./mesh
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}
";
const REFERENCE: &str = "env: [{name: TOKEN, valueFrom: {secretKeyRef: {key: k}}}]";

/// The gateway with one more line under its `k8s`.
fn gateway_with(k8s: &str) -> String {
    gateway(format!("2\n          {k8s}"))
}

fn secret(value: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: vars, namespace: flux-system}}, stringData: {{TOKEN: '{value}'}}}}\n"
    )
}

fn running(variables: &str) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: istio-egressgateway, namespace: istio-system}}
spec:
  replicas: 2
  strategy: {{rollingUpdate: {{maxSurge: 100%, maxUnavailable: 25%}}}}
  template:
    metadata: {{annotations: {{vault/password: hush-annotation, team: mesh}}}}
    spec:
      containers:
        - name: istio-proxy
          image: example.com/proxyv2:1.18.7-r3
          resources: {{limits: {{cpu: '2', memory: 1Gi}}, requests: {{cpu: 100m, memory: 128Mi}}}}
          env: [{variables}]
"
    )
}

/// Returns the rules that fire.
#[track_caller]
fn shows_no_secret(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let formats = [
        "human",
        "short",
        "json",
        "github",
        "sarif",
        "gitlab",
        "junit",
        "markdown",
        "comment",
        "plan-human",
        "plan-json",
        "plan-script",
    ];
    let outputs: String = formats
        .iter()
        .map(|format| format!(" --output {format}=../{format}"))
        .collect();
    let outcome = sandbox.report(&format!("{flags}{outputs}"));
    for text in formats
        .map(|format| sandbox.read(&format!("../{format}")))
        .iter()
        .chain([&outcome.stderr])
    {
        assert!(
            !text.contains("hush") && !text.contains("<secret-"),
            "{text}"
        );
    }
    outcome.rules()
}

#[test]
fn an_edit_to_a_secret_is_found_and_not_shown() {
    let iop = gateway_with("env: [{name: URL, value: 'https://me:${TOKEN}@example.com'}]");
    let sandbox = Sandbox::committed(&[
        ("mesh/iop.yaml", &iop),
        ("flux/mesh.yaml", FLUX),
        ("flux/secret.yaml", &secret("hush-1")),
    ]);
    let mut fingerprints = Vec::new();
    for value in ["hush-2", "hush-3"] {
        sandbox.write("flux/secret.yaml", secret(value));
        assert_eq!(shows_no_secret(&sandbox, "--base HEAD"), ["ignored-edit"]);
        let finding = sandbox.report("--base HEAD").only_finding();
        assert_eq!(finding["after"]["istio-proxy"]["URL"], "<secret>");
        assert_eq!(finding["path"], "flux/secret.yaml");
        assert!(finding["command"].is_null());
        fingerprints.push(finding["fingerprint"].clone());
    }
    assert_eq!(fingerprints[0], fingerprints[1]);

    // It is still compared with the cluster.
    for (live, expected) in [("hush-3", &NOTHING[..]), ("hush-4", &["ignored-edit"])] {
        sandbox.write(
            "../live.yaml",
            running(&format!(
                "{{name: URL, value: 'https://me:{live}@example.com'}}"
            )),
        );
        assert_eq!(
            shows_no_secret(&sandbox, "--base HEAD --live ../live.yaml"),
            expected
        );
    }
}

#[test]
fn moving_a_value_into_a_secret_is_no_edit() {
    let sandbox = Sandbox::committed(&[
        (
            "mesh/iop.yaml",
            &gateway_with("env: [{name: TOKEN, value: plain}]"),
        ),
        ("flux/mesh.yaml", FLUX),
        ("flux/secret.yaml", &secret("plain")),
    ]);
    sandbox.write(
        "mesh/iop.yaml",
        gateway_with("env: [{name: TOKEN, value: '${TOKEN}'}]"),
    );
    assert_eq!(sandbox.report("--base HEAD").rules(), NOTHING);
}

#[test]
fn what_git_ignores_is_secret_unless_it_is_asked_about() {
    let sandbox = Sandbox::committed(&[
        (".gitignore", "local*"),
        ("mesh/iop.yaml", &gateway(2)),
        (
            "mesh/kustomization.yaml",
            "resources: [iop.yaml]\npatches: [{path: local.yaml}]",
        ),
        (
            "mesh/local.yaml",
            &gateway_with("env: [{name: TOKEN, value: hush}]"),
        ),
        ("local/built.yaml", &gateway(7)),
    ]);
    assert_eq!(shows_no_secret(&sandbox, ""), ["unenforced-field"; 3]);
    for path in ["local", "local/built.yaml"] {
        assert_eq!(sandbox.report(path).findings()[0]["after"], 7);
    }
}

#[test]
fn a_replacement_from_a_secret_is_secret() {
    let kustomization = "resources: [iop.yaml, secret.yaml]
replacements:
  - source: {kind: Secret, fieldPath: data.token}
    targets: [{select: {kind: IstioOperator}, fieldPaths: [spec.components.egressGateways.0.k8s.env.0.value]}]";
    let sandbox = Sandbox::with(&[
        ("kustomization.yaml", kustomization),
        (
            "iop.yaml",
            &gateway_with("env: [{name: TOKEN, value: none}]"),
        ),
        (
            "secret.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {token: hush}}",
        ),
    ]);
    assert_eq!(shows_no_secret(&sandbox, ""), ["unenforced-field"; 3]);
}

#[test]
#[ignore = "needs helm"]
fn what_a_chart_makes_of_a_secret_is_secret() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: mesh, namespace: flux-system}\nspec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: Secret, name: vars, valuesKey: TOKEN}]\n";
    let sandbox = Sandbox::committed(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        ),
        (
            "chart/templates/iop.yaml",
            &gateway_with("env: [{name: TOKEN, value: {{ .Values.token | lower }} }]"),
        ),
        ("release.yaml", release),
        ("secret.yaml", &secret("token: HUSH-1")),
    ]);
    sandbox.write("secret.yaml", secret("token: HUSH-2"));
    assert_eq!(shows_no_secret(&sandbox, "--base HEAD"), ["ignored-edit"]);
    assert!(!sandbox.read("../human").contains("HUSH"));
    assert_eq!(
        sandbox.report("--base HEAD").only_finding()["after"]["istio-proxy"]["TOKEN"],
        "<secret>"
    );
}

#[test]
fn a_value_pasted_over_a_reference_is_neither_shown_nor_adopted() {
    let pasted = "env: [{name: TOKEN, value: hush-pasted}]";
    for in_git in [REFERENCE, "env: [{name: TOKEN}]"] {
        let iop = gateway_with(&format!(
            "{in_git}\n          podAnnotations: {{team: other}}"
        ));
        let export = gateway_with(pasted) + &running("{name: TOKEN, value: hush-pasted}");
        let sandbox = Sandbox::committed(&[("iop.yaml", &iop), ("../live.yaml", &export)]);
        let mut rules = shows_no_secret(&sandbox, "--live ../live.yaml");
        rules.sort();
        assert_eq!(rules, ["console-overwrite", "live-drift", "operator-drift"]);

        let adopted = sandbox.lint("adopt --live ../live.yaml").expect_status(0);
        assert_holds(
            &adopted.stderr,
            &["env.TOKEN was not adopted, since the cluster's value is secret"],
        );
        sandbox
            .lint("adopt --enforce --live ../live.yaml")
            .expect_refusal(&["is secret"]);
        assert_eq!(sandbox.read("iop.yaml"), iop);
    }
}

#[test]
fn a_snapshot_drops_what_git_keeps_out_and_all_that_is_not_compared() {
    let settings = |token: &str| {
        gateway_with(&format!(
            "env: [{{name: TOKEN, value: '{token}'}}, {{name: MODE, value: fast}}]
          podAnnotations: {{team: mesh}}
          nodeSelector: {{pool: '{token}'}}"
        ))
    };
    let sandbox = Sandbox::committed(&[
        ("mesh/iop.yaml", &settings("${TOKEN}")),
        ("flux/mesh.yaml", FLUX),
    ]);
    let workload = running("{name: TOKEN, value: hush}, {name: MODE, value: slow}").replace(
        "    spec:\n",
        "    spec:\n      nodeSelector: {pool: hush}\n",
    );
    let others = "---\n{apiVersion: v1, kind: Service, metadata: {name: billing, namespace: istio-system}, spec: {externalName: hush}}
---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: hush, namespace: istio-system}}\n";
    let snapshot = sandbox
        .program("snapshot")
        .run_with(&(settings("hush") + &workload + others))
        .expect_status(0)
        .stdout;
    assert!(
        !snapshot.contains("hush") && !snapshot.contains("vault"),
        "{snapshot}"
    );
    assert_holds(&snapshot, &["value: slow", "team: mesh"]);
    assert_eq!(
        sandbox.program("snapshot").run_with(&snapshot).stdout,
        snapshot
    );

    // What was dropped is unknown, and what was kept is compared.
    sandbox.write("../live.yaml", snapshot);
    assert_holds(
        &sandbox.report("--live ../live.yaml").only_finding()["message"].to_string(),
        &["env.MODE is fast in git and slow"],
    );
}

#[test]
fn a_snapshot_trusts_no_string_beside_a_template() {
    let sandbox = Sandbox::committed(&[(
        "iop.yaml.j2",
        &gateway_with("env: [{name: TOKEN, value: {{ token }} }]"),
    )]);
    let export =
        gateway_with("env: [{name: TOKEN, value: hush}]") + &running("{name: TOKEN, value: hush}");
    let outcome = sandbox
        .program("snapshot")
        .run_with(&export)
        .expect_status(0);
    assert!(!outcome.stdout.contains("hush"), "{}", outcome.stdout);
    assert_holds(&outcome.stdout, &["kind: Deployment"]);
    assert_holds(&outcome.stderr, &["cannot be rendered"]);
}

#[test]
fn without_an_operator_a_dropped_annotation_is_no_drift() {
    let sandbox = Sandbox::with(&[("iop.yaml", &gateway_with("podAnnotations: {team: mesh}"))]);
    let unrelated = shipped("examples/live.yaml")
        .replace("istio-egressgateway", "hush")
        .replace("istio-proxy", "app");
    let snapshot = sandbox
        .program("snapshot")
        .run_with(&(unrelated + &running("")))
        .stdout;
    assert!(!snapshot.contains("hush"), "{snapshot}");
    sandbox.write("../live.yaml", snapshot);
    assert_eq!(sandbox.report("--live ../live.yaml").rules(), NOTHING);
}
