//! No edit to a key field passes in silence, and no other edit gives an error.

#![expect(clippy::print_stdout, reason = "the counts are this test's report")]

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::harness::generated::{Change, Files, seeds};
use crate::real_tools::renderers::deployed_operators;

/// The key fields of the one IstioOperator that is deployed.
fn key_fields(files: &Files) -> Option<[String; 2]> {
    let operator = deployed_operators(files)?.pop()?;
    let k8s = &operator["spec"]["components"]["egressGateways"][0]["k8s"];
    Some([&k8s["replicaCount"], &k8s["resources"]].map(|value| value.to_string().replace('"', "")))
}

fn verdict(seed: u64) -> &'static str {
    let change = Change::random(seed);
    if change.old.contains_key("cluster/argo.yaml") || change.new.contains_key("cluster/argo.yaml")
    {
        return "left out";
    }
    let (Some(old), Some(new)) = (key_fields(&change.old), key_fields(&change.new)) else {
        return "left out";
    };
    let repository = change.staged();
    let modes = change.modes(&repository);
    let is_edited = |root: &str| {
        let mut paths = change.old.keys().chain(change.new.keys());
        paths.any(|path| path.starts_with(root) && change.old.get(path) != change.new.get(path))
    };
    let findings = |arguments: &str| {
        let mut findings = repository.report(arguments).findings();
        // A base that the overlay does not use is a root too, though `cluster/` does not deploy it.
        findings.retain(|one| {
            let root = one["root"].as_str().unwrap_or_default();
            !(root.starts_with("mesh/v") && is_edited(root))
        });
        findings
    };
    let with_helm: Vec<_> = modes
        .iter()
        .map(|mode| findings(&format!("--helm {mode}")))
        .collect();
    let without_helm = findings(&modes[0]);
    let has = |findings: &Vec<serde_json::Value>, rule: &str| {
        findings.iter().any(|one| one["rule"] == rule)
    };
    let mut runs = with_helm.iter().chain([&without_helm]);
    let verdict = if old == new {
        // These tools build a chart whatever its version, so they cannot show what Flux holds back.
        if runs
            .flatten()
            .any(|one| one["severity"] == "error" && one["rule"] != "not-synced")
        {
            "false alarm"
        } else {
            "quiet"
        }
    } else if !runs.all(|run| has(run, "ignored-edit") || has(run, "unchecked")) {
        "missed"
    } else if with_helm.iter().all(|run| has(run, "ignored-edit")) {
        "judged"
    } else {
        "unchecked"
    };
    if matches!(verdict, "missed" | "false alarm") {
        let edited: Vec<_> = change
            .old
            .iter()
            .chain(&change.new)
            .filter(|(path, _)| change.old.get(*path) != change.new.get(*path))
            .collect();
        let counts: Vec<usize> = with_helm
            .iter()
            .chain([&without_helm])
            .map(Vec::len)
            .collect();
        println!(
            "seed {seed}: {verdict}: {old:?} to {new:?}, with {counts:?} findings, after {edited:?}"
        );
    }
    verdict
}

#[test]
#[ignore = "needs kustomize, flux and helm"]
fn the_real_tools_agree_on_planted_edits() {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for verdict in seeds(300).into_par_iter().map(verdict).collect::<Vec<_>>() {
        *counts.entry(verdict).or_default() += 1;
    }
    println!("{counts:?}");
    assert!(
        !counts.contains_key("missed") && !counts.contains_key("false alarm"),
        "{counts:?}"
    );
    assert!(
        counts["judged"] > seeds(300).count() / 8 && counts["left out"] < seeds(300).count() / 4,
        "{counts:?}"
    );
}
