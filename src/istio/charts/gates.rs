//! The conditions under which a chart does not use a value that it has.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::Condition;
use super::values::ChartRelease;
use crate::istio::facts::embedded;
use crate::istio::tables::Place;

pub(super) static GATES: LazyLock<Vec<Gate>> =
    LazyLock::new(|| embedded(include_str!("../../../rules/istio/gates.yaml")));

/// An entry of `rules/istio/gates.yaml`, which describes the keys.
#[derive(Deserialize)]
pub struct Gate {
    #[serde(flatten)]
    pub condition: Condition,
    #[serde(default)]
    keys: Vec<String>,
    #[serde(default)]
    kinds: Vec<String>,
    pub because: String,
    pub help: String,
}

/// The gate that keeps out the value which the templates see at these keys, and would use in these places.
pub fn closed_for(chart: &ChartRelease, keys: &[&str], places: &[Place]) -> Option<&'static Gate> {
    let covers = |path: &String| chart.is_at_or_below(keys, path);
    let is_covered = |gate: &Gate| {
        gate.keys.iter().any(covers)
            || (!gate.kinds.is_empty()
                && places
                    .iter()
                    .all(|place| gate.kinds.iter().any(|kind| *kind == place.kind)))
    };
    // The switch itself has an effect.
    GATES.iter().find(|gate| {
        gate.condition.is_about(chart)
            && is_covered(gate)
            && !gate.condition.when.keys().any(covers)
            && gate.condition.holds(|path| chart.get(path))
    })
}
