//! The Flux and Argo CD objects of a tree as they are written, and what one of them deploys.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::Candidate;
use crate::files::TreePath;
use crate::kube::object::{DeployerKind, is_config, qualified_name};
use crate::render::argo::Generated;
use crate::render::kustomize::{Kustomization, Kustomizer, Resource};
use crate::render::{
    Catalog, Deployed, Deployer, DeployerContext, FieldTable, Inputs, RootId, Workspace, argo, flux,
};
use crate::yaml::{Dialect, Provenance};

/// An object's file and offset, which stay the same through any patch.
pub type ObjectKey = (TreePath, usize);

pub fn key_of(resource: &Resource) -> ObjectKey {
    let span = resource.object.origin.span.as_ref();
    let offset = span.map_or(0, |span| span.range().start);
    (resource.file.clone(), offset)
}

/// The Flux and Argo CD objects of all files, and Flux's sources.
pub fn as_written(workspace: &Workspace) -> Vec<Resource> {
    let deployer_candidates = workspace.files.deployer_candidates().into_iter();
    let candidates =
        deployer_candidates.filter(|file| workspace.files.selection().is_manifest(file));
    let files: BTreeSet<TreePath> = candidates
        .map(|file| workspace.files.real_path(file))
        .collect();
    let in_file = |file: TreePath| {
        let settings = workspace.deployer_settings(&file, Dialect::Kubectl);
        let objects = settings.into_iter().filter(|object| !is_config(object));
        objects.map(move |object| Resource::new(object, &file))
    };
    files.into_par_iter().flat_map_iter(in_file).collect()
}

/// As they are written, so that a root keeps its name whatever deploys it.
pub fn names_of(written: &[&Resource]) -> HashMap<ObjectKey, String> {
    let (mut names, mut uses) = (HashMap::new(), HashMap::new());
    for resource in written {
        // One file may define the same name for several clusters.
        let name = qualified_name(&resource.object).unwrap_or_default();
        names.insert(
            key_of(resource),
            numbered(name, uses.entry(&resource.file).or_default()),
        );
    }
    names
}

/// From its second use on, a name gets a number.
pub fn numbered(name: String, uses: &mut HashMap<String, usize>) -> String {
    let count = uses.entry(name.clone()).or_default();
    *count += 1;
    if *count > 1 {
        format!("{name} #{count}")
    } else {
        name
    }
}

/// The Flux and Argo CD objects of a tree, before any build.
pub struct DeployerTree<'a> {
    pub kustomizer: &'a Kustomizer,
    pub catalog: Catalog<'a>,
    /// Whether Helm is to be run on charts of Flux and Argo CD objects.
    pub renders_charts: bool,
    /// In the order of their files.
    pub written: &'a [&'a Resource],
    pub names: HashMap<ObjectKey, String>,
}

impl DeployerTree<'_> {
    /// One root for most objects, and one for each Application of a set.
    pub fn candidates(
        &self,
        resource: &Resource,
        home: &TreePath,
        builds: [&[Arc<Deployed>]; 2],
    ) -> Vec<Candidate> {
        let context = DeployerContext {
            workspace: &self.kustomizer.workspace,
            kustomizer: self.kustomizer,
            catalog: &self.catalog,
            builds,
            home,
        };
        let object = &resource.object;
        let is_from_chart = object.origin.provenance == Provenance::Rendered;
        let name = self
            .names
            .get(&key_of(resource))
            .filter(|_| !is_from_chart)
            .cloned()
            .or_else(|| qualified_name(object))
            .unwrap_or_default();
        let Some(kind) = DeployerKind::of(object) else {
            return Vec::new();
        };
        let deployer = |name| Deployer::new(RootId::new(&resource.file, name), kind, object);
        let of_generated = |generated: Generated, mut deployer: Deployer| {
            deployer.object = generated.application;
            deployer.is_for_several = generated.is_for_several;
            let mut candidate = Candidate::of_deployer(deployer, generated.deployment);
            candidate.is_plain = generated.is_plain;
            candidate
        };
        let mut unknown_fields = Vec::new();
        let unapplied = match kind {
            DeployerKind::ApplicationSet => None,
            _ => FieldTable::of(object.str_at("kind").unwrap_or_default())
                .check(object, &mut unknown_fields)
                .err(),
        };
        let mut deployment = match kind {
            DeployerKind::FluxKustomization => flux::kustomization(&context, object),
            DeployerKind::HelmRelease => flux::helm_release(&context, object),
            // It has no text of its own, like one that a set generates, so it is treated alike.
            DeployerKind::Application if is_from_chart && unknown_fields.is_empty() => {
                return vec![of_generated(
                    argo::generate(&context, object, unapplied.as_ref()),
                    deployer(name),
                )];
            }
            DeployerKind::Application => argo::application(&context, object),
            DeployerKind::ApplicationSet => {
                let (mut all, mut uses) = (Vec::new(), HashMap::new());
                for generated in argo::application_set(&context, object) {
                    let name = format!("{name}: {}", numbered(generated.name.clone(), &mut uses));
                    let mut deployer = deployer(name);
                    deployer.set = Some(object.clone());
                    all.push(of_generated(generated, deployer));
                }
                return all;
            }
        };
        deployment.unknown_fields.append(&mut unknown_fields);
        if let Some(unchecked) = unapplied {
            deployment.give_up(unchecked);
        }
        vec![Candidate::of_deployer(deployer(name), deployment)]
    }

    /// The kustomizations that it builds, with their bases.
    pub fn kustomizations_of(&self, candidate: &Candidate) -> Vec<Arc<Kustomization>> {
        let tops = candidate.kustomizations();
        tops.flat_map(|top| self.kustomizer.with_bases(top))
            .collect()
    }

    /// The Flux and Argo CD objects that are written in this file.
    pub fn written_in(&self, file: &TreePath) -> &[&Resource] {
        let start = self.written.partition_point(|one| one.file < *file);
        let count = self.written[start..].partition_point(|one| one.file == *file);
        &self.written[start..start + count]
    }

    /// `built` are [its kustomizations](Self::kustomizations_of).
    pub fn inputs_of(&self, candidate: &Candidate, built: &[Arc<Kustomization>]) -> Inputs {
        let mut inputs = Inputs::default();
        for kustomization in built {
            inputs.extend(&kustomization.inputs);
        }
        for release in candidate.deployer_charts() {
            release.record_inputs(&self.kustomizer.workspace, &mut inputs);
        }
        inputs
    }
}
