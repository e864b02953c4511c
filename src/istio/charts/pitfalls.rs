//! Valid settings that do not do what they say.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::{Condition, Test};
use super::values::ChartRelease;
use crate::istio::facts::embedded;
use crate::yaml::Node;

pub(super) static PITFALLS: LazyLock<Vec<Pitfall>> =
    LazyLock::new(|| embedded(include_str!("../../../rules/istio/pitfalls.yaml")));

/// An entry of `rules/istio/pitfalls.yaml`, which describes the keys.
#[derive(Deserialize)]
pub struct Pitfall {
    #[serde(flatten)]
    condition: Condition,
    at: String,
    is: Option<Test>,
    /// The path of a value that the setting must differ from.
    unlike: Option<String>,
    pub happens: String,
    pub help: String,
    pub report: String,
}

impl ChartRelease {
    /// Each declared setting that falls into one. `around` has the `spec` and the `component` of an IstioOperator.
    pub fn pitfalls<'a>(&'a self, around: &'a Node) -> Vec<(&'a Node, &'static Pitfall)> {
        let get = |path: &str| around.at(path).or_else(|| self.get(path));
        let mut found = Vec::new();
        for pitfall in PITFALLS
            .iter()
            .filter(|pitfall| pitfall.condition.is_about(self))
        {
            let mut parts = pitfall.at.split(".*");
            let mut settings = Vec::from_iter(parts.next().and_then(get));
            for part in parts {
                let below = |child: &'a Node| {
                    part.strip_prefix('.')
                        .map_or(Some(child), |path| child.at(path))
                };
                settings = settings
                    .into_iter()
                    .flat_map(Node::children)
                    .filter_map(below)
                    .collect();
            }
            for setting in settings {
                if setting.origin.is_declared()
                    && pitfall
                        .is
                        .as_ref()
                        .is_none_or(|test| test.passes(Some(setting)))
                    && pitfall
                        .unlike
                        .as_ref()
                        .is_none_or(|path| get(path) != Some(setting))
                    && pitfall.condition.holds(get)
                {
                    found.push((setting, pitfall));
                }
            }
        }
        found
    }
}
