//! All the roots of one tree.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::candidate::{Candidate, IsWanted};
use super::steering::Steering;
use super::{charts, configured, deployers, kustomizations, unrendered};
use crate::files::TreePath;
use crate::install::is_part_of_release;
use crate::render::kustomize::Kustomizer;
use crate::render::{
    Deployer, Deployment, Inputs, ObjectSource, Root, RootId, RootKind, Workspace,
};
use crate::yaml::Span;

/// The roots of one tree.
pub struct Roots {
    /// Sorted by id.
    all: Vec<Root>,
    /// By file, the stretches that some root takes as values or settings.
    consumed: HashMap<String, BTreeSet<(usize, usize)>>,
    /// By the id of a deployer, the indices of the roots that it deploys or may deploy.
    by_deployer: HashMap<RootId, Vec<usize>>,
    /// By file or folder, the indices of the roots that have it as an input. Only a walk through history asks.
    by_input: OnceLock<HashMap<TreePath, Vec<usize>>>,
    pub steering: Steering,
}

impl Roots {
    /// Those that can lead to an install.
    pub fn discover(kustomizer: &Kustomizer) -> Self {
        Self::discover_with(kustomizer, &|_| false)
    }

    /// Those, and the ones that `is_wanted` picks.
    pub fn discover_with(kustomizer: &Kustomizer, is_wanted: IsWanted) -> Self {
        let workspace = &kustomizer.workspace;
        let all_kustomizations = kustomizations::worth_reading(kustomizer, is_wanted);
        let mut steering = Steering::default();
        let mut candidates = deployers::all(kustomizer, &all_kustomizations, &mut steering);
        candidates.extend(unrendered::all(workspace));
        for candidate in &candidates {
            steering.add_candidate(candidate);
        }
        candidates.extend(kustomizations::unused(
            kustomizer,
            &all_kustomizations,
            &candidates,
        ));
        // By the file of a root, the deployers that name it and are no roots themselves, each with whether that is certain.
        let mut outer: HashMap<TreePath, Vec<(Deployer, Arc<Inputs>, bool)>> = HashMap::new();
        for candidate in &candidates {
            let Deployment {
                deployer: Some(deployer),
                possible_roots,
                ..
            } = &candidate.deployment
            else {
                continue;
            };
            let certain = if candidate.is_plain {
                candidate.deployed_roots()
            } else {
                Vec::new()
            };
            let inputs = LazyCell::new(|| Arc::new(candidate.context_inputs()));
            let mut files =
                HashMap::<_, _>::from_iter(possible_roots.iter().map(|file| (file, false)));
            files.extend(certain.into_iter().map(|file| (file, true)));
            for (file, is_certain) in files {
                if file.is_kustomization() || workspace.files.may_concern_install(file) {
                    outer.entry(file.clone()).or_default().push((
                        deployer.clone(),
                        Arc::clone(&inputs),
                        is_certain,
                    ));
                }
            }
        }
        candidates.retain(|candidate| !candidate.is_plain || is_wanted(&candidate.id));
        candidates.extend(configured::all(workspace));
        candidates.extend(super::releases::all(workspace));
        candidates.extend(charts::unused(workspace, &all_kustomizations, &candidates));
        let mut all: Vec<Root> = candidates
            .into_par_iter()
            .filter_map(|mut one| {
                one.deployment.targets_install |= is_wanted(&one.id);
                one.into_root(kustomizer)
            })
            .collect();
        all.extend(plain_files(kustomizer, &all));
        // What comes with a release of Istio is deployed only if something says so.
        all.retain(|root| {
            !matches!(root.kind, RootKind::File | RootKind::Chart)
                || outer.contains_key(&root.id.file)
                || !is_unpacked(workspace, root)
        });
        all.sort_by(|a, b| a.id.cmp(&b.id));
        for root in all
            .iter_mut()
            .filter(|root| matches!(root.kind, RootKind::File | RootKind::Kustomization))
        {
            for (deployer, inputs, is_certain) in outer.remove(&root.id.file).unwrap_or_default() {
                root.inputs.extend(&inputs);
                if is_certain {
                    root.deployers.push(deployer);
                } else {
                    root.possible_deployers.push(deployer);
                }
            }
        }
        let mut by_deployer: HashMap<RootId, Vec<usize>> = HashMap::new();
        for (index, root) in all.iter().enumerate() {
            for deployer in root.all_deployers() {
                by_deployer
                    .entry(deployer.id.clone())
                    .or_default()
                    .push(index);
            }
        }
        for copies in all.chunk_by_mut(|a, b| a.id.file == b.id.file && a.id.object == b.id.object)
        {
            let is_shared = copies.len() > 1;
            for root in copies {
                root.is_shared = is_shared;
            }
        }
        let mut consumed: HashMap<String, BTreeSet<(usize, usize)>> = HashMap::new();
        for span in all.iter().flat_map(Root::consumed) {
            consumed
                .entry(span.path().into())
                .or_default()
                .insert((span.range().start, span.range().end));
        }
        Self {
            all,
            consumed,
            by_deployer,
            by_input: OnceLock::new(),
            steering,
        }
    }

    /// Whether these are the roots of `old` too, which differs from their own side `new` in these files.
    pub fn hold_for<'p>(
        &self,
        new: &Kustomizer,
        old: &Kustomizer,
        mut changed: impl Iterator<Item = &'p TreePath>,
    ) -> bool {
        let is_kept = |path| {
            self.steering
                .is_kept_by(path, self.reading([path]), [new, old])
        };
        new.workspace.files.takes_shortcuts() && changed.all(is_kept)
    }

    /// The roots that may read one of these files, in order.
    pub fn reading<'p, P: IntoIterator<Item = &'p TreePath>>(
        &self,
        files: P,
    ) -> impl Iterator<Item = &Root> + use<'_, P> {
        let by_input = self.by_input.get_or_init(|| {
            let mut by_input: HashMap<TreePath, Vec<usize>> = HashMap::new();
            for (index, root) in self.all.iter().enumerate() {
                for path in root.inputs.paths().chain(root.inputs.folders()) {
                    by_input.entry(path.clone()).or_default().push(index);
                }
            }
            by_input
        });
        let mut indices = BTreeSet::<usize>::new();
        for file in files {
            for place in file.ancestors().chain([file.as_str()]) {
                indices.extend(by_input.get(place).into_iter().flatten());
            }
        }
        indices.into_iter().map(|index| &self.all[index])
    }

    /// The roots that a deployer deploys, or may deploy.
    pub fn deployed_by(&self, deployer: &RootId) -> impl Iterator<Item = &Root> + use<'_> {
        self.by_deployer
            .get(deployer)
            .into_iter()
            .flatten()
            .map(|&index| &self.all[index])
    }

    /// Whether a lookalike of an install is in the care of some root.
    pub fn is_consumed(&self, at: &Span) -> bool {
        let (Some(stretches), range) = (self.consumed.get(at.path()), at.range()) else {
            return false;
        };
        // A finding about a block is at its key, which ends just before the block starts.
        let after_key = at.source().slice(range.end..at.source().text().len());
        let value_start = range.end + after_key.len()
            - after_key
                .trim_start_matches([':', '|', '>', '-', '"', ' ', '\r', '\n'])
                .len();
        stretches
            .iter()
            .any(|&(start, end)| start <= value_start && range.start < end)
    }

    /// The root of this object, whoever deploys it, if there is just one.
    pub fn only_one_of(&self, file: &TreePath, object: &str) -> Option<&Root> {
        let start = self
            .all
            .partition_point(|root| (&root.id.file, root.id.object.as_str()) < (file, object));
        self.all
            .get(start)
            .filter(|root| root.id.file == *file && root.id.object == object && !root.is_shared)
    }

    pub fn all(&self) -> &[Root] {
        &self.all
    }

    pub fn get(&self, id: &RootId) -> Option<&Root> {
        self.all
            .get(self.all.binary_search_by(|root| root.id.cmp(id)).ok()?)
    }
}

fn is_unpacked(workspace: &Workspace, root: &Root) -> bool {
    let (files, file) = (&workspace.files, &root.id.file);
    root.id.object.is_empty()
        && is_part_of_release(file, |path| files.tree().entry(path).is_some())
        && !files.selection().audited.contains(file)
}

/// The files about an install that none of `roots` takes over.
fn plain_files(kustomizer: &Kustomizer, roots: &[Root]) -> Vec<Root> {
    let files = &kustomizer.workspace.files;
    let mut taken: HashSet<&TreePath> = roots.iter().flat_map(|root| &root.install_files).collect();
    // Its `set` flags look like parts of an install, and are judged with their layers.
    let layers = kustomizer.workspace.listed.layers.iter();
    taken.extend(layers.map(|layers| &layers.config));
    let root = |path: &TreePath| {
        // A link within the tree is read at its target, which is where an edit shows.
        let real = files.real_path(path);
        if taken.contains(path) || taken.contains(&real) {
            return None;
        }
        Candidate::of_source(
            RootKind::File,
            path,
            String::new(),
            ObjectSource::Files(vec![real]),
        )
        .into_root(kustomizer)
    };
    files
        .install_candidates()
        .into_par_iter()
        .filter_map(root)
        .collect()
}
