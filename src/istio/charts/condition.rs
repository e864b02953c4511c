//! The conditions on a chart's values in `rules/istio/gates.yaml` and `pitfalls.yaml`.

use indexmap::IndexMap;
use serde::Deserialize;

use super::values::ChartRelease;
use crate::istio::version::Versions;
use crate::kube::template::{as_printed, is_placeholder, is_truthy};
use crate::yaml::Node;

/// The releases that an entry is about.
#[derive(Deserialize)]
pub struct Condition {
    charts: Vec<String>,
    #[serde(flatten)]
    versions: Versions,
    /// By path.
    #[serde(default)]
    pub when: IndexMap<String, Test>,
}

/// A question about one value.
#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "kebab-case")]
pub enum Test {
    State(State),
    Is {
        is: String,
    },
    IsNot {
        is_not: String,
    },
    /// No value counts as zero.
    Below {
        below: f64,
    },
    /// With a regular expression.
    Matches {
        matches: String,
    },
    IsNotLike {
        is_not_like: String,
    },
    AtLeast {
        at_least: f64,
    },
    /// A mapping with nothing under this key.
    Lacks {
        lacks: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// A template's `if` would take it.
    On,
    Off,
    Present,
    Absent,
    Null,
    Mapping,
    LargeNumber,
    /// A text that is not a JSON object.
    NotJson,
    /// An entry that has a name and `enabled: false`, and nothing else.
    OnlyTurnedOff,
}

impl Condition {
    pub fn is_about(&self, chart: &ChartRelease) -> bool {
        self.charts.iter().any(|name| name == chart.role.chart())
            && chart.release.is_in(self.versions)
    }

    /// `get` gives the value at a path.
    pub fn holds<'a>(&self, get: impl Fn(&str) -> Option<&'a Node>) -> bool {
        self.when.iter().all(|(path, test)| test.passes(get(path)))
    }
}

impl Test {
    /// A placeholder passes no test, since it may stand for anything.
    pub fn passes(&self, value: Option<&Node>) -> bool {
        if value.is_some_and(is_placeholder) {
            return false;
        }
        let text = || value.and_then(Node::text);
        let is_like =
            |pattern: &str| Some(regex_lite::Regex::new(pattern).ok()?.is_match(&text()?));
        match self {
            Self::State(state) => state.is_of(value),
            Self::Is { is } => text().as_deref() == Some(is),
            Self::IsNot { is_not } => text().as_deref() != Some(is_not),
            Self::Below { below } => {
                text().and_then(|text| text.parse().ok()).unwrap_or(0.0) < *below
            }
            Self::AtLeast { at_least } => {
                text().and_then(|text| text.parse().ok()) >= Some(*at_least)
            }
            Self::Lacks { lacks } => {
                value.is_some_and(|map| map.is_map() && !map.get(lacks).is_some_and(is_truthy))
            }
            // Compiling a pattern takes far longer than the search.
            Self::Matches { matches } if matches.len() == 1 => {
                text().is_some_and(|text| text.contains(matches))
            }
            Self::Matches { matches } => is_like(matches) == Some(true),
            Self::IsNotLike { is_not_like } => is_like(is_not_like) == Some(false),
        }
    }
}

impl State {
    fn is_of(&self, value: Option<&Node>) -> bool {
        let Some(value) = value else {
            return matches!(self, Self::Off | Self::Absent);
        };
        match self {
            Self::On => is_truthy(value),
            Self::Off => !is_truthy(value),
            Self::Present => true,
            Self::Absent => false,
            Self::Null => value.is_null(),
            Self::Mapping => value.is_map(),
            Self::LargeNumber => as_printed(value) != *value,
            Self::OnlyTurnedOff => {
                value.entries().count() == 2
                    && value.get("name").is_some()
                    && value
                        .get("enabled")
                        .is_some_and(|switch| !is_truthy(switch))
            }
            Self::NotJson => value.as_str().is_some_and(|text| {
                !text.is_empty()
                    && !serde_json::from_str::<Node>(text).is_ok_and(|json| json.is_map())
            }),
        }
    }
}
