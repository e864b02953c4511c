//! The model against what upstream's charts render, on every minor (`tests/fixtures/upstream`).

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::*;
use crate::kube::equality::canonical;
use crate::yaml::{Dialect, Node, Source, parse};

const CASES: &str = include_str!("../../tests/fixtures/upstream/cases.yaml");
const RENDERED: &str = include_str!("../../tests/fixtures/upstream/rendered.tsv");
/// The other cases list only how they differ from this one.
const BASE_CASE: &str = "all-on";

/// By workload and leaf, such as `istio-system/deployment/istiod` and `resources discovery limits cpu`.
type Rendering = BTreeMap<(String, String), String>;

fn is_among(minor: u32, ranges: &str) -> bool {
    ranges.split(',').any(|range| {
        let (first, last) = range.split_once('-').unwrap();
        (first.parse().unwrap()..=last.parse().unwrap()).contains(&minor)
    })
}

/// `None` if this minor refuses the case, as it does a profile that it lacks.
fn upstream(rows: &[Vec<&str>], case: &str, minor: u32) -> Option<Rendering> {
    let rows_of = |case| {
        rows.iter()
            .filter(move |row| row[0] == case && is_among(minor, row[1]))
    };
    rows_of(case).next()?;
    let mut rendering = Rendering::new();
    for row in rows_of(BASE_CASE).chain(rows_of(case)) {
        match row[2..] {
            ["-", ..] => {}
            [workload, "exists", "null"] => rendering.retain(|(other, _), _| other != workload),
            [workload, leaf, "null"] => drop(rendering.remove(&(workload.into(), leaf.into()))),
            [workload, leaf, value] => {
                let value = Node::from(&serde_json::from_str::<Json>(value).unwrap());
                rendering.insert((workload.into(), leaf.into()), canonical(&value));
            }
            _ => panic!("{row:?}"),
        }
    }
    Some(rendering)
}

fn modelled(spec: &Node, minor: u32) -> Rendering {
    let operator = Install::operator(Node::map([("spec", spec.clone())]));
    let mut rendering = Rendering::new();
    for workload in Mesh::of(&operator, Some(MeshVersion::minor(minor))).workloads {
        let name = format!("{}/{}", workload.id.namespace, workload.id);
        let mut add =
            |leaf: String, value: &Node| rendering.insert((name.clone(), leaf), canonical(value));
        add("exists".into(), &"true".into());
        for (key, value) in workload.labels.entries() {
            add(format!("labels {key}"), value);
        }
        if let Some(ports) = workload.ports() {
            add(
                "ports".into(),
                &Node::list(
                    ports
                        .items()
                        .iter()
                        .filter_map(|port| port.get("port").cloned()),
                ),
            );
        }
        if workload.count == Count::DroppedZero {
            add("replicas".into(), &"1".into());
        }
        for field in Field::ALL {
            // Only a count that decides the number of pods is in the table.
            let is_left_out = matches!(field, Field::PodAnnotations | Field::Service)
                || (field == Field::Replicas && workload.count != Count::Fixed);
            for (path, leaf) in workload.written_leaves(field) {
                let is_bound = path.first().is_some_and(|key| key.ends_with("Replicas"));
                if !is_left_out && (field != Field::Autoscaling || is_bound) {
                    add(
                        path.iter()
                            .fold(field.to_string(), |name, key| name + " " + key),
                        &leaf.node,
                    );
                }
            }
        }
    }
    rendering
}

#[test]
fn every_setting_feeds_a_place_or_has_a_reason() {
    let cases = parse(&Source::new("cases.yaml", CASES.into()), Dialect::Kubectl)
        .unwrap()
        .remove(0);
    for minor in [8, 18, 23, 24, 31] {
        for (case, spec) in cases.entries() {
            let operator = Install::operator(Node::map([("spec", spec.clone())]));
            let mesh = Mesh::of(&operator, Some(MeshVersion::minor(minor)));
            for setting in mesh.settings() {
                assert!(
                    mesh.effects().of(setting).is_some(),
                    "{case} on 1.{minor}: {}",
                    setting.origin.key
                );
            }
        }
    }
}

#[test]
fn every_minor_gives_the_values_that_its_charts_give() {
    let cases = parse(&Source::new("cases.yaml", CASES.into()), Dialect::Kubectl)
        .unwrap()
        .remove(0);
    let rows: Vec<Vec<&str>> = RENDERED
        .lines()
        .map(|line| line.split('\t').collect())
        .collect();
    let mut wrong: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    let newest = modelled_as("1.999".parse().ok()).minor_number();
    for minor in 8..=newest {
        let mut compared = 0;
        for (case, spec) in cases.entries() {
            let Some(theirs) = upstream(&rows, case, minor) else {
                continue;
            };
            let ours = modelled(spec, minor);
            compared += theirs.len();
            for key in theirs
                .keys()
                .chain(ours.keys().filter(|key| !theirs.contains_key(key)))
            {
                let (theirs, ours) = (theirs.get(key), ours.get(key));
                if theirs != ours {
                    let difference = format!("{case} {key:?}: upstream {theirs:?}, model {ours:?}");
                    wrong.entry(difference).or_default().push(minor);
                }
            }
        }
        assert!(compared > 4000, "1.{minor} has only {compared} values");
    }
    let lines: Vec<String> = wrong
        .iter()
        .map(|(difference, minors)| format!("{difference} on {minors:?}"))
        .collect();
    assert!(lines.is_empty(), "{}", lines.join("\n"));
}
