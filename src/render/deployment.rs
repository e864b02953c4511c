//! What a Flux or Argo CD object deploys, and all that this rests on.

use std::sync::Arc;

use super::deployer::Deployer;
use super::inputs::Inputs;
use super::kustomize::Resource;
use super::source::ObjectSource;
use super::unchecked::Unchecked;
use crate::files::TreePath;
use crate::yaml::Node;

/// What one build deploys.
#[derive(Default)]
pub struct Deployed {
    pub resources: Vec<Resource>,
    pub inputs: Inputs,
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
    pub deployer: Option<Deployer>,
    /// Whether the object itself aims something at an install.
    pub targets_install: bool,
    /// Whether a file in a source's folder changes the source's settings.
    pub has_overrides: bool,
    /// Paths that tell which cluster it is for, besides the object's own file.
    pub anchors: Vec<TreePath>,
    /// Why the result may be wrong, though there is one.
    pub doubts: Vec<Unchecked>,
}
