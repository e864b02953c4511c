//! `iop-lint migrate`, and migrations that people make by hand.

use serde_json::Value as Json;

use crate::harness::sandbox::Sandbox;

const MESH: &str = "\
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: mesh, namespace: istio-system}
spec:
  tag: 1.22.3
  meshConfig:
    trustDomain: shop.example  # shared with the other cluster
  components:
    pilot:
      k8s:
        hpaSpec: {minReplicas: 3}
        tolerations: [{key: mesh, operator: Exists}]
    ingressGateways:
      - name: istio-ingressgateway
        label: {tier: edge}
        k8s:
          resources: {requests: {cpu: 300m}}
          podDisruptionBudget: {maxUnavailable: 1}
";

fn migrate(sandbox: &Sandbox, flags: &str, status: i32) -> Json {
    let outcome = sandbox
        .lint(&format!(
            "migrate --policy istio --out new --format json {flags}"
        ))
        .expect_status(status);
    outcome.json()
}

fn fate_of<'a>(report: &'a Json, end: &str) -> &'a Json {
    let mut settings = report["migrations"][0]["settings"]
        .as_array()
        .unwrap()
        .iter();
    &settings
        .find(|setting| setting["key"].as_str().unwrap().ends_with(end))
        .unwrap()["fate"]
}

#[test]
fn every_target_carries_all_settings_and_passes_the_check() {
    for target in ["flux", "argocd", "kustomize", "helm"] {
        let sandbox = Sandbox::committed(&[("iop.yaml", MESH)]);
        let report = migrate(&sandbox, &format!("--to {target}"), 0);
        let fates = ["trustDomain", "minReplicas", "tolerations", "tag"]
            .map(|key| fate_of(&report, key).as_str().unwrap());
        assert_eq!(fates, ["value", "value", "patch", "default"], "{target}");
        sandbox.git("rm --quiet iop.yaml");
        sandbox.git("add --all");
        assert_eq!(
            sandbox.report("--staged --policy istio").places(),
            [""; 0],
            "{target}"
        );
    }
}

#[test]
fn the_files_and_the_steps_are_as_recorded() {
    let outcome = Sandbox::with(&[("iop.yaml", MESH)]).lint("migrate --to flux --out new --diff");
    insta::assert_snapshot!(outcome.stdout + &outcome.stderr);
}

#[test]
fn an_existing_file_stops_every_write() {
    let sandbox = Sandbox::committed(&[("iop.yaml", MESH), ("new/repository.yaml", "ours")]);
    let outcome = sandbox.lint("migrate --to flux --out new").expect_status(2);
    assert!(
        outcome
            .stderr
            .contains("new/repository.yaml: this file exists")
    );
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn what_cannot_be_carried_is_named() {
    let overlay = "          overlays: [{kind: Deployment, name: istio-ingressgateway, patches: [{path: 'spec.template.spec.containers.[0].args.[-1]', value: a}]}]\n";
    let report = migrate(
        &Sandbox::with(&[("iop.yaml", &format!("{MESH}{overlay}"))]),
        "--to flux",
        1,
    );
    assert_eq!(fate_of(&report, "args.[-1]]"), "lost");
}

#[test]
fn a_gateway_alone_says_what_to_set_on_istiod() {
    let alone = "kind: IstioOperator\nspec:\n  profile: empty\n  components: {egressGateways: [{name: out, enabled: true}]}\n  values: {global: {proxy: {logLevel: debug}}}\n";
    let report = migrate(
        &Sandbox::with(&[("iop.yaml", alone)]),
        "--to helm --mesh-version 1.20.8",
        0,
    );
    assert_eq!(fate_of(&report, "logLevel"), "injected");
}

#[test]
fn a_fleet_writes_what_its_clusters_share_once() {
    let patch = "resources: [../common]\npatches:\n- target: {kind: IstioOperator}\n  patch: '[{op: replace, path: /spec/components/pilot/k8s/hpaSpec/minReplicas, value: 4}]'\n";
    for target in ["flux", "argocd", "helm"] {
        let sandbox = Sandbox::with(&[
            (
                "common/iop.yaml",
                &*MESH.replace("        tolerations: [{key: mesh, operator: Exists}]\n", ""),
            ),
            ("common/kustomization.yaml", "resources: [iop.yaml]"),
            ("dev/kustomization.yaml", "resources: [../common]"),
            ("prod/kustomization.yaml", patch),
        ]);
        let written = sandbox
            .lint(&format!("migrate --to {target} --out new --diff"))
            .expect_status(0);
        let counts = [
            "shop.example",
            "autoscaleMin: 3",
            "autoscaleMin: 4",
            "cpu: 300m",
        ]
        .map(|text| written.stdout.matches(text).count());
        assert_eq!(counts, [1; 4], "{target}");
    }
}

#[test]
fn variables_stay_variables_and_secrets_stay_out() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: mesh}\n\
        spec: {path: ./mesh, postBuild: {substituteFrom: [{kind: Secret, name: own}]}}\n---\n\
        apiVersion: v1\nkind: Secret\nmetadata: {name: own}\nstringData: {DOMAIN: hidden.example}\n";
    let sandbox = Sandbox::with(&[
        ("flux.yaml", flux),
        ("mesh/iop.yaml", &MESH.replace("shop.example", "${DOMAIN}")),
    ]);
    let for_flux = sandbox
        .lint("migrate --to flux --out new --diff")
        .expect_status(0);
    assert!(for_flux.stdout.contains("trustDomain: ${DOMAIN}"));
    let for_helm = sandbox
        .lint("migrate --to helm --out new --diff")
        .expect_status(1);
    assert!(for_helm.stderr.contains("it is secret") && !for_helm.stdout.contains("trustDomain"));
}

#[test]
fn an_edit_in_the_cluster_comes_first() {
    let live = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: istiod, namespace: istio-system}\nspec: {template: {spec: {nodeSelector: {pool: own}, containers: [{name: discovery}]}}}\n";
    let sandbox = Sandbox::committed(&[("mesh/iop.yaml", MESH), ("live.yaml", live)]);
    let report = migrate(&sandbox, "mesh --to flux --live live.yaml", 1);
    assert!(report["obstacles"].to_string().contains("iop-lint adopt"));
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn a_migration_by_hand_is_told_what_to_write() {
    let release = |name: &str, chart: &str| {
        format!(
            "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: istio-system}}\nspec: {{chart: {{spec: {{chart: {chart}, version: 1.22.3, sourceRef: {{kind: HelmRepository, name: istio}}}}}}}}\n"
        )
    };
    let sandbox = Sandbox::committed(&[("iop.yaml", MESH)]);
    sandbox.write(
        "releases.yaml",
        release("istiod", "istiod") + &release("istio-ingressgateway", "gateway"),
    );
    sandbox.git("rm --quiet iop.yaml");
    sandbox.git("add --all");
    let lines = sandbox
        .report("--staged --policy istio")
        .findings()
        .into_iter()
        .map(|one| format!("{} {}: {}\n", one["rule"], one["message"], one["help"]));
    insta::assert_snapshot!(lines.collect::<String>());
}
