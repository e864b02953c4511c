//! Several clusters on one base: names, grouped findings, acceptances, plans and snapshots.

use crate::harness::sandbox::{
    NOTHING, Run, Sandbox, annotated, assert_holds, gateway, pilot, text,
};

pub const CLUSTERS: [&str; 3] = ["dev", "east", "west"];

/// The example's gateway, as a cluster runs it.
pub fn running(count: u32, manager: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: istio-egressgateway
  namespace: istio-system
  managedFields: [{{manager: {manager}, fieldsV1: {{'f:spec': {{'f:replicas': {{}}}}}}}}]
spec:
  replicas: {count}
  strategy: {{rollingUpdate: {{maxSurge: 100%, maxUnavailable: 25%}}}}
  template:
    spec:
      containers:
        - name: istio-proxy
          image: example.com/proxyv2:1.18.7-r3
          resources: {{limits: {{cpu: '2', memory: 1Gi}}, requests: {{cpu: 100m, memory: 128Mi}}}}
"
    )
}

/// Each cluster is an overlay that runs two pods, and has a context and a snapshot.
pub fn fleet() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("base/iop.yaml", &gateway(2)),
        ("base/kustomization.yaml", "resources: [iop.yaml]\n"),
    ]);
    let mut config = String::from("overrides:\n");
    for name in CLUSTERS {
        sandbox.write(
            &format!("clusters/{name}/kustomization.yaml"),
            "resources: [../../base]\n",
        );
        sandbox.write(&format!("live/{name}.yaml"), running(2, "istio-operator"));
        config += &format!(
            "  - {{paths: [clusters/{name}], cluster: {name}, context: at-{name}, live: live/{name}.yaml}}\n"
        );
    }
    sandbox.write(".iop-lint.yaml", config);
    sandbox.git("init -q -b main");
    sandbox.commit();
    sandbox
}

#[test]
fn one_edit_is_shown_once_with_a_command_for_each_cluster() {
    let sandbox = fleet();
    sandbox.write("base/iop.yaml", gateway(3));
    sandbox.write("live/west.yaml", running(9, "console"));
    let findings = sandbox.report("--base HEAD").findings();
    assert_eq!(
        findings
            .iter()
            .map(|one| text(&one["cluster"]))
            .collect::<Vec<_>>(),
        CLUSTERS
    );
    assert_eq!(
        findings[0]["command"],
        "kubectl --context at-dev -n istio-system scale deployment/istio-egressgateway --replicas=3"
    );
    for format in ["human", "markdown"] {
        insta::assert_snapshot!(
            format!("grouped-{format}"),
            sandbox
                .lint(&format!("--base HEAD --format {format}"))
                .stdout
        );
    }
}

#[test]
fn an_operators_unenforced_fields_are_one_finding_for_people() {
    let sandbox = fleet();
    sandbox.write(".iop-lint.yaml", "");
    sandbox.git("rm -rq live");
    assert_eq!(sandbox.report("").findings().len(), 6);
    let out = sandbox.lint("").stdout;
    assert_eq!(out.matches("[unenforced-field]").count(), 1);
    assert_holds(
        &out,
        &[
            "deployment/istio-egressgateway: replicas, resources",
            "roots: clusters/dev, clusters/east, clusters/west",
        ],
    );
}

#[test]
fn an_acceptance_covers_its_clusters_and_stays_in_sight() {
    let sandbox = fleet();
    let open = |comment: &str| -> Vec<String> {
        sandbox.write("base/iop.yaml", gateway(format!("3 # iop-lint: {comment}")));
        let findings = sandbox.report("--base HEAD").findings();
        findings
            .iter()
            .filter(|one| one["rule"] == "ignored-edit")
            .map(|one| text(&one["cluster"]))
            .collect()
    };
    assert_eq!(open("accept[dev, clusters/east] by hand"), ["west"]);
    assert_eq!(open("accept[dev by hand"), CLUSTERS);
    assert_eq!(open("accept [OPS-12] by hand"), NOTHING);
    assert_eq!(
        sandbox.report("--base HEAD").json()["accepted"][2]["reason"],
        "[OPS-12] by hand"
    );
    let hook = sandbox
        .lint("--pre-commit base/iop.yaml")
        .expect_status(0)
        .stdout;
    assert_holds(&hook, &["reason: [OPS-12] by hand", "--context at-west"]);
}

#[test]
fn the_script_names_the_context_of_each_command_or_is_refused() {
    let sandbox = fleet();
    let config = sandbox
        .read(".iop-lint.yaml")
        .replace("at-east", "\"it's $east\"");
    sandbox.write(".iop-lint.yaml", &config);
    sandbox.write("base/iop.yaml", gateway("3 # iop-lint: accept by hand"));
    let script = || sandbox.lint("plan --base HEAD --format script");
    let kubectl = "kubectl() { echo \"$2\" \"$7\"; }";
    let ran = sandbox
        .command("sh")
        .run_with(&format!("{kubectl}\n{}", script().expect_status(0).stdout));
    assert_eq!(
        ran.stdout,
        "at-dev --replicas=3\nit's $east --replicas=3\nat-west --replicas=3\n"
    );

    sandbox.write(".iop-lint.yaml", config.replace("context: at-west, ", ""));
    assert_holds(&script().expect_status(2).stderr, &["west", "`context`"]);
}

#[test]
fn the_summary_tells_never_applied_from_console_edits_and_from_no_snapshot() {
    let sandbox = fleet();
    sandbox.write("base/iop.yaml", gateway(4));
    sandbox.write("live/east.yaml", running(9, "console"));
    sandbox.write(
        ".iop-lint.yaml",
        sandbox
            .read(".iop-lint.yaml")
            .replace(", live: live/west.yaml", ""),
    );
    sandbox.commit();
    insta::assert_snapshot!("summary", sandbox.lint("plan --summary").stdout);
    sandbox.write("base/iop.yaml", annotated(&gateway(4)));
    let rows = sandbox.report("plan --summary").json()["clusters"].clone();
    assert_eq!(
        [0, 1, 2].map(|row| rows[row]["at_risk"].to_string()),
        ["0", "1", "null"]
    );
}

#[test]
fn the_plan_of_a_change_lists_only_what_it_does() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &annotated(&gateway(2)))]);
    sandbox.write("iop.yaml", gateway(3));
    let plan = sandbox.lint("plan --base HEAD").stdout;
    assert_holds(
        &plan,
        &[
            "from git to the console",
            "x replicas",
            "1 ignored, 1 change of owner.",
        ],
    );
    assert!(!plan.contains("resources"), "{plan}");
    sandbox.write(
        "iop.yaml",
        annotated(&gateway(2)).replace("enabled: true", "enabled: false"),
    );
    assert_holds(
        &sandbox.lint("plan --base HEAD").stdout,
        &["1 workload removed."],
    );
}

#[test]
fn a_refreshed_snapshot_reports_only_the_console_edits_that_it_brings() {
    let sandbox = fleet();
    sandbox.write("live/dev.yaml", running(7, "console"));
    sandbox.commit();
    sandbox.write("live/dev.yaml", running(7, "console") + "# later\n");
    sandbox.write("live/east.yaml", running(9, "console"));
    sandbox.git("add -A");
    for mode in [
        "--staged",
        "--base HEAD",
        "--pre-commit live/dev.yaml live/east.yaml",
    ] {
        let finding = sandbox.report(mode).expect_status(0).only_finding();
        assert_eq!(
            ["rule", "cluster"].map(|key| text(&finding[key])),
            ["live-drift", "east"],
            "{mode}"
        );
    }
}

#[test]
fn an_override_that_matches_nothing_is_named_unless_its_root_is_out_of_sight() {
    let sandbox = fleet();
    sandbox.write(
        ".iop-lint.yaml",
        sandbox.read(".iop-lint.yaml") + "  - {paths: [clusters/north], policy: istio}\n",
    );
    let dead = |arguments| {
        sandbox
            .report(arguments)
            .findings()
            .into_iter()
            .filter(|one| one["rule"] == "unchecked")
            .collect::<Vec<_>>()
    };
    let [finding] = &dead("--exclude clusters/east")[..] else {
        panic!("one entry is dead")
    };
    assert_eq!(
        (text(&finding["path"]), &finding["line"]),
        (".iop-lint.yaml".into(), &5.into())
    );
    assert_holds(&text(&finding["message"]), &["clusters/dev, clusters/west"]);
    assert!(dead("clusters/dev").is_empty());
}

#[test]
fn a_long_value_shows_the_part_that_differs() {
    let with = |last: &str| {
        pilot(&format!(
            "tolerations: [{}{{key: {last}}}]",
            "{key: one-of-many, operator: Exists}, ".repeat(4)
        ))
    };
    let sandbox = Sandbox::committed(&[("iop.yaml", &with("old"))]);
    sandbox.write("iop.yaml", with("new"));
    assert_holds(
        &sandbox.lint("--base HEAD").stdout,
        &["tolerations: …", "{key: new}]\n", "{key: old}];"],
    );
}

#[test]
fn operator_drift_counts_the_differences_that_it_does_not_show() {
    let with = |value: u32| {
        format!(
            "{}  meshConfig: {{trustDomainAliases: [a{value}, b{value}, c{value}, d{value}, e{value}]}}\n",
            gateway(2)
        )
    };
    let sandbox = Sandbox::with(&[
        ("iop.yaml", &with(1)),
        (
            "../live.yaml",
            &format!("{}---\n{}", running(2, "x"), with(2)),
        ),
    ]);
    assert_holds(
        &text(&sandbox.report("--live ../live.yaml").only_finding()["message"]),
        &["is c1 in git and c2", "and 2 more"],
    );
}

#[test]
fn a_snapshot_keeps_a_value_only_where_git_has_a_plain_one_for_that_container() {
    let operator =
        pilot("env: [{name: MODE, value: a}, {name: TOKEN, valueFrom: {secretKeyRef: {key: k}}}]");
    let containers = "[{name: discovery, env: [{name: MODE, value: shown}, {name: TOKEN, value: hidden}]}, {name: other, env: [{name: MODE, value: hidden}]}]";
    let workload = format!(
        "{{kind: Deployment, metadata: {{name: istiod, namespace: istio-system}}, spec: {{template: {{spec: {{containers: {containers}}}}}}}}}"
    );
    let foreign = "{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: a}, spec: {password: hidden}}";
    let trimmed = Sandbox::new()
        .program("snapshot")
        .run_with(&format!("{operator}---\n{workload}\n---\n{foreign}"))
        .stdout;
    assert!(
        trimmed.contains("shown") && !trimmed.contains("hidden"),
        "{trimmed}"
    );
}

#[test]
fn one_run_writes_several_formats_and_values_stay_text_in_each() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &pilot("nodeSelector: {pool: a}"))]);
    sandbox.write(
        "iop.yaml",
        pilot("nodeSelector: {pool: \"b\\n::error::x\"}\nreplicaCount: \"3\\n::error::x\""),
    );
    let formats = [
        "human",
        "markdown",
        "sarif",
        "plan-human",
        "plan-markdown",
        "plan-script",
    ];
    let flags = formats
        .map(|format| format!("--output {format}=../{format}"))
        .join(" ");
    sandbox
        .lint(&format!("--base HEAD {flags}"))
        .expect_status(1);
    for format in formats {
        let written = sandbox.read(&format!("../{format}"));
        assert!(
            written.contains("error::x") || written.contains(r"error:\:x"),
            "{written}"
        );
        assert!(
            !written
                .lines()
                .any(|line| line.trim_start().starts_with("::")),
            "{written}"
        );
    }
    assert_holds(&sandbox.read("../sarif"), &[r#"-p '{{\"spec\":{{"#]);
    sandbox
        .lint("--output pdf=a")
        .expect_refusal(&["`pdf` is not a format"]);
    sandbox
        .lint("--output json=missing/a")
        .expect_refusal(&["missing/a"]);
}
