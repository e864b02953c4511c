//! What the cases in `tests/fixtures/cases/deployers.txt` cannot show: levels, plans, remotes and Helm.

use crate::harness::sandbox::{NOTHING, Sandbox, annotated, assert_holds, gateway, text};

const FLUX: &str =
    "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: mesh}
spec:\n  path: mesh\n  sourceRef: {kind: GitRepository, name: flux-system}\n";

fn application(url: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: '{url}'}}\nspec: {{source: {{repoURL: '{url}', path: {path}}}}}\n"
    )
}

#[test]
fn an_edit_that_is_held_back_has_no_effect_in_the_plan() {
    let sandbox = Sandbox::committed(&[
        ("mesh/iop.yaml", &annotated(&gateway(2))),
        ("flux.yaml", &format!("{FLUX}  suspend: true")),
    ]);
    sandbox.write("mesh/iop.yaml", annotated(&gateway(3)));
    let finding = sandbox
        .report("--base HEAD")
        .expect_status(0)
        .only_finding();
    assert_eq!(
        [&finding["rule"], &finding["severity"]],
        ["not-synced", "warning"]
    );
    let plan = sandbox.report("plan --base HEAD").json();
    let count = &plan["operators"][0]["workloads"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["workload"]["name"] == "istio-egressgateway")
        .unwrap()["fields"][0];
    assert_eq!(
        [&count["field"], &count["leaves"][0]["outcome"]],
        ["replicas", "no-effect"]
    );
}

#[test]
fn the_ssh_and_https_spellings_are_one_repository() {
    for (remote, other) in [
        (
            "git@ssh.dev.azure.com:v3/org/mesh/gitops",
            "https://org@dev.azure.com/org/mesh/_git/gitops",
        ),
        (
            "org@vs-ssh.visualstudio.com:v3/org/mesh/gitops",
            "https://org.visualstudio.com/DefaultCollection/mesh/_git/gitops",
        ),
        (
            "ssh://git@git.example:7999/org/gitops.git",
            "https://git.example/scm/org/gitops.git",
        ),
    ] {
        let sandbox = Sandbox::committed(&[
            ("small/iop.yaml", &gateway(2)),
            ("large/iop.yaml", &gateway(5)),
            ("top.yaml", &application(remote, "nothing")),
            ("app.yaml", &application(other, "small")),
        ]);
        sandbox.git(&format!("remote add origin {remote}"));
        sandbox.write("app.yaml", application(other, "large"));
        assert_eq!(
            sandbox.report("--base HEAD").rules(),
            ["ignored-edit"],
            "{other}"
        );
    }
}

#[test]
fn its_own_reports_are_no_input() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    let before = sandbox.report("").places();
    sandbox.lint("--output json=report.json --output sarif=sarif.json --output gitlab=gitlab.json --output plan-json=plan.json");
    assert_eq!(sandbox.report("").places(), before);
}

#[test]
fn a_profile_of_an_unpacked_release_is_judged_when_it_is_named() {
    let file = "istio-1.9.2/manifests/profiles/default.yaml";
    let sandbox = Sandbox::committed(&[(file, &gateway(2))]);
    assert_eq!(sandbox.report("").places(), NOTHING);
    assert_eq!(sandbox.report(file).rules()[0], "unenforced-field");
}

#[test]
#[ignore = "needs helm"]
fn flux_takes_the_quotes_off_a_value_with_a_target_path() {
    let release =
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: mesh}\nspec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: pools, valuesKey: pool, targetPath: pool}]";
    let pools = |pool| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: pools}}, data: {{pool: '{pool}'}}}}"
        )
    };
    let sandbox = Sandbox::committed(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        ),
        (
            "chart/templates/iop.yaml",
            &gateway("2\n          nodeSelector: {pool: {{ quote .Values.pool }} }"),
        ),
        ("release.yaml", release),
        ("pools.yaml", &pools("blue")),
    ]);
    sandbox.write("pools.yaml", pools("\"blue\""));
    assert_eq!(sandbox.report("--base HEAD").places(), NOTHING);
    sandbox.write("pools.yaml", pools("\"green\""));
    assert_eq!(sandbox.report("--base HEAD").rules(), ["ignored-edit"]);
}

#[test]
#[ignore = "needs helm"]
fn an_install_that_a_chart_reads_from_its_files_is_seen() {
    let sandbox = Sandbox::committed(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        ),
        ("chart/files/iop.yaml", &gateway("{{ .Values.pods }}")),
        (
            "chart/templates/all.yaml",
            "{{ tpl (.Files.Get \"files/iop.yaml\") . }}",
        ),
        ("chart/values.yaml", "pods: 2"),
    ]);
    sandbox.write("chart/values.yaml", "pods: 3");
    assert_eq!(sandbox.report("--base HEAD").rules(), ["ignored-edit"]);
}

#[test]
fn a_broken_file_above_a_deployer_is_reported_for_itself() {
    let sandbox = Sandbox::with(&[
        ("mesh/iop.yaml", &annotated(&gateway(2))),
        ("apps/flux.yaml", FLUX),
        ("apps/kustomization.yaml", "resources: [flux.yaml]"),
        ("top.yaml", &FLUX.replace("mesh", "top")),
        (
            "top/kustomization.yaml",
            "resources: [../apps]\npatchesStrategicMerge: [broken.yaml]",
        ),
        ("top/broken.yaml", "kind: IstioOperator\nspec: [\n"),
    ]);
    assert_eq!(
        sandbox.report("mesh").only_finding()["message"],
        "this file mentions IstioOperator and cannot be read: unclosed bracket '['"
    );
}

#[test]
fn a_release_whose_source_is_missing_is_not_called_an_operator() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: edge}
spec:\n  chartRef:\n    kind: OCIRepository\n    name: istio-gateway\n";
    let finding = Sandbox::with(&[("edge.yaml", release)])
        .report("")
        .only_finding();
    assert_eq!(
        finding["message"],
        "a release of Istio was not checked: the OCIRepository `istio-gateway`, which names its chart, was not found"
    );
    assert_eq!(finding["line"], 7);
}

#[test]
fn flux_objects_past_the_limit_of_levels_are_unchecked() {
    let sandbox = Sandbox::with(&[("f20/iop.yaml", &annotated(&gateway(2)))]);
    for level in 0..20 {
        let head = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization";
        let spec = format!("{{path: f{}}}", level + 1);
        let object = format!("{head}\nmetadata: {{name: n{level}}}\nspec: {spec}");
        sandbox.write(&format!("f{level}/flux.yaml"), object);
    }
    assert_holds(
        &text(&sandbox.report("").only_finding()["message"]),
        &["limit of 16 levels"],
    );
}
