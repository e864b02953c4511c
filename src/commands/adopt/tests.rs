//! `adopt` on seeded IstioOperators and console edits.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{Options, Proposal};
use crate::analysis::Cluster;
use crate::commands::{Baseline, Run};
use crate::istio::{Field, Mesh};
use crate::plan::StatedVersion;
use crate::policy::Policy;
use crate::testing::{VERSIONS, cases, key_fields, operator, pick, read, request, write};
use crate::yaml::Node;

/// The workloads of `text` after random console edits: changes, additions, and deletions of whole fields.
fn console_edited(rng: &mut Rng, text: &str, version: &str) -> Vec<Node> {
    let edit = |mut manifest: Node| {
        let is_deployment = manifest.str_at("kind") == Some("Deployment");
        for (key, value) in key_fields(rng, is_deployment).as_object().unwrap().iter() {
            let slot = match key.as_str() {
                _ if rng.bool() => continue,
                "replicaCount" => manifest.slot_at("spec.replicas"),
                "strategy" => manifest.slot_at("spec.strategy"),
                "resources" => manifest
                    .slot_at("spec.template.spec.containers")
                    .items_mut()
                    .unwrap()[0]
                    .slot(key),
                _ => manifest.slot_at("spec.template.spec").slot(key),
            };
            let odd = match key.as_str() {
                "replicaCount" => json!(0),
                "strategy" => json!({"type": "Recreate"}),
                "tolerations" => json!([{"key": "b", "value": "yes"}]),
                _ => Json::Null,
            };
            *slot = Node::from(if rng.u8(..4) == 0 { &odd } else { value });
        }
        if !is_deployment && rng.bool() {
            *manifest.slot_at("spec.updateStrategy.rollingUpdate.maxUnavailable") = "20%".into();
        }
        manifest
    };
    Mesh::of(&read(text), version.parse().ok())
        .workloads
        .into_iter()
        .map(|workload| workload.manifest)
        .map(edit)
        .collect()
}

fn adopt_in(folder: &Path, version: &str) -> Proposal {
    let cluster = Cluster {
        policy: Some(Policy::standard()),
        version: version.parse().ok().map(StatedVersion::by_flag),
        live: vec![folder.canonicalize().unwrap().join("live.json")],
        ..Cluster::default()
    };
    let request = request(folder, "iop.yaml", Baseline::Audit, cluster);
    super::propose(
        &Run::open(&request).unwrap(),
        Options {
            enforce: true,
            ..Options::default()
        },
    )
    .unwrap()
}

#[test]
fn adopting_gives_the_live_values_keeps_comments_and_settles() {
    for (seed, mut rng) in cases(120) {
        let (version, document) = (pick(&mut rng, &VERSIONS), operator(&mut rng));
        let before = write(&mut rng, &document);
        let live = console_edited(&mut rng, &before, version);
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("iop.yaml"), &before).unwrap();
        fs::write(
            folder.path().join("live.json"),
            json!({"kind": "List", "items": live}).to_string(),
        )
        .unwrap();

        let proposal = adopt_in(folder.path(), version);
        assert_eq!(
            (&proposal.warnings[..], proposal.patches.as_str()),
            (&[][..], ""),
            "seed {seed}\n{before}"
        );
        // A kill after any step but the last leaves the annotation off.
        for (_, step) in proposal.steps().iter().rev().skip(1) {
            assert_eq!(
                String::from_utf8_lossy(step.new).contains("CR\": \"true\"")
                    || String::from_utf8_lossy(step.new).contains("CR: 'true'"),
                before.contains("reconcileFrom"),
                "seed {seed}"
            );
        }
        proposal.save().unwrap();
        let after = fs::read_to_string(folder.path().join("iop.yaml")).unwrap();
        let case = format!("seed {seed}\n{}", proposal.diff());

        let adopted = Mesh::of(&read(&after), version.parse().ok()).workloads;
        assert_eq!(adopted.len(), live.len(), "{case}");
        for (ours, theirs) in adopted.iter().zip(&live) {
            let theirs = crate::istio::Workload::read(theirs, None, None).unwrap();
            for field in Field::ALL.into_iter().filter(|field| *field <= Field::Env) {
                assert_eq!(
                    ours.leaves(field),
                    theirs.leaves(field),
                    "{field} of {}, {case}",
                    ours.id
                );
            }
        }
        let comments = |text: &str| {
            text.lines()
                .filter_map(|line| Some(line.split_once('#')?.1.to_owned()))
                .collect::<Vec<_>>()
        };
        assert_eq!(comments(&after), comments(&before), "{case}");
        assert_eq!(
            after.matches('\r').count(),
            if before.contains('\r') {
                after.matches('\n').count()
            } else {
                0
            },
            "{case}"
        );
        assert!(
            !before.starts_with('{') || serde_json::from_str::<Json>(&after).is_ok(),
            "{case}"
        );
        assert!(after.contains("reconcileFromIstioOperatorCR"), "{case}");
        assert_eq!(adopt_in(folder.path(), version).diff(), "", "{case}");
    }
}
