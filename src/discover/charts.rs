//! The charts that are roots: each use in the config, and with its default values each that nothing uses.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::Candidate;
use crate::files::{CHART_NAME, TreePath};
use crate::render::helm::{Chart, HelmRelease};
use crate::render::kustomize::Kustomization;
use crate::render::{ObjectSource, RootKind, Use, Workspace};

pub fn unused(
    workspace: &Workspace,
    kustomizations: &[(TreePath, Arc<Kustomization>)],
    others: &[Candidate],
) -> Vec<Candidate> {
    let mut releases: Vec<HelmRelease> = workspace
        .listed
        .charts
        .iter()
        .map(|one| HelmRelease::with_files(workspace, &one.chart, &one.values))
        .collect();
    let mut in_use: Vec<&Chart> = releases.iter().map(|release| &release.chart).collect();
    let mut read_by_commands: HashSet<&TreePath> = HashSet::new();
    for source in others.iter().flat_map(Candidate::sources) {
        match source {
            ObjectSource::Helm(release, _) => in_use.push(&release.chart),
            ObjectSource::PassedOver(chart) => in_use.push(chart),
            ObjectSource::Command(_, files) => read_by_commands.extend(files),
            _ => {}
        }
    }
    let inflated = kustomizations
        .iter()
        .flat_map(|(_, kustomization)| &kustomization.charts);
    in_use.extend(inflated.filter_map(|(_, release)| Some(&release.as_ref()?.chart)));

    let chart_files = workspace.files.find(&TreePath::default(), |file| {
        file.path.is_chart_file() && !read_by_commands.contains(&file.path)
    });
    let all: Vec<HelmRelease> = chart_files
        .into_par_iter()
        .map(|file| HelmRelease::with_files(workspace, &file.parent(), &[]))
        .collect();
    let mut used: BTreeSet<TreePath> = in_use
        .iter()
        .filter(|chart| !chart.is_remote)
        .map(|chart| chart.folder.clone())
        .collect();
    let mut subchart_folders = BTreeSet::new();
    for HelmRelease { chart, .. } in &all {
        subchart_folders.insert(chart.folder.child("charts"));
        // On a cycle each chart is a dependency of the other, and one of them has to say so.
        if chart.obstacle.is_none() {
            used.extend(chart.dependencies.iter().map(|(source, _)| source.clone()));
        }
    }
    releases.extend(all.into_iter().filter(|one| {
        !used.contains(&one.chart.folder) && !one.chart.folder.is_covered_by(&subchart_folders)
    }));
    let candidate = |release: HelmRelease| {
        let object = Vec::from_iter(release.value_files().map(TreePath::as_str)).join(", ");
        let file = release.chart.folder.child(CHART_NAME);
        let source = ObjectSource::Helm(Box::new(release), Vec::new());
        let mut candidate = Candidate::of_source(RootKind::Chart, &file, object, source);
        if let Some((config, _)) = &workspace.options.config
            && !candidate.id.object.is_empty()
        {
            candidate.deployment.inputs.add(config, Use::Context);
        }
        candidate
    };
    releases.into_iter().map(candidate).collect()
}
