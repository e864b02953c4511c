//! How a deployer or a wrapper chart names one of Istio's charts.

use crate::install::istio_chart;
use crate::yaml::Node;

/// One of Istio's charts, installed directly or as a dependency of a wrapper chart.
#[derive(Clone)]
pub struct PublishedChart {
    /// Its name, with the origin of the text that names it.
    pub(super) name: Node,
    pub(super) version: Node,
    /// The wrapper's entry for it.
    pub(super) dependency: Option<Node>,
}

impl PublishedChart {
    /// `None` for any other chart. `repository` gives all that says where it is from.
    pub fn named(
        chart: &Node,
        version: Option<&Node>,
        repository: impl FnOnce() -> String,
    ) -> Option<Self> {
        let name = istio_chart(chart.as_str()?, version, repository)?;
        // Without its quotes, `1.20` is a number that has lost its zero.
        let as_text = |version: &Node| {
            Some(Node::from(&*version.spelling()?).with_origin(version.origin.derived()))
        };
        Some(Self {
            name: Node::from(name).with_origin(chart.origin.derived()),
            version: version.and_then(as_text).unwrap_or_default(),
            dependency: None,
        })
    }

    /// For an item of `dependencies` in a `Chart.yaml`.
    pub fn of_dependency(entry: &Node) -> Option<Self> {
        let repository = entry
            .str_at("repository")
            .filter(|url| !url.is_empty() && !url.starts_with("file://"))?;
        let chart = Self::named(entry.get("name")?, entry.get("version"), || {
            repository.into()
        })?;
        Some(Self {
            dependency: Some(entry.clone()),
            ..chart
        })
    }

    pub fn point_at(&mut self, text: &Node) {
        self.name.origin = text.origin.derived();
    }
}
