//! What finding the roots has read of the files' contents.
//!
//! Most edits change what a root gives, and not which roots there are or how they are built. A walk through
//! history keeps its roots across such an edit, since finding them costs as much as the tree is large.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::candidate::Candidate;
use crate::files::{Entry, SOURCE_IGNORE_NAME, TreePath};
use crate::kube::object::DeployerKind;
use crate::kube::template::is_placeholder;
use crate::render::kustomize::{Kustomization, Kustomizer, Resource};
use crate::render::{Inputs, Root, Use};
use crate::yaml::Dialect;

/// The files and names that steer a deployer or a chart, whether or not that leads to an install.
#[derive(Default)]
pub struct Steering {
    /// All that was read, apart from the objects that are only deployed.
    pub inputs: Inputs,
    /// The kustomizations of the builds that give Flux or Argo CD objects, and those that such an object edits.
    kustomizations: BTreeSet<TreePath>,
    /// The names by which Flux Kustomizations refer to sources, ConfigMaps and Secrets.
    pub names: BTreeSet<String>,
    /// The folders that have no kustomization, so that Flux takes every file in them.
    pub listed_folders: BTreeSet<TreePath>,
    /// Whether the path of some Flux Kustomization has a variable, so that it may lead anywhere.
    pub has_variable_path: bool,
    /// Whether a patch may set such a path, so that no object's own text tells where it leads.
    pub has_patched_path: bool,
}

impl Steering {
    /// For an object as it is written.
    pub(super) fn add_object(&mut self, resource: &Resource) {
        self.has_variable_path |= resource.object.at("spec.path").is_some_and(is_placeholder);
    }

    /// For the kustomizations that were built in search of Flux and Argo CD objects, and what they gave.
    pub(super) fn add_build(&mut self, built: &[Arc<Kustomization>], resources: &[Resource]) {
        let copies = built.iter().any(|one| one.copies());
        for kustomization in built {
            self.kustomizations.extend(kustomization.file.clone());
            let takes_all = copies || !kustomization.generators.is_empty();
            self.add_read(&kustomization.inputs, takes_all);
        }
        // Whether such a patch fails depends on all that the object holds.
        for resource in resources.iter().filter(|one| one.has_json_patch) {
            self.inputs.add(&resource.file, Use::Read);
        }
    }

    pub(super) fn add_candidate(&mut self, candidate: &Candidate) {
        let deployment = &candidate.deployment;
        let kind = deployment.deployer.as_ref().map(|deployer| deployer.kind);
        // A HelmRelease that is no root reads nothing that matters.
        if kind == Some(DeployerKind::HelmRelease) && candidate.deployer_charts().next().is_none() {
            return;
        }
        self.add_read(&deployment.inputs, false);
        self.names.extend(deployment.sought_names.iter().cloned());
        for release in candidate.deployer_charts() {
            self.add_read(&release.chart.inputs, true);
            for file in release.value_files() {
                self.inputs.add(file, Use::Read);
            }
        }
        for top in candidate.kustomizations() {
            if top.file.is_none() {
                self.listed_folders.insert(top.folder.clone());
            } else if top.is_edited {
                self.kustomizations.extend(top.file.clone());
            }
            if top.is_edited && top.copies() {
                self.add_read(&top.inputs, false);
            }
        }
    }

    fn add_read(&mut self, inputs: &Inputs, with_resources: bool) {
        for (path, how) in inputs.files() {
            if how != Use::Sought && (with_resources || how != Use::Resource) {
                self.inputs.add(path, Use::Read);
            }
        }
        for folder in inputs.folders() {
            self.inputs.add_folder(folder);
        }
    }

    /// Whether an edit to this file leaves the roots of one side as they are. `readers` are those that read it.
    pub(super) fn is_kept_by<'a>(
        &self,
        path: &TreePath,
        mut readers: impl Iterator<Item = &'a Root>,
        sides: [&Kustomizer; 2],
    ) -> bool {
        // A root holds a copy of its charts and their values.
        if self.inputs.has(path) || readers.any(|root| !root.releases.is_empty()) {
            return false;
        }
        let [new, old] = sides.map(|side| Outline::of(side, path));
        if new.is_none() || new != old {
            return false;
        }
        !path.is_kustomization() || {
            let [new, old] = sides.map(|side| side.kustomization(path));
            !self.kustomizations.contains(path) && new.has_layout_of(&old)
        }
    }
}

/// All that finding the roots asks of a file that steers nothing.
#[derive(PartialEq)]
struct Outline {
    concerns_install: bool,
    /// A Flux object whose source is unknown is a root if it sets one of these.
    variables: Vec<String>,
}

impl Outline {
    /// `None` for a file that is missing, or that may define a root or steer one.
    fn of(side: &Kustomizer, path: &TreePath) -> Option<Self> {
        let (workspace, files) = (&side.workspace, &side.workspace.files);
        let config = workspace.options.config.as_ref();
        if !matches!(files.tree().entry(path), Some(Entry::File))
            || path.is_chart_file()
            || path.is_archive()
            || path.file_name() == SOURCE_IGNORE_NAME
            || config.is_some_and(|(config, _)| config == path)
            || workspace.obstacle(path).is_some()
            || (files.scanned(path).is_some() && files.may_define_deployment(path))
            || (files.may_hold_config(path)
                && !workspace
                    .deployer_settings(path, Dialect::Kustomize)
                    .is_empty())
        {
            return None;
        }
        let mut variables = Vec::new();
        if files.names_install_kind(path) {
            let source = files.source(path).ok()?;
            let openings = source.text().split("${").skip(1);
            variables.extend(openings.filter_map(|rest| rest.split('}').next().map(String::from)));
        }
        Some(Self {
            concerns_install: workspace.concerns_install(path),
            variables,
        })
    }
}
