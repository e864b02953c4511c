//! `--since` gives the same answer when it passes commits over and keeps its roots, on a Flux repository in which
//! every file is sometimes a bystander and sometimes has a say.

use fastrand::Rng;
use rayon::prelude::*;

use crate::harness::generated::seeds;
use crate::harness::sandbox::{Run, Sandbox, gateway};

const COMMITS: usize = 24;
const COUNT: &str = "/spec/components/egressGateways/0/k8s/replicaCount";

fn flux(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}}}
spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}\n"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: '{name}'}}\ndata: {{{data}}}\n")
}

fn source(name: &str, repository: &str, more: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}}}
spec: {{url: 'https://git.example/team/{repository}', {more}}}\n"
    )
}

/// Each file with its forms, of which the first is the usual one. `@` is the number of the commit, and an empty
/// form is no file.
fn forms() -> Vec<(&'static str, Vec<String>)> {
    let variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let set_count = format!("- {{op: replace, path: {COUNT}, value: @}}\n");
    let on_operator =
        "resources: [../base]\npatches: [{path: patch.yaml, target: {kind: IstioOperator}}]";
    let inline = format!(
        "resources: [../base]\npatches: [{{target: {{name: '.*'}}, patch: {set_count:?}}}]"
    );
    let listed =
        "resources: [mesh.yaml, shop.yaml, vars.yaml, other.yaml, release.yaml, tenant.yaml]";
    let on_other = "patches: [{target: {name: other}, patch: '[{op: remove, path: /data/PODS}]'}]";
    let release = |spec: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web}}\nspec: {{{spec}}}\n"
        )
    };
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: beside}";
    let texts = |all: &[&str]| all.iter().map(|text| text.to_string()).collect();
    vec![
        ("top.yaml", vec![flux("top", "cluster", "interval: @m")]),
        (
            "source.yaml",
            vec![
                source("flux-system", "fleet", "interval: @m"),
                source("flux-system", "fleet", "ref: {tag: v@}"),
                source("flux-system", "fleet", "ignore: vars.yaml"),
                source("flux-system", "tenant", ""),
            ],
        ),
        (
            "cluster/tenant.yaml",
            vec![
                source("tenant", "tenant", "ref: {tag: v@}"),
                source("tenant", "fleet", "ref: {tag: v@}"),
                source("tenant", "fleet", "interval: @m"),
            ],
        ),
        (
            "cluster/kustomization.yaml",
            texts(&[
                listed,
                &format!("{listed}\n{on_other}"),
                &format!("{listed}\n# @"),
                "",
            ]),
        ),
        (
            "cluster/mesh.yaml",
            vec![
                flux("mesh", "mesh/prod", variables),
                flux("mesh", "mesh/base", variables),
                flux("mesh", "mesh/plain", ""),
                flux("mesh", "mesh/prod", "postBuild: {substitute: {PODS: '@'}}"),
            ],
        ),
        (
            "cluster/shop.yaml",
            vec![
                flux("shop", "shop", "interval: @m"),
                flux("shop", "shop", "interval: @h"),
                flux("shop", "mesh/base", "postBuild: {substitute: {PODS: '@'}}"),
                flux("''", "shop", ""),
                flux("shop", "mesh/base", variables).replace("flux-system", "tenant"),
            ],
        ),
        (
            "cluster/vars.yaml",
            vec![
                config_map("vars", "PODS: '@'"),
                config_map("unused", "PODS: '@'"),
            ],
        ),
        (
            "cluster/other.yaml",
            vec![
                config_map("other", "PODS: '@'"),
                config_map("other", "SIZE: '@'"),
                config_map("vars", "PODS: '@'"),
                config_map("", ""),
            ],
        ),
        (
            "cluster/release.yaml",
            vec![
                release("interval: @m"),
                release("interval: @h"),
                release("interval: ["),
                "# retired in commit @\n".into(),
                String::new(),
            ],
        ),
        (
            "shop/config.yaml",
            vec![
                config_map("shop", "A: '@'"),
                config_map("shop", "A: '@'") + "---\napiVersion: apps/v1\nkind: [\n",
                config_map("vars", "PODS: '@'"),
                String::new(),
            ],
        ),
        (
            "shop/nested.yaml",
            vec![
                String::new(),
                flux(
                    "nested",
                    "mesh/base",
                    "postBuild: {substitute: {PODS: '@'}}",
                ),
            ],
        ),
        (
            "shop/kustomization.yaml",
            texts(&["", "resources: [config.yaml]", "resources: [../mesh/base]"]),
        ),
        (
            "mesh/base/kustomization.yaml",
            texts(&["resources: [iop.yaml]", "resources: [iop.yaml] # @"]),
        ),
        (
            "mesh/base/iop.yaml",
            vec![
                gateway("${PODS:=1}"),
                gateway("@"),
                gateway("@") + "[",
                gateway("@"),
            ],
        ),
        (
            "mesh/prod/kustomization.yaml",
            texts(&["resources: [../base]", on_operator, &inline, &inline]),
        ),
        ("mesh/prod/patch.yaml", vec![set_count]),
        ("mesh/plain/iop.yaml", vec![gateway("@")]),
        (
            "mesh/plain/beside.yaml",
            texts(&["", service, &format!("{service} # @")]),
        ),
    ]
}

fn random_repository(seed: u64) -> Sandbox {
    let (mut rng, forms, sandbox) = (Rng::with_seed(seed), forms(), Sandbox::new());
    let put = |path: &str, form: &str, commit: usize| match form {
        "" => drop(std::fs::remove_file(sandbox.path(path))),
        _ => sandbox.write(path, form.replace('@', &(commit + 2).to_string())),
    };
    sandbox.git("init -q");
    for (path, all) in &forms {
        put(path, &all[0], 0);
    }
    sandbox.commit();
    for commit in 1..=COMMITS {
        // Where a commit edits two files, often only one has a say.
        for _ in 0..rng.usize(1..=2) {
            let (path, all) = &forms[rng.usize(..forms.len())];
            let index = if rng.u8(..3) == 0 {
                0
            } else {
                rng.usize(..all.len())
            };
            put(path, &all[index], commit);
        }
        sandbox.commit();
    }
    sandbox
}

#[test]
fn shortcuts_change_no_row_and_no_count() {
    let count_rows = |seed| {
        let (sandbox, since) = (random_repository(seed), format!("--since HEAD~{COMMITS}"));
        let with = sandbox.report(&since).json();
        let mut without = sandbox.program(&since);
        let without = without.env("IOP_LINT_NO_PREFILTER", "1").report().json();
        assert_eq!(with, without, "seed {seed}");
        with["history"].as_array().unwrap().len()
    };
    let rows: usize = seeds(30).into_par_iter().map(count_rows).sum();
    assert!(rows >= seeds(30).count(), "too few commits edit the mesh");
}
