//! What `unknown-field` says of a mistake on each version, and what `--fix` makes of it.

use crate::harness::sandbox::{NOTHING, Sandbox, assert_holds, text};

fn operator(spec: &str) -> Sandbox {
    Sandbox::with(&[("iop.yaml", &format!("kind: IstioOperator\nspec: {spec}\n"))])
}

/// The level of each `unknown-field`, followed by all that it says.
fn said(spec: &str, flags: &str) -> Vec<String> {
    let findings = operator(spec).report(flags).findings().into_iter();
    let unknown = findings.filter(|finding| finding["rule"] == "unknown-field");
    unknown
        .map(|finding| {
            ["severity", "message", "help"]
                .map(|key| text(&finding[key]))
                .join(" ")
        })
        .collect()
}

#[test]
fn the_level_follows_what_the_version_does() {
    let (mesh, values) = (
        "{meshConfig: {enableTraceing: true}}",
        "{values: {pilot: {traceSamplng: 1}}}",
    );
    let (cpu, miscased) = (
        "{components: {pilot: {k8s: {resources: {limits: {cpu: 3}}}}}}",
        "{components: {pilot: {k8s: {ReplicaCount: 2}}}}",
    );
    for (spec, flags, parts) in [
        (
            mesh,
            "--policy istio --mesh-version 1.23",
            ["error", "refuses"],
        ),
        (
            mesh,
            "--policy istio --mesh-version 1.24",
            ["warning", "ignores"],
        ),
        (mesh, "--policy istio", ["warning", "some versions"]),
        (mesh, "--mesh-version 1.18.7-r3", ["warning", "vendor"]),
        (
            values,
            "--policy istio --mesh-version 1.24",
            ["error", "istioctl refuses"],
        ),
        (
            values,
            "--policy istio --mesh-version 1.40",
            ["warning", "unknown up to 1.31"],
        ),
        (values, "", ["warning", "traceSampling"]),
        (cpu, "--mesh-version 1.23", ["error", "write '3'"]),
        (cpu, "", ["warning", "write '3'"]),
        (miscased, "--mesh-version 1.23", ["error", "stalls"]),
        (miscased, "--mesh-version 1.24", ["warning", "ignores"]),
    ] {
        let [only] = said(spec, flags).try_into().unwrap();
        assert!(
            only.starts_with(parts[0]) && only.contains(parts[1]),
            "{spec} {flags}: {only}"
        );
    }
}

#[test]
fn the_help_names_what_was_meant() {
    for (spec, meant) in [
        (
            "{proxyConfig: {concurrency: 2}}",
            "`spec.meshConfig.defaultConfig`",
        ),
        (
            "{meshConfig: {holdApplicationUntilProxyStarts: true}}",
            "`spec.meshConfig.defaultConfig.holdApplicationUntilProxyStarts`",
        ),
        (
            "{components: {pilot: {k8s: {resources: {tolerations: []}}}}}",
            "`spec.components.pilot.k8s.tolerations`: check the indentation",
        ),
        (
            "{components: {pilot: {replicas: 2}}}",
            "`spec.components.pilot.k8s.replicaCount`",
        ),
        (
            "{components: {pilot: {k8s: {affinity: {podAffinity: {requiredDuringScheduling: []}}}}}}",
            "IgnoredDuringExecution",
        ),
        (
            "{components: {pilot: {k8s: {env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]}}}}",
            "with an overlay",
        ),
        ("{compatibilityVersion: '1.17'}", "it exists from 1.21"),
        (
            "{meshConfig: {accessLogEncoding: YAML}}",
            "one of JSON, TEXT",
        ),
        ("{revision: r2.4}", "`r2-4`"),
        ("{profile: minimall}", "`minimal`"),
        (
            "{values: {global: {meshNetworks: {networks: {east: {endpoints: []}}}}}}",
            "take the level `networks` out",
        ),
    ] {
        assert_holds(
            &said(spec, "--policy istio --mesh-version 1.18.7").join("\n"),
            &["error", meant],
        );
    }
}

#[test]
fn what_is_free_form_or_filled_in_later_is_not_checked() {
    for spec in [
        "{unvalidatedValues: {a: {b: 1}}, values: {ztunnel: {a: 1}, pilot: {env: {A: 1}}}}",
        "{profile: our-own, revision: 'canary-${BUILD}', tag: MESH_VERSION, meshConfig: {connectTimeout: $TIMEOUT}}",
        "{values: {gateways: {istio-egressgateway: {customService: true, replicaCount: 2}}}}",
    ] {
        assert_eq!(said(spec, "--mesh-version 1.18.7-r3"), NOTHING, "{spec}");
    }
}

#[test]
fn fix_respells_only_what_can_mean_one_thing() {
    let spec = |[key, mode, flag, size]: [&str; 4]| {
        let k8s = format!("{{replicas: 2, resources: {{limits: {{cpu: {size}}}}}}}");
        format!(
            "{{meshConfig: {{{key}: a, outboundTrafficPolicy: {{mode: {mode}}}, enableTracing: {flag}}}, components: {{pilot: {{k8s: {k8s}}}}}}}  # kept"
        )
    };
    let sandbox = operator(&spec(["accesLogFile", "allow_any", "'true'", "1.50"]));
    let left = sandbox
        .report("--fix --policy istio --mesh-version 1.18.7")
        .only_finding();
    assert_eq!(left["key"], "spec.components.pilot.k8s.replicas");
    assert_holds(
        &sandbox.read("iop.yaml"),
        &[&spec(["accessLogFile", "ALLOW_ANY", "true", "'1.50'"])],
    );
}
