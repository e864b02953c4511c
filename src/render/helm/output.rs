//! Helm's output as objects that point at their templates.

use super::chart::Chart;
use super::outline::Outline;
use super::release::HelmRelease;
use super::secrets::conceal_differences;
use super::template::helm_template;
use crate::files::{CHART_NAME, TreePath};
use crate::install::{NOUN, definition_in, install_kind_in, is_install};
use crate::kube::object::{DeployerKind, deployed};
use crate::render::{Unchecked, UncheckedKind, Workspace, start_of};
use crate::yaml::{Dialect, Node, Span, parse_rendered};

/// What the release deploys, each object with its template. Helm is not run if it takes none to find the installs.
pub fn render(
    workspace: &Workspace,
    release: &HelmRelease,
) -> Result<Vec<(Node, TreePath)>, Unchecked> {
    let (files, chart) = (&workspace.files, &release.chart);
    if let Some(obstacle) = &chart.obstacle {
        return Err(obstacle.clone());
    }
    let mut objects = Vec::new();
    if chart.is_remote || (chart.gives_only_releases() && !release.has_install_in_values()) {
        return Ok(objects);
    }
    let static_templates = chart.static_templates(workspace).unwrap_or_default();
    for path in static_templates {
        objects.extend(
            deployed(workspace.documents(path, Dialect::Kubectl)?)
                .map(|object| (object, path.clone())),
        );
    }
    if !static_templates.is_empty() && !release.has_install_in_values() {
        return Ok(objects);
    }
    let defining = chart.install_files.iter().find_map(|path| {
        let source = files.source(path).ok()?;
        definition_in(source.text()).and(install_kind_in(&source))
    });
    let at = defining
        .clone()
        .unwrap_or_else(|| start_of(&chart.folder.child(CHART_NAME)));
    let objects = objects_of(workspace, release, &at)?;
    // Whoever installs it passes values that we do not know of.
    if defining.is_some()
        && release.values.is_empty()
        && release.name.is_none()
        && !objects.iter().any(|(object, _)| is_install(object))
    {
        return Err(Unchecked::new(
            UncheckedKind::StrayValues,
            at,
            format!("the chart gives no {NOUN} with its default values"),
        ));
    }
    Ok(objects)
}

/// Every object that Helm prints for the release, with its template.
pub fn render_all(
    workspace: &Workspace,
    release: &HelmRelease,
) -> Result<Vec<(Node, TreePath)>, Unchecked> {
    if release.chart.is_remote {
        return Ok(Vec::new());
    }
    objects_of(
        workspace,
        release,
        &start_of(&release.chart.folder.child(CHART_NAME)),
    )
}

fn objects_of(
    workspace: &Workspace,
    release: &HelmRelease,
    at: &Span,
) -> Result<Vec<(Node, TreePath)>, Unchecked> {
    if !workspace.options.run_helm {
        let cause = "it is in a Helm chart, and `helm` is not installed or is turned off";
        return Err(Unchecked::new(
            UncheckedKind::ChartNotRun,
            at.clone(),
            cause,
        ));
    }
    let output = helm_template(workspace, release, at)?;
    let mut objects = read_output(workspace, release, &output.text, at)?;
    let Some(text) = output.with_decoys else {
        return Ok(objects);
    };
    let decoys = read_output(workspace, release, &text, at)?;
    let is_alike = |((real, _), (decoy, _)): (&(Node, TreePath), &(Node, TreePath))| {
        real.get("kind") == decoy.get("kind")
    };
    if objects.len() != decoys.len() || !objects.iter().zip(&decoys).all(is_alike) {
        let cause = "a secret value decides which objects the chart gives";
        return Err(Unchecked::new(UncheckedKind::GaveUp, at.clone(), cause));
    }
    for ((object, _), (decoy, _)) in objects.iter_mut().zip(&decoys) {
        conceal_differences(object, Some(decoy));
    }
    Ok(objects)
}

fn read_output(
    workspace: &Workspace,
    release: &HelmRelease,
    output: &str,
    at: &Span,
) -> Result<Vec<(Node, TreePath)>, Unchecked> {
    let mut objects = Vec::new();
    for document in output.split("\n# Source: ").skip(1) {
        let (name, text) = document.split_once('\n').unwrap_or((document, ""));
        let path = template_path(&release.chart, name);
        let template = workspace.files.source(&path).ok();
        let place = match &template {
            Some(source) => install_kind_in(source).unwrap_or_else(|| source.span(0..0)),
            None => at.clone(),
        };
        let documents = parse_rendered(text, &place, Dialect::Kubectl).map_err(|error| {
            Unchecked::new(
                UncheckedKind::GaveUp,
                error.span,
                format!("helm's output cannot be read: {}", error.cause),
            )
        })?;
        for mut object in deployed(documents) {
            if let Some(template) = &template
                && (is_install(&object) || DeployerKind::of(&object).is_some())
            {
                Outline::of(template).point_at_keys(&mut object, &place);
            }
            objects.push((object, path.clone()));
        }
    }
    Ok(objects)
}

/// The file that Helm calls `name`. That starts with the chart's name, which need not be its folder's.
fn template_path(chart: &Chart, name: &str) -> TreePath {
    let inside = name
        .trim()
        .split_once('/')
        .and_then(|(_, rest)| TreePath::default().join(rest))
        .unwrap_or_default();
    for (source, place) in chart.dependencies.iter().rev() {
        if let Some(rest) = inside.below(place) {
            return source.child(rest);
        }
    }
    chart.folder.child(inside.as_str())
}
