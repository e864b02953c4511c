//! Flux and Argo CD objects that only a template makes: those of a ResourceSet, or of a chart when Helm is not run.
//!
//! Their text still shows which folders they can deploy.

use std::sync::Arc;

use super::candidate::Candidate;
use crate::files::{CHART_NAME, TreePath};
use crate::kube::object::DeployerKind;
use crate::render::patterns::possible_roots;
use crate::render::{Deployer, Deployment, RootId, Use, Workspace};
use crate::yaml::{Dialect, Node, Source};

pub fn all(workspace: &Workspace) -> Vec<Candidate> {
    let (files, mut candidates) = (&workspace.files, Vec::new());
    for file in files.deployer_candidates() {
        let chart = chart_of(workspace, file);
        let is_unrendered = match chart {
            Some(_) => !workspace.options.run_helm,
            None => files.may_hold_resource_set(file),
        };
        if !is_unrendered || !files.mentions_deployer(file) {
            continue;
        }
        let Ok(source) = files.source(file) else {
            continue;
        };
        let mut deployment = Deployment::default();
        if let Some(chart) = &chart {
            // Any of the chart's values may go into a path.
            for values in files.find(chart, |one| {
                one.path.folder() == chart.as_str() && !one.path.is_chart_file()
            }) {
                deployment
                    .choice
                    .path_settings
                    .extend(workspace.objects(values, Dialect::Kubectl));
                deployment.inputs.add(values, Use::Context);
            }
        } else if source.text().contains("ResourceSet") {
            let sets = workspace
                .objects(file, Dialect::Kubectl)
                .filter(|object| object.str_at("kind") == Some("ResourceSet"));
            deployment
                .choice
                .path_settings
                .extend(sets.filter_map(|set| set.get("spec").cloned()));
        }
        if deployment.choice.path_settings.is_empty() {
            continue;
        }
        // A chart's plain path is followed by whoever reads the template as it is written.
        let is_resource_set = chart.is_none();
        for path in paths_in(&source).filter(|path| is_resource_set || path.contains("{{")) {
            deployment
                .possible_roots
                .extend(possible_roots(workspace, path));
        }
        let deployer = Deployer::new(
            RootId::new(file, "template".into()),
            DeployerKind::FluxKustomization,
            &Node::default(),
        );
        candidates.push(Candidate::of_deployer(deployer, deployment));
    }
    candidates
}

/// The chart that has this file among its templates.
pub fn chart_of(workspace: &Workspace, file: &TreePath) -> Option<TreePath> {
    let is_templates = |folder: &&str| *folder == "templates" || folder.ends_with("/templates");
    let templates = TreePath::new(file.ancestors().find(is_templates)?);
    workspace
        .files
        .scanned(&templates.parent().child(CHART_NAME))?;
    Some(templates.parent())
}

fn paths_in(source: &Arc<Source>) -> impl Iterator<Item = &str> {
    let values = source
        .text()
        .lines()
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("path:"));
    values.map(|path| path.trim().trim_matches(['"', '\'']))
}
