//! Valid settings that do not do what they say.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::{Condition, Test};
use super::values::ChartRelease;
use crate::istio::facts::embedded;
use crate::yaml::Node;

static PITFALLS: LazyLock<Vec<Pitfall>> =
    LazyLock::new(|| embedded(include_str!("../../../rules/istio/pitfalls.yaml")));

/// An entry of `rules/istio/pitfalls.yaml`, which describes the keys.
#[derive(Deserialize)]
pub struct Pitfall {
    #[serde(flatten)]
    condition: Condition,
    at: String,
    is: Option<Test>,
    pub happens: String,
    pub help: String,
    pub report: String,
}

impl ChartRelease {
    /// Each declared setting that falls into one.
    pub fn pitfalls(&self) -> Vec<(&Node, &'static Pitfall)> {
        let mut found = Vec::new();
        for pitfall in PITFALLS
            .iter()
            .filter(|pitfall| pitfall.condition.is_about(self))
        {
            let settings: Vec<&Node> = match pitfall.at.strip_suffix(".*") {
                Some(parent) => self
                    .get(parent)
                    .into_iter()
                    .flat_map(Node::children)
                    .collect(),
                None => self.get(&pitfall.at).into_iter().collect(),
            };
            for setting in settings {
                if setting.origin.is_declared()
                    && pitfall
                        .is
                        .as_ref()
                        .is_none_or(|test| test.passes(Some(setting)))
                    && pitfall.condition.holds(self)
                {
                    found.push((setting, pitfall));
                }
            }
        }
        found
    }
}
