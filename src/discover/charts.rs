//! The charts that are roots: each use in the config, and with its default values each that nothing uses.

use std::collections::{BTreeSet, HashSet};

use super::candidate::Candidate;
use crate::files::{CHART_NAME, TreePath};
use crate::render::helm::HelmRelease;
use crate::render::{ObjectSource, RootKind, Workspace};

pub fn unused(workspace: &Workspace, others: &[Candidate]) -> Vec<Candidate> {
    let candidate = |chart: &TreePath, values: &[TreePath]| {
        let object = values
            .iter()
            .map(TreePath::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        let source = ObjectSource::Helm(HelmRelease::with_files(chart, values));
        Candidate::of_source(RootKind::Chart, &chart.child(CHART_NAME), object, source)
    };
    let listed = &workspace.options.charts;
    let mut roots: Vec<Candidate> = listed
        .iter()
        .map(|one| candidate(&one.chart, &one.values))
        .collect();
    let mut used: HashSet<&TreePath> = listed.iter().map(|one| &one.chart).collect();
    for source in others.iter().flat_map(Candidate::sources) {
        if let ObjectSource::Helm(release) = source {
            used.insert(&release.chart);
        }
    }
    let chart_files = workspace
        .files
        .find(&TreePath::default(), |file| file.path.is_chart_file());
    let charts: BTreeSet<TreePath> = chart_files.into_iter().map(TreePath::parent).collect();
    let subchart_folders: BTreeSet<TreePath> =
        charts.iter().map(|chart| chart.child("charts")).collect();
    for chart in &charts {
        if !used.contains(chart) && !chart.is_covered_by(&subchart_folders) {
            roots.push(candidate(chart, &[]));
        }
    }
    roots
}
