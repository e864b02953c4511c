//! Goes down from one outermost object, building each level to find the objects of the next.

use std::mem;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::deployer_build::DeployerBuild;
use super::deployer_tree::{DeployerTree, ObjectKey, key_of};
use super::steering::Steering;
use crate::files::{KUSTOMIZATION_NAMES, TreePath};
use crate::kube::object::DeployerKind;
use crate::render::kustomize::Resource;
use crate::render::{Deployed, RootKind, Unchecked, UnknownField, Use};
use crate::yaml::{Node, Provenance};

const MAX_LEVELS: usize = 16;
const MAX_OBJECTS: usize = 20_000;

/// What lies above an object.
#[derive(Clone, Default)]
struct Ancestry {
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

/// The Flux and Argo CD objects of one build.
#[derive(Default)]
struct Level {
    ancestry: Ancestry,
    /// As in [`DeployerBuild`].
    unfinished: Vec<ObjectKey>,
    objects: Vec<(Resource, Vec<Branch>)>,
}

/// One candidate of an object, and the level below it. It has none at a dead end.
type Branch = (Candidate, Option<Level>);

/// One candidate of an object, and its build if that has been made already.
type Prepared = (Candidate, Option<DeployerBuild>);

impl Level {
    /// Adds each candidate after those below it.
    fn flatten(self, found: &mut Vec<Candidate>, reached: &mut HashSet<ObjectKey>) {
        reached.extend(self.unfinished);
        for (resource, branches) in self.objects {
            reached.insert(key_of(&resource));
            for (candidate, below) in branches {
                if let Some(below) = below {
                    below.flatten(found, reached);
                }
                found.push(candidate);
            }
        }
    }
}

/// Where a walk starts.
#[derive(Clone, Copy)]
pub enum Top<'a> {
    /// A kustomization or a chart that nothing deploys.
    Folder(&'a Candidate),
    Object(&'a Resource),
}

/// The state of a walk below one outermost object.
pub struct DeployerWalk<'a> {
    tree: &'a DeployerTree<'a>,
    home: &'a TreePath,
    known_builds: Vec<Arc<Deployed>>,
    builds: Vec<Arc<Deployed>>,
    /// The kind and name of each object that was sought, and that no build above gives.
    missed: HashSet<(String, String)>,
    /// Those of them that `known_builds` have.
    at_siblings: HashSet<(String, String)>,
    /// How many candidates have been passed on this way down.
    count: usize,
    steering: &'a mut Steering,
}

impl<'a> DeployerWalk<'a> {
    /// Everything below one outermost object. An object may refer to one that a sibling deploys. If a sibling
    /// has one of a name that was not found, it goes down a second time, knowing all of the cluster's builds.
    pub fn from_top(
        tree: &'a DeployerTree<'a>,
        top: Top<'a>,
        reached: &mut HashSet<ObjectKey>,
        steering: &'a mut Steering,
    ) -> Vec<Candidate> {
        let mut walk = Self {
            tree,
            home: match top {
                Top::Folder(candidate) => &candidate.id.file,
                Top::Object(resource) => &resource.file,
            },
            known_builds: Vec::new(),
            builds: Vec::new(),
            missed: HashSet::default(),
            at_siblings: HashSet::default(),
            count: 0,
            steering,
        };
        let mut level = match top {
            Top::Folder(candidate) => walk.enter(candidate, None, &Ancestry::default(), None),
            Top::Object(resource) => walk.visit_all(vec![resource], Ancestry::default()),
        };
        walk.known_builds = mem::take(&mut walk.builds);
        for (kind, name) in mem::take(&mut walk.missed) {
            let mut all = walk
                .known_builds
                .iter()
                .flat_map(|build| build.named(&name));
            if all.any(|one| one.object.str_at("kind") == Some(&kind)) {
                walk.at_siblings.insert((kind, name));
            }
        }
        if !walk.at_siblings.is_empty() {
            walk.count = 0;
            walk.revisit(&mut level);
        }
        let mut found = Vec::new();
        level.flatten(&mut found, reached);
        found
    }

    fn visit_all(&mut self, resources: Vec<&Resource>, ancestry: Ancestry) -> Level {
        // No object of a level rests on another, so all are built at once. The rest of the walk keeps its order.
        let prepare = |resource: &&Resource| self.prepare(resource, &ancestry, true);
        let prepared: Vec<Vec<Prepared>> = resources.par_iter().map(prepare).collect();
        let mut objects = Vec::new();
        for (resource, own) in resources.into_iter().zip(prepared) {
            let branches = self.visit(resource, &ancestry, own, Vec::new());
            objects.push((resource.clone(), branches));
        }
        Level {
            ancestry,
            unfinished: Vec::new(),
            objects,
        }
    }

    /// The second way down. Only an object that has missed another can come out differently.
    fn revisit(&mut self, level: &mut Level) {
        for (resource, branches) in &mut level.objects {
            let mut sought = branches
                .iter()
                .flat_map(|(one, _)| &one.deployment.not_above);
            if sought.any(|name| self.at_siblings.contains(name)) {
                let own = self.prepare(resource, &level.ancestry, false);
                *branches = self.visit(resource, &level.ancestry, own, mem::take(branches));
                continue;
            }
            for (_, below) in branches {
                if let Some(below) = below {
                    self.revisit(below);
                }
                self.count += 1;
            }
        }
    }

    /// Why the walk goes no further than this object.
    fn dead_end(&self, resource: &Resource, above: &Ancestry) -> Option<String> {
        if above.keys.contains(&key_of(resource)) {
            Some("the Flux or Argo CD objects deploy each other in a cycle".into())
        } else if above.keys.len() >= MAX_LEVELS || self.count >= MAX_OBJECTS {
            Some(format!(
                "the Flux or Argo CD objects go past the limit of {MAX_LEVELS} levels or {MAX_OBJECTS} objects"
            ))
        } else {
            None
        }
    }

    /// An object that deploys itself has no candidates the second time.
    fn prepare(&self, resource: &Resource, above: &Ancestry, with_builds: bool) -> Vec<Prepared> {
        if above.keys.last() == Some(&key_of(resource)) {
            return Vec::new();
        }
        let is_built = with_builds && self.dead_end(resource, above).is_none();
        let (builds, mut prepared) = ([&above.builds[..], &self.known_builds], Vec::new());
        for candidate in self.tree.candidates(resource, self.home, builds) {
            let build = is_built.then(|| DeployerBuild::of(self.tree, &candidate));
            prepared.push((candidate, build));
        }
        prepared
    }

    /// `earlier` is what the object gave on the first way down.
    fn visit(
        &mut self,
        resource: &Resource,
        above: &Ancestry,
        prepared: Vec<Prepared>,
        earlier: Vec<Branch>,
    ) -> Vec<Branch> {
        let dead_end = self.dead_end(resource, above);
        let (mut branches, mut earlier) = (Vec::new(), earlier.into_iter());
        for (mut candidate, build) in prepared {
            self.missed
                .extend(candidate.deployment.not_above.iter().cloned());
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
            let level = match earlier.next() {
                _ if dead_end.is_some() => None,
                // After `flux bootstrap` the top always misses its source, since it deploys that itself.
                Some((first, Some(mut level)))
                    if first.deployment.lookups == candidate.deployment.lookups =>
                {
                    self.revisit(&mut level);
                    Some(level)
                }
                _ => Some(self.enter(&candidate, build, above, Some(key_of(resource)))),
            };
            candidate.id.via.clone_from(&above.via);
            if let Some(deployer) = &mut candidate.deployment.deployer {
                deployer.id = candidate.id.clone();
            }
            self.count += 1;
            branches.push((candidate, level));
        }
        branches
    }

    /// Visits the Flux and Argo CD objects that `parent` deploys. `key` is that of its own object, if it has one.
    fn enter(
        &mut self,
        parent: &Candidate,
        build: Option<DeployerBuild>,
        above: &Ancestry,
        key: Option<ObjectKey>,
    ) -> Level {
        let build = build.unwrap_or_else(|| DeployerBuild::of(self.tree, parent));
        self.steering
            .add_build(&build.kustomizations, build.resources());
        let (unfinished, failure) = (build.unfinished, build.failure);
        let Some(build) = build.deployed else {
            return Level {
                unfinished,
                ..Level::default()
            };
        };
        let mut below = above.clone();
        below.keys.extend(key);
        below.doubt = failure.or(below.doubt);
        below
            .unknown_fields
            .clone_from(&parent.deployment.unknown_fields);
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
        let children = build
            .resources
            .iter()
            .filter(|one| DeployerKind::of(&one.object).is_some());
        Level {
            unfinished,
            ..self.visit_all(children.collect(), below)
        }
    }
}
