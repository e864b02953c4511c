//! `adopt` where clusters share their text: own patches, and all that it must not touch.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value as Json;

use crate::clusters::fleet::{CLUSTERS, fleet, running};
use crate::harness::generated::seeds;
use crate::harness::sandbox::{ANNOTATION, Run, Sandbox, assert_holds, gateway, text};

/// By cluster, its count and whether the annotation is on.
fn planned(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let describe = |one: &Json| {
        format!(
            "{} {} {}",
            text(&one["cluster"]),
            one["workloads"][0]["fields"][0]["after"],
            one["enforced"]
        )
    };
    sandbox.report(&format!("plan {flags}")).json()["operators"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

/// Two clusters, `a` and `b`, each defined by `own` with its name for `@`. Only `a` has been scaled.
fn pair(own: &[(&str, &str)], config: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("base/iop.yaml", &gateway(2)),
        ("base/kustomization.yaml", "resources: [iop.yaml]\n"),
    ]);
    let mut overrides = String::from("overrides:\n");
    for name in ["a", "b"] {
        for (path, content) in own {
            sandbox.write(&path.replace('@', name), content.replace('@', name));
        }
        sandbox.write(&format!("live/{name}.yaml"), running(2, "console"));
        overrides +=
            &format!("  - {{paths: [{name}.yaml], cluster: {name}, live: live/{name}.yaml}}\n");
    }
    sandbox.write(".iop-lint.yaml", format!("{config}\n{overrides}"));
    sandbox
}

fn adopts_twice(sandbox: &Sandbox, flags: &str, enforce: bool) {
    let (other, mut lengths) = (sandbox.read("b.yaml"), Vec::new());
    for (count, memory) in [(5, "1Gi"), (7, "1Gi"), (7, "3Gi"), (0, "3Gi")] {
        sandbox.write(
            "live/a.yaml",
            running(count, "console").replace("1Gi", memory),
        );
        let done = sandbox.lint(&format!(
            "adopt a.yaml --patch {flags} {}",
            if enforce { "--enforce" } else { "" }
        ));
        if count == 0 && !enforce {
            break;
        }
        for line in done.expect_status(0).stderr.lines() {
            assert!(
                !line.contains("warning") || line.contains("not in a key field"),
                "{line}"
            );
        }
        assert_eq!(
            planned(sandbox, flags),
            [format!("a {count} {enforce}"), "b 2 false".into()],
            "{}",
            sandbox.read("a.yaml")
        );
        lengths.push(sandbox.read("a.yaml").len());
    }
    assert_eq!(
        lengths[0], lengths[1],
        "the second run changes only the count"
    );
    assert!(
        sandbox
            .read("a.yaml")
            .matches("Written by iop-lint")
            .count()
            <= 2,
        "{}",
        sandbox.read("a.yaml")
    );
    assert_eq!(
        (sandbox.read("base/iop.yaml"), sandbox.read("b.yaml")),
        (gateway(2), other)
    );
}

#[test]
fn a_flux_kustomization_gets_its_own_patch() {
    let object = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: @\nspec:\n  path: ./base # shared\n";
    adopts_twice(&pair(&[("@.yaml", object)], ""), "", true);
}

#[test]
fn an_argo_application_gets_its_own_patch() {
    let object = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: @\nspec:\n  source:\n    path: base\n";
    adopts_twice(&pair(&[("@.yaml", object)], ""), "", true);
}

#[test]
fn the_last_layer_gets_the_values_as_each_version_merges_them() {
    for version in ["1.18.7-r3", "1.24.0"] {
        let config = format!(
            "mesh-version: {version}\nlayers: [{{files: [base/iop.yaml, a.yaml]}}, {{files: [base/iop.yaml, b.yaml]}}]"
        );
        let sandbox = pair(
            &[("@.yaml", "kind: IstioOperator\nspec:\n  hub: @.example\n")],
            &config,
        );
        sandbox.write("base/kustomization.yaml", "resources: []");
        adopts_twice(&sandbox, "", true);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_gets_the_value_that_feeds_the_field_and_not_its_twin() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: @\nspec:\n  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}\n";
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: @\nspec:\n  source:\n    path: chart\n";
    let listed = "helm: [{chart: chart, values: [a.yaml]}, {chart: chart, values: [b.yaml]}]";
    for (own, config) in [(release, ""), (application, ""), ("region: @\n", listed)] {
        let sandbox = pair(&[("@.yaml", own)], &format!("exclude: [base]\n{config}"));
        sandbox.write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        );
        sandbox.write(
            "chart/values.yaml",
            "retries: 2\ngateway: {pods: 2, memory: 1Gi}\n",
        );
        sandbox.write(
            "chart/templates/iop.yaml",
            gateway("{{ .Values.gateway.pods }}").replace("1Gi", "'{{ .Values.gateway.memory }}'"),
        );
        adopts_twice(&sandbox, "--helm", own == release);
        assert_holds(&sandbox.read("a.yaml"), &["pods: 7"]);
        assert!(!sandbox.read("a.yaml").contains("retries"));
    }
}

#[test]
fn console_only_keeps_merged_work_and_says_that_it_rolls_out() {
    let sandbox = fleet();
    sandbox.write("base/iop.yaml", gateway(4));
    sandbox.write("live/west.yaml", running(9, "console"));
    sandbox.commit();
    sandbox
        .lint("adopt --enforce")
        .expect_refusal(&["west", "--patch"]);
    assert_eq!(sandbox.git("status --porcelain"), "");
    let done = sandbox
        .lint("adopt --patch --console-only --enforce")
        .expect_status(0);
    assert_holds(
        &done.stderr,
        &[
            "dev: deployment/istio-egressgateway replicas: 2 -> 4 was never applied, and will now roll out",
        ],
    );
    assert_eq!(
        planned(&sandbox, ""),
        ["dev 4 true", "east 4 true", "west 9 true"]
    );
    insta::assert_snapshot!(
        "own-patch",
        sandbox.read("clusters/west/kustomization.yaml")
    );
}

#[test]
fn nothing_changes_behind_an_exclusion_an_alias_or_sops() {
    let sandbox = fleet();
    sandbox.write("live/dev.yaml", running(5, "console"));
    sandbox
        .lint("adopt --exclude east --exclude west")
        .expect_status(0);
    assert_eq!(sandbox.read("base/iop.yaml"), gateway(2));

    let items = gateway("&pods 2").replace('\n', "\n  ");
    let aliased = format!(
        "kind: List\nitems:\n- {items}\n- {{kind: Deployment, metadata: {{name: shop}}, spec: {{replicas: *pods}}}}\n"
    );
    let sealed = format!(
        "{}sops: {{mac: 'ENC[AES256_GCM,data:eA==,type:str]'}}\n",
        gateway(2)
    );
    for content in [aliased, sealed] {
        let sandbox = Sandbox::with(&[
            ("iop.yaml", &content),
            ("../live.yaml", &running(5, "console")),
        ]);
        assert_holds(
            &sandbox.lint("adopt --live ../live.yaml").stderr,
            &["printed as a patch"],
        );
        assert_eq!(sandbox.read("iop.yaml"), content);
    }
}

#[test]
fn enforcing_needs_every_workload_and_this_clusters_snapshot() {
    let named = |domain: &str| format!("{}  meshConfig: {{trustDomain: {domain}}}\n", gateway(2));
    let sandbox = Sandbox::with(&[
        ("iop.yaml", &named("east")),
        (
            "../live.yaml",
            &format!("{}---\n{}", running(5, "x"), named("west")),
        ),
    ]);
    sandbox
        .lint("adopt --live ../live.yaml")
        .expect_refusal(&["another cluster", "trustDomain is east in git and west"]);
    sandbox.write(
        "iop.yaml",
        gateway(2).replace("profile: empty", "profile: minimal"),
    );
    sandbox
        .lint("adopt --enforce --live ../live.yaml")
        .expect_refusal(&["the snapshot lacks deployment/istiod"]);
    assert!(sandbox.read("iop.yaml").contains("replicaCount: 2"));
}

#[test]
fn a_link_and_a_mode_are_kept() {
    let sandbox = Sandbox::with(&[
        ("real.yaml", &gateway(2)),
        ("../live.yaml", &running(5, "console")),
    ]);
    std::fs::set_permissions(sandbox.path("real.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
    sandbox.write("kustomization.yaml", "resources: [link.yaml]");
    symlink("real.yaml", sandbox.path("link.yaml")).unwrap();
    sandbox.lint("adopt --live ../live.yaml").expect_status(0);
    assert!(sandbox.path("link.yaml").is_symlink());
    assert_eq!(
        (
            sandbox.read("real.yaml"),
            sandbox
                .path("real.yaml")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777
        ),
        (gateway(5), 0o640)
    );
}

#[test]
fn a_value_that_the_old_types_of_k8s_lack_goes_into_an_overlay() {
    let term = "{topologyKey: zone, namespaceSelector: {matchLabels: {a: b}}}";
    let affinity = format!(
        "      affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}\n"
    );
    let sandbox = Sandbox::with(&[
        ("iop.yaml", &gateway(2)),
        ("../live.yaml", &(running(2, "console") + &affinity)),
    ]);
    sandbox
        .lint("adopt --enforce --live ../live.yaml")
        .expect_status(0);
    assert_holds(&sandbox.read("iop.yaml"), &["overlays:"]);
    assert_eq!(
        sandbox.report("--live ../live.yaml").findings(),
        [] as [Json; 0]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn the_real_kustomize_builds_each_clusters_values_on_random_fleets() {
    let count_at = "/spec/components/egressGateways/0/k8s/replicaCount";
    let overlays = [
        "resources: [../../base]\n".to_owned(),
        "resources:\n- ../../base\ncommonAnnotations: {team: mesh}\n".into(),
        "{resources: [../../base], patches: []}".into(),
        "resources: [../../base]\r\npatches:\r\n".into(),
        format!(
            "resources: [../../base]\npatches:\n- target: {{kind: IstioOperator}}\n  patch: |\n    - {{op: replace, path: {count_at}, value: 3}}\n"
        ),
    ];
    for seed in seeds(25) {
        let (mut rng, sandbox) = (fastrand::Rng::with_seed(seed), fleet());
        for name in CLUSTERS {
            sandbox.write(
                &format!("clusters/{name}/kustomization.yaml"),
                rng.choice(&overlays).unwrap(),
            );
        }
        let build = |name: &str| -> Json {
            let built = sandbox
                .command("kustomize")
                .words(&format!("build clusters/{name}"))
                .run()
                .expect_status(0);
            serde_yaml::from_str(&built.stdout).unwrap()
        };
        for _ in 0..3 {
            let (name, count, memory, pool) = (
                *rng.choice(&CLUSTERS).unwrap(),
                rng.u32(1..9),
                format!("{}Gi", rng.u8(1..4)),
                rng.bool(),
            );
            let selector = if pool {
                "      nodeSelector: {pool: 'yes'}\n"
            } else {
                ""
            };
            sandbox.write(
                &format!("live/{name}.yaml"),
                running(count, "console").replace("1Gi", &memory) + selector,
            );
            let before = CLUSTERS.map(build);
            sandbox
                .lint(&format!("adopt clusters/{name} --patch --enforce"))
                .expect_status(0);
            for (other, before) in CLUSTERS.into_iter().zip(before) {
                let after = build(other);
                let k8s = &after["spec"]["components"]["egressGateways"][0]["k8s"];
                if other != name {
                    assert_eq!(after, before, "seed {seed}");
                    continue;
                }
                let found = (
                    &k8s["replicaCount"],
                    text(&k8s["resources"]["limits"]["memory"]),
                    k8s["nodeSelector"]["pool"] == "yes",
                );
                assert_eq!(
                    found,
                    (&count.into(), memory.clone(), pool),
                    "seed {seed}\n{}",
                    sandbox.read(&format!("clusters/{name}/kustomization.yaml"))
                );
                assert_eq!(
                    after["metadata"]["annotations"][ANNOTATION], "true",
                    "seed {seed}"
                );
            }
        }
    }
}
