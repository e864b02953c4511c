//! `iop-lint init`.

use crate::harness::sandbox::{Sandbox, assert_holds, gateway, pilot};

#[test]
fn scripts_give_the_policy_the_version_the_layers_and_the_releases() {
    let script = "ISTIO_VERSION=1.22.3\n./bin/istioctl install -y -f base.yaml \\\n  --filename=prod.yaml\n\
        helm upgrade --install -n edge door istio/gateway --version \"$ISTIO_VERSION\" -f door.yaml --set token=$TOKEN\n\
        helm install web shop/gateway -f door.yaml\nhelm install istiod istio/istiod -f $ENV.yaml\n";
    let sandbox = Sandbox::committed(&[
        ("ops/up.sh", script),
        ("ops/base.yaml", &pilot("priorityClassName: high")),
        ("ops/prod.yaml", &pilot("nodeSelector: {pool: a}")),
        ("ops/door.yaml", "replicas: 2\n"),
    ]);
    let said = sandbox.lint("init").expect_status(0).stdout;
    insta::assert_snapshot!(said + &sandbox.read(".iop-lint.yaml"));
    assert_eq!(sandbox.report("").rules(), ["unknown-field"]);
}

#[test]
fn each_folder_with_a_control_plane_is_a_cluster() {
    let sandbox = Sandbox::committed(&[
        ("envs/dev/mesh/iop.yaml", &gateway(2)),
        ("envs/prod/mesh/iop.yaml", &gateway(3)),
    ]);
    assert_holds(
        &sandbox.lint("init --diff").stdout,
        &["cluster: dev", "cluster: prod"],
    );
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.lint("init").expect_status(0);
    assert_eq!(
        sandbox.report("--cluster prod").findings()[0]["path"],
        "envs/prod/mesh/iop.yaml"
    );
    sandbox
        .lint("--cluster test")
        .expect_refusal(&["no cluster `test`", "dev, prod"]);
    sandbox.lint("init").expect_refusal(&["exists"]);
}

#[test]
fn a_folder_called_init_makes_the_word_ambiguous() {
    let sandbox = Sandbox::with(&[("init/iop.yaml", &gateway(2))]);
    sandbox.lint("init").expect_refusal(&["./init", "init ."]);
    sandbox.lint("init .").expect_status(0);
}
