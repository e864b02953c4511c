//! Charts, which `helm` renders.

use std::net::TcpListener;

use crate::harness::sandbox::{NOTHING, Run, Sandbox, assert_holds, gateway, text};

fn chart(count: &str) -> Sandbox {
    Sandbox::committed(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        ),
        ("chart/values.yaml", "pods: 2"),
        ("chart/templates/iop.yaml", &gateway(count)),
    ])
}

fn gap(repository: &Sandbox) -> String {
    let finding = repository.report("--helm").only_finding();
    assert_eq!(finding["rule"], "unchecked");
    text(&finding["message"])
}

#[test]
fn without_the_program_the_chart_is_unchecked() {
    let finding = chart("{{ .Values.pods }}")
        .program("--helm")
        .env("PATH", "")
        .report()
        .only_finding();
    assert_eq!(finding["rule"], "unchecked");
    assert_holds(
        &text(&finding["message"]),
        &["`helm` program cannot be run"],
    );
}

#[test]
#[ignore = "needs helm"]
fn an_edit_to_a_values_file_points_at_the_template_in_every_mode() {
    let repository = chart("{{ .Values.pods }}");
    repository.write(
        ".iop-lint.yaml",
        "helm: [{chart: chart, values: [prod.yaml]}]",
    );
    repository.write("prod.yaml", "pods: 4");
    repository.commit();
    repository.write("chart/values.yaml", "pods: 3");
    assert_eq!(repository.report("--helm --base HEAD").rules(), NOTHING);
    repository.write("prod.yaml", "pods: 5");
    repository.git("add -A");
    for mode in ["--base HEAD", "--staged", "--pre-commit prod.yaml"] {
        let outcome = repository.report(&format!("--helm {mode}"));
        assert_eq!(
            outcome.places(),
            ["chart/templates/iop.yaml:14 ignored-edit"]
        );
        assert_eq!(
            [
                &outcome.only_finding()["before"],
                &outcome.only_finding()["after"]
            ],
            [4, 5]
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn a_schema_link_is_not_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let repository = chart("{{ .Values.pods }}");
    repository.write(
        "chart/values.schema.json",
        format!(r#"{{"$ref": "http://{}/"}}"#, server.local_addr().unwrap()),
    );
    assert_eq!(repository.report("--helm").rules(), ["unenforced-field"; 2]);
    assert!(server.accept().is_err());
}

#[test]
#[cfg(unix)]
#[ignore = "needs helm"]
fn a_link_out_of_the_repository_is_not_followed() {
    let repository = chart(r#"{{ .Files.Get "pods" | required "no such file" }}"#);
    repository.write("../outside", "7");
    std::os::unix::fs::symlink("../../outside", repository.path("chart/pods")).unwrap();
    assert_holds(&gap(&repository), &["no such file"]);
}

#[test]
#[ignore = "needs helm"]
fn too_much_output_is_refused_by_name() {
    assert_holds(&gap(&chart(r#"{{ repeat 34000000 "1" }}"#)), &["32 MiB"]);
}

#[test]
#[ignore = "needs helm"]
fn flux_and_argo_cd_pass_their_values_to_a_chart() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: mesh}\nspec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}\n  values: {pods: N}";
    let application =
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: mesh}\nspec:
  source: {path: chart, helm: {values: 'pods: 9', parameters: [{name: pods, value: 'N'}]}}";
    for deployer in [release, application] {
        let repository = chart("{{ .Values.pods }}");
        repository.write("mesh.yaml", deployer.replace('N', "4"));
        repository.commit();
        repository.write("mesh.yaml", deployer.replace('N', "5"));
        let finding = repository.report("--helm --base HEAD").only_finding();
        assert_eq!([&finding["before"], &finding["after"]], [4, 5]);
        assert_eq!(finding["root"], "mesh.yaml");
    }
}

#[test]
#[ignore = "needs helm"]
fn helm_runs_unless_it_is_turned_off_or_missing() {
    let repository = chart("{{ .Values.pods }}");
    repository.write("chart/values.yaml", "pods: 3");
    repository.git("add -A");
    for mode in ["--staged", "--pre-commit chart/values.yaml"] {
        assert_eq!(repository.report(mode).rules(), ["ignored-edit"]);
        assert_eq!(
            repository.report(&format!("{mode} --no-helm")).rules(),
            ["unchecked"]
        );
    }
    let finding = repository
        .program("")
        .env("PATH", "")
        .report()
        .only_finding();
    assert_holds(&text(&finding["message"]), &["`helm` is not installed"]);
}

#[test]
#[ignore = "needs helm"]
fn a_wrapper_is_judged_without_a_dependency_that_it_does_not_read() {
    let wrapper = "{apiVersion: v2, name: mesh, version: 1.0.0,
        dependencies: [{name: istio-operator, alias: controller, version: 1.18.7, repository: 'https://example.invalid'}]}";
    for (count, expected) in [
        ("{{ .Values.pods }}", "ignored-edit error"),
        ("{{ .Values.controller.pods }}", "unchecked warning"),
    ] {
        let repository = chart(count);
        repository.write("chart/Chart.yaml", wrapper);
        repository.commit();
        repository.write("chart/values.yaml", "pods: 3");
        let finding = repository.report("--base HEAD").only_finding();
        assert_eq!(
            format!("{} {}", text(&finding["rule"]), text(&finding["severity"])),
            expected
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_of_applications_is_followed() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: mesh}\nspec:
  source:\n    path: mesh\n    kustomize:\n      patches:\n        - target: {kind: IstioOperator}\n          patch: |
            - op: replace\n              path: /spec/components/egressGateways/0/k8s/replicaCount
              value: {{ .Values.pods }}\n";
    let repository = Sandbox::committed(&[
        (
            "apps/Chart.yaml",
            "{apiVersion: v2, name: apps, version: 1.0.0}",
        ),
        ("apps/values.yaml", "pods: 4"),
        ("apps/templates/mesh.yaml", application),
        ("mesh/kustomization.yaml", "resources: [iop.yaml]"),
        ("mesh/iop.yaml", &gateway(2)),
    ]);
    repository.write("apps/values.yaml", "pods: 5");
    let outcome = repository.report("--base HEAD");
    assert_eq!(outcome.places(), ["apps/values.yaml:1 ignored-edit"]);
    let finding = outcome.only_finding();
    assert_eq!([&finding["before"], &finding["after"]], [4, 5]);
}
