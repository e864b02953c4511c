//! `helmCharts`, for a chart that is in the repository or one of Istio's
//! (`api/internal/builtins/HelmChartInflationGenerator.go`).

use crate::files::TreePath;
use crate::render::helm::{HelmRelease, HelmValues, PublishedChart};
use crate::render::{Inputs, Workspace};
use crate::yaml::Node;

/// `None` for any other chart that kustomize would download.
pub fn release_of(
    workspace: &Workspace,
    folder: &TreePath,
    settings: &Node,
    entry: &Node,
    inputs: &mut Inputs,
) -> Option<HelmRelease> {
    let mut home = folder.join(settings.str_at("helmGlobals.chartHome").unwrap_or("charts"))?;
    let name = entry.str_at("name")?;
    if let (Some(_), Some(version)) = (
        entry.get("repo"),
        entry.get("version").and_then(Node::spelling),
    ) {
        home = home.join(&format!("{name}-{version}"))?;
    }
    let published = entry.str_at("repo").and_then(|url| {
        PublishedChart::named(entry.get("name")?, entry.get("version"), || url.into())
    });
    let mut release = match published {
        Some(chart) => chart.into_release(),
        None => HelmRelease::at(workspace, &home.join(name)?, inputs)?,
    };
    release.name = Some(
        entry
            .text_at("releaseName")
            .unwrap_or("release-name".into())
            .into(),
    );
    release.namespace = entry
        .text_at("namespace")
        .or_else(|| settings.text_at("namespace"))
        .map(Into::into);
    release.read_capabilities(entry);
    // A path that leaves the tree, or a URL, is kept as it is, and then fails to load by name.
    let file =
        |path: &str| HelmValues::File(folder.join(path).unwrap_or_else(|| TreePath::new(path)));
    let values_file = entry.str_at("valuesFile").map(file);
    let inline = entry.get("valuesInline").cloned().map(HelmValues::Inline);
    let own = (!release.chart.is_remote)
        .then(|| HelmValues::File(release.chart.folder.child("values.yaml")));
    let layers = match entry.str_at("valuesMerge") {
        Some("replace") if inline.is_some() => [None, inline],
        Some("merge") => [inline, values_file.or(own)],
        _ => [values_file, inline],
    };
    release.values.extend(layers.into_iter().flatten());
    release.values.extend(
        entry
            .items_at("additionalValuesFiles")
            .iter()
            .filter_map(Node::as_str)
            .map(file),
    );
    Some(release)
}
