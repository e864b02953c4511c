//! Goes down from one outermost object, building each level to find the objects of the next.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use super::candidate::Candidate;
use super::deployer_tree::{DeployerTree, ObjectKey, key_of};
use super::steering::Steering;
use crate::files::{KUSTOMIZATION_NAMES, TreePath};
use crate::kube::object::DeployerKind;
use crate::render::helm::HelmRelease;
use crate::render::kustomize::{self, BuildFilter, Resource};
use crate::render::{
    Deployed, ObjectSource, RootKind, Unchecked, UncheckedKind, UnknownField, Use, helm,
};
use crate::yaml::{Node, Provenance};

const MAX_LEVELS: usize = 16;
const MAX_OBJECTS: usize = 20_000;

/// What lies above an object.
#[derive(Clone, Default)]
pub struct Ancestry {
    keys: Vec<ObjectKey>,
    via: Vec<String>,
    files: Vec<TreePath>,
    /// Nearest first.
    builds: Vec<Arc<Deployed>>,
    /// Why the object is read as it is written, though it may be patched.
    doubt: Option<Unchecked>,
    unknown_fields: Vec<UnknownField>,
    /// At another revision they may deploy another object.
    revisions: Vec<Node>,
}

/// The builds and roots that have been found below one outermost object.
pub struct DeployerWalk<'a> {
    tree: &'a DeployerTree<'a>,
    home: &'a TreePath,
    known_builds: Vec<Arc<Deployed>>,
    builds: Vec<Arc<Deployed>>,
    found: Vec<Candidate>,
    reached: HashSet<ObjectKey>,
    steering: &'a mut Steering,
}

impl<'a> DeployerWalk<'a> {
    /// Everything below one outermost object. An object may refer to one that a sibling deploys. If a sibling
    /// has one of a name that was not found, it goes down a second time, knowing all of the cluster's builds.
    pub fn from_top(
        tree: &'a DeployerTree<'a>,
        home: &'a TreePath,
        reached: &mut HashSet<ObjectKey>,
        steering: &'a mut Steering,
        start: impl Fn(&mut DeployerWalk),
    ) -> Vec<Candidate> {
        let mut walk = Self {
            tree,
            home,
            known_builds: Vec::new(),
            builds: Vec::new(),
            found: Vec::new(),
            reached: HashSet::new(),
            steering,
        };
        start(&mut walk);
        if walk.needs_siblings() {
            walk.known_builds = mem::take(&mut walk.builds);
            walk.found.clear();
            walk.reached.clear();
            start(&mut walk);
        }
        reached.extend(walk.reached);
        walk.found
    }

    fn needs_siblings(&self) -> bool {
        let deployments = self.found.iter().map(|one| &one.deployment);
        let missed: HashSet<&(String, String)> =
            deployments.flat_map(|one| &one.not_above).collect();
        let is_deployed = |(kind, name): &(String, String)| {
            let mut all = self.builds.iter().flat_map(|build| build.named(name));
            all.any(|one| one.object.str_at("kind") == Some(kind))
        };
        missed.into_iter().any(is_deployed)
    }

    pub fn visit(&mut self, resource: &Resource, above: &Ancestry) {
        let key = key_of(resource);
        self.reached.insert(key.clone());
        if above.keys.last() == Some(&key) {
            return;
        }
        let is_past_limit = above.keys.len() >= MAX_LEVELS || self.found.len() >= MAX_OBJECTS;
        let dead_end = if above.keys.contains(&key) {
            Some("the Flux or Argo CD objects deploy each other in a cycle".into())
        } else if is_past_limit {
            Some(format!(
                "the Flux or Argo CD objects go past the limit of {MAX_LEVELS} levels or {MAX_OBJECTS} objects"
            ))
        } else {
            None
        };
        let builds = [&above.builds[..], &self.known_builds];
        let below = Ancestry {
            keys: [&above.keys[..], &[key]].concat(),
            ..above.clone()
        };
        for mut candidate in self.tree.candidates(resource, self.home, builds) {
            candidate.inherit(&above.revisions, &above.unknown_fields);
            let deployment = &mut candidate.deployment;
            if let Some(cause) = &dead_end {
                // Nothing below it is built, so an install there would be judged without what lies above.
                deployment.targets_install |= above.keys.len() >= MAX_LEVELS;
                let name = resource.object.at("metadata.name");
                deployment.give_up(Unchecked::gave_up(name.unwrap_or(&resource.object), cause));
            }
            deployment.definition.push(resource.object.clone());
            deployment.context.extend_from_slice(&above.builds);
            deployment.anchors.extend_from_slice(&above.files);
            for file in &above.files {
                deployment.inputs.add(file, Use::Context);
            }
            if let (Some(doubt), Some(parent)) = (&above.doubt, above.builds.first()) {
                deployment.doubts.push(doubt.clone());
                deployment.inputs.extend(&parent.inputs);
            }
            if resource.object.origin.provenance == Provenance::Rendered {
                let folders = candidate
                    .kustomizations()
                    .map(|top| top.folder.child(KUSTOMIZATION_NAMES[0]));
                let folders: Vec<TreePath> = folders.collect();
                candidate.deployment.anchors.extend(folders);
            }
            if dead_end.is_none() {
                self.enter(&candidate, &below);
            }
            candidate.id.via.clone_from(&above.via);
            if let Some(deployer) = &mut candidate.deployment.deployer {
                deployer.id = candidate.id.clone();
            }
            self.found.push(candidate);
        }
    }

    /// Builds what `parent` deploys, and visits the Flux and Argo CD objects in it.
    pub fn enter(&mut self, parent: &Candidate, above: &Ancestry) {
        let (tree, files) = (self.tree, &self.tree.kustomizer.workspace.files);
        let (inputs, kustomizations) = (tree.inputs_of(parent), tree.kustomizations_of(parent));
        let may_give_any = |(file, how)| {
            how != Use::Sought && (files.may_hold_deployer(file) || files.may_hold_config(file))
        };
        let generates = kustomizations.iter().any(|one| !one.generators.is_empty());
        if !generates && !inputs.files().any(may_give_any) {
            return;
        }
        // A patch or a template for a Flux or Argo CD object looks like one, and is none.
        let is_raw_material = |one: &&Resource| {
            kustomizations
                .iter()
                .any(|own| own.has_patch_file(&one.file))
                || self.is_template(parent, &one.file)
        };
        let written = inputs.paths().flat_map(|file| tree.written_in(file));
        let (unfinished, objects): (Vec<&Resource>, Vec<&Resource>) =
            written.copied().partition(is_raw_material);
        self.reached.extend(unfinished.into_iter().map(key_of));
        let (resources, doubt) = match self.build(parent) {
            Ok(resources) => (resources, above.doubt.clone()),
            Err(mut unchecked) => {
                // A file that is not YAML is reported for itself, whatever reads it.
                if unchecked.kind != UncheckedKind::Invalid {
                    let cause = &unchecked.cause;
                    unchecked.cause =
                        format!("what deploys its Flux or Argo CD object cannot be built: {cause}");
                }
                (objects.into_iter().cloned().collect(), Some(unchecked))
            }
        };
        self.steering.add_build(&kustomizations, &resources);
        if resources.is_empty() {
            return;
        }
        let build = Arc::new(Deployed::new(resources, inputs));
        let mut below = Ancestry {
            doubt,
            unknown_fields: parent.deployment.unknown_fields.clone(),
            ..above.clone()
        };
        if let Some(deployer) = &parent.deployment.deployer {
            below.revisions.clone_from(&deployer.choice.revisions);
        }
        self.builds.push(Arc::clone(&build));
        below.builds.insert(0, Arc::clone(&build));
        below.files.push(parent.id.file.clone());
        below.via.push(match parent.kind {
            RootKind::Kustomization | RootKind::Chart => parent.id.file.parent().to_string(),
            _ if above.via.is_empty() => format!("{} ({})", parent.id.file, parent.id.object),
            _ => parent.id.object.clone(),
        });
        for child in build
            .resources
            .iter()
            .filter(|one| DeployerKind::of(&one.object).is_some())
        {
            self.visit(child, &below);
        }
    }

    fn is_template(&self, parent: &Candidate, file: &TreePath) -> bool {
        let mut charts = parent.deployer_charts();
        charts.any(|release| release.chart.inputs.has(file) && self.objects_of(release).is_some())
    }

    /// `None` if the chart cannot be rendered. Those of its templates that are YAML are then read as they are written.
    fn objects_of(&self, release: &HelmRelease) -> Option<Vec<(Node, TreePath)>> {
        if !self.tree.renders_charts {
            return None;
        }
        helm::render_all(&self.tree.kustomizer.workspace, release).ok()
    }

    fn build(&self, parent: &Candidate) -> Result<Vec<Resource>, Unchecked> {
        let mut resources = Vec::new();
        for release in parent.deployer_charts() {
            for (object, template) in self.objects_of(release).unwrap_or_default() {
                if BuildFilter::Deployers.wants(&object) {
                    resources.push(Resource::new(object, &template));
                }
            }
        }
        for source in &parent.deployment.sources {
            match source {
                ObjectSource::Kustomize(top, post_build) => {
                    for mut resource in
                        kustomize::build(self.tree.kustomizer, top, BuildFilter::Deployers)?
                            .resources
                    {
                        // A ConfigMap may hold a shell script, whose `${...}` we need not understand.
                        if let Some(Err(unchecked)) = post_build
                            .as_ref()
                            .map(|post_build| post_build.apply(&mut resource.object))
                            && DeployerKind::of(&resource.object)
                                == Some(DeployerKind::FluxKustomization)
                        {
                            return Err(unchecked);
                        }
                        resources.push(resource);
                    }
                }
                ObjectSource::Unbuilt(unchecked, inner) if !inner.is_empty() => {
                    return Err(unchecked.clone());
                }
                _ => {}
            }
        }
        Ok(resources)
    }
}
