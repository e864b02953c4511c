//! What tells one root from every other.

use crate::files::TreePath;

/// The name of a root, which stays the same from one side to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RootId {
    /// The manifest, kustomization or `Chart.yaml` that defines it.
    pub file: TreePath,
    /// Tells apart the roots of one file: an object's name, or a chart's values files.
    pub object: String,
    /// For a Flux or Argo CD object that others deploy, those others, outermost first.
    pub via: Vec<String>,
}

impl RootId {
    pub fn new(file: &TreePath, object: String) -> Self {
        Self {
            file: file.clone(),
            object,
            via: Vec::new(),
        }
    }
}
