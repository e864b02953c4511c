//! What a Flux or Argo CD object deploys, and all that this rests on.

use std::sync::Arc;

use foldhash::HashMap;

use super::deployer::{Deployer, SourceChoice};
use super::fields::{FieldTable, UnknownField};
use super::inputs::Inputs;
use super::kustomize::Resource;
use super::source::ObjectSource;
use super::unchecked::Unchecked;
use crate::files::TreePath;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// What one build deploys.
pub struct Deployed {
    pub resources: Vec<Resource>,
    pub inputs: Inputs,
    /// The indices of the resources that have a name, or had it before a kustomization renamed them.
    by_name: HashMap<String, Vec<usize>>,
}

impl Deployed {
    pub fn new(resources: Vec<Resource>, inputs: Inputs) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, resource) in resources.iter().enumerate() {
            for name in resource.names() {
                by_name.entry(name.into()).or_default().push(index);
            }
        }
        Self {
            resources,
            inputs,
            by_name,
        }
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Resource> + use<'_> {
        let indices = self.by_name.get(name).into_iter().flatten();
        indices.map(|&index| &self.resources[index])
    }
}

/// The result of looking for an object that another one names.
#[derive(Clone)]
pub enum Lookup {
    Found(Node),
    /// It is only in the cluster.
    Missing,
    /// Several clusters have one of that name, and nothing tells which is meant.
    Ambiguous,
}

/// Findings point into what was found, so a copy in another file is not the same.
impl PartialEq for Lookup {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Found(one), Self::Found(other)) => {
                one.origin.place() == other.origin.place() && one == other
            }
            (Self::Missing, Self::Missing) | (Self::Ambiguous, Self::Ambiguous) => true,
            _ => false,
        }
    }
}

/// The sources of a root, and all that was read to find them.
#[derive(Clone, Default)]
pub struct Deployment {
    pub sources: Vec<ObjectSource>,
    /// What was looked at to find the sources.
    pub inputs: Inputs,
    /// The builds that gave the object itself, and the objects that it refers to.
    pub context: Vec<Arc<Deployed>>,
    /// Those objects. A change to the context matters only if it changes them.
    pub definition: Vec<Node>,
    /// What each search for such an object gave. With the same ones, it deploys the same.
    pub lookups: Vec<Lookup>,
    /// The names that it refers to, and any others that those objects have had.
    pub sought_names: Vec<String>,
    /// The kind and name of each object that it refers to, and that no build above it gives.
    pub not_above: Vec<(String, String)>,
    pub deployer: Option<Deployer>,
    /// Whether the object itself aims something at an install.
    pub targets_install: bool,
    /// Whether it names one of Istio's charts, in a file that cannot be read as releases.
    pub has_unseen_release: bool,
    /// Whether a file in a source's folder changes the source's settings.
    pub has_overrides: bool,
    /// Paths that tell which cluster it is for, besides the object's own file.
    pub anchors: Vec<TreePath>,
    /// Why the result may be wrong, though there is one.
    pub doubts: Vec<Unchecked>,
    /// Those of the object, of its sources, and of the objects that deploy it.
    pub unknown_fields: Vec<UnknownField>,
    /// The files of the roots that it may deploy, going by a path that cannot be resolved.
    pub possible_roots: Vec<TreePath>,
    /// Whether it is a root only because such a path may mean it.
    pub is_guess: bool,
    pub choice: SourceChoice,
}

impl Deployment {
    /// Notes the unknown fields of `object`. Fails at a field that is not followed.
    pub fn check_fields(&mut self, kind: &str, object: &Node) -> Result<(), Unchecked> {
        FieldTable::of(kind).check(object, &mut self.unknown_fields)
    }

    /// For a Flux source that the object reads. What a source adds is unknown, but the rest can still be judged.
    pub fn note_source(&mut self, source: &Node) {
        if let Err(unchecked) = self.check_fields(source.str_at("kind").unwrap_or_default(), source)
        {
            self.unknown_fields.push(UnknownField {
                value: Node::default(),
                unchecked,
            });
        }
        if let Some(switch) = source.at("spec.suspend").filter(|switch| is_truthy(switch)) {
            self.choice.suspended_by = Some(switch.clone());
        }
    }

    /// Keeps the sources as inputs, but builds none of them.
    pub fn give_up(&mut self, cause: Unchecked) {
        self.sources = vec![ObjectSource::Unbuilt(
            cause,
            std::mem::take(&mut self.sources),
        )];
    }
}
