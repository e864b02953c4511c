//! Helm's output as objects that point at their templates.

use std::sync::Arc;

use super::release::HelmRelease;
use super::template::helm_template;
use crate::files::{CHART_NAME, TreePath};
use crate::kube::object::{deployed, is_operator};
use crate::render::mention::operator_kind;
use crate::render::{Unchecked, UncheckedKind, Workspace, start_of};
use crate::yaml::{Dialect, Node, Origin, Source, Span, parse_rendered};

/// Each object that the release deploys, with its template.
pub fn render(
    workspace: &Workspace,
    release: &HelmRelease,
) -> Result<Vec<(Node, TreePath)>, Unchecked> {
    let files = &workspace.files;
    let mut mentions = release
        .sources(workspace)
        .into_iter()
        .filter(|path| files.mentions_operator(path));
    let at = mentions.find_map(|path| operator_kind(&files.source(path).ok()?));
    let at = at.unwrap_or_else(|| start_of(&release.chart.child(CHART_NAME)));
    if !workspace.options.run_helm {
        let cause = "it is in a Helm chart, and charts are rendered only with --helm";
        return Err(Unchecked::new(UncheckedKind::ChartNotRun, at, cause));
    }
    let output = helm_template(workspace, release)
        .map_err(|cause| Unchecked::new(UncheckedKind::Fails, at.clone(), cause))?;
    let mut objects = Vec::new();
    for document in output.split("\n# Source: ").skip(1) {
        let (name, text) = document.split_once('\n').unwrap_or((document, ""));
        // Helm starts the name with the chart's own, which need not be its folder's.
        let path = release
            .chart
            .join(name.trim().split_once('/').map_or(name, |(_, rest)| rest))
            .unwrap_or_default();
        let template = files.source(&path).ok();
        let place = match &template {
            Some(source) => operator_kind(source).unwrap_or_else(|| source.span(0..0)),
            None => at.clone(),
        };
        let documents = parse_rendered(text, &place, Dialect::Kubectl).map_err(|error| {
            Unchecked::new(
                UncheckedKind::Fails,
                error.span,
                format!("helm's output cannot be read: {}", error.cause),
            )
        })?;
        for mut object in deployed(documents) {
            if let Some(template) = &template
                && is_operator(&object)
            {
                point_at_keys(&mut object, template, &place);
            }
            objects.push((object, path.clone()));
        }
    }
    Ok(objects)
}

/// Helm reports no lines. A key that the template has just once is pointed at; any other takes its
/// parent's place.
fn point_at_keys(node: &mut Node, template: &Arc<Source>, place: &Span) {
    node.origin = Origin::rendered(place.clone());
    for (key, child) in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        let found: Vec<usize> = template
            .text()
            .match_indices(&format!(" {key}:"))
            .map(|(at, _)| at + 1)
            .collect();
        match found[..] {
            [only] => point_at_keys(child, template, &template.span(only..only + key.len())),
            _ => point_at_keys(child, template, place),
        }
    }
    for item in node.items_mut().into_iter().flatten() {
        point_at_keys(item, template, place);
    }
}
