//! A release of one of Istio's Helm charts, and how to tell such a chart from any other.

use std::sync::Arc;

use super::kinds::{CHARTS, Install, traceable};
use crate::yaml::{Node, Source, Span};

const FIRST_PUBLISHED_MINOR: u32 = 12;

/// Which of Istio's charts this is, if any. `chart` may be a path or a URL, and `repository` is anything that says where
/// it is from. That is asked for only if the name could be anybody's.
pub fn istio_chart(
    chart: &str,
    version: Option<&Node>,
    repository: impl FnOnce() -> String,
) -> Option<&'static str> {
    let last = chart.trim_end_matches('/').rsplit('/').next()?;
    let name = CHARTS.into_iter().find(|name| *name == last)?;
    let version = version.and_then(Node::spelling).unwrap_or_default();
    let mut numbers = version
        .trim_start_matches(['v', '~', '^', '='])
        .split('.')
        .map(str::parse::<u32>);
    let is_other_version = match (numbers.next(), numbers.next()) {
        (Some(Ok(1)), Some(Ok(minor))) => minor < FIRST_PUBLISHED_MINOR,
        (Some(Ok(major)), _) => major != 1,
        _ => false,
    };
    let names_istio = |text: &str| text.to_ascii_lowercase().contains("istio");
    (!is_other_version && (name == "ztunnel" || names_istio(chart) || names_istio(&repository())))
        .then_some(name)
}

/// The first `chart:` or `chart =` that seems to name one of Istio's, for a file that cannot be parsed.
pub fn chart_named_in(source: &Arc<Source>) -> Option<Span> {
    charts_named_in(source).next()
}

pub fn charts_named_in(source: &Arc<Source>) -> impl Iterator<Item = Span> {
    let text = source.text();
    text.match_indices("chart").filter_map(move |(at, key)| {
        let line = text[at + key.len()..].lines().next()?;
        let value = line
            .trim_start_matches([' ', '"'])
            .strip_prefix([':', '='])?
            .trim_start_matches([' ', '"', '\'']);
        let name = value.split([' ', '"', '\'', ',', '}']).next()?;
        let is_commented = text[..at].rsplit('\n').next()?.contains('#');
        istio_chart(name, None, || text.into()).filter(|_| !is_commented)?;
        Some(source.span(at..at + key.len()))
    })
}

/// What a deployer, a wrapper chart or the config says of one release.
#[derive(Clone, Default)]
pub struct Release {
    /// One of [`CHARTS`], with the origin of the text that names it.
    pub chart: Node,
    /// A version, a range or a placeholder. Null for the newest.
    pub version: Node,
    pub name: String,
    pub namespace: Option<String>,
    /// The key that its values stand under in a wrapper chart.
    pub alias: Option<String>,
    pub values: Node,
    /// Each `patch` on what the chart renders, with its `target` if it has one.
    pub patches: Vec<Node>,
    /// The dotted paths of the values that a wrapper chart uses itself.
    pub used_by_wrapper: Vec<String>,
    /// Whether it may be given further values, which are not known here.
    pub is_partial: bool,
    /// Whether Helm is told not to check the values against the chart's schema.
    pub skips_schema: bool,
}

impl From<Release> for Install {
    /// The document has the shape of a Sail resource. Its keys start below `spec`, which nobody has written.
    fn from(release: Release) -> Self {
        let heading = release.chart.origin.derived();
        let text = |text: Option<String>| text.map(Node::from).unwrap_or_default();
        let spec = Node::map([
            ("chart", release.chart.clone()),
            ("version", release.version),
            ("alias", text(release.alias)),
            ("values", release.values),
            ("patches", Node::list(release.patches)),
        ]);
        let metadata = Node::map([
            ("name", release.name.into()),
            ("namespace", text(release.namespace)),
        ]);
        let document = Node::map([
            ("kind", release.chart),
            ("metadata", metadata),
            ("spec", traceable(spec.with_origin(heading.clone()))),
        ]);
        Self::Release {
            document: document.with_origin(heading),
            used_by_wrapper: release.used_by_wrapper,
            is_partial: release.is_partial,
            skips_schema: release.skips_schema,
        }
    }
}

/// Whether the name of a source that cannot be found suggests one of Istio's charts.
pub fn hints_at_chart(name: &str) -> bool {
    istio_chart(name.trim_start_matches("istio-"), None, || name.into()).is_some()
}
