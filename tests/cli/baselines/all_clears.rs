//! Changes that must not pass in silence, and one that must not be blocked.

use crate::harness::sandbox::{
    NOTHING, PROGRAM, Run, Sandbox, assert_holds, gateway, shipped, text,
};

const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: mesh, namespace: flux-system}
spec:
  prune: true
  path: ./mesh
  sourceRef: {kind: GitRepository, name: flux-system}
";
const ARGO: &str = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: mesh, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  source: {path: ./mesh}
  syncPolicy: {automated: {prune: true}}
";
const SET: &str = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: mesh}
spec:
  generators: [{list: {elements: [{name: prod}]}}]
  template:
    metadata: {name: '{{name}}'}
    spec: {source: {path: ./mesh}, syncPolicy: {automated: {prune: true}}}
";

fn synced(deployer: &str, iop: &str) -> Sandbox {
    Sandbox::committed(&[
        ("deploy.yaml", deployer),
        ("mesh/kustomization.yaml", "resources: [../base]"),
        ("base/kustomization.yaml", "resources: [iop.yaml]"),
        ("base/iop.yaml", iop),
    ])
}

/// Each finding of the uncommitted change, as `rule severity`.
fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let findings = sandbox.report("--base HEAD").findings();
    findings
        .iter()
        .map(|one| format!("{} {}", text(&one["rule"]), text(&one["severity"])))
        .collect()
}

#[test]
fn breaking_a_build_is_an_error_and_a_remote_base_a_warning() {
    for deployer in ["", FLUX, ARGO, SET] {
        let sandbox = synced(deployer, &gateway(2));
        sandbox.write("mesh/kustomization.yaml", "resources: [../bsae]");
        assert_eq!(verdicts(&sandbox), ["unchecked error"], "{deployer}");
    }
    for deployer in [FLUX, ARGO] {
        let sandbox = synced(deployer, &gateway(2));
        sandbox.write("deploy.yaml", deployer.replace("./mesh", "./msh"));
        assert_eq!(verdicts(&sandbox), ["unchecked error"], "{deployer}");
    }
    let sandbox = synced(FLUX, &gateway(2));
    let patched = "resources: ['https://example.invalid/base']\npatches: [{target: {kind: IstioOperator}, patch: '[]'}]";
    sandbox.write("mesh/kustomization.yaml", patched);
    assert_eq!(verdicts(&sandbox), ["unchecked warning"]);
}

#[test]
fn a_build_that_was_broken_before_stays_a_warning() {
    let sandbox = Sandbox::committed(&[
        ("kustomization.yaml", "resources: [iop.yaml, gone.yaml]"),
        ("iop.yaml", &gateway(2)),
    ]);
    sandbox.write("iop.yaml", gateway(3));
    assert_eq!(verdicts(&sandbox), ["unchecked warning"]);
}

#[test]
fn each_way_of_deleting_a_pruned_operator_is_reported() {
    let renamed = gateway(2).replace("private-data-plane", "other");
    for deployer in [FLUX, ARGO, SET] {
        for (path, content) in [
            ("base/iop.yaml", ""),
            ("base/iop.yaml", &*renamed),
            ("mesh/kustomization.yaml", "resources: []"),
            ("deploy.yaml", ""),
        ] {
            let sandbox = synced(deployer, &gateway(2));
            sandbox.write(path, content);
            assert_eq!(
                verdicts(&sandbox),
                ["mesh-removed warning"],
                "{path}\n{deployer}"
            );
        }
    }
}

#[test]
fn a_deletion_that_leaves_the_mesh_alone_is_not_reported() {
    let annotated = |annotation: &str| {
        gateway(2).replacen(
            "metadata:\n",
            &format!("metadata:\n  annotations: {{{annotation}}}\n"),
            1,
        )
    };
    for (deployer, iop) in [
        (FLUX.replace("prune: true", "prune: false"), gateway(2)),
        (ARGO.replace("prune: true", ""), gateway(2)),
        (String::new(), gateway(2)),
        (
            FLUX.into(),
            annotated("install.istio.io/ignoreReconcile: 'true'"),
        ),
        (
            FLUX.into(),
            annotated("kustomize.toolkit.fluxcd.io/prune: disabled"),
        ),
        (
            ARGO.into(),
            annotated("argocd.argoproj.io/sync-options: Prune=false"),
        ),
        (FLUX.into(), gateway(2).replace("1.18.7-r3", "1.24.2")),
    ] {
        let sandbox = synced(&deployer, &iop);
        sandbox.write("base/iop.yaml", "");
        assert_eq!(verdicts(&sandbox), NOTHING, "{deployer}{iop}");
    }
    let sandbox = synced(FLUX, &gateway(2));
    sandbox.git("mv deploy.yaml flux.yaml");
    sandbox.git("mv base/iop.yaml base/mesh.yaml");
    sandbox.write("base/kustomization.yaml", "resources: [mesh.yaml]");
    assert_eq!(verdicts(&sandbox), NOTHING);
}

#[test]
fn a_rule_that_is_off_leaves_the_history_and_the_plan_true() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2)), ("iop.yaml.j2", &gateway(2))]);
    sandbox.write("iop.yaml", gateway(5));
    sandbox.commit();
    sandbox.write(
        ".iop-lint.yaml",
        "rules: {ignored-edit: off, unchecked: off}",
    );
    let history = sandbox.report("--since HEAD~1").expect_status(0);
    assert_eq!(history.rules(), NOTHING);
    assert_eq!(history.json()["history"][0]["fate"], "pending");
    assert_eq!(
        sandbox.report("plan").json()["unchecked"][0]["path"],
        "iop.yaml.j2"
    );
    assert_eq!(sandbox.report("--base HEAD~1").rules(), NOTHING);
}

#[test]
fn a_committed_raw_export_is_as_old_as_its_commit() {
    let export = shipped("examples/live.yaml");
    let sandbox = Sandbox::with(&[("iop.yaml", &gateway(2)), ("live.yaml", &export)]);
    sandbox.git("init -q");
    sandbox.git("add -A");
    sandbox
        .command("git")
        .words("commit -qm old")
        .env("GIT_COMMITTER_DATE", "2023-01-01T00:00:00Z")
        .run();
    sandbox.write("iop.yaml", gateway(5));
    assert_eq!(
        sandbox.report("--base HEAD --live live.yaml").rules(),
        ["stale-snapshot", "ignored-edit"]
    );
    sandbox.write("live.yaml", export + "# Exported again.\n");
    assert_eq!(
        sandbox.report("--base HEAD --live live.yaml").rules(),
        NOTHING
    );
}

#[test]
#[cfg(unix)]
fn the_hook_lets_main_be_merged() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    sandbox.git("branch topic");
    sandbox.write("iop.yaml", gateway(5));
    sandbox.commit();
    sandbox.git("checkout -q topic");
    sandbox.write("notes.txt", "");
    sandbox.commit();
    let hook = ".git/hooks/pre-merge-commit";
    sandbox.write(
        hook,
        format!("#!/bin/sh\n'{PROGRAM}' --pre-commit iop.yaml && echo passed\n"),
    );
    sandbox.command("chmod").args(["+x", hook]).run();
    let merge = sandbox
        .command("git")
        .words("merge --no-edit main")
        .run()
        .expect_status(0);
    assert_holds(&merge.stderr, &["passed"]);
}

#[test]
fn each_raw_export_of_a_fleet_has_its_own_age() {
    let export = shipped("examples/live.yaml");
    let names = ["old", "new", "merged", "edited"];
    let sandbox = Sandbox::new();
    let mut config = String::from("overrides:\n");
    for name in names {
        sandbox.write(&format!("{name}/iop.yaml"), gateway(2));
        sandbox.write(&format!("{name}/live.yaml"), &export);
        config += &format!("- {{paths: [{name}], live: {name}/live.yaml}}\n");
    }
    sandbox.write(".iop-lint.yaml", config);
    let long_ago = |arguments: &str| {
        let mut git = sandbox.command("git");
        git.env("GIT_COMMITTER_DATE", "2023-01-01T00:00:00Z");
        git.words(arguments).run().expect_status(0);
    };
    sandbox.git("init -q -b main");
    sandbox.git("add -A");
    long_ago("commit -qm start");
    sandbox.git("checkout -qb topic");
    sandbox.write("merged/live.yaml", format!("{export}# Again.\n"));
    long_ago("commit -qam export");
    sandbox.git("checkout -q main");
    sandbox.write("new/live.yaml", format!("{export}# Again.\n"));
    sandbox.commit();
    sandbox.git("merge -q --no-edit topic");
    sandbox.write("edited/live.yaml", format!("{export}# Again.\n"));

    let mut stale = sandbox.report("").findings();
    stale.retain(|finding| finding["rule"] == "stale-snapshot");
    let paths: Vec<&str> = stale
        .iter()
        .map(|one| one["path"].as_str().unwrap())
        .collect();
    assert_eq!(paths, ["merged/iop.yaml", "old/iop.yaml"]);
}
